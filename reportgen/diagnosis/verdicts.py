"""From a fit to its seven verdicts, with the causes ranked."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reportgen.checks import collinearity, homoscedasticity, independence, influence, linearity, normality, outliers
from reportgen.checks.finding import Case, Finding, skipped
from reportgen.diagnosis.search import Search, on_every_row
from reportgen.faults.kinds import Account, BadRows, Bend, Rescale, Spread, in_order, only, without
from reportgen.faults.problem import problems
from reportgen.faults.trials import Trials
from reportgen.fit.result import Fit
from reportgen.results import SEVERITY, Check, CheckName, Verdict
from reportgen.wording import Names, count

CHECKS: dict[CheckName, Callable[[Case], Finding]] = {
    "linearity": linearity.judge,
    "outliers": outliers.judge,
    "influence": influence.judge,
    "homoscedasticity": homoscedasticity.judge,
    "independence": independence.judge,
    "normality": normality.judge,
    "collinearity": collinearity.judge,
}
FEWEST_DF = 4  # with fewer residual degrees of freedom, the residuals' pattern is set by the design


@dataclass(frozen=True)
class Diagnosis:
    fit: Fit
    findings: dict[CheckName, Finding]
    case: Case | None = None  # None if the residuals could not be judged
    search: Search | None = None

    @property
    def causes(self) -> tuple[CheckName, ...]:
        """The worst first; among equals, the one that accounts for most."""
        ranks = {name: (SEVERITY[each.check.verdict], each.weight) for name, each in self.findings.items()}
        return tuple(sorted((name for name in ranks if ranks[name][0]), key=ranks.__getitem__, reverse=True))

    @property
    def hints(self) -> tuple[CheckName, ...]:
        return tuple(name for name, each in self.findings.items() if each.check.hint)

    @property
    def verdict(self) -> Verdict:
        worst = self.findings[self.causes[0]].check.verdict if self.causes else "pass"
        return "pass" if worst == "skipped" else worst


def diagnose_fit(fit: Fit, names: Names, like: Diagnosis | None = None) -> Diagnosis:
    """`like` is the diagnosis of the same weighted rows, whose refits need not be made again."""
    if fit.perfect or len(fit.leverage) - fit.data.basis.rank < FEWEST_DF:
        return _unjudged(fit, names)
    if like and like.case:
        searched, whole = like.case.searched, like.case.trials
    else:
        sampled, every_row = problems(fit.data)
        searched = Trials(sampled)
        whole = searched if every_row is sampled else Trials(every_row)
    # Robust errors answer unequal spread on this scale, so it is then no reason to leave the scale.
    search = Search(searched, may_rescale=fit.sample.spec.error_kind == "classical")
    case = Case(fit, names, whole, on_every_row(search.best, searched, whole), searched)
    findings = {name: judge(case) for name, judge in CHECKS.items()}
    if rescale := only(case.account, Rescale):
        findings |= _blame_the_scale(case, search, rescale, findings)
    return Diagnosis(fit, findings, case, search)


def _unjudged(fit: Fit, names: Names) -> Diagnosis:
    reason = "The fit is exact, so there are no errors to judge." if fit.perfect else "There are too few rows to judge."
    findings = dict.fromkeys(CHECKS, skipped(reason))
    findings["collinearity"] = collinearity.judge_fit(fit, names)
    if not fit.perfect:
        summary = f"With {count(len(fit.leverage), 'row')} for {count(fit.data.basis.rank, 'coefficient')}, every row steers the fit."
        consequence = "No assumption can be checked, and one mistaken row would pass unseen."
        findings["influence"] = Finding(Check("warn", "Too few rows to check the model", summary, consequence))
    return Diagnosis(fit, findings)


def checks_showing(symptom: Account, beyond: Account) -> tuple[CheckName, ...]:
    """The checks that may report what `symptom` adds to an account."""
    fault = next(iter(in_order(symptom - beyond)), None)
    if fault is None:
        return ("normality",)
    if isinstance(fault, Bend) and fault.form != "trend":
        return ("linearity",)
    if isinstance(fault, BadRows):
        return ("outliers", "influence")
    return ("homoscedasticity",) if isinstance(fault, Spread) else ("independence",)


def _blame_the_scale(
    case: Case, search: Search, rescale: Rescale, findings: dict[CheckName, Finding]
) -> dict[CheckName, Finding]:
    """The wrong scale is no check of its own. It is reported as the plainest thing that it causes."""
    base = without(search.best, Rescale)
    shown: dict[CheckName, Finding] = {}
    for symptom in search.symptoms(base):
        account = on_every_row(symptom, case.searched, case.trials)
        for name in checks_showing(symptom, base):
            finding = CHECKS[name](replace(case, account=account))
            if SEVERITY[finding.check.verdict]:
                shown.setdefault(name, finding)
    if not shown:
        return {}
    name = next((name for name in shown if name in ("linearity", "homoscedasticity")), next(iter(shown)))
    worst = max(shown.values(), key=lambda each: (SEVERITY[each.check.verdict], each is shown[name])).check
    scale = "a log scale" if rescale.power == 0 else "another scale"
    eases = "eases" if SEVERITY[findings[name].check.verdict] else "goes away"
    check = replace(
        shown[name].check,
        verdict=worst.verdict,
        summary=f"{shown[name].check.summary} This {eases} when {case.response} is put on {scale}.",
        consequence=worst.consequence,
    )
    weight = case.searched.score(base) - case.searched.score(search.best)
    weight *= case.trials.problem.n / case.searched.problem.n
    return {name: Finding(check, findings[name].faults | {rescale}, weight + findings[name].weight, shown[name].rows)}

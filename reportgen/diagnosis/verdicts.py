"""From a fit to its seven verdicts, with the causes ranked."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.checks import collinearity
from reportgen.checks.catalog import CHECKS
from reportgen.checks.finding import Case, Finding, skipped
from reportgen.diagnosis.scale import blame_the_scale
from reportgen.diagnosis.search import Search, on_every_row
from reportgen.faults.kinds import Rescale, only
from reportgen.faults.problem import problems
from reportgen.faults.trials import Trials
from reportgen.fit.result import Fit
from reportgen.results import SEVERITY, Check, CheckName, Verdict
from reportgen.wording import Names, count

FEWEST_DF = 4  # with fewer residual degrees of freedom, the residuals' pattern is set by the design


@dataclass(frozen=True)
class Diagnosis:
    fit: Fit
    findings: dict[CheckName, Finding]
    case: Case | None = None  # None if the residuals could not be judged
    search: Search | None = None

    @cached_property
    def causes(self) -> tuple[CheckName, ...]:
        """The worst first; among equals, the one that accounts for most."""
        severity = {name: level for name, each in self.findings.items() if (level := SEVERITY[each.check.verdict])}

        def rank(name: CheckName) -> tuple[int, float]:
            tied = list(severity.values()).count(severity[name]) > 1
            return severity[name], self.case.weight(self.findings[name]) if self.case and tied else 0

        return tuple(sorted(severity, key=rank, reverse=True))

    def free_memory(self) -> None:
        """Of the refits on every row, where those are many."""
        if self.case and self.case.trials is not self.case.searched:
            self.case.trials.forget()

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
        sampled, every_row = problems(fit.data, fit.leverage)
        searched = Trials(sampled)
        whole = searched if every_row is sampled else Trials(every_row)
    search = Search(searched, robust_errors=fit.sample.spec.error_kind != "classical")
    while not (diagnosis := _judged(fit, names, search, whole)):
        search.ends.pop(0)
    return diagnosis


def _judged(fit: Fit, names: Names, search: Search, whole: Trials) -> Diagnosis | None:
    """None if the search prefers another scale, though nothing that matters is wrong on this one."""
    case = Case(fit, names, whole, on_every_row(search.best, search.trials, whole), search.trials)
    findings = {name: judge(case) for name, judge in CHECKS.items()}
    rescale = only(case.account, Rescale)
    blamed = blame_the_scale(case, search, rescale, findings) if rescale else {}
    return None if rescale and not blamed else Diagnosis(fit, findings | blamed, case, search)


def _unjudged(fit: Fit, names: Names) -> Diagnosis:
    reason = "The fit is exact, so there are no errors to judge." if fit.perfect else "There are too few rows to judge."
    findings = dict.fromkeys(CHECKS, skipped(reason))
    findings["collinearity"] = collinearity.judge_fit(fit, names)
    if not fit.perfect:
        rows, terms = count(len(fit.leverage), "row"), count(fit.data.basis.rank, "coefficient")
        summary = f"With {rows} for {terms}, every row steers the fit."
        consequence = "No assumption can be checked, and one mistaken row would pass unseen."
        findings["influence"] = Finding(Check("warn", "Too few rows to check the model", summary, consequence))
    return Diagnosis(fit, findings)

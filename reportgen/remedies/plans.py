"""Which steps are worth trying on a diagnosed model, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.checks.finding import Case
from reportgen.data.table import ModelInput
from reportgen.diagnosis.search import Search
from reportgen.diagnosis.symptoms import showing
from reportgen.diagnosis.verdicts import Diagnosis
from reportgen.faults.bends import propose as propose_bends
from reportgen.faults.kinds import (
    NO_FAULT,
    Account,
    BadRows,
    Bend,
    Clustered,
    Fault,
    Rescale,
    Serial,
    Spread,
    every,
    only,
    without,
)
from reportgen.faults.rescaling import loggable, rescalings
from reportgen.remedies import curves, dependence, overlap, rows, scales, weights
from reportgen.remedies.step import Step
from reportgen.results import CheckName

# Mending the mean comes before mending the errors, and errors that allow for dependence allow for spread too.
ORDER: tuple[CheckName, ...] = (
    "linearity",
    "collinearity",
    "outliers",
    "influence",
    "independence",
    "homoscedasticity",
    "normality",
)
# In units of the score, and of the score for each row: what an analyst would give to have one patch fewer in a model.
PATCH, PATCH_PER_ROW = 6.0, 0.01


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    addresses: tuple[CheckName, ...]
    speculative: bool = False  # worth showing only if it mends a fault as it stands


@dataclass(frozen=True)
class Need:
    """One thing to mend, and the steps that may, best first."""

    check: CheckName
    options: list[Step]


def plans(diagnosis: Diagnosis, model: ModelInput, causes: Sequence[CheckName]) -> list[Plan]:
    """The most promising first."""
    case, search = diagnosis.case, diagnosis.search
    combinations = _combinations(_needs(diagnosis, model, causes))
    addressed = tuple(name for name in causes if name not in ("collinearity", "independence"))
    if case is None or search is None or not addressed:
        return combinations
    plain = search.plain
    if blamed := only(case.account, Rescale):
        addressed = tuple(name for name in addressed if blamed in diagnosis.findings[name].faults) or addressed
        # For a reader who needs the effects in the response's own units.
        options = _for_faults(case, plain, model, plain)
        combinations = _combinations([Need(addressed[0], each) for each in options if each])[:1] or combinations
    only_skew = addressed == ("normality",) and diagnosis.findings["normality"].check.pattern == "skew"
    before, after = list[Plan](), list[Plan]()
    for account in _other_scales(case, search):
        # What else is wrong is best judged on the new scale, so the chain takes it from there.
        sure = only_skew or (blamed and every(account, Rescale)[0].power == blamed.power)
        if not sure and set(showing(search, without(account, Bend, Spread, BadRows))).issuperset(addressed):
            continue
        plan = Plan((scales.rescaled(case, account),), addressed, speculative=not sure)
        (before if _burden(case, account) < _burden(case, plain) else after).append(plan)
    before += [Plan((step,), addressed, speculative=True) for step in scales.untransformed(case)]
    steps: list[Step] = []
    if "influence" in addressed:  # remote rows that look wrong may instead be where a curve shows
        bends = [bend for each in propose_bends(case.searched, NO_FAULT)[:1] for bend in every(each, Bend)]
        steps += scales.skewed_predictors_logged(case)
        steps += [
            step for bend in bends if bend.form in ("square", "log") for step in curves.steps(case, NO_FAULT, bend)[:1]
        ]
    after += [Plan((step,), addressed, speculative=True) for step in steps]
    return [*before[:2], *combinations[:1], *after[:2], *combinations[1:]]


def hint_plans(diagnosis: Diagnosis, model: ModelInput) -> list[Plan]:
    return [plan for name in diagnosis.hints for plan in _combinations(_needs(diagnosis, model, [name]))[:1]]


def _needs(diagnosis: Diagnosis, model: ModelInput, checks: Sequence[CheckName]) -> list[Need]:
    needs = [Need(name, options) for name in ORDER if name in checks for options in _options(diagnosis, model, name)]
    return [need for need in needs if need.options]


def _options(diagnosis: Diagnosis, model: ModelInput, name: CheckName) -> list[list[Step]]:
    finding, case, search = diagnosis.findings[name], diagnosis.case, diagnosis.search
    pattern = finding.check.pattern
    if name == "collinearity":
        return [overlap.steps(diagnosis.fit, model.names, finding.check)]
    if case is None or search is None:
        return []
    if pattern == "components":
        return [overlap.more_components(diagnosis.fit)]
    if name == "normality":
        # A robust fit seldom answers skew, so it is not added to the remedy of another fault.
        worth_trying = pattern == "tails" or (pattern == "skew" and len(diagnosis.causes) == 1)
        return [rows.robust_fits(case, remote=False)[::-1][: 2 if pattern == "tails" else 1]] if worth_trying else []
    if name in ("outliers", "influence"):
        options = rows.steps(case, model.table, finding.rows, remote=pattern != "rows")
        return [[step for step in options if step.kind == "omit"] if pattern == "sole_row" else options]
    found = _for_faults(case, search.best, model, finding.faults)
    if name == "independence" and (pattern != "trend" or without(finding.faults, Bend)):
        found.append(dependence.steps(case, finding))
    return found


def _for_faults(case: Case, searched: Account, model: ModelInput, faults: Account) -> list[list[Step]]:
    found = [curves.steps(case, searched, bend) for bend in every(faults, Bend)]
    if spreads := every(faults, Spread):
        found.append(weights.steps(case, model.table, searched, spreads))
    return found


def _combinations(needs: list[Need]) -> list[Plan]:
    """The best step for every need, and then each need's other steps in its place."""
    found = [_plan(needs)]
    for rank in (1, 2):
        for at, need in enumerate(needs):
            if rank < len(need.options):
                found.append(_plan([*needs[:at], replace(need, options=[need.options[rank]]), *needs[at + 1 :]]))
    return [plan for plan in found if plan.steps]


def _plan(needs: list[Need]) -> Plan:
    chosen: list[Step] = []
    for need in needs:
        covered = need.options[0].kind == "HC3" and any("errors" in step.keys for step in chosen)
        free = [step for step in need.options if not any(_overlap(step, other) for other in chosen)]
        chosen += [] if covered else free[:1]
    return Plan(tuple(chosen), tuple(dict.fromkeys(need.check for need in needs)))


def _overlap(first: Step, second: Step) -> bool:
    return first.clashes_with(second) or not first.terms.keys().isdisjoint(second.terms)


def _other_scales(case: Case, search: Search) -> list[Account]:
    """Those that improve on the model as it is, each with whatever else it needs, the most publishable first."""
    trials = case.searched
    handled = without(search.best, Bend, BadRows, Rescale) if case.spec.error_kind != "classical" else NO_FAULT
    accounts = [end for end in search.ends if only(end, Rescale)]
    for base in dict.fromkeys([without(handled, Spread), handled]):
        accounts += [each for each in rescalings(trials, base)[:2] if trials.score(each) < trials.score(base)]
    best_of_power: dict[float, Account] = {}
    for account in sorted(accounts, key=lambda each: _burden(case, each)):
        best_of_power.setdefault(every(account, Rescale)[0].power, account)
    return list(best_of_power.values())


def _burden(case: Case, account: Account) -> float:
    """The score, plus the cost of explaining each patch to a reader. A log needs no apology."""
    patches = sum(_patches(case, account, fault) for fault in account)
    return case.searched.score(account) + patches * (PATCH + PATCH_PER_ROW * case.searched.problem.n)


def _patches(case: Case, account: Account, fault: Fault) -> float:
    match fault:
        case Rescale(power=0):
            return -0.4 if fault.logged and fault.logged == loggable(case.searched.problem, skewed=True) else 0.1
        case Rescale():
            return 0.5 if fault.power == 0.5 else 2.5
        case Bend(form="spline" | "cubic" | "levels"):
            return 2
        case Spread() if not account.isdisjoint([Serial(), Clustered()]) or case.spec.error_kind != "classical":
            return 0  # the same robust errors cover it
    return 1

"""Which steps are worth trying on a diagnosed model, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.checks.finding import Case
from reportgen.data.table import ModelInput
from reportgen.diagnosis.search import Search
from reportgen.diagnosis.verdicts import Diagnosis
from reportgen.faults.kinds import NO_FAULT, Account, BadRows, Bend, Rescale, Spread, every, only, without
from reportgen.faults.rescaling import rescalings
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
NEAR_RIVAL = 10.0  # a change of scale that scores within this of the best account is the simpler story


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


def plans(diagnosis: Diagnosis, model: ModelInput) -> Iterator[Plan]:
    """For the causes, the most promising first."""
    case, search = diagnosis.case, diagnosis.search
    needs = _needs(diagnosis, model, diagnosis.causes)
    if case is None or search is None:
        yield from _combinations(needs)
    elif rescale := only(case.account, Rescale):
        # What else is wrong is best judged on the new scale, so the chain takes it from there.
        addressed = tuple(name for name in diagnosis.causes if rescale in diagnosis.findings[name].faults)
        yield Plan((scales.rescaled(case, rescale),), addressed or diagnosis.causes[:1])
        rivals = [only(end, Rescale) for end in search.ends]
        if rival := next((each for each in rivals if each and each != rescale and not each.power), None):
            yield Plan((scales.rescaled(case, rival),), addressed, speculative=True)
        yield from _on_this_scale(case, search, model, addressed)
    else:
        near, far = _other_scales(case, search, diagnosis.causes)
        combinations = _combinations(needs)
        yield from (*near, *combinations[:1], *far, *combinations[1:])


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
        return [rows.robust_fits(case, remote=False)[::-1]] if pattern == "tails" else []
    if name in ("outliers", "influence"):
        options = rows.steps(case, finding.rows, remote=pattern != "rows")
        return [[step for step in options if step.kind == "omit"] if pattern == "sole_row" else options]
    found = _for_faults(case, search.best, model, finding.faults)
    if name == "independence" and (pattern != "trend" or without(finding.faults, Bend)):
        found.append(dependence.steps(case, finding.faults))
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
        free = [step for step in need.options if not any(map(step.clashes_with, chosen))]
        chosen += [] if covered else free[:1]
    return Plan(tuple(chosen), tuple(dict.fromkeys(need.check for need in needs)))


def _on_this_scale(case: Case, search: Search, model: ModelInput, addressed: tuple[CheckName, ...]) -> list[Plan]:
    """For a reader who needs the effects in the response's own units."""
    account = next(end for end in search.ends if not only(end, Rescale))
    options = _for_faults(case, account, model, account)
    plan = _plan([Need(addressed[0], each) for each in options if each]) if addressed else None
    return [plan] if plan and plan.steps else []


def _other_scales(case: Case, search: Search, causes: tuple[CheckName, ...]) -> tuple[list[Plan], list[Plan]]:
    """Those that explain about as much as the best account, and those that merely help."""
    addressed = tuple(name for name in causes if name not in ("collinearity", "independence"))
    if not addressed:
        return [], []
    trials, near, far = case.searched, [], []
    errors = without(search.best, Bend, BadRows) if case.spec.error_kind != "classical" else NO_FAULT
    for base in dict.fromkeys([without(errors, Spread), errors]):
        for account in rescalings(trials, base)[:1]:
            [rescale] = every(account, Rescale)
            plan = Plan((scales.rescaled(case, rescale),), addressed, speculative=addressed != ("normality",))
            if trials.score(account) < trials.score(search.best) + NEAR_RIVAL:
                near.append(plan)
            elif trials.score(account) < trials.score(base) or not plan.speculative:
                far.append(plan)
    steps = scales.untransformed(case) + (scales.skewed_predictors_logged(case) if "influence" in causes else [])
    return near, far + [Plan((step,), addressed, speculative=True) for step in steps]

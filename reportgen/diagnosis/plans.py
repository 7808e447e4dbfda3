"""Which steps are worth trying on a diagnosed model, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.kind import Kinds, Plan
from reportgen.diagnosis.step import Step

MOST_RIVALS = 2  # before the findings' own best plan, and again after it


class Need(NamedTuple):
    """One thing to mend, and the steps that may, best first."""

    check: str
    options: list[Step]


def plans(diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> list[Plan]:
    """The most promising first."""
    rivals = [kind.rivals(diagnosis, causes, kinds) for kind in kinds]
    instead = _combinations([Need(*need) for each in rivals for need in each.needs])[:1]
    own = instead or _combinations(_needs(diagnosis, causes, kinds))
    before, after = [plan for each in rivals for plan in each.before], [plan for each in rivals for plan in each.after]
    return [*before[:MOST_RIVALS], *own[:1], *after[:MOST_RIVALS], *own[1:]]


def hint_plans(diagnosis: Diagnosis, kinds: Kinds) -> list[Plan]:
    return [plan for name in diagnosis.hints for plan in _combinations(_needs(diagnosis, [name], kinds))[:1]]


def _needs(diagnosis: Diagnosis, checks: Sequence[str], kinds: Kinds) -> list[Need]:
    in_order = sorted(checks, key=lambda name: kinds.checks[name].mending_order)
    return [Need(name, options) for name in in_order for options in diagnosis.findings[name].needs() if options]


def _combinations(needs: list[Need]) -> list[Plan]:
    """The best step for every need, and then each need's other steps in its place."""
    found = [_plan(needs)]
    for rank in (1, 2):
        for at, need in enumerate(needs):
            if rank < len(need.options):
                found.append(_plan([*needs[:at], Need(need.check, [need.options[rank]]), *needs[at + 1 :]]))
    return [plan for plan in found if plan.steps]


def _plan(needs: list[Need]) -> Plan:
    chosen: list[Step] = []
    for need in needs:
        # Errors that allow for one fault allow for the lesser ones after it.
        if need.options[0].keys.keys() != {"errors"} or not any("errors" in step.keys for step in chosen):
            chosen += [step for step in need.options if not any(_overlap(step, other) for other in chosen)][:1]
    return Plan(tuple(chosen), tuple(dict.fromkeys(need.check for need in needs)))


def _overlap(first: Step, second: Step) -> bool:
    return first.clashes_with(second) or not first.terms.keys().isdisjoint(second.terms)

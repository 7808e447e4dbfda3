"""Which steps are worth trying on a diagnosed model, and in what order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.kind import Kinds, Plan
from reportgen.diagnosis.step import Step

MOST_STEPS = 3  # a remedy of more is no model that anyone would publish
MOST_RIVALS = 2  # before the findings' own best plan, and again after it


class Need(NamedTuple):
    """One thing to mend, and the steps that may, best first."""

    check: str
    options: list[Step]


def plans(diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> list[Plan]:
    """The most promising first."""
    kinds = kinds.of(diagnosis.fit)
    rivals = [kind.rivals(diagnosis, causes, kinds) for kind in kinds]
    needs = _needs(diagnosis, causes, kinds)
    keeping = [need for need in needs if need.options[0].keeps_question]
    # A step that changes the question is not chained. If it mends the worst cause, it still needs the right errors.
    errors = [need for need in keeping if need.options[0].keys.keys() == {"errors"}]
    alone = [
        _plan([Need(need.check, [step]), *(errors if need.check == causes[0] else ())])
        for need in needs
        if need not in keeping
        for step in need.options
    ]
    instead = _combinations([Need(*need) for each in rivals for need in each.needs])[:1]
    own = [replace(plan, indirect=True) for plan in instead] or _combinations(keeping)
    # Rows that look wrong may not once the rest is mended. If they still do, the chain will see to them.
    mild = _combinations([need for need in keeping if not kinds.checks[need.check].drastic])[:1]
    own[1:1] = [] if instead else mild
    before, after = [plan for each in rivals for plan in each.before], [plan for each in rivals for plan in each.after]
    return [*before[:MOST_RIVALS], *own[:1], *after[:MOST_RIVALS], *alone[:1], *own[1:], *alone[1:]]


def further_plans(diagnosis: Diagnosis, kinds: Kinds) -> list[Plan]:
    """Those that are shown whatever else is: one for each hint, and any that a kind insists on."""
    hinted = [plan for name in diagnosis.hints for plan in _combinations(_needs(diagnosis, [name], kinds))[:1]]
    return [*hinted, *(plan for kind in kinds.of(diagnosis.fit) for plan in kind.further_plans(diagnosis))]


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
    """Where there is no room for all, each check has its first need met before any has its second."""
    places = [sum(other.check == need.check for other in needs[:at]) for at, need in enumerate(needs)]
    needs = [needs[at] for at in sorted(sorted(range(len(needs)), key=places.__getitem__)[:MOST_STEPS])]
    chosen: list[Step] = []
    for need in needs:
        # Errors that allow for one fault allow for the lesser ones after it.
        if need.options[0].keys.keys() != {"errors"} or not any("errors" in step.keys for step in chosen):
            chosen += [step for step in need.options if not any(_overlap(step, other) for other in chosen)][:1]
    return Plan(tuple(chosen), tuple(dict.fromkeys(need.check for need in needs)))


def _overlap(first: Step, second: Step) -> bool:
    return first.clashes_with(second) or not first.terms.keys().isdisjoint(second.terms)

"""Runs each plan through the same fit and checks as any model, so that its YAML does what the report says."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from reportgen.core.errors import ConfigError, ModelError
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.finding import CheckSpec
from reportgen.diagnosis.kind import Kinds, Plan
from reportgen.diagnosis.plans import MOST_STEPS, plans
from reportgen.diagnosis.step import Step, model_keys
from reportgen.diagnosis.verdicts import diagnose_fit
from reportgen.models.fitting import refitted_with

MOST_PLANS = 6
# What is held against a remedy, beside its steps' intricacy. A plain one that does most of the good then comes first.
LEFT_FAILING, LEFT_WARNING, LEFT_MINOR = 3.5, 2.0, 0.4  # for each cause that it leaves
NEW_DOUBT = 0.6  # of those, for a fault that the model as typed did not show, or that is nearly mended
WORST_LEFT = 1.0  # if the worst cause is among them
LATER_PLAN = 0.3  # for each plan before it: they come in the order that the evidence prefers
INDIRECT = 1.3  # for a plan that treats the signs and not the cause
NEARLY_MENDED = 0.3  # the share of a cause's weight that may be left
NEARLY_MENDED_VARIANCE = 0.02  # or the share of the variance that it adds, where it dwarfs the noise


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    keys: Mapping[str, object]  # over the original model's
    after: Diagnosis
    mends: tuple[str, ...] = ()
    cost: float = 0.0

    @property
    def steps(self) -> list[Step]:
        """The final ones: a later step may have taken an earlier one's place."""
        taken = self.plan.steps
        return [step for at, step in enumerate(taken) if not any(later.undoes(step) for later in taken[at + 1 :])]


def attempts(diagnosis: Diagnosis, kinds: Kinds, wanted: int) -> Iterator[Attempt]:
    """Until there are as many as are wanted, and no further plan could beat the best."""
    distinct: dict[str, Plan] = {}
    for plan in plans(diagnosis, diagnosis.causes, kinds):
        distinct.setdefault(repr(model_keys(diagnosis.fit.sample, plan.steps)), plan)
    seen, best = list[Mapping[str, object]](), math.inf
    for place, plan in enumerate([*distinct.values()][:MOST_PLANS]):
        handicap = LATER_PLAN * place + INDIRECT * plan.indirect
        if len(seen) >= wanted and _intricacy(plan.steps) + handicap >= best:
            continue
        for attempt in tried(diagnosis, plan, kinds, to_beat=best - handicap):
            cost = attempt.cost + handicap
            if attempt.keys not in seen:
                seen.append(attempt.keys)
                best = min(best, cost)
                yield replace(attempt, cost=cost)


def tried(diagnosis: Diagnosis, plan: Plan, kinds: Kinds, to_beat: float = math.inf) -> list[Attempt]:
    """The plan, with further steps for what remains as far as they pay. If so, the plan alone may be offered too."""
    first = _after(diagnosis, Attempt(Plan((), ()), {}, diagnosis), plan, kinds)
    if first is None or (plan.speculative and set(first.mends).isdisjoint(plan.addresses)):
        return []
    best = attempt = first
    chained = all(step.keeps_question for step in plan.steps) and not set(plan.addresses).isdisjoint(diagnosis.causes)
    while chained and (further := _next_link(diagnosis, attempt, kinds)):
        intricacy, again = _intricacy([*attempt.steps, *further.steps]), set(further.addresses) <= set(plan.addresses)
        # A patch on a patch is worth showing only if it could come first.
        if intricacy >= best.cost + WORST_LEFT or (again and intricacy >= to_beat):
            break
        if not (linked := _after(diagnosis, attempt, further, kinds)):
            break
        best, attempt = min(best, linked, key=lambda each: each.cost), linked
    for each in (first, best):
        if each.after.fit.estimate is not diagnosis.fit.estimate:  # or else the refits are the original's
            each.after.free_memory()
    alone = len(plan.steps) == 1 and first.after.verdict != "fail" and diagnosis.causes[:1] == first.mends[:1]
    return [best, first] if alone and first is not best else [best]


def _intricacy(steps: Iterable[Step]) -> float:
    return sum(step.intricacy for step in steps)


def _next_link(original: Diagnosis, attempt: Attempt, kinds: Kinds) -> Plan | None:
    after, done = attempt.after, attempt.plan.steps
    causes = [name for name in after.causes if _worth_a_step(kinds.checks[name], after, original)]
    room = MOST_STEPS - len(attempt.steps)
    for plan in plans(after, causes, kinds) if len(done) <= MOST_STEPS and causes else ():
        # A second set of weights, method, scale or omitted rows would undo the first, or peel the data away.
        if plan.speculative or any(step.clashes_with(old) for step, old in product(plan.steps, done)):
            continue
        undone = [(step, old) for step, old in product(plan.steps, done) if step.undoes(old)]
        if all(step.keeps_question for step in plan.steps) and all(step.may_replace(old) for step, old in undone):
            # With too little room, the steps for the errors stay: without them no range holds.
            ranked = sorted(plan.steps, key=lambda step: step.rewrites)[: room + len(undone)]
            return replace(plan, steps=tuple(step for step in plan.steps if step in ranked)) if ranked else None
    return None


def _worth_a_step(spec: CheckSpec, after: Diagnosis, original: Diagnosis) -> bool:
    """A new, slight doubt is no reason to drop rows or to change the method."""
    finding = after.findings[spec.name]
    needed = not spec.drastic or spec.name in original.causes or finding.check.verdict == "fail"
    return needed and finding.worth_a_further_step


def _after(original: Diagnosis, before: Attempt, plan: Plan, kinds: Kinds) -> Attempt | None:
    """None if these rows do not allow the changed model."""
    keys = model_keys(before.after.fit.sample, plan.steps)
    try:
        after = rediagnosed(before.after, keys, kinds)
    except (ConfigError, ModelError):
        return None
    whole = Plan(before.plan.steps + plan.steps, before.plan.addresses + plan.addresses)
    attempt = Attempt(whole, {**before.keys, **keys}, after)
    if len(attempt.steps) > MOST_STEPS:
        return None
    mends = tuple(name for name in original.causes if _mends(original, after, name, whole, kinds))
    cost = _intricacy(attempt.steps) + _left(original, after, mends, kinds)
    keeps_wild = original.has_wild_rows and "omit" not in attempt.keys
    return replace(attempt, mends=mends, cost=cost + LEFT_FAILING * keeps_wild)


def rediagnosed(diagnosis: Diagnosis, keys: Mapping[str, object], kinds: Kinds) -> Diagnosis:
    same_rows = keys.keys() <= {"errors", "lags", "order", "method", "components"}
    if not same_rows:
        diagnosis.free_memory()
    fit = refitted_with(diagnosis.fit, keys, diagnosis.model)
    shared = same_rows and (fit.linear or fit.estimate is diagnosis.fit.estimate)
    return diagnose_fit(fit, diagnosis.model, kinds, like=diagnosis if shared else None)


def _fault(name: str, kinds: Kinds) -> str:
    return kinds.checks[name].same_as or name


def _mends(original: Diagnosis, after: Diagnosis, name: str, plan: Plan, kinds: Kinds) -> bool:
    left = [other for other in after.causes if _fault(other, kinds) == _fault(name, kinds)]
    if not left:
        return True
    if name not in plan.addresses or not (original.evidence and after.evidence):
        return False
    before, now = original.evidence.weight(original.findings[name]), after.evidence.weight(after.findings[left[0]])
    added_before, added_now = np.expm1(np.array([before, now]) / len(original.fit.leverage))
    return bool(now > 0 and (now < NEARLY_MENDED * before or added_now < NEARLY_MENDED_VARIANCE * added_before))


def _left(original: Diagnosis, after: Diagnosis, mends: Sequence[str], kinds: Kinds) -> float:
    unmended = {_fault(name, kinds) for name in original.causes if name not in mends}
    total = 0.0 if original.causes[:1] == mends[:1] else WORST_LEFT
    for name in after.causes:
        finding = after.findings[name]
        failing, minor = finding.check.verdict == "fail", finding.minor or not kinds.checks[name].narrows_ranges
        held = LEFT_FAILING if failing else LEFT_MINOR if minor and original.causes != (name,) else LEFT_WARNING
        total += held if _fault(name, kinds) in unmended else NEW_DOUBT * held
    return total if mends else total + 100

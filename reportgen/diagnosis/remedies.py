"""Runs each plan through the same fit and checks as any model, so that its YAML does what the report says."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from reportgen.core.errors import ConfigError, ModelError
from reportgen.core.wording import capitalized
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.finding import CheckSpec
from reportgen.diagnosis.kind import Kinds, Plan
from reportgen.diagnosis.plans import hint_plans, plans
from reportgen.diagnosis.step import model_keys
from reportgen.diagnosis.verdicts import diagnose_fit
from reportgen.effects.conclusions import Conclusion, conclusions, shifts
from reportgen.effects.effects import effects
from reportgen.effects.predictions import predict
from reportgen.effects.strength import strongest
from reportgen.formula.prepare import prepare
from reportgen.models.estimate import weighted
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_weighted
from reportgen.models.summary import coefficients, cross_validated_error, fit_summary
from reportgen.results.checks import SEVERITY, Verdict
from reportgen.results.model import Remedy

MOST_REMEDIES = 3
MOST_PLANS, STEPS_IN_ALL = 5, 10  # a model that needs many steps gets few variations on them
FEW_CASES = 3
MOST_STEPS = 4  # a chain that needs more is no model that anyone would publish
MOST_LINKS = 2  # rounds of mending what the round before left
MOST_EFFECTS, EFFECTS_OF_RUNNER_UP = 8, 2


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    keys: Mapping[str, object]  # over the original model's
    after: Diagnosis


def remedies(diagnosis: Diagnosis, kinds: Kinds) -> tuple[Remedy, ...]:
    """Best first. Each is reduced to its figures at once, so that only one refitted design is held at a time."""
    found, ranks = list[Remedy](), list[tuple[int, bool]]()
    before = cache(lambda: conclusions(diagnosis.fit, diagnosis.model.names, diagnosis.fit.sample))
    for attempt in _attempts(diagnosis, kinds):
        ranks.append(_shortfall(diagnosis, attempt, kinds))
        found.append(_remedy(diagnosis, attempt, kinds, before(), outdone=min(ranks) in ranks[:-1]))
        if len(found) >= MOST_REMEDIES and _enough(found, kinds):
            break
    best = [found[at] for at in sorted(range(len(found)), key=ranks.__getitem__)[:MOST_REMEDIES]]
    for plan in hint_plans(diagnosis, kinds):
        for attempt in _tried(Attempt(Plan((), ()), {}, diagnosis), plan, kinds):
            if all(attempt.keys != other.model for other in best):
                best.append(_remedy(diagnosis, attempt, kinds, before(), outdone=bool(best)))
    return tuple(best)


def _attempts(diagnosis: Diagnosis, kinds: Kinds) -> Iterator[Attempt]:
    start, steps_left = Attempt(Plan((), ()), {}, diagnosis), STEPS_IN_ALL
    tried: list[Mapping[str, object]] = []
    offered: list[Mapping[str, object]] = []
    for plan in plans(diagnosis, diagnosis.causes, kinds):
        if len(tried) == MOST_PLANS or steps_left <= 0:
            return
        if (keys := model_keys(diagnosis.fit.sample, plan.steps)) not in tried:
            tried.append(keys)
            steps_left -= len(plan.steps)
            for attempt in _tried(start, plan, kinds):
                if attempt.keys not in offered:
                    offered.append(attempt.keys)
                    yield attempt


def _verdict(diagnosis: Diagnosis, kinds: Kinds) -> Verdict:
    """As a run of this model would give it, which takes the refit of its own first remedy."""
    if diagnosis.verdict != "warn":
        return diagnosis.verdict
    best, decisive, typed = None, False, diagnosis.fit.sample
    for attempt in _attempts(diagnosis, kinds):
        rank = _shortfall(diagnosis, attempt, kinds)
        if set(diagnosis.causes) - set(attempt.after.causes) and (best is None or rank < best):
            both = (conclusions(fit, diagnosis.model.names, typed) for fit in (diagnosis.fit, attempt.after.fit))
            best, decisive = rank, any(shift.decisive for shift in shifts(*both))
        if best == (0, False):
            break
    return "fail" if decisive else "warn"


def _enough(found: list[Remedy], kinds: Kinds) -> bool:
    """Whether one remedy mends all that it set out to."""
    return any(_faults(remedy.addresses, kinds).isdisjoint(_faults(remedy.causes_after, kinds)) for remedy in found)


def _shortfall(diagnosis: Diagnosis, attempt: Attempt, kinds: Kinds) -> tuple[int, bool]:
    """A remedy that leaves only a lesser, new doubt keeps its place: the order of the plans already prefers it."""
    minor = {name for name, spec in kinds.checks.items() if spec.minor}
    wanted = _faults(diagnosis.causes, kinds) - minor or minor
    left = wanted & _faults(attempt.after.causes, kinds)
    return len(left), attempt.after.verdict == "fail"


def _faults(checks: Iterable[str], kinds: Kinds) -> set[str]:
    return {kinds.checks[name].same_as or name for name in checks}


def _tried(start: Attempt, plan: Plan, kinds: Kinds) -> list[Attempt]:
    """The plan, with further steps for what remains, as far as they leave less wrong."""
    original, attempt = start.after, _after(start, plan, kinds)
    if attempt is None or (plan.speculative and not _helps(original, attempt)):
        return []
    links = [attempt]
    while len(links) <= MOST_LINKS and not set(plan.addresses).isdisjoint(original.causes):
        further = _next_link(original, attempt, kinds)
        if further is None or (attempt := _after(attempt, further, kinds)) is None:
            break
        links.append(attempt)
    best = min(links, key=lambda link: (len(link.after.causes), SEVERITY[link.after.verdict]))
    # A first step that mends the worst cause is offered alone too, for a reader who would keep the model simple.
    first = links[0]
    alone = len(plan.steps) == 1 and first.after.verdict != "fail" and set(original.causes[:1]) <= set(plan.addresses)
    return [best, first] if alone and first is not best else [best]


def _helps(before: Diagnosis, attempt: Attempt) -> bool:
    """Whether it mends a cause outright, and leaves fewer than there were."""
    left = set(attempt.after.causes)
    return not left.issuperset(attempt.plan.addresses) and len(left) < len(before.causes)


def _next_link(original: Diagnosis, attempt: Attempt, kinds: Kinds) -> Plan | None:
    after = attempt.after
    causes = [name for name in after.causes if _worth_a_step(kinds.checks[name], after, original)]
    return next((plan for plan in plans(after, causes, kinds) if _follows(attempt.plan, plan)), None)


def _worth_a_step(spec: CheckSpec, after: Diagnosis, original: Diagnosis) -> bool:
    """A new, slight doubt is no reason to drop rows or to change the method."""
    finding = after.findings[spec.name]
    needed = not spec.drastic or spec.name in original.causes or finding.check.verdict == "fail"
    return needed and finding.worth_a_further_step


def _follows(done: Plan, plan: Plan) -> bool:
    """A second set of weights, method, scale or omitted rows would undo the first, or peel the data away."""
    pairs = product(plan.steps, done.steps)
    clash = any(step.clashes_with(old) or (step.undoes(old) and step.kind != old.kind) for step, old in pairs)
    return not (clash or plan.speculative or len(done.steps) + len(plan.steps) > MOST_STEPS)


def _after(before: Attempt, plan: Plan, kinds: Kinds) -> Attempt | None:
    """None if these rows do not allow the changed model."""
    fit, model = before.after.fit, before.after.model
    keys: dict[str, Any] = model_keys(fit.sample, plan.steps)
    spec = replace(fit.sample.spec, **keys)
    spec = replace(spec, omit=tuple(spec.omit))
    with suppress(ConfigError, ModelError):
        if keys.keys().isdisjoint(("formula", "omit", "weights")):
            refit = fit_weighted(replace(fit.data, sample=replace(fit.sample, spec=spec)))
            after = diagnose_fit(refit, before.after.model, kinds, like=before.after)
        else:
            before.after.free_memory()
            sample = prepare(spec, model.table, model.names, like=fit.sample)
            after = diagnose_fit(fit_weighted(weighted(sample, like=fit.data)), model, kinds)
        done = before.plan
        return Attempt(Plan(done.steps + plan.steps, done.addresses + plan.addresses), {**before.keys, **keys}, after)
    return None


def _remedy(
    diagnosis: Diagnosis,
    attempt: Attempt,
    kinds: Kinds,
    before: Mapping[tuple[str, ...], Conclusion],
    *,
    outdone: bool,
) -> Remedy:
    model = diagnosis.model
    old, new, steps = diagnosis.fit, attempt.after.fit, attempt.plan.steps
    standing = [step for at, step in enumerate(steps) if not any(later.undoes(step) for later in steps[at + 1 :])]
    words = list(dict.fromkeys(step.words for step in standing))
    same_rows = None if len(new.leverage) == len(old.leverage) else np.isin(old.sample.rows, new.sample.rows)
    addressed = (*diagnosis.causes, *diagnosis.hints)
    remedy = Remedy(
        kind="+".join(dict.fromkeys(step.kind for step in steps)),
        description=capitalized(". Also ".join(words)),
        addresses=tuple(name for name in addressed if name in attempt.plan.addresses),
        model={key: value for key, value in attempt.keys.items() if (key, value) != ("order", model.spec.order)},
        causes_after=attempt.after.causes,
        leaves=tuple(kinds.checks[name].fault for name in attempt.after.causes),
        verdict_after=_verdict(attempt.after, kinds),
        shifts=tuple(shifts(before, conclusions(new, model.names, old.sample))),
        fit=fit_summary(new),
        coefficients=coefficients(new),
        same_scale=new.sample.response == old.sample.response,
        cv_rmse_before=cross_validated_error(old, same_rows),
        predictions=predict(new, model.cases, model.names)
        if model.cases and len(model.cases.rows) <= FEW_CASES
        else None,
    )
    shown = _shown(old, new)[: EFFECTS_OF_RUNNER_UP if outdone else MOST_EFFECTS]
    return replace(remedy, effects=effects(new, model.names, shown, like=old.sample))


def _shown(old: Fit, new: Fit) -> list[str]:
    return list(dict.fromkeys([*strongest(old)[:MOST_EFFECTS], *strongest(new)]))

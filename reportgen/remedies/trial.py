"""Runs each plan through the same fit and checks as any model, so that its YAML does what the report says."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.data.table import ModelInput
from reportgen.diagnosis.verdicts import Diagnosis, diagnose_fit
from reportgen.errors import ConfigError, ModelError
from reportgen.fit.estimate import weighted
from reportgen.fit.methods import fit_weighted
from reportgen.fit.result import Fit
from reportgen.fit.summary import coefficients, cross_validated_error, fit_summary
from reportgen.formula.prepare import prepare
from reportgen.meaning.effects import effects
from reportgen.meaning.strength import strongest
from reportgen.remedies.plans import Plan, hint_plans, plans
from reportgen.remedies.step import model_keys
from reportgen.results import SEVERITY, CheckName, Remedy
from reportgen.wording import capitalized

MOST_REMEDIES = 3
MOST_PLANS = 6
MOST_LINKS = 3  # rounds of mending what the round before left
MOST_EFFECTS = 8


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    keys: Mapping[str, object]  # over the original model's
    after: Diagnosis


def remedies(diagnosis: Diagnosis, model: ModelInput) -> tuple[Remedy, ...]:
    """Best first. Each is reduced to its figures at once, so that only one refitted design is held at a time."""
    start, found = Attempt(Plan((), ()), {}, diagnosis), list[Remedy]()
    tried: list[Mapping[str, object]] = []
    for plan in plans(diagnosis, model, diagnosis.causes) if diagnosis.causes else ():
        if len(tried) == MOST_PLANS or (len(found) >= MOST_REMEDIES and not min(map(_shortfall, found))[0]):
            break
        if (keys := model_keys(diagnosis.fit.sample, plan.steps)) not in tried:
            tried.append(keys)
            found += _tried(start, plan, model, found)
    best = sorted(found, key=_shortfall)[:MOST_REMEDIES]
    for plan in hint_plans(diagnosis, model):
        best += _tried(start, plan, model, best)
    return tuple(best)


def _shortfall(remedy: Remedy) -> tuple[int, bool]:
    """A remedy that leaves only a lesser, new doubt keeps its place: the order of the plans already prefers it."""
    left = _families(remedy.addresses) & _families(remedy.causes_after)
    return len(left), SEVERITY[remedy.verdict_after] > SEVERITY["warn"]


def _families(checks: Iterable[CheckName]) -> set[CheckName]:
    """Bad rows are one fault, whichever check names them."""
    return {"outliers" if name == "influence" else name for name in checks}


def _tried(start: Attempt, plan: Plan, model: ModelInput, earlier: list[Remedy]) -> list[Remedy]:
    attempt = _after(start, plan, model)
    if attempt is None or (plan.speculative and not _helps(start.after, attempt)):
        return []
    if not set(plan.addresses).isdisjoint(start.after.causes):
        attempt = _chained(start.after, attempt, model)
    if any(attempt.keys == remedy.model for remedy in earlier):
        return []
    return [_remedy(start.after, attempt, model, earlier)]


def _helps(before: Diagnosis, attempt: Attempt) -> bool:
    """Whether it mends a cause outright, and leaves fewer than there were."""
    left = set(attempt.after.causes)
    return not left.issuperset(attempt.plan.addresses) and len(left) < len(before.causes)


def _chained(original: Diagnosis, attempt: Attempt, model: ModelInput) -> Attempt:
    """With further steps for what remains, as far as they leave less wrong."""
    best = attempt
    for _ in range(MOST_LINKS):
        after = attempt.after
        worth_a_step = [name for name in after.causes if _worth_a_step(name, after, original)]
        offers = plans(after, model, worth_a_step) if worth_a_step else []
        plan = next((plan for plan in offers if _follows(attempt.plan, plan)), None)
        if plan is None or (further := _after(attempt, plan, model)) is None:
            break
        attempt = further
        best = min(best, attempt, key=lambda each: (len(each.after.causes), SEVERITY[each.after.verdict]))
    return best


def _worth_a_step(name: CheckName, after: Diagnosis, original: Diagnosis) -> bool:
    """A new doubt that changes no conclusion is no reason to drop rows or to change the method."""
    drastic = name in ("outliers", "influence", "normality")
    return not drastic or name in original.causes or after.findings[name].check.verdict == "fail"


def _follows(done: Plan, plan: Plan) -> bool:
    """A second set of weights, method, scale or omitted rows would undo the first, or peel the data away."""
    taken = {key for step in done.steps for key in step.keys}
    rescaled = any(step.response for step in done.steps)
    repeats = any(taken & step.keys.keys() or (rescaled and step.response) for step in plan.steps)
    return not plan.speculative and not repeats


def _after(before: Attempt, plan: Plan, model: ModelInput) -> Attempt | None:
    """None if these rows do not allow the changed model."""
    fit = before.after.fit
    keys: dict[str, Any] = model_keys(fit.sample, plan.steps)
    spec = replace(fit.sample.spec, **keys)
    spec = replace(spec, omit=tuple(spec.omit))
    with suppress(ConfigError, ModelError):
        if keys.keys().isdisjoint(("formula", "omit", "weights")):
            refit = fit_weighted(replace(fit.data, sample=replace(fit.sample, spec=spec)))
            after = diagnose_fit(refit, model.names, like=before.after)
        else:
            after = diagnose_fit(fit_weighted(weighted(prepare(spec, model.table, model.names))), model.names)
        done = before.plan
        return Attempt(Plan(done.steps + plan.steps, done.addresses + plan.addresses), {**before.keys, **keys}, after)
    return None


def _remedy(diagnosis: Diagnosis, attempt: Attempt, model: ModelInput, earlier: list[Remedy]) -> Remedy:
    old, new, steps = diagnosis.fit, attempt.after.fit, attempt.plan.steps
    words = list(dict.fromkeys(step.words for step in steps))
    same_rows = None if len(new.leverage) == len(old.leverage) else np.isin(old.sample.rows, new.sample.rows)
    addressed = (*diagnosis.causes, *diagnosis.hints)
    remedy = Remedy(
        kind="+".join(dict.fromkeys(step.kind for step in steps)),
        description=capitalized(f"{'; '.join(words[:-1])}; and {words[-1]}" if len(words) > 1 else words[0]),
        addresses=tuple(name for name in addressed if name in attempt.plan.addresses),
        model=attempt.keys,
        causes_after=attempt.after.causes,
        verdict_after=attempt.after.verdict,
        fit=fit_summary(new),
        coefficients=coefficients(new),
        same_scale=new.sample.response == old.sample.response,
        cv_rmse_before=cross_validated_error(old, same_rows),
    )
    if earlier and min(map(_shortfall, earlier)) <= _shortfall(remedy):
        return remedy
    return replace(remedy, effects=effects(new, model.names, _shown(old, new), like=old.sample))


def _shown(old: Fit, new: Fit) -> list[str]:
    return list(dict.fromkeys([*strongest(old)[:MOST_EFFECTS], *strongest(new)]))[:MOST_EFFECTS]

"""The best few attempts, as the remedies that a report shows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from reportgen.config.settings import ModelSpec
from reportgen.core.wording import capitalized
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.kind import Kinds
from reportgen.diagnosis.plans import further_plans
from reportgen.diagnosis.step import Step, model_keys
from reportgen.diagnosis.trial import Attempt, attempts, rediagnosed, tried
from reportgen.models.summary import cross_validated_error, fit_summary
from reportgen.results.checks import Verdict
from reportgen.results.model import Remedy

MOST_REMEDIES = 3
MOST_EFFECTS = 8
# In the designs of all the attempts but the best. Those past it give up their fits, and are made again.
MOST_CELLS_KEPT = 25_000_000


def best_attempts(diagnosis: Diagnosis, kinds: Kinds) -> Iterator[Attempt]:
    """The advised one first. Each is to be reduced to its figures before the next is asked for."""
    found: list[Attempt] = []
    for attempt in attempts(diagnosis, kinds, MOST_REMEDIES):
        found = sorted([*found, attempt], key=lambda each: each.cost)[:MOST_REMEDIES]
        heavy = [at for at, each in enumerate(found) if at and not _is_light(each, diagnosis)]
        for at in heavy[MOST_CELLS_KEPT // diagnosis.fit.sample.x.size :]:
            found[at] = replace(found[at], after=diagnosis)
        del attempt
    shown = [each.keys for each in found]
    while found:
        attempt = found.pop(0)
        if attempt.after is diagnosis:
            attempt = replace(attempt, after=rediagnosed(diagnosis, attempt.keys, kinds))
            attempt.after.free_memory()
        yield attempt
    for plan in further_plans(diagnosis, kinds):
        keys = model_keys(diagnosis.fit.sample, plan.steps)
        if not any(keys.items() <= other.items() for other in shown):
            for attempt in tried(diagnosis, plan, kinds)[:1]:
                shown.append(attempt.keys)
                yield attempt


def _is_light(attempt: Attempt, diagnosis: Diagnosis) -> bool:
    return attempt.after.fit.estimate is diagnosis.fit.estimate


def as_remedy(diagnosis: Diagnosis, attempt: Attempt, kinds: Kinds, *, advised: bool) -> Remedy:
    model, old, new = diagnosis.model, diagnosis.fit, attempt.after.fit
    same_rows = None if len(new.leverage) == len(old.leverage) else np.isin(old.sample.rows, new.sample.rows)
    return Remedy(
        kind="+".join(dict.fromkeys(step.kind for step in attempt.steps)),
        description=described(attempt.steps),
        addresses=tuple(name for name in (*diagnosis.causes, *diagnosis.hints) if name in attempt.plan.addresses),
        model=pasteable(attempt.keys, model.spec),
        mends=attempt.mends,
        causes_after=attempt.after.causes,
        leaves=tuple(kinds.checks[name].fault for name in attempt.after.causes),
        verdict_after=_verdict(attempt.after, kinds),
        shifts=tuple(diagnosis.shifts(new)) if advised else (),
        fit=fit_summary(new),
        keeps_question=all(step.keeps_question for step in attempt.steps),
        same_scale=(new.sample.response, new.family.link) == (old.sample.response, old.family.link),
        cv_rmse_before=cross_validated_error(old, same_rows),
    )


def described(steps: Iterable[Step]) -> str:
    """As one instruction."""
    words = list(dict.fromkeys(step.words for step in steps))
    joint = "; " if any("," in each for each in words) else ", "
    return capitalized(f"{joint.join(words[:-1])}{joint}and {words[-1]}" if words[1:] else "".join(words))


def pasteable(keys: Mapping[str, object], typed: ModelSpec) -> dict[str, object]:
    """Without the keys that the model already has."""
    return {key: value for key, value in keys.items() if value != getattr(typed, key)}


def _verdict(diagnosis: Diagnosis, kinds: Kinds) -> Verdict:
    """As a run of this model would give it, which takes the refit of its own first remedy."""
    if diagnosis.verdict != "warn":
        return diagnosis.verdict
    best = min(attempts(diagnosis, kinds, wanted=1), key=lambda each: each.cost, default=None)
    changed = best and best.mends and any(shift.decisive for shift in diagnosis.shifts(best.after.fit))
    return "fail" if changed else "warn"

"""Steps that put the response, or skewed predictors, on another scale."""

import math
from dataclasses import replace

from reportgen.core.wording import listed
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import (
    NO_FAULT,
    AddedColumns,
    FaultSet,
    LinkedErrors,
    RowsLeftOut,
    VaryingSpread,
    every,
    only,
    without,
)
from reportgen.diagnosis.kind import Kinds, Plan, Rivals
from reportgen.diagnosis.step import Step
from reportgen.faults.scale.rescale import Rescale, loggable, rescalings
from reportgen.formula.syntax import quote

# What an analyst would give, in units of the score, to have one patch fewer in a model.
PATCH, PATCH_PER_ROW = 6.0, 0.01
LEFT_OF_MISFIT = 0.02  # as a share of the variance that it adds
OWN_UNITS = 3.0  # in units of the score: what it is worth to leave the response as it is


def rescaled(evidence: Evidence, fault_set: FaultSet) -> Step:
    """The nearest scale that is commonly published: a log, a square root or a reciprocal, with nothing added."""
    [rescale] = every(fault_set, Rescale)
    unlogged = without(fault_set, Rescale) | {replace(rescale, power=1)}
    if rescale.logged and evidence.searched.score(unlogged) <= evidence.searched.score(fault_set) + OWN_UNITS:
        return _predictors_logged(evidence, rescale.logged)
    y = evidence.fit.sample.response.text
    if rescale.shift or rescale.power > 0:
        words = f"model the square root of {evidence.response}"
        return Step("box_cox", words, response=f"sqrt({y})", intricacy=2.5 if rescale.shift else 1)
    if rescale.power < 0:
        return Step("box_cox", f"model the reciprocal of {evidence.response}", response=f"I(1 / {y})", intricacy=1.2)
    logged = listed([evidence.response, *map(evidence.called, rescale.logged)], 5)
    kind, terms = "log_log" if rescale.logged else "log_response", _logs(evidence, rescale.logged)
    return Step(kind, f"put {logged} on a log scale", response=f"log({y})", terms=terms, intricacy=0.4)


def skewed_predictors_logged(evidence: Evidence) -> list[Step]:
    names = loggable(evidence.searched.working, skewed=True)
    return [_predictors_logged(evidence, names)] if names else []


def _predictors_logged(evidence: Evidence, names: tuple[str, ...]) -> Step:
    words = f"put {listed(list(map(evidence.called, names)), 5)} on a log scale"
    return Step("log_predictor", words, terms=_logs(evidence, names), intricacy=0.5)


def untransformed(evidence: Evidence) -> list[Step]:
    sample = evidence.fit.sample
    if sample.response.shape not in ("log", "log1p", "sqrt") or not sample.undoable or sample.weights is not None:
        return []
    return [Step("plain_response", f"model {evidence.response} as it is", response=quote(sample.response.variables[0]))]


def _logs(evidence: Evidence, names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    logs = {text: f"log({text})" for text in (evidence.searched.working.predictors[name].text for name in names)}
    return {
        term.text: (term.with_parts(logs),)
        for term in evidence.fit.sample.terms
        if any(factor.text in logs for factor in term.factors)
    }


def scale_rivals(diagnosis: Diagnosis, evidence: Evidence, addressed: tuple[str, ...], kinds: Kinds) -> Rivals:
    search, blamed = evidence.search, only(evidence.fault_set, Rescale)
    needs = []
    if blamed:
        # For a reader who needs the effects in the response's own units.
        options = [each for kind in kinds for each in kind.needs(evidence, search.plain, search.plain)]
        needs = [(addressed[0], each) for each in options if each]
    only_skew = addressed == ("normality",) and diagnosis.findings["normality"].check.pattern == "skew"
    before, after = list[Plan](), list[Plan]()
    for fault_set in _other_scales(evidence):
        if every(fault_set, Rescale)[0].power > 1:  # a squared response is not published
            continue
        # What else is wrong is best judged on the new scale, so the chain takes it from there.
        sure = only_skew or (blamed and every(fault_set, Rescale)[0].power == blamed.power)
        bare_scale = without(fault_set, AddedColumns, VaryingSpread, RowsLeftOut)
        plainer = _does_most_of_the_good(evidence, bare_scale)
        if sure or plainer or not set(kinds.showing(search, bare_scale)).issuperset(addressed):
            preferred = plainer or _burden(evidence, fault_set) < _burden(evidence, search.plain)
            common_cause = preferred and len(addressed) > 1
            plan = Plan((rescaled(evidence, fault_set),), addressed, not sure, not (sure or plainer or common_cause))
            (before if preferred else after).append(plan)
    before += [Plan((step,), addressed, speculative=True) for step in untransformed(evidence)]
    if "influence" in addressed:  # remote rows may only be the long tail of a predictor
        after += [Plan((step,), addressed, speculative=True) for step in skewed_predictors_logged(evidence)]
    return Rivals(before, after, needs)


def _does_most_of_the_good(evidence: Evidence, fault_set: FaultSet) -> bool:
    """Of a curve that dwarfs the noise, where the score is hard on the least thing left."""
    refit, n = evidence.searched.refit, evidence.searched.working.n
    if not every(best := evidence.search.best, AddedColumns):
        return False
    before, left = (math.expm1((refit(each).deviance - refit(best).deviance) / n) for each in (NO_FAULT, fault_set))
    return before > 1 and left < LEFT_OF_MISFIT * before


def _other_scales(evidence: Evidence) -> list[FaultSet]:
    """Those that improve on the model as it is, each with whatever else it needs, the most publishable first."""
    scorer, search = evidence.searched, evidence.search
    handled = (
        without(search.best, AddedColumns, RowsLeftOut, Rescale)
        if evidence.spec.error_kind != "classical"
        else NO_FAULT
    )
    fault_sets = [end for end in search.ends if only(end, Rescale)]
    for base in dict.fromkeys([without(handled, VaryingSpread), handled]):
        fault_sets += [each for each in rescalings(scorer, base)[:2] if scorer.score(each) < scorer.score(base)]
    best_of_power: dict[float, FaultSet] = {}
    for fault_set in sorted(fault_sets, key=lambda each: _burden(evidence, each)):
        best_of_power.setdefault(every(fault_set, Rescale)[0].power, fault_set)
    return list(best_of_power.values())


def _burden(evidence: Evidence, fault_set: FaultSet) -> float:
    """The score, plus the cost of explaining each patch to a reader."""
    working = evidence.searched.working
    # Robust errors that are needed anyway cover the spread too.
    covered = every(fault_set, LinkedErrors) or evidence.spec.error_kind != "classical"
    patches = sum(fault.patches for fault in (without(fault_set, VaryingSpread) if covered else fault_set))
    if (rescale := only(fault_set, Rescale)) and rescale.power == 0:
        patches += -0.4 if rescale.logged and rescale.logged == loggable(working, skewed=True) else 0.1
    return evidence.searched.score(fault_set) + patches * (PATCH + PATCH_PER_ROW * working.n)

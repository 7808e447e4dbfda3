"""A bend in words, and how much it matters."""

from dataclasses import replace

import numpy as np

from reportgen.core.wording import capitalized, listed, percent, times
from reportgen.diagnosis.evidence import MATERIAL_DEPARTURE, Evidence
from reportgen.diagnosis.fault import NewScale, without
from reportgen.diagnosis.finding import UNSETTLED, Finding, graded
from reportgen.diagnosis.predictors import ORDER
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import HINT_LEVEL, critical_gain
from reportgen.faults.curve.bend import CURVE_DEPARTURE, INTERCEPT, Bend
from reportgen.faults.curve.proposals import promising
from reportgen.results.checks import Check

PATTERNS = {"interaction": "interaction", "bows": "bows", "levels": "codes", "intercept": "intercept"}


def bent(evidence: Evidence, bends: list[Bend]) -> Finding:
    faults, bends = frozenset(bends), sorted(bends, key=lambda bend: -evidence.refit.departure([bend]))
    what = capitalized(listed([_in_words(evidence, bend) for bend in bends[:3]]))
    before = evidence.lacking(faults)
    check = _sized(evidence, before, evidence.refit.departure(bends), _headline(evidence, bends[0]), what)
    return Finding("linearity", _located(evidence, check, bends), faults, minor=not evidence.visible(before))


def bent_scale(evidence: Evidence) -> Finding | None:
    """The curve that the wrong scale makes along the fitted values, though no one predictor may show it."""
    before, after = evidence.scorer.refit(without(evidence.fault_set, NewScale)), evidence.refit
    gaps, misses = ((each - after.expected)[after.kept] for each in (before.expected, evidence.scorer.working.y))
    size = float(np.linalg.norm(gaps) / np.linalg.norm(misses))
    if not size >= MATERIAL_DEPARTURE:
        return None
    what = "The predictors act together on a curve, where the model adds up straight lines"
    return Finding(
        "linearity", replace(_sized(evidence, before, size, "The model misses a curve", what), pattern="curve")
    )


def _sized(evidence: Evidence, before: Refit, size: float, headline: str, what: str) -> Check:
    material = size >= MATERIAL_DEPARTURE and evidence.visible(before)
    gap = evidence.typical_gap(before.expected[before.kept], evidence.refit.expected[before.kept])
    beside = times(size) if size >= 1.5 else "about" if size >= 0.8 else percent(size)
    overall = f"In all, the misfit is {beside} as large as the random scatter."
    summary = f"{what}. That puts a typical row out by about {gap}." + (f" {overall}" if evidence.fit.linear else "")
    consequence = (
        "Its predictions are too high in some ranges and too low in others, so it misdescribes the effect."
        if material
        else "Predictions are a little off in some ranges."
    )
    return Check(graded(material), headline, summary, consequence)


def _located(evidence: Evidence, check: Check, bends: list[Bend]) -> Check:
    drivers = evidence.scorer.working.drivers
    return replace(
        check,
        pattern=PATTERNS.get(bends[0].form, "curve"),
        variables=evidence.variables(*bends[0].predictors),
        terms=tuple(dict.fromkeys(drivers[name].text for bend in bends for name in bend.predictors)),
    )


def _in_words(evidence: Evidence, bend: Bend) -> str:
    if bend == INTERCEPT:
        return f"the model forces {evidence.response} to zero where the predictors are zero, and the data disagree"
    first, *other = map(evidence.called, bend.predictors)
    if bend.form == "bows":
        return f"the effect of {first} curves in a way that depends on {other[0]}"
    if other:
        return f"the effect of {first} depends on {other[0]}"
    if bend.form == "levels":
        return f"the values of {first} act as separate categories, and not as amounts on a line"
    if bend.form == "step":
        at = evidence.value_of(bend.predictors[0], bend.at)
        return f"there is a jump in {evidence.response} once {first} passes {at}"
    return f"the link between {first} and {evidence.response} bends in a way that the model misses"


def _headline(evidence: Evidence, bend: Bend) -> str:
    if bend == INTERCEPT:
        return "The line does not start at zero"
    if bend.form == "levels":
        return f"The values of {evidence.called(bend.predictors[0])} act as categories"
    if bend.form in ("interaction", "bows", "step"):
        return capitalized(_in_words(evidence, bend))
    return f"The model misses a curve in {evidence.called(bend.predictors[0])}"


def hint(evidence: Evidence) -> Finding | None:
    if not evidence.may_hint:
        return None
    refit = evidence.refit
    squares = [Bend("square", (name,)) for name in promising(refit)]
    gains = {bend: refit.gain_from(bend).deviance for bend in squares}
    bend = max(squares, key=gains.__getitem__, default=None)
    curvable = sum(not each.levels and each.distinct > 2 for each in refit.working.predictors.values())
    if bend is None or gains[bend] < critical_gain(1, refit.df, HINT_LEVEL / curvable):
        return None
    if np.expm1(gains[bend] / refit.df) * refit.size_factor**2 < CURVE_DEPARTURE**2:
        return None
    name = evidence.called(bend.predictors[0])
    summary = f"The data suggest that {evidence.response} curves with {name}, {UNSETTLED}"
    check = Check("pass", f"A possible curve in {name}", summary, hint=True)
    return Finding("linearity", _located(evidence, check, [bend]), frozenset([bend]))


def trend(evidence: Evidence, trends: list[Bend]) -> Finding:
    """Robust errors widen the ranges, but cannot undo the bias from a trend that the predictors share."""
    faults, order = frozenset(trends), evidence.called(ORDER)
    before = evidence.lacking(faults)
    what, does = f"a trend over {order}", f"drifts with {order}"
    if trends[0].form == "step":
        when = f"once {order} passes {evidence.value_of(ORDER, trends[0].at)}"
        what, does = f"a lasting shift {when}", f"moves to a new level {when}"
    gap = evidence.typical_gap(before.expected, evidence.refit.expected)
    material = evidence.refit.departure(trends) >= MATERIAL_DEPARTURE and evidence.visible(before)
    check = Check(
        graded(material),
        f"The model misses {what}",
        f"{evidence.subject} {does}, which the model leaves out. That puts a typical row out by about {gap}.",
        "Its predictions are too high in some periods and too low in others."
        if material
        else "The ranges cannot be taken as printed.",
        "trend",
        evidence.variables(ORDER),
    )
    return Finding("independence", check, faults)

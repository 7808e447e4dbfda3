"""Does the mean follow the formula, or does it curve or interact?"""

from dataclasses import replace

import numpy as np

from reportgen.checks.finding import (
    UNSETTLED,
    Case,
    Finding,
    graded,
    no_sign,
    percent,
    skipped,
    times,
)
from reportgen.faults import thresholds
from reportgen.faults.bends import added_gain, departure, promising
from reportgen.faults.kinds import INTERCEPT, Bend, Rescale, every, without
from reportgen.faults.refit import Refit
from reportgen.faults.score import critical_gain
from reportgen.results import Check
from reportgen.wording import capitalized, listed

PATTERNS = {"interaction": "interaction", "bows": "bows", "levels": "codes", "intercept": "intercept"}


def judge(case: Case) -> Finding:
    if not case.trials.problem.predictors:
        return skipped("The model has no predictor, so there is no line to check.")
    bends = [bend for bend in every(case.account, Bend) if not bend.over_time]
    if bends:
        return _bent(case, sorted(bends, key=lambda bend: -departure(case.refit, [bend])))
    return (
        _lost_components(case)
        or _hint(case)
        or no_sign(
            case, "No sign of a curve", "There is no sign of a curve or a missing interaction that would matter."
        )
    )


def _bent(case: Case, bends: list[Bend]) -> Finding:
    faults, size = frozenset(bends), departure(case.refit, bends)
    before = case.lacking(faults)
    what = capitalized(listed([_in_words(case, bend) for bend in bends[:3]]))
    check = _sized(case, before, size, _headline(case, bends[0]), what)
    return Finding(_located(case, check, bends), faults)


def bent_scale(case: Case) -> Finding | None:
    """The curve that the wrong scale makes along the fitted values, though no one predictor may show it."""
    before, after = case.trials.refit(without(case.account, Rescale)), case.refit
    gaps, misses = ((each - after.expected)[after.kept] for each in (before.expected, case.trials.problem.y))
    size = float(np.linalg.norm(gaps) / np.linalg.norm(misses))
    if not size >= thresholds.MATERIAL_DEPARTURE:
        return None
    what = "The predictors act together on a curve, where the model adds up straight lines"
    return Finding(replace(_sized(case, before, size, "The model misses a curve", what), pattern="curve"))


def _sized(case: Case, before: Refit, size: float, headline: str, what: str) -> Check:
    material = size >= thresholds.MATERIAL_DEPARTURE and case.visible(before)
    gap = case.typical_gap(before.expected[before.kept], case.refit.expected[before.kept])
    beside = times(size) if size >= 1.5 else "about" if size >= 0.8 else percent(size)
    overall = f"In all, the misfit is {beside} as large as the random scatter."
    summary = f"{what}. That puts a typical row out by about {gap}. {overall}"
    consequence = (
        "Its predictions are too high in some ranges and too low in others, so it misdescribes the effect."
        if material
        else "Predictions are a little off in some ranges."
    )
    return Check(graded(material), headline, summary, consequence)


def _located(case: Case, check: Check, bends: list[Bend]) -> Check:
    drivers = case.trials.problem.drivers
    return replace(
        check,
        pattern=PATTERNS.get(bends[0].form, "curve"),
        variables=case.variables(*bends[0].predictors),
        terms=tuple(dict.fromkeys(drivers[name].text for bend in bends for name in bend.predictors)),
    )


def _in_words(case: Case, bend: Bend) -> str:
    if bend == INTERCEPT:
        return f"the model forces {case.response} to zero where the predictors are zero, and the data disagree"
    first, *other = map(case.called, bend.predictors)
    if bend.form == "bows":
        return f"the effect of {first} curves in a way that depends on {other[0]}"
    if other:
        return f"the effect of {first} depends on {other[0]}"
    if bend.form == "levels":
        return f"the values of {first} act as separate categories, and not as amounts on a line"
    if bend.form == "step":
        return f"there is a jump in {case.response} once {first} passes {case.value_of(bend.predictors[0], bend.at)}"
    return f"the link between {first} and {case.response} bends in a way that the model misses"


def _headline(case: Case, bend: Bend) -> str:
    if bend == INTERCEPT:
        return "The line does not start at zero"
    if bend.form == "levels":
        return f"The values of {case.called(bend.predictors[0])} act as categories"
    if bend.form in ("interaction", "bows", "step"):
        return capitalized(_in_words(case, bend))
    return f"The model misses a curve in {case.called(bend.predictors[0])}"


def _hint(case: Case) -> Finding | None:
    if not case.may_hint:
        return None
    refit = case.refit
    squares = [Bend("square", (name,)) for name in promising(refit)]
    gains = {bend: added_gain(refit, bend)[0] for bend in squares}
    bend = max(squares, key=gains.__getitem__, default=None)
    curvable = sum(not each.levels and each.distinct > 2 for each in refit.problem.predictors.values())
    if bend is None or gains[bend] < critical_gain(1, refit.df, thresholds.HINT_LEVEL / curvable):
        return None
    if np.expm1(gains[bend] / refit.df) < thresholds.CURVE_DEPARTURE**2:
        return None
    name = case.called(bend.predictors[0])
    summary = f"The plot suggests that {case.response} curves with {name}, {UNSETTLED}"
    check = Check("pass", f"A possible curve in {name}", summary, hint=True)
    return Finding(_located(case, check, [bend]), frozenset([bend]))


def _lost_components(case: Case) -> Finding | None:
    """Principal components regression is biased when a component that it dropped carries part of the response."""
    dropped = case.fit.df_resid - case.refit.df - len(case.refit.bad_rows)
    if case.spec.method != "pcr" or dropped <= 0:
        return None
    errors, full = case.fit.estimate.errors, case.trials.problem.layout().residual
    excess, df = float(errors @ errors / (full @ full)) - 1, case.fit.df_resid - dropped
    gain = df * np.log1p(excess)
    if excess < thresholds.CURVE_DEPARTURE**2 or gain < critical_gain(dropped, df, thresholds.CURVE_LEVEL):
        return None
    check = Check(
        graded(excess >= thresholds.MATERIAL_DEPARTURE**2),
        "The dropped components matter",
        f"The components that were dropped carry part of {case.response}: without them the squared error is "
        f"{percent(excess)} larger.",
        "The coefficients and the predictions are biased.",
        pattern="components",
    )
    return Finding(check, weight=gain)

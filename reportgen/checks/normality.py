"""Are the errors near enough to normal for the intervals to hold?"""

import math
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.finding import Case, Finding, no_sign, percent
from reportgen.faults import thresholds
from reportgen.faults.refit import Refit
from reportgen.faults.score import shape_price
from reportgen.faults.shape import moments, two_band_share
from reportgen.results import Check

ENOUGH_FOR_COEFFICIENTS = 100  # residual degrees of freedom, past which averaging has made the coefficients normal
BULK_LEAN = 0.12  # of the central nine tenths' range, by which its long side must exceed its short
LONG_TAIL = 0.015  # of the rows: with fewer past the 95% range on the long side, that range is no worse for the skew
UNIFORM_SHARE = 0.75  # the two-band share of uniform errors
UNIFORM_REACH = 0.8  # over the root of the rows: how far above that chance rarely takes it
REACH_95, REACH_99 = 1.96, 2.576


def misshapen(refit: Refit) -> str | None:
    """The pattern, if the errors' shape is both really and materially not normal."""
    skewness, kurtosis = moments(refit.errors)
    if kurtosis < 0 and _in_two_bands(refit.errors):
        return "bands"
    small = abs(skewness) < thresholds.SKEWNESS and kurtosis < thresholds.EXCESS_KURTOSIS
    if small or refit.shape_gain <= shape_price():
        return None
    # A few rows in one heavy tail also make a large skewness, so the bulk must lean the same way.
    low, middle, high = np.quantile(refit.errors, [0.05, 0.5, 0.95])
    leans = np.sign(skewness) * (high + low - 2 * middle) > BULK_LEAN * (high - low)
    escapes = np.mean(np.sign(skewness) * refit.errors > REACH_95 * refit.sigma) >= LONG_TAIL
    if abs(skewness) >= thresholds.SKEWNESS and leans and escapes:
        return "skew"
    return "tails" if kurtosis >= thresholds.EXCESS_KURTOSIS else None


def _in_two_bands(errors: Floats) -> bool:
    """Beyond what chance makes of uniform errors, the flattest that have one hump."""
    return two_band_share(errors) >= max(thresholds.TWO_BANDS, UNIFORM_SHARE + UNIFORM_REACH / math.sqrt(len(errors)))


def judge(case: Case) -> Finding:
    if case.fit.sample.binary:
        summary = f"{case.subject} takes only two values, which a straight line describes poorly."
        consequence = (
            "The slopes are fair averages, but predictions can fall outside those values and their ranges mean little."
        )
        return Finding(Check("warn", "The response has only two values", summary, consequence, "binary"))
    refit = case.refit
    pattern = misshapen(refit)
    if pattern is None:
        return no_sign(
            case, "No sign of skew or heavy tails", "There is no sign of a skew or a heavy tail that would matter."
        )
    if pattern == "bands":
        summary = f"{case.subject} is mostly well above or well below the fit, as if there were two kinds of row."
        consequence = (
            "The effects stand as averages, but a column that tells the two kinds apart would predict far better."
        )
        return Finding(Check("warn", "The rows fall into two bands", summary, consequence, pattern))
    scaled = refit.errors / refit.sigma
    if pattern == "skew":
        above, below = float(np.mean(scaled > REACH_95)), float(np.mean(scaled < -REACH_95))
        side = "high" if moments(scaled)[0] > 0 else "low"
        headline = f"Large misses are mostly on the {side} side"
        summary = (
            f"{case.subject} strays further on the {side} side{case.on_scale}: {percent(above)} of rows lie above the "
            f"model’s 95% range and {percent(below)} below it, where 2.5% each is expected."
        )
    else:
        headline = "Very large misses are too common"
        outside = percent(float(np.mean(np.abs(scaled) > REACH_99)))
        summary = (
            f"Very large misses are more common than the model assumes: {outside} "
            f"of rows lie outside its 99% range, the furthest {np.abs(scaled).max():.0f} times the typical miss."
        )
    effects = (
        "The effects are safe with this many rows, but"
        if refit.df >= ENOUGH_FOR_COEFFICIENTS
        else "The effects’ ranges are only approximate, and"
    )
    consequence = f"{effects} the range for a single new case cannot be taken as printed."
    check = Check("warn", headline, summary, consequence, pattern)
    if pattern == "tails" and case.spec.method in ("huber", "mm", "ransac"):
        covered = " The robust fit allows for this, but the range for a single new case does not."
        return Finding(replace(check, verdict="pass", summary=summary + covered, consequence=""))
    return Finding(check, weight=refit.shape_gain - shape_price())

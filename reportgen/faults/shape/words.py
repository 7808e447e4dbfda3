"""Skew, heavy tails and bands: when they are real and large, and in words."""

import math
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import percent
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import NO_FAULT
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import chi_squared
from reportgen.faults.shape.measures import moments, shape_gain, two_band_share
from reportgen.results.checks import Check

SHAPE_LEVEL = 0.004  # the chance that normal errors are called misshapen
SKEWNESS = 0.75  # one tail of a 95% interval misses about 4% of cases and the other 0.4%
EXCESS_KURTOSIS = 2.0  # a 99% interval misses about twice as often as it says
TWO_BANDS = 0.82  # the share of the errors' variance that one cut explains: 0.64 if normal, 0.75 if uniform
ENOUGH_FOR_COEFFICIENTS = 100  # residual degrees of freedom, past which averaging has made the coefficients normal
BULK_LEAN = 0.12  # of the central nine tenths' range, by which its long side must exceed its short
LONG_TAIL = 0.015  # of the rows: with fewer past the 95% range on the long side, that range is no worse for the skew
UNIFORM_SHARE = 0.75  # the two-band share of uniform errors
UNIFORM_REACH = 0.8  # over the root of the rows: how far above that chance rarely takes it
REACH_95, REACH_99 = 1.96, 2.576


def shape_credit(refit: Refit) -> float:
    """What the score gains, beyond its price, when the errors may be skewed or heavy-tailed."""
    gain = refit.memory.once(shape_gain, lambda: shape_gain(refit.errors) * refit.df / len(refit.errors))
    return max(gain - chi_squared(2, SHAPE_LEVEL), 0)


def misshapen(refit: Refit) -> str | None:
    """The pattern, if the errors' shape is both really and materially not normal."""
    skewness, kurtosis = moments(refit.errors)
    if kurtosis < 0 and _in_two_bands(refit.errors):
        return "bands"
    small = abs(skewness) < SKEWNESS and kurtosis < EXCESS_KURTOSIS
    if small or not shape_credit(refit):
        return None
    # A few rows in one heavy tail also make a large skewness, so the bulk must lean the same way.
    low, middle, high = np.quantile(refit.errors, [0.05, 0.5, 0.95])
    leans = np.sign(skewness) * (high + low - 2 * middle) > BULK_LEAN * (high - low)
    escapes = np.mean(np.sign(skewness) * refit.errors > REACH_95 * refit.sigma) >= LONG_TAIL
    if abs(skewness) >= SKEWNESS and leans and escapes:
        return "skew"
    return "tails" if kurtosis >= EXCESS_KURTOSIS else None


def _in_two_bands(errors: Floats) -> bool:
    """Beyond what chance makes of uniform errors, the flattest that have one hump."""
    return two_band_share(errors) >= max(TWO_BANDS, UNIFORM_SHARE + UNIFORM_REACH / math.sqrt(len(errors)))


def judge(evidence: Evidence) -> Finding:
    if evidence.fit.sample.binary:
        summary = f"{evidence.subject} takes only two values, which a straight line describes poorly."
        consequence = (
            "The slopes are fair averages, but predictions can fall outside those values and their ranges mean little."
        )
        return Finding("normality", Check("warn", "The response has only two values", summary, consequence, "binary"))
    refit = evidence.refit
    pattern = misshapen(refit)
    if pattern is None:
        return evidence.no_sign(
            "normality",
            "No sign of skew or heavy tails",
            "There is no sign of a skew or a heavy tail that would matter.",
        )
    if pattern == "bands":
        summary = f"{evidence.subject} is mostly well above or well below the fit, as if there were two kinds of row."
        consequence = (
            "The effects stand as averages, but a column that tells the two kinds apart would predict far better."
        )
        return Finding("normality", Check("warn", "The rows fall into two bands", summary, consequence, pattern))
    plotted = evidence.scorer.refit(NO_FAULT)
    shown, when = (plotted, "") if misshapen(plotted) == pattern else (refit, evidence.once_mended())
    scaled = shown.errors / shown.sigma
    if pattern == "skew":
        above, below = float(np.mean(scaled > REACH_95)), float(np.mean(scaled < -REACH_95))
        side = "high" if moments(scaled)[0] > 0 else "low"
        headline = f"Large misses are mostly on the {side} side"
        summary = (
            f"{evidence.subject} strays further on the {side} side{evidence.on_scale}{when}: {percent(above)} of rows "
            f"lie above the model’s 95% range and {percent(below)} below it, where 2.5% each is expected."
        )
    else:
        headline = "Very large misses are too common"
        outside = percent(float(np.mean(np.abs(scaled) > REACH_99)))
        summary = (
            f"Very large misses are more common than the model assumes{when}: {outside} "
            f"of rows lie outside its 99% range, the furthest {np.abs(scaled).max():.0f} times the typical miss."
        )
    safe = refit.df >= ENOUGH_FOR_COEFFICIENTS
    effects = (
        "The effects are safe with this many rows, but" if safe else "The effects’ ranges are only approximate, and"
    )
    consequence = f"{effects} the range for a single new case cannot be taken as printed."
    check = Check("warn", headline, summary, consequence, pattern, spares_effects=safe)
    if pattern == "tails" and evidence.fit.method.resists_outliers:
        covered = " The robust fit allows for this, but the range for a single new case does not."
        return Finding("normality", replace(check, verdict="pass", summary=summary + covered, consequence=""))
    return Finding("normality", check, weight=shape_credit(refit))

"""The textbook tests of normality. Readers look for them, so they are reported; they decide no verdict."""

import math

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.faults.shape.measures import moments
from reportgen.results.checks import Test

SHAPIRO_ROWS = range(3, 5001)
FEWEST_FOR_DAGOSTINO = 8


def normality_tests(errors: Floats) -> dict[str, Test]:
    n, (skewness, kurtosis) = len(errors), moments(errors)
    bera = n / 6 * (skewness**2 + kurtosis**2 / 4)
    usable = not math.isnan(skewness)
    wilk = shapiro_wilk(errors) if usable and n in SHAPIRO_ROWS else Test()
    pearson = dagostino(n, skewness, kurtosis) if usable and n >= FEWEST_FOR_DAGOSTINO else Test()
    return {
        "shapiro_wilk": wilk.named("Shapiro–Wilk"),
        "dagostino": pearson.named("D’Agostino–Pearson"),
        "jarque_bera": Test(bera, math.exp(-bera / 2), "Jarque–Bera"),
    }


def shapiro_wilk(errors: Floats) -> Test:
    """Royston's approximation (1995). scipy.stats has it, but takes longer to import than a small report takes."""
    n = len(errors)
    scores = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = scores / np.linalg.norm(scores)
    ends = 0 if n == 3 else 1 if n <= 5 else 2
    corrections = [
        (-2.706056, 4.434685, -2.07119, -0.147981, 0.221157, 0),
        (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0),
    ]
    if ends:
        outer = -weights[:ends] + [np.polyval(each, n**-0.5) for each in corrections[:ends]]
        weights[ends:-ends] *= math.sqrt(1 - 2 * outer @ outer) / np.linalg.norm(weights[ends:-ends])
        weights[:ends], weights[-ends:] = -outer, outer[::-1]
    centred = np.sort(errors - errors.mean())
    w = min(float((weights @ centred) ** 2 / (centred @ centred)), 1 - 1e-15)
    if n == 3:
        return Test(w, max(6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3), 0))
    if n <= 11:
        normal = -math.log(max(0.459 * n - 2.273 - math.log(1 - w), 1e-300))
        mean, log_sd = (
            np.polyval([-6.714e-4, 0.025054, -0.39978, 0.544], n),
            np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], n),
        )
    else:
        normal, size = math.log(1 - w), math.log(n)
        mean, log_sd = (
            np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], size),
            np.polyval([0.0030302, -0.082676, -0.4803], size),
        )
    return Test(w, float(special.ndtr((mean - normal) / math.exp(log_sd))))


def dagostino(n: int, skewness: float, kurtosis: float) -> Test:
    """D'Agostino's normal score for the skewness and Anscombe and Glynn's for the kurtosis, squared and added."""
    fourth = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w2 = math.sqrt(2 * (fourth - 1)) - 1
    scaled = skewness * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)) * (w2 - 1) / 2)
    skew_score = math.asinh(scaled) / math.sqrt(math.log(w2) / 2)

    excess = (kurtosis + 6 / (n + 1)) / math.sqrt(24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5)))
    lean = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / lean * (2 / lean + math.sqrt(1 + 4 / lean**2))
    root = math.cbrt((1 - 2 / df) / (1 + excess * math.sqrt(2 / (df - 4)) or 1e-300))
    tail_score = (1 - 2 / (9 * df) - root) / math.sqrt(2 / (9 * df))
    statistic = skew_score**2 + tail_score**2
    return Test(statistic, math.exp(-statistic / 2))

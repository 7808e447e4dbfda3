"""One scale on which all accounts compete: minus twice the log of how likely the data are, plus each fault's price.

A fault's price is the gain that chance alone would give it at its level of evidence, so an account that scores lower
with a fault than without has passed that fault's test, with every other fault allowed for.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.faults import thresholds
from reportgen.faults.kinds import Bend, Clustered, Rescale, Serial, every, only
from reportgen.faults.problem import Problem
from reportgen.faults.refit import Refit

# For each row and extra parameter. However many the rows, a richer form must then add 0.4% to what is explained.
PARSIMONY = 0.004
# Lumpy real data reward wiggles and jumps that mean nothing. A spline's columns past the first number count thrice,
# and a jump as the second number.
PLAIN_COLUMNS, STEP_COLUMNS = 7, 8
# Forms that an analyst would publish less readily must earn their place.
ODD_FORM = {"sqrt": 1.5, "reciprocal": 2.0, "spline": 1.0, "levels": 1.0, "step": 8.0}
ODD_POWER, ODD_POWER_PER_ROW = 3.0, 0.03  # twice the first for any power but the square root
STACKING = 80.0  # for each pair of faults, over the rows: few rows can be fitted by almost any several patches


def score(refit: Refit) -> float:
    """Without the price of any bad rows."""
    problem, account, layout = refit.problem, refit.account, refit.layout
    total = deviance(refit) - shape_credit(refit)
    for bend, to_bend in zip(every(account, Bend), layout.to_bends, strict=True):
        total += bend_price(problem, bend, columns_of(to_bend), len(refit.errors) - layout.own)
    total += sum(spread_price(problem, part.slopes.size) for part in refit.parts.values())
    if rescale := only(account, Rescale):
        total += rescale_price(problem, rescale)
    if Serial() in account:
        total += chi_squared(1, 2 * thresholds.SERIAL_LEVEL if refit.noise.rho > 0 else thresholds.ECHO_LEVEL)
    if Clustered() in account:
        total += chi_squared(1, 2 * thresholds.CLUSTER_LEVEL)
    patches = len(account) - bool(rescale and rescale.power == 0)
    return total + STACKING * math.comb(patches, 2) / problem.n


def shape_credit(refit: Refit) -> float:
    return max(refit.shape_gain - shape_price(), 0)


def deviance(refit: Refit) -> float:
    """Of the kept rows under normal errors, with the formula's coefficients and the spread integrated out."""
    own = refit.layout.own
    df = len(refit.errors) - own
    sse = refit.sigma**2 * max(refit.df, 1)
    volume = float(np.linalg.slogdet(refit.gram[:own, :own])[1]) + refit.noise.log_determinant()
    return df * math.log(math.pi * sse) - 2 * math.lgamma(df / 2) + volume


def columns_of(to_bend: Floats) -> int:
    """How many columns a bend adds beyond what the formula already spans."""
    scaled = to_bend / (np.linalg.norm(to_bend, axis=1, keepdims=True) + 1e-300)
    return max(int(np.linalg.matrix_rank(scaled, tol=1e-6)), 1) if len(to_bend) > 1 else 1


@cache
def chi_squared(df: int, level: float) -> float:
    return float(special.chdtri(df, level))


def critical_gain(columns: int, df: int, level: float) -> float:
    """The gain in deviance at which the F test of added columns reaches this level."""
    return -df * math.log(special.betaincinv((df - columns) / 2, columns / 2, level)) if df > columns else math.inf


def bend_price(problem: Problem, bend: Bend, columns: int, df: int) -> float:
    how_many = len(problem.predictors)
    if len(bend.predictors) == 2:
        level = thresholds.INTERACTION_LEVEL / (math.comb(how_many, 2) * (4 if bend.form == "bows" else 1))
    elif bend.over_time or not bend.predictors:
        level = thresholds.TREND_LEVEL
    else:
        level = thresholds.CURVE_LEVEL / (how_many * (1.5 if columns == 1 else 4))
    intricacy = columns - 1 + {"spline": 2 * max(columns - PLAIN_COLUMNS, 0), "step": STEP_COLUMNS}.get(bend.form, 0)
    return critical_gain(columns, df, level) + ODD_FORM.get(bend.form, 0) + PARSIMONY * df * intricacy


def spread_price(problem: Problem, columns: int) -> float:
    searched = len(problem.spread_drivers) + (len(problem.predictors) != 1)
    level = thresholds.SPREAD_LEVEL / (searched * (1.3 if columns == 1 else 4))
    # The likelihood ratio of a variance runs a little high on few rows.
    return chi_squared(columns, level) * (1 + 3 / problem.n) + PARSIMONY * problem.n * (columns - 1)


def shape_price() -> float:
    return chi_squared(2, thresholds.SHAPE_LEVEL)


def rescale_price(problem: Problem, rescale: Rescale) -> float:
    odd = 0 if rescale.power in (0, 1) else ODD_POWER * (1 + (rescale.power != 0.5)) + ODD_POWER_PER_ROW * problem.n
    return chi_squared(1, thresholds.RESCALE_LEVEL) + odd + 1.5 * bool(rescale.logged)

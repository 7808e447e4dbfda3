"""The price of calling rows bad: that of picking them out, and that of describing where they lie.

It is a Bayes factor, so it holds however many subsets were searched. A cluster is cheap on both counts, because its
place among the predictors picks it out and one shift describes it. That lets it compete fairly with a curve through
it, and with the good remote rows that it makes look bad.
"""

import math

import numpy as np

from reportgen.arrays import Floats
from reportgen.faults import thresholds
from reportgen.faults.refit import Refit
from reportgen.fit.basis import row_squares

TYPICAL_MISTAKE = 6.0  # standard deviations: the scale of the Cauchy distribution that mistakes are taken to follow
CLUSTER_GAP = 1.3  # times a cluster's radius, within which no other row may lie
SHORTEST_RUN = 4
GLANCE_ROWS, SKETCH_ROWS = 100, 5000
WAYS_OF_CHOOSING = (0.8, 0.4, 0.4)  # prior weights: at random, by pull, and by place


def price_of_rows(refit: Refit) -> float:
    if not (how_many := len(refit.bad_rows)):
        return 0.0
    choices = [_log_choose(refit.problem.n, how_many), _log_choices_by_pull(refit), log_choices_by_place(refit)]
    choice = -float(np.logaddexp.reduce(np.log(WAYS_OF_CHOOSING) - choices))
    return 2 * (choice + math.log(how_many * (how_many + 1) * thresholds.ROWS_ODDS)) + _description(refit)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_choices_by_pull(refit: Refit) -> float:
    """As if rows were picked by the harm that a mistake in them would do, so that less evidence is asked of those."""
    leverage = np.minimum(refit.problem.layout().leverage, 0.9)
    pull = (leverage / (1 - leverage)) ** 3
    return -math.lgamma(len(refit.bad_rows) + 1) - float(np.log(pull[refit.bad_rows] / pull.sum() + 1e-300).sum())


def log_choices_by_place(refit: Refit) -> float:
    """The log of how many such sets the predictors alone would offer; infinite unless the rows stand apart there."""
    bad, n = refit.bad_rows, refit.problem.n
    remoteness = refit.leverage_of(bad)
    # Most sets are plainly not remote, which a few of the other rows are enough to show.
    for most in (GLANCE_ROWS, SKETCH_ROWS):
        others = np.setdiff1d(np.arange(0, n, max(1, n // most)), bad, assume_unique=True)
        ordinary = refit.leverage_of(others)
        ordinary = np.sort(ordinary / np.maximum(1 - ordinary, 1e-9))  # as if each were left out too
        typical, choices = ordinary[int(0.8 * len(ordinary))], math.inf
        if n < 2 * most or np.median(remoteness) <= CLUSTER_GAP * typical:
            break
    if remoteness.min() >= thresholds.REMOTE_LEVERAGE * typical:
        pool = len(bad) + round(np.mean(ordinary >= remoteness.min()) * (n - len(bad)))
        choices = _log_choose(pool, len(bad)) + math.log(pool - len(bad) + 1)
    if len(bad) > 1 and np.median(remoteness) > CLUSTER_GAP * typical:
        centre = refit.layout.q[bad].mean(axis=0)
        inside, outside = (row_squares((refit.layout.q[rows] - centre) @ refit.inverse_root) for rows in (bad, others))
        if 1e-12 < CLUSTER_GAP**2 * inside.max() < outside.min():
            choices = min(choices, math.log(n / len(bad)))
    return min(choices, log_choices_by_run(refit))


def log_choices_by_run(refit: Refit) -> float:
    """For rows that fill one stretch inside a predictor's range or the order, as a spell of bad readings does."""
    bad, problem = refit.bad_rows, refit.problem
    drivers = [each for each in problem.drivers.values() if not each.levels] if len(bad) >= SHORTEST_RUN else []
    for driver in drivers:
        x, own = driver.values, driver.values[bad]
        low, high = own.min(), own.max()
        inside = driver.quantile(0.05) < low and high < driver.quantile(0.95)
        narrow = inside and driver.share_between(low, high) < len(bad) / problem.n + 0.02
        if narrow and np.count_nonzero((x >= low) & (x <= high)) == len(bad):
            return math.log(problem.n * len(drivers))
    return math.inf


def _description(refit: Refit) -> float:
    """Minus twice the log density of the rows' residuals: as separate mistakes, or as one shift that they share."""
    bad = refit.bad_rows
    unit = refit.sigma * refit.spread[bad] * math.sqrt(1 + refit.noise.shared)
    offsets, doubt = refit.residual[bad] / unit, np.sqrt(1 + refit.leverage_of(bad))
    separate = _mistakes(offsets, doubt)
    how_many = len(bad)
    if how_many > 1:
        variance = max(float(offsets.var(ddof=1)), 1)
        scatter = (how_many - 1) * (math.log(2 * math.pi * variance) + offsets.var(ddof=1) / variance)
        shift = _mistakes(offsets.mean(keepdims=True), doubt.mean(keepdims=True))
        separate = min(separate, shift + scatter + math.log(how_many) + min(math.log(variance), 2) + 1)
    return separate + 2 * float(np.log(unit).sum())


def _mistakes(offsets: Floats, doubt: Floats) -> float:
    scale = np.hypot(TYPICAL_MISTAKE, 2 * doubt)
    return float(2 * np.log(np.pi * scale * (1 + (offsets / scale) ** 2)).sum())

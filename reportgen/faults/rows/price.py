"""The price of calling rows bad: that of picking them out, and that of describing where they lie.

It is a Bayes factor, so it holds however many subsets were searched. A cluster is cheap on both counts, because its
place among the predictors picks it out and one shift describes it. That lets it compete fairly with a curve through
it, and with the good remote rows that it makes look bad.
"""

import math

import numpy as np

from reportgen.core.arrays import Floats, Ints, sketch_without
from reportgen.diagnosis.fault import NewScale, only
from reportgen.diagnosis.generalised import GeneralisedRefit
from reportgen.diagnosis.refit import Refit
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.unlikely import description_of_mistakes
from reportgen.models.basis import row_squares

ROWS_ODDS = 0.8  # scales the prior odds against a set of bad rows; for one row it equals a Bonferroni level of 1% to 2%
REMOTE_LEVERAGE = 3.0  # times the typical leverage
TYPICAL_MISTAKE = 6.0  # standard deviations: the scale of the Cauchy distribution that mistakes are taken to follow
CLUSTER_GAP = 1.3  # times a cluster's radius, within which no other row may lie
SMALL_SAMPLE = 14.0  # over the degrees of freedom: with few rows the odds alone would accuse one sound model in twelve
SHORTEST_RUN = 4
OFF_THE_LINE = 2.5  # standard deviations
MOST_GROUPS, MOSTLY = 3, 0.7
# A remote cluster of more than this many rows may scatter less than the rest do, down to this share of their variance.
FEWEST_TIGHT, TIGHTEST = 3, 0.04
GLANCE_ROWS, SKETCH_ROWS = 100, 5000
WAYS_OF_CHOOSING = (0.8, 0.4, 0.4)  # prior weights: at random, by pull, and by place


def price_of_rows(refit: Refit) -> float:
    return refit.memory.once(BadRows, lambda: _price(refit))


def _price(refit: Refit) -> float:
    if not (how_many := len(refit.bad_rows)):
        return 0.0
    by_place = log_choices_by_place(refit)
    choices = [_log_choose(refit.working.n, how_many), _log_choices_by_pull(refit), by_place]
    choice = -float(np.logaddexp.reduce(np.log(WAYS_OF_CHOOSING) - choices))
    prior = 2 * (choice + math.log(how_many * (how_many + 1) * ROWS_ODDS))
    prior += SMALL_SAMPLE / max(refit.df, 1)
    if isinstance(refit, GeneralisedRefit):
        return prior + description_of_mistakes(refit)
    return prior + _description(refit, apart=by_place < math.inf)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_choices_by_pull(refit: Refit) -> float:
    """As if rows were picked by the harm that a mistake in them would do, so that less evidence is asked of those."""
    leverage = np.minimum(refit.working.layout.leverage, 0.9)
    pull = (leverage / (1 - leverage)) ** 3
    return -math.lgamma(len(refit.bad_rows) + 1) - float(np.log(pull[refit.bad_rows] / pull.sum() + 1e-300).sum())


def log_choices_by_place(refit: Refit) -> float:
    """The log of how many such sets the predictors alone would offer; infinite unless the rows stand apart there."""
    bad, n = refit.bad_rows, refit.working.n
    remoteness = refit.leverage_of(bad)
    # Most sets are plainly not remote, which a few of the other rows are enough to show.
    for most in (GLANCE_ROWS, SKETCH_ROWS):
        others = sketch_without(bad, n, most)
        ordinary = refit.leverage_of(others)
        ordinary = np.sort(ordinary / np.maximum(1 - ordinary, 1e-9))  # as if each were left out too
        typical, choices = ordinary[int(0.8 * len(ordinary))], math.inf
        if n < 2 * most or np.median(remoteness) <= CLUSTER_GAP * typical:
            break
    if remoteness.min() >= REMOTE_LEVERAGE * typical:
        pool = len(bad) + round(np.mean(ordinary >= remoteness.min()) * (n - len(bad)))
        choices = _log_choose(pool, len(bad)) + math.log(pool - len(bad) + 1)
    if len(bad) > 1 and np.median(remoteness) > CLUSTER_GAP * typical:
        centre = refit.layout.q[bad].mean(axis=0)
        inside, outside = (row_squares((refit.layout.q[rows] - centre) @ refit.inverse_root) for rows in (bad, others))
        if 1e-12 < CLUSTER_GAP**2 * inside.max() < outside.min():
            choices = min(choices, math.log(n / len(bad)))
    return min(choices, log_choices_by_run(refit), _log_choices_by_gap(refit))


def _log_choices_by_gap(refit: Refit) -> float:
    """For rows that mostly lie beyond a gap in single predictors, which leverage misses among many predictors."""
    bad, working = refit.bad_rows, refit.working
    others = sketch_without(bad, working.n, GLANCE_ROWS)
    groups = []
    for predictor in working.predictors.values() if len(bad) >= SHORTEST_RUN else ():
        own, rest = predictor.values[bad], predictor.values[others]
        if np.mean((own < rest.min()) | (own > rest.max())) >= 1 / (MOST_GROUPS + 1):
            groups.append(predictor.detached)
    pool = np.unique(np.concatenate([bad[:0], *groups]))
    inside = len(np.intersect1d(pool, bad, assume_unique=True))
    if inside < MOSTLY * len(bad):
        return math.inf
    which = len(groups) * math.log(len(working.predictors))
    among = _log_choose(len(pool), inside) + _log_choose(working.n - len(pool), len(bad) - inside)
    return which + among + math.log((len(pool) - inside + 1) * (len(bad) - inside + 1))


def log_choices_by_run(refit: Refit) -> float:
    """For rows that fill one stretch inside a predictor's range or the order, as a spell of bad readings does."""
    bad, working = refit.bad_rows, refit.working
    drivers = [each for each in working.drivers.values() if not each.levels] if len(bad) >= SHORTEST_RUN else []
    for driver in drivers:
        x, own = driver.values, driver.values[bad]
        low, high = own.min(), own.max()
        inside = driver.quantile(0.05) < low and high < driver.quantile(0.95)
        narrow = inside and driver.share_between(low, high) < len(bad) / working.n + 0.02
        if narrow and np.count_nonzero((x >= low) & (x <= high)) == len(bad):
            return math.log(working.n * len(drivers))
    return math.inf


def _description(refit: Refit, *, apart: bool) -> float:
    """Minus twice the log density of the rows' responses, under the kind of mistake that suits them best."""
    bad = refit.bad_rows
    unit = refit.sigma * refit.spread[bad] * math.sqrt(1 + refit.noise.shared)
    offsets, levels, doubt = refit.residual[bad] / unit, refit.layout.y[bad] / unit, np.sqrt(1 + refit.leverage_of(bad))
    # A row that is in line must not join for free, in a group of its own.
    all_off = bool((np.abs(offsets) > OFF_THE_LINE * doubt).all())
    # Any scale that squeezes them would otherwise be credited with their tightness.
    least = TIGHTEST if apart and not only(refit.fault_set, NewScale) else 1
    ways = [_mistakes(offsets, doubt)]
    for groups in _groupings(offsets)[: None if all_off else 1]:
        sorting = -2 * sum(len(group) * math.log(len(group) / len(bad)) for group in groups)
        ways.append(sorting + sum(_shared(offsets[each], levels[each], doubt[each], least) for each in groups))
    return min(ways) + 2 * float(np.log(unit).sum())


def _groupings(offsets: Floats) -> list[list[Ints]]:
    """The rows as one group, and cut at their widest gaps into two and three."""
    ranked = np.argsort(offsets)
    cuts = np.argsort(-np.diff(offsets[ranked])) + 1
    return [np.split(ranked, np.sort(cuts[:how_many])) for how_many in range(min(len(offsets) // 2, MOST_GROUPS))]


def _shared(offsets: Floats, levels: Floats, doubt: Floats, least_variance: float) -> float:
    """As one shift from the fit, or one value such as a code for missing, with some scatter about it."""
    how_many = len(offsets)
    shift = _mistakes(offsets.mean(keepdims=True), doubt.mean(keepdims=True))
    if how_many == 1:
        return shift
    seen = float(min(offsets.var(ddof=1), levels.var(ddof=1)))
    variance = max(seen, least_variance if how_many > FEWEST_TIGHT else 1)
    scatter = (how_many - 1) * (math.log(2 * math.pi * variance) + seen / variance)
    return shift + scatter + math.log(how_many) + min(abs(math.log(variance)), 2) + 1


def _mistakes(offsets: Floats, doubt: Floats) -> float:
    scale = np.hypot(TYPICAL_MISTAKE, 2 * doubt)
    return float(2 * np.log(np.pi * scale * (1 + (offsets / scale) ** 2)).sum())

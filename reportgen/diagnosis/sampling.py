"""Which rows the search looks at, and in what order."""

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.diagnosis.working import Working
from reportgen.models.fit import Fit
from reportgen.models.links import LOGIT
from reportgen.models.sequence import timeline
from reportgen.models.subsets import search_rows

# On the fewest, a fault at its threshold still gains three times its price. Wide designs get fewer, as each costs more.
SEARCH_ROWS, FEWEST_ROWS, SEARCH_CELLS = 5000, 2000, 200_000
ROWS_PER_COLUMN = 10
FAR_OUT, MOST_REMOTE = 20, 100  # times the mean leverage; and how many such rows join a sample
RUN_LENGTH = 100  # ordered or grouped rows are sampled in runs, so that neighbours stay together
NEW_SERIES = 10**6  # steps of time between one series and the next


def _remote_rows(leverage: Floats) -> Ints:
    """The furthest, and ever fewer towards the bulk. A sample would miss them, and with them a curve in a long tail."""
    remote = np.flatnonzero(leverage > FAR_OUT * leverage.mean())
    ranks: Ints = np.geomspace(1, max(len(remote), 1), min(len(remote), MOST_REMOTE)).astype(int) - 1
    return remote[np.argsort(-leverage[remote], kind="stable")[ranks]]


def _telling_rows(fit: Fit, most: int, rng: np.random.Generator) -> Ints:
    """Of a logistic model, as many events as others. That moves only its intercept, and rare events are not lost."""
    y = fit.sample.y
    if len(y) <= most or not (fit.family.link is LOGIT and fit.sample.binary and fit.sample.intercept):
        return search_rows(len(y), most, rng)
    rarer, commoner = sorted((np.flatnonzero(y == value) for value in (0, 1)), key=len)
    rarer = rarer[search_rows(len(rarer), most // 2, rng)]
    return np.asarray(np.r_[rarer, commoner[search_rows(len(commoner), most - len(rarer), rng)]])


def _whole_groups(codes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The rows of some groups, group by group. Of large groups, only so many that several are seen."""
    sizes = np.bincount(codes)
    longest, drawn = max(RUN_LENGTH, most // len(sizes)), rng.permutation(len(sizes))
    chances = np.zeros(len(sizes))
    drawn = drawn[: np.searchsorted(np.cumsum(np.minimum(sizes, longest)[drawn]), most) + 1]
    chances[drawn] = longest / sizes[drawn]
    rows = np.flatnonzero((chances > 0)[codes])
    rows = rows[rng.random(len(rows)) < chances[codes[rows]]]
    return rows[np.argsort(codes[rows], kind="stable")]


def working_problems(fit: Fit) -> tuple[Working, Working]:
    """The problem to search, which is a seeded sample when the rows are many, and the problem of every row."""
    data, sample, leverage, n = fit.data, fit.sample, fit.leverage, len(fit.leverage)
    most = max(min(SEARCH_ROWS, SEARCH_CELLS // data.basis.rank), FEWEST_ROWS, ROWS_PER_COLUMN * data.basis.rank)
    rng = np.random.default_rng(0)
    groups = sample.unit or next(iter(sample.groupings), None)
    together = groups.column if groups else sample.cluster
    if sample.order is None and together and n > most:
        return Working(fit, _whole_groups(together.values, most, rng)), Working(fit, None)
    if sample.order is None and not together:
        rows = np.union1d(_telling_rows(fit, most, rng), _remote_rows(leverage))
        # Sorted, so that the file's order changes nothing.
        searched = Working(fit, rows[np.argsort(sample.y[rows], kind="stable")])
        return searched, searched if n <= most else Working(fit, None)
    line = timeline(sample, by_unit=True) if sample.order else None
    if line is None or line.tied.any():
        shuffled = np.empty(n, int)  # the file may be sorted by anything, so its order must break no tie
        shuffled[np.lexsort([leverage.round(12), sample.y])] = rng.permutation(n)
        line = timeline(sample, tie_break=shuffled, by_unit=True)
    time = None if sample.order is None else np.cumsum(np.r_[0, np.where(line.follows, 1, NEW_SERIES)])
    whole = Working(fit, None if (np.diff(line.index) > 0).all() else line.index, time)
    if n <= most:
        return whole, whole
    rows = (search_rows(n // RUN_LENGTH, most // RUN_LENGTH, rng)[:, None] * RUN_LENGTH + np.arange(RUN_LENGTH)).ravel()
    return Working(fit, line.index[rows], None if time is None else time[rows]), whole

"""Rows in time order, and the removal of first-order serial correlation along it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.data.table import Table
from reportgen.formula.sample import Sample

SHORT_SERIES = 0.05  # of the rows, that the lags must span. The usual critical value is then 7% too small


@dataclass(frozen=True)
class Timeline:
    index: Ints  # rows by cluster, then by order
    follows: Mask  # for each entry after the first: whether it is in the same cluster as the one before
    tied: Mask  # and whether it is at the same time too

    def previous(self, values: Floats) -> Floats:
        """For each row, in the file's order, the value one step earlier; zero at the start of a series."""
        earlier = np.zeros_like(values)
        earlier[self.index[1:][self.follows]] = values[self.index[:-1][self.follows]]
        return earlier

    def continues(self) -> Mask:
        return self.previous(np.ones(len(self.index))) > 0


def timeline(sample: Sample, tie_break: Ints | None = None, *, by_unit: bool = False) -> Timeline:
    """Ties keep the file's order, unless `tie_break` ranks them. `by_unit` makes each group a series of its own."""
    series = [each.values for each in (sample.unit.column if by_unit and sample.unit else None, sample.cluster) if each]
    keys = [*([] if tie_break is None else [tie_break]), *([sample.order.values] if sample.order else []), *series]
    index = np.lexsort(keys)
    follows = np.ones(len(index) - 1, bool)
    for codes in series:
        follows &= np.diff(codes[index]) == 0
    tied = np.zeros_like(follows) if sample.order is None else follows & (np.diff(sample.order.values[index]) == 0)
    return Timeline(index, follows, tied)


def decorrelate(values: Floats, previous: Floats, correlation: Floats) -> Floats:
    """Each row's innovation, at the spread of the series itself. `correlation` is each row's with its previous one."""
    rho = correlation if values.ndim == 1 else correlation[:, None]
    return (values - rho * previous) / np.sqrt(1 - rho**2)


def dating_column(sample: Sample, table: Table) -> str | None:
    """For a model with no `order`: a column that gives each row a time of its own, within its cluster if it has one."""
    if sample.order is not None:
        return None
    for name, column in table.times.items():
        times = column.take(np.searchsorted(table.rows, sample.rows))
        usable = name not in sample.response.variables and name != sample.spec.cluster and not times.missing.any()
        as_text = name in table.values and table.values[name].kind == "text"
        if usable and not as_text and not timeline(replace(sample, order=times), by_unit=True).tied.any():
            return name
    return None


class Autocorrelation(NamedTuple):
    size: float
    pairs: int


def autocorrelation(errors: Floats, time: Ints, lag: int) -> Autocorrelation:
    """Of errors in time order, over the pairs of rows that are `lag` steps apart in one series."""
    paired = time[lag:] - time[:-lag] == lag
    later, earlier = errors[lag:][paired], errors[:-lag][paired]
    return Autocorrelation(float(later @ earlier / (np.sqrt((later @ later) * (earlier @ earlier)) or 1)), len(later))


def needed_lags(n: int, rho: float) -> float:
    """Andrews's (1991) rule for Bartlett weights."""
    rho = min(abs(rho), 0.97)
    return 1.1447 * math.cbrt(n * (2 * rho / (1 - rho**2)) ** 2)


def is_short(n: int, rho: float) -> bool:
    """Whether a series holds so few independent stretches that methods made for long ones run narrow."""
    return rho > 0 and needed_lags(n, rho) > SHORT_SERIES * n

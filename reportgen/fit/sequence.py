"""Rows in time order, and the removal of first-order serial correlation along it."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.formula.sample import Sample


@dataclass(frozen=True)
class Timeline:
    index: Ints  # rows by cluster, then by order
    follows: Mask  # for each entry after the first: whether it is in the same cluster as the one before

    def previous(self, values: Floats) -> Floats:
        """For each row, in the file's order, the value one step earlier; zero at the start of a series."""
        earlier = np.zeros_like(values)
        earlier[self.index[1:][self.follows]] = values[self.index[:-1][self.follows]]
        return earlier

    def continues(self) -> Mask:
        return self.previous(np.ones(len(self.index))) > 0


def timeline(sample: Sample, tie_break: Ints | None = None) -> Timeline:
    """Ties keep the file's order, as in R, unless `tie_break` ranks them."""
    keys = [] if tie_break is None else [tie_break]
    keys += [column.values for column in (sample.order, sample.cluster) if column is not None]
    index = np.lexsort(keys)
    if sample.cluster is None:
        return Timeline(index, np.ones(len(index) - 1, bool))
    return Timeline(index, np.diff(sample.cluster.values[index]) == 0)


def decorrelate(values: Floats, previous: Floats, correlation: Floats) -> Floats:
    """Each row's innovation, at the spread of the series itself. `correlation` is each row's with its previous one."""
    rho = correlation if values.ndim == 1 else correlation[:, None]
    return (values - rho * previous) / np.sqrt(1 - rho**2)

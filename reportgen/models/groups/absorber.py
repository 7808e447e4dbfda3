"""Least squares on the levels of several factors, with no column for any of them.

The factor with most levels is solved for directly. What is left is a sparse system in the others' levels.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.cores import in_parts, shared_out
from reportgen.formula.groups import Grouping
from reportgen.models.groups.linked_levels import LinkedLevels

TOLERANCE = 1e-11  # of a column's length
ABSORBED = 1e-7  # a column of which less is left lies among the levels


class _Sums(NamedTuple):
    """Of a column less its mean."""

    mean: float
    squares: float
    length: float  # weighted
    by_level: list[Floats]  # weighted, for each grouping


class Absorber:
    def __init__(self, groupings: Sequence[Grouping], root: Floats | None) -> None:
        self.groupings, self.root = groupings, root
        self.spent = sum(each.size - 1 for each in groupings)
        self._weights = None if root is None else root**2
        self._totals = [np.bincount(each.codes, self._weights).astype(float) for each in groupings]
        self._main = max(range(len(groupings)), key=lambda at: groupings[at].size)
        self._others = [at for at in range(len(groupings)) if at != self._main]

    def of_rows(self, rows: Ints, which: Sequence[int]) -> "Absorber":
        return Absorber([self.groupings[at].take(rows) for at in which], None if self.root is None else self.root[rows])

    def doubts(self) -> list[Floats]:
        return [1 / total[:, None, None] for total in self._totals]

    def swept(self, values: Floats) -> Floats:
        within = self.within(values if self.root is None else values / self.root[:, None])
        return within if self.root is None else within * self.root[:, None]

    def within(self, values: Floats) -> Floats:
        """Of unweighted columns. Each keeps its mean, so that an intercept still stands for the whole."""
        found, rows = np.empty(values.shape, order="F"), len(values)
        each = shared_out(lambda at: self._summed(values[:, at], found[:, at]), range(len(values.T)), rows)
        for left, sums, effects in zip(found.T, each, self._solved(each), strict=True):
            kept = sums.squares and sum(in_parts(partial(self._take_out, left, effects, sums.mean), rows))
            if kept <= ABSORBED**2 * sums.squares:
                left[:] = sums.mean
        return found

    def effects(self, values: Floats) -> list[Floats]:
        values = values if self.root is None else values / self.root[:, None]
        each = self._solved([self._summed(column, np.empty(len(column))) for column in values.T])
        return [np.array(own).T[:, None, :] for own in zip(*each, strict=True)]

    def _summed(self, column: Floats, centred: Floats) -> _Sums:
        """Fills `centred`."""
        mean = float(np.average(column, weights=self._weights))
        np.subtract(column, mean, out=centred)
        weighted = centred if self._weights is None else centred * self._weights
        if not (squares := float(centred @ centred)):
            return _Sums(mean, 0, 0, [np.zeros(len(total)) for total in self._totals])
        length = math.sqrt(squares if self._weights is None else centred @ weighted)
        return _Sums(
            mean, squares, length, [np.bincount(each.codes, weighted).astype(float) for each in self.groupings]
        )

    def _take_out(self, centred: Floats, effects: Sequence[Floats], mean: float, part: slice) -> float:
        """In place, with the mean put back. Gives the sum of squares that is left."""
        left = centred[part]
        for grouping, own in zip(self.groupings, effects, strict=True):
            left -= own.take(grouping.codes[part])
        squares = float(left @ left)
        left += mean
        return squares

    def _solved(self, columns: Sequence[_Sums]) -> list[list[Floats]]:
        """For each column, each grouping's effects, with a mean of zero."""
        totals = self._totals[self._main]
        mains = [each.by_level[self._main] / totals for each in columns]
        if not self._others:
            return [[main] for main in mains]
        links, solved = self._system.links, []
        wanted = [
            (np.concatenate([each.by_level[at] for at in self._others]) - links.T @ main, TOLERANCE * each.length)
            for each, main in zip(columns, mains, strict=True)
        ]
        ends = np.cumsum([self.groupings[at].size for at in self._others])
        for main, rest in zip(mains, self._system.solve(wanted), strict=True):
            found = np.split(rest, ends[:-1])
            found.insert(self._main, main - links @ rest / totals)
            solved.append([own - own @ total / total.sum() for own, total in zip(found, self._totals, strict=True)])
        return solved

    @cached_property
    def _system(self) -> LinkedLevels:
        from scipy import sparse

        weights = np.ones(len(self.groupings[0].codes)) if self._weights is None else self._weights

        def table(first: int, second: int) -> Any:
            one, other = self.groupings[first], self.groupings[second]
            if first == second:
                return sparse.diags_array(self._totals[first], dtype=float)
            return sparse.csr_array((weights, (one.column.values, other.column.values)), shape=(one.size, other.size))

        links = sparse.hstack([table(self._main, at) for at in self._others], format="csr")
        own = sparse.block_array([[table(first, second) for second in self._others] for first in self._others])
        return LinkedLevels(
            links, own.tocsr(), self._totals[self._main], [self.groupings[at].size for at in self._others]
        )

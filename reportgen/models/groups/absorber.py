"""Least squares on the levels of several factors, with no column for any of them.

The factor with most levels is solved for directly. What is left is a sparse system in the others' levels.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.errors import ModelError
from reportgen.formula.groups import Grouping

TOLERANCE = 1e-11  # of a column's length
ABSORBED = 1e-7  # a column of which less is left lies among the levels
PLAIN_STEPS, MOST_STEPS = 60, 2000
FEWEST_FOR_MULTIGRID = 100  # levels
MOST_FILL = 15  # times its links: the entries that a factor's graph may have, if it is to be written out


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
        found = np.empty(values.shape, order="F")
        for column, left in zip(values.T, found.T, strict=True):
            mean = np.average(column, weights=self._weights)
            np.subtract(column, mean, out=left)
            before = left @ left
            for grouping, own in zip(self.groupings, self._solved(left), strict=True) if before else ():
                left -= own.take(grouping.codes)
            left *= left @ left > ABSORBED**2 * before
            left += mean
        return found

    def effects(self, values: Floats) -> list[Floats]:
        values = values if self.root is None else values / self.root[:, None]
        each = [self._solved(column - np.average(column, weights=self._weights)) for column in values.T]
        return [np.array(own).T[:, None, :] for own in zip(*each, strict=True)]

    def _solved(self, centred: Floats) -> list[Floats]:
        """Each grouping's effects, with a mean of zero."""
        weighted = centred if self._weights is None else centred * self._weights
        found = [np.bincount(each.codes, weighted).astype(float) for each in self.groupings]
        main = found[self._main] = found[self._main] / self._totals[self._main]
        if not self._others:
            return found
        system, sums = self._system, np.concatenate([found[at] for at in self._others])
        rest = system.solve(sums - system.links.T @ main, TOLERANCE * float(np.sqrt(centred @ weighted)))
        main -= system.links @ rest / self._totals[self._main]
        ends = np.cumsum([self.groupings[at].size for at in self._others])
        for at, own in zip(self._others, np.split(rest, ends[:-1]), strict=True):
            found[at] = own
        return [own - own @ total / total.sum() for own, total in zip(found, self._totals, strict=True)]

    @cached_property
    def _system(self) -> "_System":
        from scipy import sparse

        weights = np.ones(len(self.groupings[0].codes)) if self._weights is None else self._weights

        def table(first: int, second: int) -> Any:
            one, other = self.groupings[first], self.groupings[second]
            if first == second:
                return sparse.diags_array(self._totals[first], dtype=float)
            return sparse.csr_array((weights, (one.column.values, other.column.values)), shape=(one.size, other.size))

        links = sparse.hstack([table(self._main, at) for at in self._others], format="csr")
        own = sparse.block_array([[table(first, second) for second in self._others] for first in self._others])
        return _System(links, own.tocsr(), self._totals[self._main], [self.groupings[at].size for at in self._others])


class _System:
    """By conjugate gradients, scaled to a unit diagonal. Poorly connected levels stall them, and get multigrid."""

    def __init__(self, links: Any, own: Any, totals: Floats, sizes: Sequence[int]) -> None:
        from scipy.sparse.linalg import LinearOperator

        self.links, self._own, self._totals, self._sizes = links, own, totals, sizes
        diagonal, back = own.diagonal() - links.power(2).T @ (1 / totals), links.T
        # A level that holds whole levels of the main factor, and nothing else, adds nothing.
        self._scale = scale = np.where(diagonal > 1e-10 * own.diagonal(), diagonal, np.inf) ** -0.5
        self._multigrid: Any = None

        def times(values: Floats) -> Floats:
            values = values * scale
            return np.asarray((own @ values - back @ (links @ values / totals)) * scale)

        self._operator = LinearOperator(own.shape, times, dtype=float)

    def solve(self, sums: Floats, tolerance: float) -> Floats:
        from scipy.sparse.linalg import cg

        found, failed = np.zeros(len(sums)), 1
        settings: dict[str, Any] = {"A": self._operator, "b": sums * self._scale, "rtol": 0, "atol": tolerance + 1e-300}
        if self._multigrid is None:
            found, failed = cg(maxiter=PLAIN_STEPS, **settings)
        if failed:
            self._multigrid = self._preconditioner() if self._multigrid is None else self._multigrid
            found, failed = cg(x0=found, M=self._multigrid, maxiter=MOST_STEPS, **settings)
        if failed:
            raise ModelError("The absorbed effects did not converge, so there is no result. Absorb fewer factors.")
        return np.asarray(found * self._scale)

    def _preconditioner(self) -> Any:
        """Each factor on its own, which is then a graph of levels that share a level of the main one."""
        from scipy.sparse.linalg import LinearOperator

        ends = np.cumsum([0, *self._sizes]).tolist()
        parts = [(part, self._cycle(part)) for part in map(slice, ends, ends[1:])]

        def times(values: Floats) -> Floats:
            return np.concatenate(
                [cycle @ values[part] if cycle is not None else values[part] for part, cycle in parts]
            )

        return LinearOperator(self._own.shape, times, dtype=float)

    def _cycle(self, part: slice) -> Any:
        """None for a factor so densely linked that it needs none."""
        from pyamg import smoothed_aggregation_solver
        from scipy import sparse

        links, scale = self.links[:, part], self._scale[part]
        if len(scale) < FEWEST_FOR_MULTIGRID or np.sum(np.diff(links.indptr) ** 2.0) > MOST_FILL * links.nnz:
            return None
        left = self._own[part, part] - links.T @ sparse.diags_array(1 / self._totals) @ links
        # The ridge makes it invertible, and adds no step that matters.
        matrix = sparse.diags_array(scale) @ left @ sparse.diags_array(scale) + sparse.diags_array(1e-8 + (scale == 0))
        matrix = sparse.csr_array(matrix)
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        level = 1 / np.where(scale > 0, scale, 1)[:, None]
        # Smoothing the first levels would fill in a well-linked part. Its default weighting draws random numbers.
        smooth = [None, None, ("jacobi", {"weighting": "local"})]
        return smoothed_aggregation_solver(matrix, B=level, smooth=smooth, max_coarse=100).aspreconditioner()

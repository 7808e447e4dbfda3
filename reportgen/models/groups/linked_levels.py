"""The sparse system in the other factors' levels that is left once the main factor is solved for."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.cores import shared_out
from reportgen.core.errors import ModelError

PLAIN_STEPS, MOST_STEPS = 60, 2000
MOST_FACTORISED = 1500  # levels. With more, a factor gets multigrid
# They make a graph invertible. With less, an exact solve would magnify rounding past the tolerance.
FACTORISED_RIDGE, MULTIGRID_RIDGE = 1e-5, 1e-8
MOST_FILL = 15  # times its links: the entries that a factor's graph may have, if it is to be written out


class LinkedLevels:
    """By conjugate gradients, scaled to a unit diagonal. Poorly connected levels need a preconditioner too."""

    def __init__(self, links: Any, own: Any, totals: Floats, sizes: Sequence[int]) -> None:
        from scipy.sparse.linalg import LinearOperator

        self.links, self._own, self._totals, self._sizes = links, own, totals, sizes
        diagonal, back = own.diagonal() - links.power(2).T @ (1 / totals), links.T
        # A level that holds whole levels of the main factor, and nothing else, adds nothing.
        self._scale = scale = np.where(diagonal > 1e-10 * own.diagonal(), diagonal, np.inf) ** -0.5
        self._helper: Any = None  # the preconditioner, once the levels have shown that they need one
        self._known: dict[bytes, Floats] = {}

        def times(values: Floats) -> Floats:
            values = values * scale
            return np.asarray((own @ values - back @ (links @ values / totals)) * scale)

        self._operator = LinearOperator(own.shape, times, dtype=float)

    def solve(self, wanted: Sequence[tuple[Floats, float]]) -> list[Floats]:
        """For each of some sums, with its tolerance. Remedies ask for the same columns again, so answers are kept."""
        keys = [hashlib.sha256(sums.tobytes()).digest() for sums, _ in wanted]
        new = {key: each for key, each in zip(keys, wanted, strict=True) if key not in self._known}
        plain = partial(self._descended, steps=PLAIN_STEPS)
        untried: list[tuple[Any, bool]] = [(None, True)] * len(new)
        tries = shared_out(plain, [*new.values()], self.links.nnz) if self._helper is None else untried
        for (key, each), (found, failed) in zip(new.items(), tries, strict=True):
            if failed:
                self._helper = self._preconditioner() if self._helper is None else self._helper
                found, failed = self._descended(each, MOST_STEPS, x0=found, M=self._helper)
            if failed:
                raise ModelError("The absorbed effects did not converge, so there is no result. Absorb fewer factors.")
            self._known[key] = found * self._scale
        return [self._known[key] for key in keys]

    def _descended(self, wanted: tuple[Floats, float], steps: int, **settings: Any) -> tuple[Any, bool]:
        from scipy.sparse.linalg import cg

        sums, tolerance = wanted
        found, failed = cg(
            self._operator, sums * self._scale, rtol=0, atol=tolerance + 1e-300, maxiter=steps, **settings
        )
        return found, bool(failed)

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
        from scipy import sparse
        from scipy.sparse.linalg import LinearOperator, splu

        links, scale = self.links[:, part], self._scale[part]
        if np.sum(np.diff(links.indptr) ** 2.0) > MOST_FILL * links.nnz:
            return None
        left = self._own[part, part] - links.T @ sparse.diags_array(1 / self._totals) @ links
        small = len(scale) <= MOST_FACTORISED
        ridge = sparse.diags_array((FACTORISED_RIDGE if small else MULTIGRID_RIDGE) + (scale == 0))
        matrix = sparse.diags_array(scale) @ left @ sparse.diags_array(scale) + ridge
        if small:
            factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            return LinearOperator(matrix.shape, factors.solve, dtype=float)
        from pyamg import smoothed_aggregation_solver

        matrix = sparse.csr_array(matrix)
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        level = 1 / np.where(scale > 0, scale, 1)[:, None]
        # Smoothing the first levels would fill in a well-linked part. Its default weighting draws random numbers.
        smooth = [None, None, ("jacobi", {"weighting": "local"})]
        return smoothed_aggregation_solver(matrix, B=level, smooth=smooth, max_coarse=100).aspreconditioner()

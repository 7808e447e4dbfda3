"""The random effects of every grouping but the largest, once that one is solved for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.formula.groups import Grouping
from reportgen.formula.limits import MAX_CROSSED

DENSE_SHARE, DENSE_CELLS = 0.02, 30_000_000  # a matrix is quicker written out if so much is filled, up to this size
FEW_EFFECTS = 200


class Crossed:
    def __init__(self, groupings: Sequence[Grouping], z: Sequence[Floats]) -> None:
        from scipy import sparse

        main, *others = map(_columns, groupings, z)
        rest = sparse.hstack(others, format="csr")
        self.shapes = [(each.size, own.shape[1]) for each, own in zip(groupings[1:], z[1:], strict=True)]
        self.links, self.gram = (main.T @ rest).tocsr(), (rest.T @ rest).tocsr()
        size = rest.shape[1]
        tied = size if size <= FEW_EFFECTS else self._most_tied()
        if tied > MAX_CROSSED:
            raise ModelError(
                f"Beside {groupings[0].name}, the model has {tied:,} crossed random effects, and the limit is "
                f"{MAX_CROSSED:,}. Absorb the groups, as in y ~ x | a + b, which has no such limit."
            )
        self.dense = 3 * tied > size
        if self.dense:
            self.gram = self.gram.toarray()
            if self.links.shape[0] * size < min(self.links.nnz / DENSE_SHARE, DENSE_CELLS):
                self.links = self.links.toarray()

    def _most_tied(self) -> int:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        graph = sparse.block_array([[None, self.links], [self.links.T, self.gram]])
        return int(np.bincount(connected_components(graph, directed=False)[1][self.links.shape[0] :]).max())

    def factor(self, forward: Floats, roots: Sequence[Floats]) -> "Factor":
        return Factor(self, forward, roots)


class Factor:
    def __init__(self, crossed: Crossed, forward: Floats, roots: Sequence[Floats]) -> None:
        from scipy import sparse

        self._shapes, links = crossed.shapes, crossed.links
        if isinstance(links, np.ndarray):
            self._links = (forward @ links.reshape(*forward.shape[:2], -1)).reshape(links.shape)
        else:
            self._links = _block_diagonal(forward) @ links
        each = [np.tile(root, (size, 1, 1)) for root, (size, _) in zip(roots, self._shapes, strict=True)]
        self._roots = sparse.block_diag(list(map(_block_diagonal, each)), format="csr")
        inner = self._roots.T @ (self._roots.T @ (crossed.gram - self._links.T @ self._links)).T
        diagonal, self._solve = _dense_root(inner) if crossed.dense else _sparse_root(inner)
        self.log_determinant = 2 * np.log(diagonal).sum()

    def forward(self, main: Floats, sums: Floats) -> Floats:
        return self._solve(self._roots.T @ (sums - self._links.T @ main.reshape(-1, main.shape[2])), None)

    def backward(self, reduced: Floats, shift: float) -> tuple[list[Floats], Floats]:
        """Each grouping's effects, and what they account for in the largest."""
        effects = self._roots @ self._solve(reduced, shift)
        parts = np.split(effects, np.cumsum([size * width for size, width in self._shapes])[:-1])
        return [
            part.reshape(*shape, -1) for part, shape in zip(parts, self._shapes, strict=True)
        ], self._links @ effects


# Solves with a lower triangular root; or, given a shift to its diagonal, with its transpose.
Solve = Callable[[Floats, float | None], Floats]


def _dense_root(inner: Floats) -> tuple[Floats, Solve]:
    from scipy import linalg

    identity = np.eye(len(inner))
    lower = linalg.cholesky(inner + identity, lower=True, overwrite_a=True, check_finite=False)
    solved = partial(linalg.solve_triangular, lower=True, check_finite=False)

    def solve(values: Floats, shift: float | None) -> Floats:
        return np.asarray(solved(lower, values) if shift is None else solved(lower + shift * identity, values, trans=1))

    return np.diag(lower), solve


def _sparse_root(inner: Any) -> tuple[Floats, Solve]:
    from scipy import sparse
    from scipy.sparse.linalg import splu, spsolve_triangular

    identity = sparse.eye_array(inner.shape[0], format="csc")
    found = splu(sparse.csc_array(inner + identity), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    diagonal, places = np.sqrt(found.U.diagonal()), found.perm_c
    lower = sparse.csc_array(found.L @ sparse.diags_array(diagonal))

    def solve(values: Floats, shift: float | None) -> Floats:
        if shift is None:
            return np.asarray(spsolve_triangular(lower, values[np.argsort(places)]))
        return np.asarray(spsolve_triangular((lower + shift * identity).T, values, lower=False)[places])

    return diagonal, solve


def _columns(grouping: Grouping, z: Floats) -> Any:
    from scipy import sparse

    places = grouping.codes[:, None] * z.shape[1] + np.arange(z.shape[1])
    starts = np.arange(0, z.size + 1, z.shape[1])
    return sparse.csr_array((z.ravel(), places.ravel(), starts), shape=(len(z), grouping.size * z.shape[1]))


def _block_diagonal(blocks: Floats) -> Any:
    from scipy import sparse

    return sparse.bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1))).tocsr()

"""Fits to many subsets of rows at once: the search behind every high-breakdown fit.

A subset is a row of weights. The columns are orthonormal and the response is a residual, so a subset that cannot
estimate some direction falls back on the full fit there.
"""

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.models.basis import row_squares

RIDGE = 1e-9
# The multiplications that one step over all starts may cost, which bounds the search on wide designs.
STEP_BUDGET = 4e6
# Up to this many columns, products of pairs of columns are worth storing.
FEW_COLUMNS = 24


class Subsets:
    def __init__(self, q: Floats, y: Floats) -> None:
        self.q, self.y = np.ascontiguousarray(q), y
        self.n, self.p = q.shape
        self._pairs = (q[:, :, None] * q[:, None, :]).reshape(self.n, -1) if self.p <= FEW_COLUMNS else None

    def grams(self, weights: Floats | Mask) -> Floats:
        if self._pairs is None:
            parts = (self.q[row] if row.dtype == bool else self.q * np.sqrt(row)[:, None] for row in weights)
            grams = np.stack([part.T @ part for part in parts])
        else:
            grams = (weights @ self._pairs).reshape(-1, self.p, self.p)
        ridged: Floats = grams + RIDGE * np.eye(self.p)
        return ridged

    def solve(self, weights: Floats | Mask) -> Floats:
        return np.linalg.solve(self.grams(weights), ((weights * self.y) @ self.q)[:, :, None])[:, :, 0]

    def residuals(self, weights: Floats | Mask) -> Floats:
        return self.y - self.solve(weights) @ self.q.T

    def nearest(self, fits: Floats, size: int) -> tuple[Mask, Floats]:
        """The step of least trimmed squares: the `size` rows nearest each fit, and their sum of squares."""
        squares = (self.y - fits @ self.q.T) ** 2
        nearest = smallest(squares, size)
        return nearest, (squares * nearest).sum(axis=1)

    def random_starts(self, most: int, rng: np.random.Generator) -> Mask:
        """Subsets just large enough to fit, so that some hold no bad row."""
        how_many = int(
            min(most, most / 8 * 1.5**self.p if self.p < 30 else 0, STEP_BUDGET * most / 100 / self._step_cost)
        )
        return smallest(rng.random((how_many, self.n)), min(self.p + 1, self.n))

    def directed_starts(self, size: int, rng: np.random.Generator) -> Mask:
        """Subsets that leave out one side of the data. They find a cluster where random ones are seldom clean."""
        anchors = int(np.clip(STEP_BUDGET / self._step_cost / 4, 1, 10))
        joint = np.column_stack([self.q, self.y / (np.linalg.norm(self.y) or 1)])
        joint *= np.sqrt(self.n / np.maximum(row_squares(joint.T), 1e-12))
        offsets = joint - np.median(joint, axis=0)
        remote = row_squares(offsets)
        picks = np.r_[np.argsort(-remote)[:anchors], rng.permutation(self.n)[:anchors]]
        # A cluster shows as a heavy tail along the mean of the rows weighted by how remote they are.
        directions = np.vstack([offsets[picks], remote @ offsets, -remote @ offsets])
        along = directions @ offsets.T
        along = (smallest(-along, self.n - size) @ offsets) @ offsets.T
        return smallest(np.vstack([np.abs(offsets[:, -1]), remote, row_squares(offsets[:, :-1]), along]), size)

    @property
    def _step_cost(self) -> int:
        return int(self.n * self.p**2)


def smallest(values: Floats, size: int) -> Mask:
    """In each row, the `size` smallest values, and any that tie with them."""
    mask: Mask = values <= np.partition(values, size - 1, axis=1)[:, size - 1 : size]
    return mask


def search_rows(n: int, most: int, rng: np.random.Generator) -> Ints:
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))

"""The Cholesky factor of a mixed model's random part, by blocks.

The largest grouping has a small block for each level. The other groupings share what is left, which is sparse if
they are nested. Covariances are given by their roots, relative to the errors' standard deviation, as in lme4.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.formula.groups import Grouping
from reportgen.models.groups.crossed import Crossed


class Sums(NamedTuple):
    """Of some columns, over the rows of each level, along each random effect."""

    main: Floats  # levels by effects by columns
    rest: Floats  # the other groupings' effects, by columns


class RandomDesign:
    """All that is needed of the rows."""

    def __init__(self, groupings: Sequence[Grouping], root: Floats | None) -> None:
        self.groupings, self.root = groupings, root
        self.z = [each.z if root is None else each.z * root[:, None] for each in groupings if each.z is not None]
        self.blocks = [self.level_sums(at, z) for at, z in enumerate(self.z)]
        self.crossed = Crossed(groupings, self.z) if groupings[1:] else None

    def level_sums(self, at: int, values: Floats) -> Floats:
        codes, z = self.groupings[at].codes, self.z[at]
        return np.array([[np.bincount(codes, own * column) for column in values.T] for own in z.T]).transpose(2, 0, 1)

    def sums(self, values: Floats) -> Sums:
        main, *rest = (self.level_sums(at, values) for at in range(len(self.z)))
        return Sums(main, np.vstack([each.reshape(-1, values.shape[1]) for each in (main[:0], *rest)]))


class RandomEffects:
    spent = 0

    def __init__(self, design: RandomDesign, roots: Sequence[Floats]) -> None:
        self.design, self.roots, self.groupings, self.root = design, roots, design.groupings, design.root
        self._first = np.linalg.cholesky(self._precision(0))
        self._forward = _inverse(self._first) @ roots[0].T
        self._rest: Any = design.crossed and design.crossed.factor(self._forward, roots[1:])

    def _precision(self, at: int) -> Floats:
        root = self.roots[at]
        blocks = self.design.blocks[at]
        return (blocks.reshape(len(blocks), -1) @ np.kron(root, root)).reshape(blocks.shape) + np.eye(len(root))

    @cached_property
    def log_determinant(self) -> float:
        own = 2 * float(np.log(np.diagonal(self._first, axis1=1, axis2=2)).sum())
        return own + (float(self._rest.log_determinant) if self._rest else 0)

    def explained(self, sums: Sums) -> Floats:
        """What the groups take from the columns' cross-products."""
        main, rest = self._reduced(sums)
        flat = main.reshape(-1, main.shape[2])
        return flat.T @ flat + rest.T @ rest

    def _reduced(self, sums: Sums) -> Sums:
        main = self._forward @ sums.main
        return Sums(main, self._rest.forward(main, sums.rest) if self._rest else sums.rest)

    def _solved(self, values: Floats, shift: float) -> list[Floats]:
        """With a shift of 0 the effects. With 1, what decorrelates the values when taken off (Andrews, 1968)."""
        main, rest = self._reduced(self.design.sums(values))
        found = []
        if self._rest:
            found, taken = self._rest.backward(rest, shift)
            main = main - taken.reshape(main.shape)
        return [self.roots[0] @ _inverse(self._first + shift * np.eye(main.shape[1])).mT @ main, *found]

    def effects(self, values: Floats) -> list[Floats]:
        return self._solved(values, 0)

    def swept(self, values: Floats) -> Floats:
        left = np.array(values, order="F")
        for grouping, z, own in zip(self.groupings, self.design.z, self._solved(values, 1), strict=True):
            for column, parts in zip(left.T, own.T, strict=True):
                column -= sum(weight * part.take(grouping.codes) for weight, part in zip(z.T, parts, strict=True))
        return left

    def doubts(self) -> list[Floats]:
        return [root @ np.linalg.inv(self._precision(at)) @ root.T for at, root in enumerate(self.roots)]

    def of_rows(self, rows: Ints, which: Sequence[int]) -> "RandomEffects":
        root = None if self.root is None else self.root[rows]
        design = RandomDesign([self.groupings[at].take(rows) for at in which], root)
        return RandomEffects(design, [self.roots[at] for at in which])


def _inverse(lower: Floats) -> Floats:
    """Of many small lower triangles, a row of all of them at a time."""
    found = np.zeros_like(lower)
    for row, unit in enumerate(np.eye(lower.shape[1])):
        found[:, row] = (unit - np.einsum("gj,gjk->gk", lower[:, row, :row], found[:, :row])) / lower[:, row, row, None]
    return found

"""What the rest of the program asks of absorbed and of random effects alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.formula.groups import Grouping
from reportgen.models.basis import row_products


class Sweep(Protocol):
    """The groups on some rows. Values come and go as columns, with each row times its root weight."""

    groupings: Sequence[Grouping]
    root: Floats | None
    spent: int  # degrees of freedom

    def swept(self, values: Floats) -> Floats:
        """Made fit for least squares: free of the levels' own parts if absorbed, and decorrelated if random."""

    def effects(self, values: Floats) -> list[Floats]:
        """The levels' own parts, for each grouping: levels by effects by columns."""

    def doubts(self) -> list[Floats]:
        """The covariance of each level's parts over the errors' variance, were the other groupings known."""

    def of_rows(self, rows: Ints, which: Sequence[int]) -> "Sweep":
        """For some of the rows and groupings."""


@dataclass(frozen=True)
class GroupFit:
    sweep: Sweep
    effects: list[Floats]  # for each grouping, levels by effects, on the coefficients' scale
    covariances: Sequence[Floats] = ()  # of each grouping's effects, if they are random
    singular: Sequence[bool] = ()  # for each of their terms: a variance is zero, or a correlation one
    ml_deviance: float = np.nan

    def part(self, which: Sequence[int] | None = None) -> Floats:
        """What the groupings, or some of them, add to each row's linear predictor."""
        total = np.zeros(len(self.sweep.groupings[0].codes))
        for at in range(len(self.effects)) if which is None else which:
            grouping, own = self.sweep.groupings[at], self.effects[at]
            total += own[:, 0][grouping.codes] if grouping.z is None else row_products(own[grouping.codes], grouping.z)
        return total

    @cached_property
    def leverage(self) -> Floats:
        """Exact for one grouping, and for absorbed ones that are balanced."""
        free: Floats = np.ones(len(self.sweep.groupings[0].codes))
        for grouping, doubt in zip(self.sweep.groupings, self.sweep.doubts(), strict=True):
            z, codes = grouping.z, grouping.codes
            own = doubt[:, 0, 0][codes] if z is None else np.einsum("ij,ijk,ik->i", z, doubt[codes], z)
            free *= 1 - (own if self.sweep.root is None else own * self.sweep.root**2)
        return 1 - free

"""What every method of estimation is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints, by_rows
from reportgen.core.memory import Memory
from reportgen.formula.sample import Sample
from reportgen.models.basis import Basis, factorise, row_squares, scaled_gram
from reportgen.models.family import Family, family_named
from reportgen.models.groups.absorber import Absorber
from reportgen.models.groups.sweep import GroupFit
from reportgen.models.irls import Solution

# A row with a leverage this near 1 is fitted exactly, and its residual is only rounding.
EXACT_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class Weighted:
    """A sample with its factorisation. A linear model's weights are multiplied in, so one solver serves both cases."""

    sample: Sample
    basis: Basis
    root_weights: Floats | None
    y: Floats
    absorber: Absorber | None = None  # if so, the basis and a linear model's `y` are what its levels leave
    start: Solution | None = None  # of another family on the same basis and link

    @cached_property
    def family(self) -> Family:
        return family_named(self.sample.spec.family, self.sample.spec.link)

    @cached_property
    def has_constant(self) -> bool:
        """An intercept, or a factor that stands in for it."""
        if self.sample.intercept:
            return True
        q, constant = self.basis.q, self.weigh(np.ones(len(self.y)))
        return bool(np.linalg.norm(constant - q @ (q.T @ constant)) < 1e-9 * np.linalg.norm(constant))

    def weigh(self, values: Floats) -> Floats:
        return values if self.root_weights is None else values * self.root_weights

    def unweigh(self, values: Floats) -> Floats:
        return values if self.root_weights is None else values / self.root_weights


def weighted(sample: Sample, like: Weighted | None = None) -> Weighted:
    """`like` lends its factorisation, if it has the same unweighted design."""
    linear = family_named(sample.spec.family).traits.linear
    root = np.sqrt(sample.weights) if linear and sample.weights is not None else None
    if sample.absorbs:
        return _within_levels(sample, root, like if like and like.sample.groupings is sample.groupings else None)
    if like and like.sample.x is sample.x and root is None and like.root_weights is None and not like.absorber:
        return Weighted(sample, like.basis, None, sample.target)
    basis = factorise(sample.x, intercept=sample.intercept, root_weights=root)
    return Weighted(sample, basis, root, sample.target if root is None else sample.target * root)


def _within_levels(sample: Sample, root: Floats | None, like: Weighted | None) -> Weighted:
    absorber = (
        like.absorber if like and like.absorber and root is like.root_weights else Absorber(sample.groupings, root)
    )
    basis = factorise(absorber.within(sample.x), intercept=True, root_weights=root)
    y = absorber.within(sample.target[:, None])[:, 0]
    return Weighted(sample, basis, root, y if root is None else y * root, absorber)


class Profile(NamedTuple):
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Estimate:
    """A fit restated as least squares on orthonormal columns `q`, so that every covariance serves every method."""

    beta: Floats
    residual: Floats  # on the response's scale
    errors: Floats  # weighted and decorrelated: independent and of equal spread if the model is right
    sigma: float
    columns: Floats  # `q` itself or, with `row_factors`, the design's basis
    to_basis: Floats  # from coordinates in `q` to those of the design's basis
    scores: Floats  # each row's pull on the estimate along its row of `q`
    covariance: Floats  # the method's own, of the coordinates; NaN if it has none
    description: str
    log_determinant: float = 0.0  # of the errors' correlation; NaN if the method has no likelihood
    extra_parameters: int = 0
    errors_label: str = "Classical standard errors"  # of `covariance`
    own_df: Callable[[Floats], Floats] | None = None  # of `covariance`, for each row of coordinates
    runs_narrow: bool = False  # `covariance` is known to, on so few rows
    bread: Floats | None = None  # of a sandwich: how far the coordinates move for each unit of pull, if not by one
    unbiased: "Estimate | None" = None  # the fit that a deliberately biased one departs from
    solution: Solution | None = None  # of a generalised linear model
    diverging: Floats | None = None  # columns: the directions of the basis in which the estimate is infinite
    groups: GroupFit | None = None
    profile: Callable[[Floats], Profile] | None = None  # of a contrast in the basis, where Wald's range is poor
    row_factors: Floats | None = None  # they spare a second copy of the design, unless `q` is asked for whole

    @cached_property
    def q(self) -> Floats:
        return self.rows_of_q(slice(None))

    def rows_of_q(self, rows: slice | Ints) -> Floats:
        if self.row_factors is None:
            return self.columns[rows]
        found = (self.to_basis.T @ self.columns[rows].T).T
        found *= self.row_factors[rows, None]
        return found

    def leverage(self) -> Floats:
        return by_rows(lambda part: row_squares(self.rows_of_q(part)), *self.columns.shape)

    def gram(self, factor: Floats) -> Floats:
        """Of `q` with each row times its factor."""
        if self.row_factors is None:
            return scaled_gram(self.columns, factor)
        return self.to_basis.T @ scaled_gram(self.columns, factor * self.row_factors) @ self.to_basis

    @cached_property
    def memory(self) -> Memory:
        """For what follows from the estimate whatever its standard errors."""
        return Memory()


@dataclass(frozen=True)
class Covariance:
    to_basis: Floats  # from the coordinates of `matrix` to those of the design's basis
    matrix: Floats
    df: float
    label: str
    unmeasured: Floats | None = None  # columns: the directions in which the error cannot be estimated
    own_df: Callable[[Floats], Floats] | None = None  # of each row of coordinates, where that is not `df`


def orthonormal(columns: Floats) -> tuple[Floats, Floats]:
    """`columns @ transform`, which is orthonormal, and that transform."""
    basis = factorise(columns, intercept=False)
    return basis.q, basis.transform


def with_groups(leverage: Floats, estimate: Estimate) -> Floats:
    """The coefficients' leverage, with that of each row's own groups."""
    if not (groups := estimate.groups):
        return leverage
    if groups.covariances:
        return 1 - (1 - leverage) * (1 - groups.leverage)
    root = groups.sweep.root  # both hold the intercept's share
    return leverage + groups.leverage - (1 / len(leverage) if root is None else root**2 / (root @ root))

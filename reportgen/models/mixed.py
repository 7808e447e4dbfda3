"""Linear mixed models by REML, as lme4 fits them, with lmerTest's degrees of freedom."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.data.table import Column
from reportgen.formula.sample import Sample
from reportgen.models.basis import row_products, row_squares
from reportgen.models.estimate import Estimate, Weighted, orthonormal
from reportgen.models.groups.random_effects import RandomDesign, RandomEffects
from reportgen.models.groups.sweep import GroupFit
from reportgen.models.newton import NUDGE, Minimum, minimise, nudged

TOLERANCE = 1e-9  # of the deviance, for each row
FEW_LEVELS, MOST_ROWS_RESTARTED = 50, 20_000
SINGULAR = 0.01  # of the noise in a typical level's own estimate: a smaller standard deviation is zero


def mixed(data: Weighted) -> Estimate:
    _refuse_response_of_groups(data.sample)
    problem, basis = _Problem(data), data.basis
    tolerance = TOLERANCE * len(data.y)
    ends = (minimise(lambda point: problem.at(point).restricted, start, tolerance) for start in problem.starts())
    best = min(filter(None, ends), key=lambda end: end.value, default=None)
    if best is None:
        raise ModelError("The mixed model did not converge, so there is no result. Use fewer random effects.")
    found, sweep = problem.at(best.point), problem.sweep(best.point)
    likeliest = minimise(lambda point: problem.at(point).deviance, best.around, 1e3 * tolerance)
    marginal = problem.columns[:, -1] - basis.q @ found.step
    effects = [own[:, :, 0] for own in sweep.effects(marginal[:, None])]
    covariances = [found.variance * root @ root.T for root in sweep.roots]
    singular = problem.singular(best.point)
    groups = GroupFit(sweep, effects, covariances, singular, likeliest.value if likeliest else math.nan)
    errors, white = marginal - data.weigh(groups.part()), sweep.swept(np.column_stack([basis.q, marginal]))
    q, to_basis = orthonormal(white[:, :-1])
    own_df = partial(problem.satterthwaite(best), np.linalg.inv(to_basis))
    return Estimate(
        beta=basis.coefficients(problem.fitted + found.step),
        residual=data.unweigh(errors),
        errors=errors,
        sigma=math.sqrt(found.variance),
        columns=q,
        to_basis=to_basis,
        scores=white[:, -1],
        covariance=found.variance * np.eye(basis.rank),
        description="A linear mixed model, by REML",
        extra_parameters=len(best.point),
        errors_label="Degrees of freedom by Satterthwaite’s rule",
        own_df=own_df,
        groups=groups,
    )


def _refuse_response_of_groups(sample: Sample) -> None:
    for grouping in sample.groupings:
        if grouping.size < len(sample.y) and grouping.lies_within(Column("number", sample.y)):
            raise ModelError(
                f"{sample.response.text} is the same on all the rows of each {grouping.name}, so nothing is left to "
                f"explain within one. Keep one row for each {grouping.name}, and remove its random effect."
            )


class _Profile(NamedTuple):
    """With the coefficients and the errors' variance at their best for some covariances."""

    restricted: float  # REML's deviance, but for a constant
    deviance: float
    step: Floats  # from the least-squares coordinates
    variance: float
    covariance: Floats  # of the coordinates


class _Term(NamedTuple):
    """Its root is `scale` times a lower triangle. The search moves the inverse sinh of that triangle's entries."""

    grouping: int
    columns: slice
    scale: Floats


class _Problem:
    def __init__(self, data: Weighted) -> None:
        self._design, self._n = RandomDesign(data.sample.groupings, data.root_weights), len(data.y)
        self.fitted = data.basis.q.T @ data.y
        self.columns = np.column_stack([data.basis.q, data.y - data.basis.q @ self.fitted])
        self._gram, self._sums = self.columns.T @ self.columns, self._design.sums(self.columns)
        self._log_weights = 0.0 if data.root_weights is None else 2 * float(np.log(data.root_weights).sum())
        self._terms = [term for at in range(len(self._design.z)) for term in self._scaled_terms(at)]
        self._known: dict[bytes, _Profile] = {}

    def _scaled_terms(self, at: int) -> Sequence[_Term]:
        """So that a typical level's columns are orthonormal, whatever the predictors' units and origins."""
        grouping, mean_block, found = self._design.groupings[at], self._design.blocks[at].mean(axis=0), []
        name, ends = grouping.name, np.cumsum([0, *(design.width for design in grouping.designs)]).tolist()
        if not 1 < grouping.size < self._n / len(mean_block):
            raise ModelError(
                f"{name} has {grouping.size:,} levels in {self._n:,} rows. A random effect needs several levels, and "
                "more rows than the levels have effects. Remove a slope, or the group."
            )
        for columns in map(slice, ends, ends[1:]):
            z = self._design.z[at][:, columns]
            if (scale := orthonormal(z)[1]).shape[1] < z.shape[1]:
                raise ModelError(f"The random effects of {name} repeat one another on these rows. Remove one.")
            found.append(_Term(at, columns, scale * math.sqrt(grouping.size)))
        if grouping.size < self.columns.shape[1]:
            sums, sizes = self._design.level_sums(at, self.columns[:, :-1])[:, 0], self._design.blocks[at][:, 0, 0]
            if (row_squares(sums) > (1 - 1e-8) * sizes).all():
                raise ModelError(f"The fixed terms already tell every {name} apart. Keep it as fixed or as random.")
        return found

    def _triangles(self, point: Floats) -> list[Floats]:
        found, values = [], iter(np.sinh(point))
        for term in self._terms:
            found.append(lower := np.zeros_like(term.scale))
            lower[np.tril_indices(len(lower))] = [next(values) for _ in range(math.comb(len(lower) + 1, 2))]
        return found

    def sweep(self, point: Floats) -> RandomEffects:
        roots = [np.zeros(blocks.shape[1:]) for blocks in self._design.blocks]
        for term, lower in zip(self._terms, self._triangles(point), strict=True):
            roots[term.grouping][term.columns, term.columns] = term.scale @ lower
        return RandomEffects(self._design, roots)

    def singular(self, point: Floats) -> list[bool]:
        return [bool(np.linalg.svdvals(lower).min() < SINGULAR) for lower in self._triangles(point)]

    def starts(self) -> list[Floats]:
        """Where a grouping has few levels the likelihood may have a second peak, with its variance small or large."""
        own = self._by_moments()
        few = [self._design.groupings[term.grouping].size < FEW_LEVELS for term in self._terms]
        doubtful = np.repeat(few, [math.comb(len(term.scale) + 1, 2) for term in self._terms])
        if not any(few) or self._n > MOST_ROWS_RESTARTED:
            return [own]
        return [own, np.where(doubtful, np.arcsinh(np.sinh(own) / 10), own), np.arcsinh(np.sinh(own) * 10)]

    def _by_moments(self) -> Floats:
        """One term at a time."""
        sums = [self._design.level_sums(at, self.columns[:, -1:])[:, :, 0] for at in range(len(self._design.z))]
        own = np.linalg.pinv(self._design.blocks[0], 1e-8, hermitian=True) @ sums[0][:, :, None]
        left = self._gram[-1, -1] - np.sum(own[:, :, 0] * sums[0])
        variance, found = max(left, 1e-8 * self._gram[-1, -1], 1e-300) / (self._n - sums[0].size), []
        for term in self._terms:
            scaled = sums[term.grouping][:, term.columns] @ term.scale
            blocks = term.scale.T @ self._design.blocks[term.grouping][:, term.columns, term.columns] @ term.scale
            identity = np.eye(len(term.scale))
            effects = np.linalg.solve(blocks + 0.05 * identity, scaled[:, :, None])[:, :, 0]
            sizes, directions = np.linalg.eigh(effects.T @ effects / len(effects) / variance - identity)
            lower = np.linalg.cholesky(directions * np.maximum(sizes, 0.3) @ directions.T)
            found += lower[np.tril_indices(len(lower))].tolist()
        return np.asarray(np.arcsinh(np.array(found)))

    def at(self, point: Floats) -> _Profile:
        if (key := point.tobytes()) not in self._known:
            self._known[key] = self._profile(point)
        return self._known[key]

    def _profile(self, point: Floats) -> _Profile:
        try:
            sweep = self.sweep(point)
            root = np.linalg.cholesky(self._gram - sweep.explained(self._sums))
        except np.linalg.LinAlgError:  # the groups leave nothing but rounding
            return _Profile(math.inf, math.inf, np.zeros(0), math.nan, np.zeros(0))
        inverse, sse, df = np.linalg.inv(root[:-1, :-1]), root[-1, -1] ** 2, self._n - len(root) + 1
        restricted = (
            sweep.log_determinant + 2 * np.log(np.diag(root)[:-1]).sum() + df * math.log(sse / self._gram[-1, -1])
        )
        deviance = sweep.log_determinant + self._n * (1 + math.log(2 * math.pi * sse / self._n)) - self._log_weights
        return _Profile(restricted, deviance, root[-1, :-1] @ inverse, sse / df, sse / df * inverse.T @ inverse)

    def satterthwaite(self, best: Minimum) -> "partial[Floats]":
        ends = zip(*nudged(best.around), strict=True)
        slopes = [(self.at(above).covariance - self.at(below).covariance) / (2 * NUDGE) for above, below in ends]
        df = self._n - len(self.fitted)
        return partial(_satterthwaite, self.at(best.around).covariance, slopes, 2 * best.inverse, df)


def _satterthwaite(
    covariance: Floats, slopes: Sequence[Floats], doubt: Floats, df: int, from_basis: Floats, contrasts: Floats
) -> Floats:
    """From the variance of the log of each contrast's variance: the errors' part, and the random effects'."""
    rows = contrasts @ from_basis
    gradient = np.array([row_products(rows @ slope, rows) for slope in slopes]) / row_products(rows @ covariance, rows)
    return np.maximum(2 / (2 / df + row_products(gradient.T @ doubt, gradient.T)), 1)

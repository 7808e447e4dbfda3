"""A fitted model, whatever its method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.formula.sample import Sample
from reportgen.models.basis import row_products, row_squares
from reportgen.models.contrast import Contrasts, JointTest
from reportgen.models.estimate import EXACT_LEVERAGE, Covariance, Estimate, Weighted, with_groups
from reportgen.models.family import Family, outcomes_of
from reportgen.results.estimates import MethodTraits

# Of a contrast's variance. With a design effect of 100, a smaller share that goes unseen narrows its range by 5%.
UNMEASURED_SHARE = 0.001


@dataclass(frozen=True)
class Fit:
    data: Weighted
    method: MethodTraits
    estimate: Estimate
    leverage: Floats
    covariance: Covariance

    @property
    def sample(self) -> Sample:
        return self.data.sample

    @property
    def family(self) -> Family:
        """With its shape estimated."""
        return self.estimate.solution.family if self.estimate.solution else self.data.family

    @property
    def linear(self) -> bool:
        return self.data.family.traits.linear

    @property
    def least_squares(self) -> bool:
        return self.linear and self.method.plain and not self.sample.mixed

    @property
    def beta(self) -> Floats:
        """One for each design column; 0 where aliased."""
        return self.estimate.beta

    @property
    def kept(self) -> Mask:
        return self.data.basis.kept

    @property
    def df(self) -> float:
        """Of the t distribution for intervals."""
        return self.covariance.df

    @property
    def df_resid(self) -> int:
        return len(self.leverage) - self.rank - (self.estimate.groups.sweep.spent if self.estimate.groups else 0)

    @property
    def rank(self) -> int:
        """The coefficients that were estimated, without any absorbed levels."""
        diverging = 0 if self.estimate.diverging is None else self.estimate.diverging.shape[1]
        return int(self.estimate.to_basis.shape[1] + diverging)

    @cached_property
    def group_part(self) -> Floats | float:
        return self.estimate.groups.part() if self.estimate.groups else 0.0

    @property
    def sigma(self) -> float:
        """The spread of a new case of weight 1."""
        return self.estimate.sigma

    @property
    def residual(self) -> Floats:
        return self.estimate.residual

    @cached_property
    def fitted(self) -> Floats:
        return self.estimate.solution.mean if self.estimate.solution else self.sample.y - self.residual

    @property
    def linear_predictor(self) -> Floats:
        return self.estimate.solution.linear if self.estimate.solution else self.fitted

    @cached_property
    def held_out(self) -> Floats:
        """Each row's mean as the other rows predict it; for a generalised model, by one step of the fit."""
        if self.linear:
            return self.sample.y - self.residual / self.freedom
        link, linear = self.family.link, self.linear_predictor
        return link.mean(linear - self.residual / link.slope(linear, self.fitted) * (1 / self.freedom - 1))

    def to_response(self, linear: Floats) -> Floats:
        """From the coefficients' scale to the response's own."""
        return self.sample.undo(self.family.link.mean(linear))

    def range_of_response(self, linear: Floats, half_width: Floats) -> tuple[Floats, Floats]:
        """The lower limit first, also where the response falls as the linear predictor rises."""
        ends = self.to_response(linear - half_width), self.to_response(linear + half_width)
        return np.minimum(*ends), np.maximum(*ends)

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are only rounding."""
        y = self.sample.y
        if self.family.traits.fixed_dispersion:  # its errors hold with no residual at all, unless it is all separated
            return not self.estimate.to_basis.shape[1]
        return bool(np.abs(self.residual).max() <= 1e-10 * np.ptp(y) + 1e-14 * np.abs(y).max())

    @cached_property
    def freedom(self) -> Floats:
        """One minus the leverage; NaN for a row that is fitted exactly."""
        leverage = with_groups(self.leverage, self.estimate)
        return np.where(leverage > EXACT_LEVERAGE, np.nan, 1 - leverage)

    @cached_property
    def standardized(self) -> Floats:
        return self.estimate.errors / ((np.nan if self.exact else self.sigma) * np.sqrt(self.freedom))

    @cached_property
    def studentized(self) -> Floats:
        """Against the spread of the other rows. A robust scale needs no such correction."""
        if not self.linear:  # Williams's approximation, as in R
            squares = self.family.unit_deviance(self.sample.y, self.fitted).clip(0) * outcomes_of(self.sample).prior
            return np.asarray(
                np.sign(self.residual) * np.sqrt(squares / self.sigma**2 + self.leverage * self.standardized**2)
            )
        if np.isnan(self.estimate.log_determinant):
            return self.standardized
        others = np.maximum(self.df_resid - self.standardized**2, 1e-14 * self.df_resid)
        return self.standardized * np.sqrt(((self.df_resid - 1) or np.nan) / others)

    @cached_property
    def cooks_distance(self) -> Floats:
        return self.standardized**2 * self.leverage / (self.freedom * self.rank)

    def contrast(self, rows: Floats) -> Contrasts:
        """`rows @ beta`, for design rows or differences of them."""
        se, df, own_df = self.standard_error(rows), np.full(len(rows), float(self.df)), self.covariance.own_df
        if own_df:
            df[se > 0] = own_df(self._coordinates(rows[se > 0]))
        return Contrasts(np.where(self.finite(rows), rows @ self.beta, np.nan), se, df if own_df else self.df)

    def profiled(self, rows: Floats) -> Contrasts:
        """The same, with ranges and p-values by the profile likelihood if the method has one. It takes some refits."""
        found, profile = self.contrast(rows), self.estimate.profile
        if profile is None or self.sample.spec.error_kind != "classical":
            return found
        each = [profile(row) if row.any() else (np.nan,) * 3 for row in self.data.basis.coordinates(rows)]
        return replace(found, profiles=np.array(each).reshape(-1, 3))

    def standard_error(self, rows: Floats) -> Floats:
        return np.where(self.finite(rows), self._standard_error(self._coordinates(rows)), np.nan)

    def covariance_of(self, rows: Floats) -> Floats:
        coordinates = self._coordinates(rows)
        return coordinates @ self.covariance.matrix @ coordinates.T

    def finite(self, rows: Floats) -> Mask:
        """False for a contrast that separation sends to infinity."""
        if self.estimate.diverging is None:
            return np.ones(len(rows), bool)
        coordinates = self.data.basis.coordinates(rows)
        return row_squares(coordinates @ self.estimate.diverging) <= 1e-10 * row_squares(coordinates)

    def joint_test(self, rows: Floats) -> JointTest:
        """That `rows @ beta` is zero throughout. Some rows may repeat what others say."""
        coordinates = self._coordinates(rows)
        if self.exact or not len(rows) or not np.isfinite(self.standard_error(rows)).all():
            return JointTest()
        lengths = np.linalg.norm(coordinates, axis=1) + 1e-300
        turn, sizes, independent = np.linalg.svd(coordinates / lengths[:, None], full_matrices=False)
        real = sizes > 1e-8
        values, independent = (rows @ self.beta / lengths) @ turn[:, real] / sizes[real], independent[real]
        variances, directions = np.linalg.eigh(independent @ self.covariance.matrix @ independent.T)
        if not real.any() or variances[0] <= 1e-12 * variances[-1]:  # fewer clusters than contrasts
            return JointTest()
        own_df = self.covariance.own_df
        df = float(own_df(directions.T @ independent).min()) if own_df else self.df
        if own_df and self.sample.mixed and real.all():
            df = _pooled_df(own_df(np.linalg.eigh(self.covariance_of(rows))[1].T @ coordinates))
        return JointTest(float(np.mean((values @ directions) ** 2 / variances)), int(real.sum()), df)

    def _coordinates(self, rows: Floats) -> Floats:
        return self.data.basis.coordinates(rows) @ self.covariance.to_basis

    def _standard_error(self, coordinates: Floats) -> Floats:
        variances: Floats = row_products(coordinates @ self.covariance.matrix, coordinates).clip(0)
        if (unmeasured := self.covariance.unmeasured) is not None:
            variances[row_squares(coordinates @ unmeasured) > UNMEASURED_SHARE * row_squares(coordinates)] = np.nan
        return np.sqrt(variances)

    def leverage_of(self, rows: Floats) -> Floats:
        """How remote design rows are from the data: the hat value that each would have with a weight of 1."""
        return row_squares(self.data.basis.coordinates(rows))

    def estimable(self, rows: Floats) -> Mask:
        """Whether `rows @ beta` is the same whichever aliased column is dropped."""
        basis = self.data.basis
        if basis.kept.all():
            return np.ones(len(rows), bool)
        null = basis.null_space()
        size = (np.abs(rows) + np.abs(rows[:, :1] * basis.shift)) @ np.abs(null)
        rounding = np.abs(rows / basis.scale).max(axis=1, keepdims=True) * basis.scale[~basis.kept]
        agrees: Mask = (np.abs(basis.centred(rows) @ null) <= 1e-7 * (size + rounding)).all(axis=1)
        return agrees


def _pooled_df(each: Floats) -> float:
    """Fai and Cornelius's, for an F test of independent contrasts, as in lmerTest."""
    if len(each) == 1 or each.min() <= 2:
        return float(each[0] if np.ptp(each) < 1e-6 else 2)
    expected = float(np.sum(each / (each - 2)))
    return 2 * expected / (expected - len(each))

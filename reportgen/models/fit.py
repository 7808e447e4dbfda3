"""A fitted model, whatever its method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.formula.sample import Sample
from reportgen.models.basis import row_products, row_squares
from reportgen.models.contrast import Contrasts, JointTest
from reportgen.models.covariance import Covariance
from reportgen.models.estimate import EXACT_LEVERAGE, Estimate, Weighted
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
        return len(self.leverage) - int(self.estimate.to_basis.shape[1])

    @property
    def sigma(self) -> float:
        """The spread of a new case of weight 1."""
        return self.estimate.sigma

    @property
    def residual(self) -> Floats:
        return self.estimate.residual

    @cached_property
    def fitted(self) -> Floats:
        return self.sample.y - self.residual

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are only rounding."""
        y = self.sample.y
        return bool(np.abs(self.residual).max() <= 1e-10 * np.ptp(y) + 1e-14 * np.abs(y).max())

    @cached_property
    def freedom(self) -> Floats:
        """One minus the leverage; NaN for a row that is fitted exactly."""
        return np.where(self.leverage > EXACT_LEVERAGE, np.nan, 1 - self.leverage)

    @cached_property
    def standardized(self) -> Floats:
        return self.estimate.errors / ((np.nan if self.exact else self.sigma) * np.sqrt(self.freedom))

    @cached_property
    def studentized(self) -> Floats:
        """Against the spread of the other rows. A robust scale needs no such correction."""
        if np.isnan(self.estimate.log_determinant):
            return self.standardized
        others = np.maximum(self.df_resid - self.standardized**2, 1e-14 * self.df_resid)
        return self.standardized * np.sqrt(((self.df_resid - 1) or np.nan) / others)

    @cached_property
    def cooks_distance(self) -> Floats:
        return self.standardized**2 * self.leverage / (self.freedom * (len(self.leverage) - self.df_resid))

    def contrast(self, rows: Floats) -> Contrasts:
        """`rows @ beta`, for design rows or differences of them."""
        coordinates, own_df = self._coordinates(rows), self.covariance.own_df
        se, df = self._standard_error(coordinates), np.full(len(rows), float(self.df))
        if own_df:
            df[se > 0] = own_df(coordinates[se > 0])
        return Contrasts(rows @ self.beta, se, df if own_df else self.df)

    def standard_error(self, rows: Floats) -> Floats:
        return self._standard_error(self._coordinates(rows))

    def joint_test(self, rows: Floats) -> JointTest:
        """That `rows @ beta` is zero throughout. Some rows may repeat what others say."""
        coordinates = self._coordinates(rows)
        if self.exact or not len(rows) or not np.isfinite(self._standard_error(coordinates)).all():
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
        null = basis.null_space()
        size = (np.abs(rows) + np.abs(rows[:, :1] * basis.shift)) @ np.abs(null)
        rounding = np.abs(rows / basis.scale).max(axis=1, keepdims=True) * basis.scale[~basis.kept]
        agrees: Mask = (np.abs(basis.centred(rows) @ null) <= 1e-7 * (size + rounding)).all(axis=1)
        return agrees

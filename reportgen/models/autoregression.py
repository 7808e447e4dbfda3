"""Generalised least squares with AR(1) errors, as nlme::gls fits it."""

import math
from functools import partial

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.models.basis import row_products
from reportgen.models.estimate import Estimate, Weighted, orthonormal
from reportgen.models.sequence import decorrelate, is_short, timeline

LARGEST_CORRELATION = 0.9999


def autoregressive(data: Weighted, *, restricted: bool) -> Estimate:
    basis, time = data.basis, timeline(data.sample)
    if time.tied.any():
        spec, rows = data.sample.spec, data.sample.rows[time.index[time.tied.argmax() :][:2]]
        raise ModelError(
            f'Rows {rows[0]} and {rows[1]} have the same "{spec.order}", so gls cannot tell which comes first. '
            "Name the column that tells the series apart under `cluster`, or use `errors: HAC`."
        )
    start = basis.q.T @ data.y
    both = np.column_stack([basis.q, data.y - basis.q @ start])
    previous, continues = time.previous(both), time.continues()
    series = _Series(both[~continues], both[continues], previous[continues], restricted)
    rho = series.most_likely_correlation()

    white = decorrelate(both, previous, rho * continues)
    q, to_basis = orthonormal(white[:, :-1])
    coordinates = q.T @ white[:, -1]
    errors = white[:, -1] - q @ coordinates
    step = to_basis @ coordinates
    sigma = float(np.sqrt(errors @ errors / (len(errors) - basis.rank)))
    return Estimate(
        beta=basis.coefficients(start + step),
        residual=data.unweigh(both[:, -1] - basis.q @ step),
        errors=errors,
        sigma=sigma,
        columns=q,
        to_basis=to_basis,
        scores=errors,
        covariance=sigma**2 * np.eye(q.shape[1]),
        description=f"Generalised least squares{' (REML)' if restricted else ''} "
        f"with a correlation of {rho:.2f} between successive errors",
        log_determinant=float(continues.sum() * np.log1p(-(rho**2))),
        extra_parameters=1,
        own_df=partial(series.df, rho, to_basis) if restricted else None,
        runs_narrow=is_short(len(errors), rho) and not restricted,
    )


class _Series:
    """The decorrelated cross-products are quadratic in rho, so nothing here returns to the rows."""

    def __init__(self, first: Floats, later: Floats, earlier: Floats, restricted: bool) -> None:
        self._starts, self._same, self._lagged = first.T @ first, later.T @ later, earlier.T @ earlier
        self._cross, self._pairs, self._restricted = later.T @ earlier, len(later), restricted
        self._df = len(first) + len(later) - (first.shape[1] - 1 if restricted else 0)

    def _gram(self, rho: float) -> Floats:
        """Of the design and then the response."""
        return self._starts + (self._same - rho * (self._cross + self._cross.T) + rho**2 * self._lagged) / (1 - rho**2)

    def _sse(self, gram: Floats) -> float:
        return max(float(gram[-1, -1] - gram[-1, :-1] @ np.linalg.solve(gram[:-1, :-1], gram[-1, :-1])), 1e-300)

    def _deviance(self, rho: float) -> float:
        gram = self._gram(rho)
        volume = np.linalg.slogdet(gram[:-1, :-1])[1] if self._restricted else 0
        return float(self._df * math.log(self._sse(gram)) + self._pairs * math.log1p(-(rho**2)) + volume)

    def most_likely_correlation(self) -> float:
        if not self._pairs or not self._same[-1, -1]:
            return 0.0
        best, half_width = 0.0, 1.0
        while half_width > 1e-8:
            grid = np.clip(best + half_width * np.linspace(-1, 1, 9), -LARGEST_CORRELATION, LARGEST_CORRELATION)
            best, half_width = float(min(grid, key=self._deviance)), half_width / 4
        return best

    def df(self, rho: float, to_basis: Floats, contrasts: Floats) -> Floats:
        """Satterthwaite's, which allow for the correlation being estimated. A trend or a level has few."""
        nudge, rows = 0.01 * (1 - abs(rho)), contrasts @ np.linalg.inv(to_basis)
        curvature = (self._deviance(rho - nudge) - 2 * self._deviance(rho) + self._deviance(rho + nudge)) / nudge**2
        doubt = math.sqrt(2 / max(curvature, self._pairs / 4))  # at a bound the deviance need not curve
        # Only a larger variance can make the range miss, and none lies past a correlation of one.
        grams = map(self._gram, np.clip(rho + doubt * np.array([0, -1, 1]), -LARGEST_CORRELATION, LARGEST_CORRELATION))
        own, *others = (self._sse(g) * row_products(rows @ np.linalg.inv(g[:-1, :-1]), rows) for g in grams)
        return np.asarray(np.maximum(2 / (2 / self._df + np.log(np.max([own, *others], axis=0) / own) ** 2), 1))

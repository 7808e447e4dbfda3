"""Generalised least squares with AR(1) errors, by maximum likelihood, as nlme::gls fits it."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.models.estimate import Estimate, Weighted, orthonormal
from reportgen.models.method import Method
from reportgen.models.sequence import decorrelate, timeline
from reportgen.results.estimates import MethodTraits

LARGEST_CORRELATION = 0.9999


def gls(data: Weighted) -> Estimate:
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
    rho = _most_likely_correlation(both[~continues], both[continues], previous[continues])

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
        q=q,
        to_basis=to_basis,
        scores=errors,
        covariance=sigma**2 * np.eye(q.shape[1]),
        description=f"Generalised least squares with a correlation of {rho:.2f} between successive errors",
        log_determinant=float(continues.sum() * np.log1p(-(rho**2))),
        extra_parameters=1,
    )


def _most_likely_correlation(first: Floats, later: Floats, earlier: Floats) -> float:
    """The decorrelated cross-products are quadratic in rho, so the search never returns to the rows."""
    starts, same, lagged, cross = first.T @ first, later.T @ later, earlier.T @ earlier, later.T @ earlier

    def deviance(rho: float) -> float:
        gram = starts + (same - rho * (cross + cross.T) + rho**2 * lagged) / (1 - rho**2)
        sse = gram[-1, -1] - gram[-1, :-1] @ np.linalg.solve(gram[:-1, :-1], gram[-1, :-1])
        return float((len(first) + len(later)) * np.log(max(sse, 1e-300)) + len(later) * np.log1p(-(rho**2)))

    if not len(later) or not same[-1, -1]:
        return 0.0
    best, reach = 0.0, 1.0
    while reach > 1e-8:
        grid = np.clip(best + reach * np.linspace(-1, 1, 9), -LARGEST_CORRELATION, LARGEST_CORRELATION)
        best, reach = float(min(grid, key=deviance)), reach / 4
    return best


METHOD = Method(gls, MethodTraits(allows_for_serial=True), needs=("order",))

"""What the robust methods share, and the S-estimate, whose scale is least even if half of the rows are bad."""

from collections.abc import Callable

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.models.basis import blocks, scaled_gram
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.subsets import RIDGE, Subsets, search_rows

RESISTANT_REACH = 1.54764  # of the bisquare, in scales
MAD_OF_NORMAL = 0.6745
SEARCH_ROWS = 600
MOST_STEPS = 200
CONVERGED = 1e-7  # of a standard error


def least_squares_errors(data: Weighted) -> Floats:
    return data.y - data.basis.q @ (data.basis.q.T @ data.y)


def mad(errors: Floats) -> float:
    return float(np.median(np.abs(errors))) / MAD_OF_NORMAL


def usable(scale: float, data: Weighted) -> float:
    if scale <= 1e-12 * np.abs(data.y).mean():
        raise ModelError(
            f"More than half of the rows fit exactly, so method {data.sample.spec.method} has no spread to judge the "
            "rest by. Use method ols."
        )
    return scale


def bisquare(scaled: Floats) -> Floats:
    """The weights."""
    return np.maximum(1 - scaled**2, 0) ** 2


def bisquare_loss(scaled: Floats) -> Floats:
    inside: Floats = np.maximum(1 - scaled**2, 0)
    return 1 - inside * inside * inside


def reweighted(q: Floats, errors: Floats, weigh: Callable[[Floats], Floats], steps: int = MOST_STEPS) -> Floats:
    for _ in range(steps):
        weights = weigh(errors)
        step = np.linalg.solve(scaled_gram(q, np.sqrt(weights)) + RIDGE * np.eye(q.shape[1]), q.T @ (weights * errors))
        errors = errors - q @ step
        if step @ step <= CONVERGED**2 * np.mean(weights * errors**2):
            break
    return errors


def _scales(errors: Floats, df: float, start: Floats, steps: int) -> Floats:
    """For each row of errors, the scale at which the mean bisquare loss is one half. By Newton's method on its log."""
    scales = start + 1e-150
    for _ in range(steps):
        squares = np.minimum((errors / (RESISTANT_REACH * scales)) ** 2, 1)
        inside = (1 - squares) ** 2
        excess = (1 - inside * (1 - squares)).sum(axis=-1, keepdims=True) - df / 2
        step = np.clip(excess / (6 * (squares * inside).sum(axis=-1, keepdims=True) + 1e-9), -0.5, 0.7)
        scales = scales * np.exp(step)
        if np.abs(step).max() < 1e-8:
            break
    return scales


def s_estimate(data: Weighted) -> tuple[Floats, float]:
    """Its errors and its scale."""
    q, start = data.basis.q, least_squares_errors(data)
    usable(mad(start), data)
    rng = np.random.default_rng(0)
    ranked = np.argsort(data.y, kind="stable")  # so that the file's order changes nothing
    rows = ranked[search_rows(len(q), max(SEARCH_ROWS, 8 * q.shape[1]), rng)]
    subsets = Subsets(q[rows], start[rows])
    df, half = subsets.n - subsets.p, (subsets.n + subsets.p + 1) // 2
    errors = subsets.residuals(np.vstack([subsets.random_starts(500, rng), subsets.directed_starts(half, rng)]))
    scales = np.partition(np.abs(errors), half - 1, axis=1)[:, half - 1 : half] / MAD_OF_NORMAL
    for survivors, steps in ((20, 2), (4, 6), (1, 30)):
        for _ in range(steps):
            weights = bisquare(errors / (RESISTANT_REACH * (scales + 1e-150)))
            errors = subsets.residuals(weights)
            scales = _scales(errors, df, scales, 2)
        best = np.argsort(scales[:, 0])[:survivors]
        weights, errors, scales = weights[best], errors[best], scales[best]

    def scale_of(errors: Floats) -> float:
        return usable(_scales(errors, len(q) - q.shape[1], scales[0], MOST_STEPS).item(), data)

    def weights_of(errors: Floats) -> Floats:
        return bisquare(errors / (RESISTANT_REACH * scale_of(errors)))

    # A sample may miss a rare level, whose rows would then all look bad; a few steps on every row mend that.
    errors = start - q @ subsets.solve(weights)[0]
    errors = reweighted(q, errors, lambda e: weights_of(e) + 1e-6, steps=3)
    errors = reweighted(q, errors, weights_of, steps=2)
    return errors, scale_of(errors)


def robust_bread(q: Floats, slopes: Floats) -> Floats:
    """From each row's own slope of the pull: where errors are wide, few rows hold the fit in place."""
    curvatures, directions = np.linalg.eigh(sum(q[rows].T * slopes[rows] @ q[rows] for rows in blocks(q)))
    # Every row of a rare level may lie past the bend. Half a row is then taken to hold it.
    least = sum(np.square((q[rows] @ directions) ** 2).sum(axis=0) for rows in blocks(q)) / 2
    bread: Floats = directions / np.maximum(curvatures, least) @ directions.T
    return bread


def robust_estimate(data: Weighted, errors: Floats, scale: float, pull: Floats, description: str) -> Estimate:
    basis = data.basis
    return Estimate(
        beta=basis.coefficients(basis.q.T @ (data.y - errors)),
        residual=data.unweigh(errors),
        errors=errors,
        sigma=scale,
        columns=basis.q,
        to_basis=np.eye(basis.rank),
        scores=pull,
        covariance=pull @ pull / (len(pull) - basis.rank) * np.eye(basis.rank),
        description=description,
        log_determinant=np.nan,
    )

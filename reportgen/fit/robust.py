"""Fits that resist bad rows: Huber as MASS::rlm, MM as robustbase::lmrob, and RANSAC."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import ModelError
from reportgen.fit.basis import scaled_gram
from reportgen.fit.estimate import Estimate, Weighted, orthonormal
from reportgen.fit.subsets import RIDGE, Subsets, search_rows

HUBER_BEND = 1.345  # 95% efficient under normal errors
BISQUARE_EFFICIENT = 4.685061  # likewise
BISQUARE_RESISTANT = 1.54764  # half of the rows may be bad
MAD_OF_NORMAL = 0.6745
CONSENSUS_BAND = 2.5  # robust standard deviations
SEARCH_ROWS = 600
MOST_STEPS = 200
CONVERGED = 1e-7  # of a standard error


def huber(data: Weighted) -> Estimate:
    def weights(errors: Floats) -> Floats:
        return HUBER_BEND / np.maximum(np.abs(errors) / _usable(_mad(errors), data), HUBER_BEND)

    errors = _reweighted(data.basis.q, _least_squares_errors(data), weights)
    scale = _mad(errors)
    slopes = np.abs(errors) <= HUBER_BEND * scale
    small_sample = 1 + data.basis.rank * slopes.var(ddof=1) / (len(errors) * slopes.mean() ** 2)
    pull = errors * weights(errors) * small_sample / slopes.mean()
    return _estimate(data, errors, scale, pull, "Huber's robust regression")


def mm(data: Weighted) -> Estimate:
    errors, scale = _s_estimate(data)
    reach = BISQUARE_EFFICIENT * scale
    errors = _reweighted(data.basis.q, errors, lambda e: _bisquare(e / reach))
    weights, squares = _bisquare(errors / reach), np.minimum((errors / reach) ** 2, 1)
    slope = np.mean((1 - squares) * (1 - 5 * squares))
    estimate = _estimate(data, errors, scale, errors * weights / slope, "MM robust regression")
    # A rejected remote row must not narrow the intervals, so the design is weighted too.
    q, to_basis = orthonormal(data.basis.q * np.sqrt(weights / weights.mean() + RIDGE)[:, None])
    scores = errors * np.sqrt(weights * weights.mean()) / slope
    return replace(estimate, q=q, to_basis=to_basis, scores=scores, rejected=weights == 0)


def ransac(data: Weighted) -> Estimate:
    """Least squares on the largest set of rows that agree, starting from the S-estimate and its scale."""
    errors, scale = _s_estimate(data)
    errors = _reweighted(data.basis.q, errors, lambda e: (np.abs(e) <= CONSENSUS_BAND * scale).astype(float))
    agree = np.abs(errors) <= CONSENSUS_BAND * scale
    description = f"RANSAC: least squares on the {agree.sum():,} rows that agree, of {len(agree):,}"
    estimate = _estimate(data, errors, scale, errors * agree, description)
    return replace(estimate, dispersion=np.nan, rejected=~agree)


def _estimate(data: Weighted, errors: Floats, scale: float, pull: Floats, description: str) -> Estimate:
    basis = data.basis
    return Estimate(
        beta=basis.coefficients(basis.q.T @ (data.y - errors)),
        residual=data.unweigh(errors),
        errors=errors,
        sigma=scale,
        q=basis.q,
        to_basis=np.eye(basis.rank),
        scores=pull,
        dispersion=float(np.sqrt(pull @ pull / (len(pull) - basis.rank))),
        description=description,
        log_determinant=np.nan,
    )


def _least_squares_errors(data: Weighted) -> Floats:
    return data.y - data.basis.q @ (data.basis.q.T @ data.y)


def _mad(errors: Floats) -> float:
    return float(np.median(np.abs(errors))) / MAD_OF_NORMAL


def _usable(scale: float, data: Weighted) -> float:
    if scale <= 1e-12 * np.abs(data.y).mean():
        raise ModelError(
            f"More than half of the rows fit exactly, so method {data.sample.spec.method} has no spread to judge the "
            "rest by. Use method ols."
        )
    return scale


def _bisquare(scaled: Floats) -> Floats:
    return np.maximum(1 - scaled**2, 0) ** 2


def _reweighted(q: Floats, errors: Floats, weigh: Callable[[Floats], Floats], steps: int = MOST_STEPS) -> Floats:
    for _ in range(steps):
        weights = weigh(errors)
        step = np.linalg.solve(scaled_gram(q, np.sqrt(weights)) + RIDGE * np.eye(q.shape[1]), q.T @ (weights * errors))
        errors = errors - q @ step
        if step @ step <= CONVERGED**2 * np.mean(weights * errors**2):
            break
    return errors


def _s_scale(errors: Floats, df: float, steps: int) -> Floats:
    """For each row of errors, the scale at which the mean bisquare loss is one half."""
    squares = errors**2 / BISQUARE_RESISTANT**2
    variance = np.median(squares, axis=-1, keepdims=True) * (BISQUARE_RESISTANT / MAD_OF_NORMAL) ** 2 + 1e-300
    for _ in range(steps):
        inside = 1 - np.minimum(squares, variance) / variance
        ratio = (1 - inside * inside * inside).sum(axis=-1, keepdims=True) / (df / 2)
        variance = variance * ratio**1.5 + 1e-300  # overshooting a little converges in a third of the steps
        if np.abs(ratio - 1).max() < 1e-7:
            break
    return np.sqrt(variance)


def _s_estimate(data: Weighted) -> tuple[Floats, float]:
    """The errors and the scale of the fit whose robust scale is least."""
    q, start = data.basis.q, _least_squares_errors(data)
    _usable(_mad(start), data)
    rng = np.random.default_rng(0)
    ranked = np.argsort(data.y, kind="stable")  # so that the file's order changes nothing
    rows = ranked[search_rows(len(q), max(SEARCH_ROWS, 8 * q.shape[1]), rng)]
    subsets = Subsets(q[rows], start[rows])
    df = subsets.n - subsets.p
    half = (subsets.n + subsets.p + 1) // 2
    weights = np.vstack([subsets.random_starts(500, rng), subsets.directed_starts(half, rng)]).astype(float)
    for survivors, steps in ((10, 2), (3, 6), (1, 30)):
        for _ in range(steps):
            errors = subsets.residuals(weights)
            scales = _s_scale(errors, df, 4)
            weights = _bisquare(np.minimum(np.abs(errors), BISQUARE_RESISTANT * scales) / (BISQUARE_RESISTANT * scales))
        weights = weights[np.argsort(scales[:, 0])[:survivors]]

    def scale_of(errors: Floats) -> float:
        return _usable(_s_scale(errors, len(q) - q.shape[1], MOST_STEPS).item(), data)

    # A sample may miss a rare level, whose rows would then all look bad; a step or two on every row mends that.
    errors = start - q @ subsets.solve(weights)[0]
    errors = _reweighted(q, errors, lambda e: _bisquare(e / (BISQUARE_RESISTANT * scale_of(e))) + 1e-6, steps=2)
    return errors, scale_of(errors)

"""Fits that resist bad rows: Huber as MASS::rlm, MM as robustbase::lmrob, and RANSAC."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.fit.basis import blocks, scaled_gram
from reportgen.fit.estimate import Estimate, Weighted, orthonormal
from reportgen.fit.resistant import (
    RESISTANT_REACH,
    bisquare,
    bisquare_loss,
    least_squares_errors,
    mad,
    reweighted,
    s_estimate,
    usable,
)
from reportgen.fit.subsets import RIDGE

HUBER_BEND = 1.345  # 95% efficient under normal errors
BISQUARE_EFFICIENT = 4.685061  # likewise
CONSENSUS_BAND = 2.5  # robust standard deviations


def huber(data: Weighted) -> Estimate:
    def weights(errors: Floats) -> Floats:
        return HUBER_BEND / np.maximum(np.abs(errors) / usable(mad(errors), data), HUBER_BEND)

    errors = reweighted(data.basis.q, least_squares_errors(data), weights)
    scale = mad(errors)
    slopes = np.abs(errors) <= HUBER_BEND * scale
    small_sample = 1 + data.basis.rank * slopes.var(ddof=1) / (len(errors) * slopes.mean() ** 2)
    pull = errors * weights(errors)
    estimate = _estimate(data, errors, scale, pull, "Huber’s robust regression")
    classical = estimate.covariance * (small_sample / slopes.mean()) ** 2
    return replace(estimate, covariance=classical, bread=_bread(data.basis.q, slopes.astype(float)))


def _bread(q: Floats, slopes: Floats) -> Floats:
    """From each row's own slope of the pull: where errors are wide, few rows hold the fit in place."""
    curvatures, directions = np.linalg.eigh(sum(q[rows].T * slopes[rows] @ q[rows] for rows in blocks(q)))
    # Every row of a rare level may lie past the bend. Half a row is then taken to hold it.
    least = sum(np.square((q[rows] @ directions) ** 2).sum(axis=0) for rows in blocks(q)) / 2
    bread: Floats = directions / np.maximum(curvatures, least) @ directions.T
    return bread


def mm(data: Weighted) -> Estimate:
    start, scale = s_estimate(data)
    reach = BISQUARE_EFFICIENT * scale
    errors = reweighted(data.basis.q, start, lambda e: bisquare(e / reach))
    weights, squares = bisquare(errors / reach), np.minimum((errors / reach) ** 2, 1)
    estimate = _estimate(data, errors, scale, errors * weights, "MM robust regression")
    # A rejected remote row must not narrow the intervals, so the design is weighted too.
    q, to_basis = orthonormal(data.basis.q * np.sqrt(weights / weights.mean() + RIDGE)[:, None])
    scores = errors * np.sqrt(weights * weights.mean())
    from_basis = np.linalg.pinv(to_basis)
    bread = _bread(data.basis.q, (1 - squares) * (1 - 5 * squares))
    covariance = from_basis @ _mm_covariance(data.basis.q, errors, start, scale, bread) @ from_basis.T
    bread = from_basis @ bread @ from_basis.T
    return replace(estimate, q=q, to_basis=to_basis, scores=scores, covariance=covariance, bread=bread)


def _mm_covariance(q: Floats, errors: Floats, start: Floats, scale: float, bread: Floats) -> Floats:
    """The sandwich of Croux, Dhaene and Hoorelbeke (2003), which allows for the scale being estimated too."""
    squares = np.minimum((errors / (BISQUARE_EFFICIENT * scale)) ** 2, 1)
    pull, slopes = errors * (1 - squares) ** 2, (1 - squares) * (1 - 5 * squares)
    first = start / (RESISTANT_REACH * scale)
    loss = bisquare_loss(first)
    drift = bread @ (q.T @ (slopes * errors)) / np.sum(6 * first**2 * bisquare(first))
    cross = np.outer(drift, bread @ (q.T @ (pull * loss)))
    # A row that is fitted exactly shows nothing of its own spread, so it is given the others'.
    pull = np.where(np.abs(errors) < 1e-6 * scale, scale, pull)
    matrix = bread @ scaled_gram(q, pull) @ bread - cross - cross.T + np.sum(loss**2 - 0.25) * np.outer(drift, drift)
    variances, directions = np.linalg.eigh(matrix)
    positive: Floats = directions * np.abs(variances) @ directions.T
    return positive


def ransac(data: Weighted) -> Estimate:
    """Least squares on the largest set of rows that agree, starting from the S-estimate and its scale."""
    errors, scale = s_estimate(data)
    errors = reweighted(data.basis.q, errors, lambda e: (np.abs(e) <= CONSENSUS_BAND * scale).astype(float))
    agree = np.abs(errors) <= CONSENSUS_BAND * scale
    description = f"RANSAC: least squares on the {agree.sum():,} rows that agree, of {len(agree):,}"
    estimate = _estimate(data, errors, scale, errors * agree, description)
    return replace(estimate, covariance=estimate.covariance * np.nan)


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
        covariance=pull @ pull / (len(pull) - basis.rank) * np.eye(basis.rank),
        description=description,
        log_determinant=np.nan,
    )

"""The MM-estimate, as robustbase::lmrob fits it."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.basis import scaled_gram
from reportgen.models.estimate import Estimate, Weighted, orthonormal
from reportgen.models.method import Method
from reportgen.models.resistant import (
    RESISTANT_REACH,
    bisquare,
    bisquare_loss,
    reweighted,
    robust_bread,
    robust_estimate,
    s_estimate,
)
from reportgen.models.subsets import RIDGE
from reportgen.results.estimates import MethodTraits

BISQUARE_EFFICIENT = 4.685061  # 95% efficient under normal errors
FEW_DF = 40  # residual degrees of freedom, below which its 95% intervals cover about 90%


def mm(data: Weighted) -> Estimate:
    start, scale = s_estimate(data)
    reach = BISQUARE_EFFICIENT * scale
    errors = reweighted(data.basis.q, start, lambda e: bisquare(e / reach))
    weights, squares = bisquare(errors / reach), np.minimum((errors / reach) ** 2, 1)
    estimate = robust_estimate(data, errors, scale, errors * weights, "MM robust regression")
    # A rejected remote row must not narrow the intervals, so the design is weighted too.
    q, to_basis = orthonormal(data.basis.q * np.sqrt(weights / weights.mean() + RIDGE)[:, None])
    scores = errors * np.sqrt(weights * weights.mean())
    from_basis = np.linalg.pinv(to_basis)
    bread = robust_bread(data.basis.q, (1 - squares) * (1 - 5 * squares))
    covariance = from_basis @ _mm_covariance(data.basis.q, errors, start, scale, bread) @ from_basis.T
    bread = from_basis @ bread @ from_basis.T
    estimate = replace(estimate, columns=q, to_basis=to_basis, scores=scores, covariance=covariance, bread=bread)
    return replace(estimate, errors_label="Sandwich standard errors", runs_narrow=len(q) - q.shape[1] < FEW_DF)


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


METHOD = Method(mm, MethodTraits(resists_outliers=True, resists_remote_rows=True))

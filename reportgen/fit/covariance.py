"""Covariances of the coordinates. The columns are orthonormal, so each sandwich is only its middle."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.errors import ModelError
from reportgen.fit.basis import scaled_gram
from reportgen.fit.estimate import Estimate
from reportgen.fit.sequence import timeline
from reportgen.formula.sample import Sample
from reportgen.wording import count

# A row with a leverage this near 1 is fitted exactly, and its residual is only rounding.
EXACT_LEVERAGE = 1 - 1e-8
FEW_FOR_MM = 40  # residual degrees of freedom, below which its 95% intervals cover about 90%


@dataclass(frozen=True)
class Covariance:
    matrix: Floats
    df: int
    label: str


def covariance(sample: Sample, estimate: Estimate, leverage: Floats) -> Covariance:
    n, rank = estimate.q.shape
    kind = sample.spec.error_kind
    if np.isnan(estimate.covariance).any():
        return Covariance(estimate.covariance, n - rank, "It gives no standard errors or intervals")
    if kind == "classical":
        label = "Sandwich standard errors" if sample.spec.method == "mm" else "Classical standard errors"
        label += ", which run narrow with so few rows" if sample.spec.method == "mm" and n - rank < FEW_FOR_MM else ""
        return Covariance(estimate.covariance, n - rank, label)
    if kind == "cluster":
        return _clustered(sample, estimate)
    if kind == "HAC":
        return _newey_west(sample, estimate)
    matrix = heteroscedastic(estimate.q, estimate.scores, leverage, kind)
    return Covariance(matrix, n - rank, f"Standard errors robust to unequal spread ({kind})")


def heteroscedastic(q: Floats, scores: Floats, leverage: Floats, kind: str) -> Floats:
    n, rank = q.shape
    if kind == "HC1":
        scores = scores * np.sqrt(n / (n - rank))
    elif kind != "HC0":
        scores = scores / np.maximum(1 - leverage, 1 - EXACT_LEVERAGE) ** (0.5 if kind == "HC2" else 1)
    # A row that is fitted exactly shows nothing of its own spread, so it is given the others'.
    return scaled_gram(q, np.where(leverage > EXACT_LEVERAGE, np.sqrt(np.mean(scores**2)), scores))


def group_sums(columns: Floats, groups: Ints, factor: Floats) -> Floats:
    """One row for each group: the sum of its rows, each times its factor."""
    return np.column_stack([np.bincount(groups, column * factor) for column in columns.T])


def _clustered(sample: Sample, estimate: Estimate) -> Covariance:
    assert sample.cluster is not None
    n, rank = estimate.q.shape
    sums = group_sums(estimate.q, sample.cluster.values, estimate.scores)
    groups = len(sums)
    if groups < 2:
        raise ModelError(f'Cluster errors need at least two clusters, and "{sample.spec.cluster}" has only one here.')
    matrix = sums.T @ sums * groups / (groups - 1) * (n - 1) / (n - rank)
    return Covariance(matrix, groups - 1, f"Standard errors clustered by {sample.spec.cluster} ({groups:,} clusters)")


def default_lags(n: int) -> int:
    """Newey and West's rule of thumb."""
    return int(4 * (n / 100) ** (2 / 9))


def _newey_west(sample: Sample, estimate: Estimate) -> Covariance:
    n, rank = estimate.q.shape
    lags = default_lags(n) if sample.spec.lags is None else sample.spec.lags
    if lags >= n:
        raise ModelError(f"lags is {lags:,}, but there are only {n:,} rows. Use fewer lags.")
    time = timeline(sample)
    # Bartlett's weights are those of sums over a moving window, so the cost does not grow with the lags.
    starts = np.r_[0, np.flatnonzero(~time.follows) + 1]
    matrix = np.zeros((rank, rank))
    for series in np.split(estimate.q[time.index] * estimate.scores[time.index, None], starts[1:]):
        totals = np.cumsum(np.pad(series, ((lags + 1, lags), (0, 0))), axis=0)
        windows = totals[lags + 1 :] - totals[: -lags - 1]
        matrix += windows.T @ windows
    label = f"Standard errors robust to serial correlation (Newey-West, {count(lags, 'lag')})"
    return Covariance(matrix / (lags + 1) * n / (n - rank), n - rank, label)

"""What cluster errors need of a design: the jackknife, and the directions that rest on a single cluster.

The columns `q` are orthonormal, so a cluster's own cross-products are its share of what is known in each direction.
"""

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.cores import shared_out
from reportgen.models.basis import BLOCK_CELLS, row_products
from reportgen.models.estimate import EXACT_LEVERAGE

# With no more leverage in any cluster, the plain formula's ranges are within 4% of the jackknife's.
SLIGHT_LEVERAGE = 0.02


def group_sums(columns: Floats, groups: Ints, factor: Floats) -> Floats:
    """One row for each group: the sum of its rows, each times its factor."""
    codes = groups.astype(np.intp, copy=False)
    return np.column_stack(shared_out(lambda column: np.bincount(codes, column * factor), [*columns.T], len(codes)))


def many_clusters(clusters: Ints, leverage: Floats) -> bool:
    return bool(np.bincount(clusters, leverage).max() <= SLIGHT_LEVERAGE)


def single_cluster_directions(q: Floats, clusters: Ints, leverage: Floats) -> Floats:
    """As columns. The fit follows that cluster's shared error there, so the residuals show nothing of its size."""
    rows = np.flatnonzero((np.bincount(clusters, leverage) > EXACT_LEVERAGE)[clusters])
    if not len(rows):
        return np.zeros((q.shape[1], 0))
    axes, shares, _ = _principal_axes(q[rows], clusters[rows])
    return axes[shares > EXACT_LEVERAGE].T


def _principal_axes(q: Floats, clusters: Ints) -> tuple[Floats, Floats, Ints]:
    """Orthogonal rows with the same cross-products as each cluster's, their squared lengths, and their clusters."""
    ranked = np.argsort(clusters, kind="stable")
    sizes = np.bincount(clusters)[clusters[ranked]]
    axes, shares, owners = [], [], []
    for size in np.unique(sizes).tolist():  # clusters of one size are decomposed together
        members = ranked[sizes == size].reshape(-1, size)
        rows = q[members]
        if size <= q.shape[1]:
            share, turn = np.linalg.eigh(rows @ rows.mT)
            axis = turn.mT @ rows
        else:
            share, turn = np.linalg.eigh(rows.mT @ rows)
            axis = np.sqrt(share.clip(0))[:, :, None] * turn.mT
        axes.append(axis.reshape(-1, q.shape[1]))
        shares.append(share.ravel())
        owners.append(clusters[members[:, 0]].repeat(share.shape[1]))
    return np.vstack(axes), np.concatenate(shares), np.concatenate(owners)


class Jackknife:
    """How far the fit moves without each cluster in turn, worked out with no refit."""

    def __init__(self, q: Floats, clusters: Ints) -> None:
        self._q, self._clusters = q, clusters
        self._axes, self._shares, self._owners = _principal_axes(q, clusters)
        self._starts = np.flatnonzero(np.r_[True, np.diff(self._owners) != 0])
        self._gains = 1 / np.where(self._shares > EXACT_LEVERAGE, np.inf, 1 - self._shares)

    def covariance(self, scores: Floats) -> Floats:
        sums = group_sums(self._q, self._clusters, scores)
        along = row_products(self._axes, sums[self._owners]) * self._gains
        moves = sums + group_sums(self._axes, self._owners, along)
        return moves.T @ moves * (len(sums) - 1) / len(sums)

    def df(self, contrasts: Floats) -> Floats:
        """Of the variance of each row of coordinates, by Bell and McCaffrey's use of Satterthwaite's rule."""
        lengths = np.diff(np.r_[self._starts, len(self._shares)])
        # Two clusters' terms in that variance are correlated only as far as both have leverage.
        heavy = np.add.reduceat(self._shares, self._starts) > SLIGHT_LEVERAGE / 4
        spans = [slice(start, start + size) for start, size in zip(self._starts[heavy], lengths[heavy], strict=True)]
        at_once = max(8 * BLOCK_CELLS // (len(self._shares) + len(spans) * contrasts.shape[1]), 1)
        found = np.empty(len(contrasts))
        for first in range(0, len(contrasts), at_once):
            weights = contrasts[first : first + at_once] @ self._axes.T * self._gains
            terms = np.add.reduceat(weights**2 * (1 - self._shares), self._starts, axis=1)
            squares = (terms**2).sum(axis=1)
            if spans:
                shared = np.stack([weights[:, span] @ self._axes[span] for span in spans], axis=1)
                products = shared @ shared.mT if len(spans) < shared.shape[2] else shared.mT @ shared
                squares += (products**2).sum(axis=(1, 2)) - ((shared**2).sum(axis=2) ** 2).sum(axis=1)
            found[first : first + at_once] = terms.sum(axis=1) ** 2 / np.maximum(squares, 1e-300)
        return found.clip(1, len(self._starts) - 1)

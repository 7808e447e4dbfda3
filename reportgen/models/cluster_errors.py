"""The covariance of a fit whose errors may be correlated within clusters, one way or two."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.errors import ModelError
from reportgen.core.wording import listed
from reportgen.data.table import Column
from reportgen.formula.sample import Sample
from reportgen.models.basis import row_squares
from reportgen.models.clusters import Jackknife, group_sums, many_clusters, single_cluster_directions
from reportgen.models.columns import independent_part
from reportgen.models.estimate import Covariance, Estimate
from reportgen.models.groups.absorber import Absorber

MOST_DUMMIES, MOST_DUMMY_CELLS = 500, 50_000_000  # of absorbed levels that are written out for the jackknife


def clustered(sample: Sample, estimate: Estimate, leverage: Floats) -> Covariance:
    spec, ways = sample.spec, [each for each in (sample.cluster, sample.second_cluster) if each]
    for name, way in zip(spec.clusters, ways, strict=True):
        if len(way.levels) < 2:
            raise ModelError(f'Cluster errors need at least two clusters, and "{name}" has only one here.')
    named = [f"{name} ({len(way.levels):,} clusters)" for name, way in zip(spec.clusters, ways, strict=True)]
    label, df = f"Standard errors clustered by {listed(named)}", min(len(way.levels) for way in ways) - 1
    plain = spec.errors == "cluster" or (spec.errors is None and (ways[1:] or many_clusters(ways[0].values, leverage)))
    each = [_OneWay(sample, estimate, leverage, way) for way in ways]
    found = Covariance(estimate.to_basis, estimate.covariance, df, label, np.hstack([way.unmeasured for way in each]))
    shared = _plain(estimate, np.unique(_pairs(*ways), return_inverse=True)[1]) if ways[1:] else 0 * found.matrix
    if plain:
        matrix = sum((_plain(estimate, way.values) for way in ways), -shared)
        found = replace(found, matrix=matrix * (df + 1) / df * _small_sample_factor(sample, estimate, ways))
    else:
        matrices, dfs = zip(*(way.jackknife() for way in each), strict=True)
        # Neither way may narrow a range, which by chance it often would.
        matrix = sum((_positive(own - shared) for own in matrices), shared)
        label += ", by the jackknife with its own degrees of freedom"
        found = replace(found, matrix=matrix, label=label, own_df=lambda rows: np.min([df(rows) for df in dfs], axis=0))
    matrix = _with_level(found.matrix, sample, estimate)
    return replace(found, matrix=_positive(matrix) if ways[1:] else matrix)


def _pairs(first: Column, second: Column) -> Ints:
    return np.asarray(first.values.astype(np.int64) * len(second.levels) + second.values)


def _plain(estimate: Estimate, clusters: Ints) -> Floats:
    sums = group_sums(estimate.q, clusters, estimate.scores)
    return sums.T @ sums


def _positive(matrix: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(matrix)
    return np.asarray(directions * sizes.clip(0) @ directions.T)


def _small_sample_factor(sample: Sample, estimate: Estimate, ways: Sequence[Column]) -> float:
    """As in fixest, absorbed levels that lie within clusters are not counted."""
    n, rank = estimate.q.shape
    names = [each.name for each in sample.groupings]
    # It looks no further into a cluster that is absorbed itself.
    others = [way for name, way in zip(sample.spec.clusters, ways, strict=True) if name not in names]
    counted = [each for each in sample.groupings if sample.absorbs and each.name not in sample.spec.clusters]
    crossing = [each for each in counted if not any(map(each.lies_within, others))]
    return float((n - 1) / (n - rank - sum(each.size - 1 for each in crossing)))


def _with_level(matrix: Floats, sample: Sample, estimate: Estimate) -> Floats:
    """Absorbed levels leave the clusters nothing to show of the overall level, so that keeps its classical variance."""
    if not sample.absorbs or not estimate.groups:
        return matrix
    root = estimate.groups.sweep.root
    level = estimate.q.sum(axis=0) if root is None else root @ estimate.q
    along = np.outer(level, level) / (level @ level)
    across = np.eye(len(level)) - along
    return np.asarray(across @ matrix @ across + along @ estimate.covariance @ along)


class _OneWay:
    """Leaving a cluster out also moves the absorbed levels that cross it, so where that matters they get columns."""

    def __init__(self, sample: Sample, estimate: Estimate, leverage: Floats, way: Column) -> None:
        self._q, self._scores, self._clusters, self._rank = estimate.q, estimate.scores, way.values, estimate.q.shape[1]
        if sample.absorbs and estimate.groups and not many_clusters(way.values, leverage):
            self._q = np.hstack([estimate.q, _crossing_levels(sample, estimate.groups.sweep.root, way)])
            leverage = row_squares(self._q)
        self.unmeasured = single_cluster_directions(self._q, way.values, leverage)[: self._rank]

    def jackknife(self) -> tuple[Floats, Callable[[Floats], Floats]]:
        found, rank, padding = Jackknife(self._q, self._clusters), self._rank, self._q.shape[1] - self._rank
        return found.covariance(self._scores)[:rank, :rank], lambda rows: found.df(np.pad(rows, ((0, 0), (0, padding))))


def _crossing_levels(sample: Sample, root: Floats | None, way: Column) -> Floats:
    """Orthonormal columns for what they add to the levels that lie within clusters."""
    inside = [each for each in sample.groupings if each.lies_within(way)]
    room = min(MOST_DUMMIES, MOST_DUMMY_CELLS // len(sample.y))
    crossing = [each for each in sample.groupings if each.size <= room and not each.lies_within(way)]
    if not crossing:
        return np.zeros((len(sample.y), 0))
    dummies = np.hstack([each.codes[:, None] == np.arange(1, each.size) for each in crossing]).astype(float)
    left = Absorber(inside, root).within(dummies) if inside else dummies
    left = left - np.average(dummies, axis=0, weights=None if root is None else root**2)
    scale = 1.0 if root is None else root[:, None]
    return independent_part(dummies * scale, left * scale)[0]

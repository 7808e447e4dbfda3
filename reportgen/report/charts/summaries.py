"""Many rows as a few numbers to plot: a density, a smoother and a normal envelope."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from reportgen.core.arrays import Floats, Ints, sketch
from reportgen.core.cores import in_parts

_CHUNK = 1 << 15  # rows binned at a time, so that the work stays in the processor's cache
_SMOOTHER_BINS = 40
_FEWEST_TO_SMOOTH = 10
_MOST_QUANTILES = 600
_TAIL_QUANTILES = 100  # at each end, every one of these is kept


class Smooth(NamedTuple):
    x: Floats
    y: Floats
    error: Floats


def cell_counts(
    x: Floats, y: Floats, x_range: tuple[float, float], y_range: tuple[float, float], shape: tuple[int, int]
) -> Ints:
    """The rows in each cell of a grid. The ranges are those of the cells' centres."""
    counts = np.zeros(shape[0] * shape[1], dtype=np.intp)
    for start in range(0, len(x), _CHUNK):
        cells = _cell(x[start : start + _CHUNK], x_range, shape[0])
        cells *= shape[1]
        cells += _cell(y[start : start + _CHUNK], y_range, shape[1])
        counts += np.bincount(cells, minlength=counts.size)
    return counts.reshape(shape)


def _cell(values: Floats, ends: tuple[float, float], cells: int) -> Ints:
    scaled = values - ends[0]
    scaled *= (cells - 1) / (ends[1] - ends[0] or 1)
    scaled += 0.5
    return scaled.astype(np.int32)


def group_means(codes: Ints, values: Floats, groups: int) -> tuple[Floats, Ints]:
    sizes = np.bincount(codes, minlength=groups)
    return np.bincount(codes, values, groups) / np.where(sizes, sizes, np.nan), sizes


class Bins(NamedTuple):
    x: Floats
    y: Floats
    weight: Floats


def binned_means(x: Floats, y: Floats, weights: Floats, bins: int) -> Bins:
    """Weighted, in bins of about equal rows; or at each value of x, if it has no more than so many."""
    if not len(x):
        return Bins(x, y, weights)
    some = x[sketch(len(x), _CHUNK)]
    edges = np.unique(some)
    if len(edges) > bins:
        edges = np.unique(np.quantile(some, np.arange(1, bins) / bins))
    places = np.concatenate(in_parts(lambda part: np.searchsorted(edges, x[part]), len(x)))
    total, across, up = (np.bincount(places, weights * each) for each in (1, x, y))
    filled = total > 0
    return Bins(across[filled] / total[filled], up[filled] / total[filled], total[filled].astype(float))


def smooth(x: Floats, y: Floats, stiffness: float = 1) -> Smooth | None:
    """A local linear fit with tricube weights, through the means of narrow bins. None if the rows cannot bear one."""
    if len(x) < _FEWEST_TO_SMOOTH:
        return None
    ordered = np.sort(x)
    start, span, unit = ordered[0], ordered[-1] - ordered[0], np.abs(y).max() or 1
    if span <= 1e-12 * abs(start):
        return None
    ranks = np.arange(1, _SMOOTHER_BINS) * len(x) // _SMOOTHER_BINS
    bins = np.searchsorted(ordered[ranks], x)
    x, y = (x - start) / span, y / unit
    (centres, sizes), (means, _) = group_means(bins, x, _SMOOTHER_BINS), group_means(bins, y, _SMOOTHER_BINS)
    centres, means, sizes = centres[sizes > 0], means[sizes > 0], sizes[sizes > 0]
    at = centres
    weights: Floats = np.eye(len(centres))
    if len(centres) >= 5:
        beyond = max(len(x) // 500, min(len(x) // _SMOOTHER_BINS, 2))  # a stray row or two cannot carry a curve
        at = (np.linspace(ordered[beyond], ordered[-1 - beyond], 48) - start) / span
        weights = _local_weights(at, centres, sizes, share=stiffness * float(np.clip(2.2 * len(x) ** -0.25, 0.2, 1)))
    fit = weights @ means
    noise = np.mean((means - np.interp(centres, at, fit)) ** 2 * sizes) * len(sizes) / len(x)
    noise += max(float(y @ y - sizes @ means**2), 0) / len(x)
    return Smooth(start + at * span, fit * unit, np.sqrt(weights**2 @ (noise / sizes)) * unit)


def _local_weights(at: Floats, centres: Floats, sizes: Ints, share: float) -> Floats:
    """What each bin contributes to the fit at each place, when a fit reaches over this share of the bins."""
    offset = centres - at[:, None]
    distance = np.abs(offset)
    bandwidth = 1.05 * np.sort(distance)[:, max(round(share * len(centres)), 4) - 1, None]
    near = np.minimum(distance / bandwidth, 1)
    near = 1 - near * near * near
    kernel = near * near * near * sizes
    kernel /= kernel.sum(1, keepdims=True)
    middle = (kernel * offset).sum(1, keepdims=True)
    offset -= middle
    variance = (kernel * offset**2).sum(1, keepdims=True)
    weights: Floats = kernel * (1 - middle * offset / (variance + 1e-12))
    return weights


def normal_quantile(ranks: Floats | Ints, rows: int) -> Floats:
    """Where the row of each rank, from 0, is expected in a normal sample (Blom's positions)."""
    quantiles: Floats = ndtri((ranks + 0.625) / (rows + 0.25))
    return quantiles


def plotted_ranks(rows: int) -> Ints:
    """All ranks, or with many rows both tails in full and the rest evenly along the normal axis."""
    if rows <= _MOST_QUANTILES:
        return np.arange(rows)
    half = np.geomspace(_TAIL_QUANTILES, rows // 2, _MOST_QUANTILES // 2 - _TAIL_QUANTILES).astype(int)
    lower = np.concatenate([np.arange(_TAIL_QUANTILES), half])
    return np.unique(np.concatenate([lower, rows - 1 - lower]))


@lru_cache(maxsize=32)
def normal_envelope(rows: int) -> tuple[Floats, Floats, Floats]:
    """Quantiles, and the limits that a whole normal sample keeps within about 95 times in 100.

    Limits at 95% for each point alone would leave most sound models with points outside them.
    """
    lower = np.unique(np.geomspace(1, (rows + 1) // 2, 16).round()) - 1
    ranks = np.unique(np.concatenate([lower, rows - 1 - lower]))
    each_tail = 0.025 / max(np.log(rows) ** 2, 2)
    low = ndtri(betaincinv(ranks + 1, rows - ranks, each_tail))
    return normal_quantile(ranks, rows), low, -low[::-1]

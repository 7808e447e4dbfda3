"""How much better errors are described when they may be skewed or heavy-tailed."""

import numpy as np

from reportgen.core.arrays import Floats

# Johnson's unbounded family: asinh((error - centre) / width) is normal. In robust standard deviations.
CENTRES, WIDTHS = (grid.reshape(-1, 1) for grid in np.meshgrid([-1.8, -1, -0.45, 0, 0.45, 1, 1.8], [0.3, 0.8, 2.0]))
EXACT_TAIL, BINS = 30, 90


def shape_gain(errors: Floats) -> float:
    """Twice the log of the likelihood ratio, for the best member of the family against the normal."""
    ordered, n = np.sort(errors), len(errors)
    middle = (ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    # Ties can make the quartiles meet, and a spike of ties has no density to speak of.
    spread = max((ordered[-1 - n // 4] - ordered[n // 4]) / 1.349, 0.2 * float(np.mean(np.abs(ordered - middle))))
    if not spread:
        return 0.0
    values, shares = _summary((ordered - middle) / spread)
    offsets = values - CENTRES
    slopes = np.sqrt(offsets**2 + WIDTHS**2)
    normal = np.arcsinh(offsets / WIDTHS)
    variances = normal**2 @ shares - (normal @ shares) ** 2
    plain = values**2 @ shares - (values @ shares) ** 2
    return float(n * np.max(np.log(plain / variances) - 2 * np.log(slopes) @ shares))


def _summary(ordered: Floats) -> tuple[Floats, Floats]:
    """The tails as they are and the rest in bins that narrow towards them, with each one's share of the rows."""
    n = len(ordered)
    if n <= 2 * EXACT_TAIL + BINS:
        return ordered, np.full(n, 1 / n)
    inner = EXACT_TAIL + (n - 2 * EXACT_TAIL) * (1 - np.cos(np.linspace(0, np.pi, BINS + 1))) / 2
    edges = np.unique(np.concatenate([np.arange(EXACT_TAIL), inner.round().astype(int), n - np.arange(EXACT_TAIL)]))
    counts = np.diff(edges)
    return np.add.reduceat(ordered, edges[:-1]) / counts, counts / n


def two_band_share(errors: Floats) -> float:
    """The share of the variance that the best cut into a low and a high group explains."""
    centred, n = np.sort(errors) - errors.mean(), len(errors)
    below = np.arange(1.0, n)
    return float(np.max(np.cumsum(centred)[:-1] ** 2 * n / (below * (n - below))) / (centred @ centred))


def moments(errors: Floats) -> tuple[float, float]:
    """Skewness and excess kurtosis."""
    centred = errors - errors.mean()
    squares = centred * centred
    variance = squares.mean() or np.nan
    third, fourth = squares @ centred / len(errors), squares @ squares / len(errors)
    return float(third / variance**1.5), float(fourth / variance**2 - 3)

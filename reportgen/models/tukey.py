"""The studentized range, by the trapezoid rule. Importing that of scipy.stats takes as long as a report does."""

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats

_LARGEST = np.arange(-8, 8.1, 0.25)  # the values that the largest of the normal draws may take
_SCALES = 200  # points along the log of the estimated standard deviation


def tukey_p(t: Floats, levels: int, df: Floats) -> Floats:
    """The chance that any pair of so many levels differs by this many standard errors."""
    df = np.minimum(df, 1e9)[:, None]
    low, high = (np.log(special.chdtri(df, tail) / df) / 2 for tail in (1 - 1e-10, 1e-13))
    log_scale = low + (high - low) * np.linspace(0, 1, _SCALES)
    density = np.exp(df * (log_scale - np.expm1(2 * log_scale) / 2))
    ranges, below = np.sqrt(2) * np.abs(t)[:, None] * np.exp(log_scale), special.ndtr(_LARGEST)
    wider = below ** (levels - 1) - (below - special.ndtr(_LARGEST - ranges[..., None])) ** (levels - 1)
    chances = wider @ (levels * 0.25 * np.exp(-(_LARGEST**2) / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.minimum((chances * density).sum(axis=1) / density.sum(axis=1), 1))


def tukey_reach(levels: int, df: Floats) -> Floats:
    """The standard errors that each of the pairs' joint 95% ranges reaches."""
    distinct, places = np.unique(df, return_inverse=True)
    pairs = levels * (levels - 1) / 2
    # Its p is nearly in proportion to that of one pair, so a few corrections to Bonferroni's level settle it.
    level = np.full(len(distinct), 0.05 / pairs)
    for _ in range(8 if pairs > 1 else 0):
        level *= (0.05 / tukey_p(special.stdtrit(distinct, level / 2), levels, distinct)) ** 1.1
    return np.asarray(-special.stdtrit(distinct, level / 2)[places])

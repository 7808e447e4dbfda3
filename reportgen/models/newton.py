"""The minimum of a smooth function of a few numbers, with the derivatives there that a Satterthwaite rule needs."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats

NUDGE = 1e-3
MOST_STEPS, MOST_HALVINGS = 100, 30
LONGEST_STEP = 1.5


class Minimum(NamedTuple):
    point: Floats
    value: float
    around: Floats  # the point, one small step before, at which the derivatives were taken
    inverse: Floats  # of the second derivatives, in the directions that curve


def minimise(function: Callable[[Floats], float], start: Floats, tolerance: float) -> Minimum | None:
    """Newton's method on differences. None if it does not settle."""
    point = start
    for _ in range(MOST_STEPS):
        value = function(point)
        slope, curvature = _derivatives(function, point, value)
        if not np.isfinite(curvature).all():
            return None
        sizes, directions = np.linalg.eigh(curvature)
        flat = 1e-7 * np.abs(sizes).max() + 1e-6
        step = -directions @ (slope @ directions / np.maximum(np.abs(sizes), flat))
        settled = -slope @ step < tolerance
        if settled and sizes[0] < -100 * flat:  # a ridge, as a variance of zero is when the best one is larger
            step, settled = 0.3 * directions[:, 0], False
        step *= min(LONGEST_STEP / (np.abs(step).max() + 1e-300), 1)
        lower = (each for each in step / 2.0 ** np.arange(MOST_HALVINGS)[:, None] if function(point + each) < value)
        if settled or (found := next(lower, None)) is None:
            inverse = directions / np.where(sizes > flat, sizes, np.inf) @ directions.T
            near = abs(slope @ inverse @ slope) < 1e3 * tolerance
            return Minimum(point + step * settled, value + slope @ step / 2 * settled, point, inverse) if near else None
        point = point + found
    return None


def nudged(point: Floats) -> tuple[Floats, Floats]:
    """A row for each number, with that one moved up, and the same moved down."""
    return point + NUDGE * np.eye(len(point)), point - NUDGE * np.eye(len(point))


def _derivatives(function: Callable[[Floats], float], point: Floats, value: float) -> tuple[Floats, Floats]:
    above, below = nudged(point)
    up, down = np.array([function(each) for each in above]), np.array([function(each) for each in below])
    curvature = np.diag(up + down - 2 * value)
    for first, second in combinations(range(len(point)), 2):
        both = function(above[first] + above[second] - point)
        curvature[first, second] = curvature[second, first] = both - up[first] - up[second] + value
    return (up - down) / (2 * NUDGE), curvature / NUDGE**2

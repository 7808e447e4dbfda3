"""Links: the scale on which a model's terms add up. Past its bounds a link's mean no longer moves in floating point."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats


@dataclass(frozen=True)
class Link:
    name: str
    of: Callable[[Floats], Floats]  # from the mean to the linear predictor
    _inverse: Callable[[Floats], Floats]
    _slope: Callable[[Floats, Floats], Floats]
    bounds: tuple[float, float]

    def mean(self, linear: Floats) -> Floats:
        return self._inverse(np.clip(linear, *self.bounds))

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        """Of the mean along the linear predictor."""
        return self._slope(linear, mean)


def _logistic(linear: Floats) -> Floats:
    """Twice as fast as scipy's."""
    return np.asarray(1 / (1 + np.exp(-linear)))


def _normal_density(linear: Floats, _: Floats) -> Floats:
    density: Floats = np.exp(-np.minimum(linear * linear, 64) / 2) / math.sqrt(2 * math.pi)
    return density


IDENTITY = Link("identity", np.asarray, np.asarray, lambda linear, _: np.ones_like(linear), (-math.inf, math.inf))
LOG = Link("log", np.log, np.exp, lambda _, mean: mean, (-300, 300))
LOGIT = Link("logit", special.logit, _logistic, lambda _, mean: mean * (1 - mean), (-35, 35))
PROBIT = Link("probit", special.ndtri, special.ndtr, _normal_density, (-8, 8))
CLOGLOG = Link(
    "cloglog",
    lambda mean: np.log(-np.log1p(-mean)),
    lambda linear: -np.expm1(-np.exp(linear)),
    lambda _, mean: (mean - 1) * np.log1p(-mean),
    (-35, 3.55),
)

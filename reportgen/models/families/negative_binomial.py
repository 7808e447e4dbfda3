"""Counts whose rate varies from row to row, as MASS::glm.nb fits them."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.models.counts import Counts
from reportgen.models.distributions import NEARLY_POISSON, negative_binomial_cdf, negative_binomial_density, y_log_ratio
from reportgen.models.family import Outcomes, Pull
from reportgen.results.estimates import FamilyTraits

MOST_STEPS = 50
SMALLEST_SIZE = 1e-6


@dataclass(frozen=True)
class NegativeBinomial(Counts):
    size: float = NEARLY_POISSON  # the variance is mean + mean² / size

    traits = FamilyTraits("count", ratio="rate ratio")
    shapes = 1

    @property
    def theta(self) -> float:
        return self.size if self.size < NEARLY_POISSON else math.inf

    def variance(self, mean: Floats) -> Floats:
        return mean + mean * mean / self.size

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return np.asarray(2 * (y_log_ratio(y, mean) - (y + self.size) * np.log1p((y - mean) / (mean + self.size))))

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        return negative_binomial_density(outcomes.y, mean, self.size)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        return negative_binomial_cdf(y, mean, self.size)

    def pull(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Pull:
        """By the observed curvature, since the expected one converges slowly."""
        share = self.size / (mean + self.size)
        weighted = share * outcomes.prior
        return Pull((outcomes.y - mean) * weighted, mean * weighted * share * (1 + outcomes.y / self.size))

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        """By Newton's method on the log of the size."""
        size = self.size
        if size == NEARLY_POISSON:
            if (excess := outcomes.average((outcomes.y - mean) ** 2 - outcomes.y)) <= 0:
                return self
            size = outcomes.average(mean * mean) / excess
        values, shares = outcomes.distinct
        for _ in range(MOST_STEPS):
            slope, bend = outcomes.total(partial(_along_size, size), mean) / outcomes.total_weight
            slope += shares @ special.digamma(values + size) - special.digamma(size)
            bend += shares @ special.zeta(2, values + size) - special.zeta(2, size) + 1 / size
            curvature = -(bend * size + slope)
            step = float(np.clip(slope / curvature, -2, 2)) if curvature > 0 else math.copysign(1, slope)
            size = min(max(size * math.exp(step), SMALLEST_SIZE), NEARLY_POISSON)
            if abs(step) < 1e-2 or size in (SMALLEST_SIZE, NEARLY_POISSON):  # the fit asks again until both settle
                break
        return replace(self, size=size)


def _along_size(size: float, outcomes: Outcomes, mean: Floats) -> Floats:
    """Of the log likelihood's first two derivatives, the terms that hold the mean."""
    total = mean + size
    gap = (mean - outcomes.y) / total
    return np.array([gap - np.log1p(mean / size), -(1 + gap) / total])


FAMILY = NegativeBinomial

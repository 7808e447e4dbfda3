"""Counts whose rate varies from row to row, as MASS::glm.nb fits them."""

import math
from dataclasses import dataclass, replace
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
        y = outcomes.y
        excess = outcomes.average((y - mean) ** 2 - y)
        if excess <= 0 and self.size == NEARLY_POISSON:
            return self
        size = self.size if self.size < NEARLY_POISSON else outcomes.average(mean * mean) / excess
        values, shares = outcomes.distinct
        for _ in range(MOST_STEPS):
            total = mean + size
            gap = (mean - y) / total
            slope = shares @ special.digamma(values + size) - special.digamma(size)
            slope += outcomes.average(gap - np.log1p(mean / size))
            bend = shares @ special.zeta(2, values + size) - special.zeta(2, size) + 1 / size
            bend -= outcomes.average((1 + gap) / total)
            curvature = -(bend * size + slope)
            step = float(np.clip(slope / curvature, -2, 2)) if curvature > 0 else math.copysign(1, slope)
            size = min(max(size * math.exp(step), SMALLEST_SIZE), NEARLY_POISSON)
            if abs(step) < 1e-2 or size in (SMALLEST_SIZE, NEARLY_POISSON):  # the fit asks again until both settle
                break
        return replace(self, size=size)


FAMILY = NegativeBinomial

"""Counts or amounts whose variance is a multiple of their mean. The diagnosis takes a negative binomial that has it."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Mask
from reportgen.models.counts import Counts
from reportgen.models.distributions import narrowed, negative_binomial_cdf, negative_binomial_density
from reportgen.models.family import Outcomes
from reportgen.results.estimates import FamilyTraits


class QuasiPoisson(Counts):
    traits = FamilyTraits("count", ratio="rate ratio")
    allowed = "0 or more"
    uses_t = True
    has_likelihood = False

    def impossible(self, outcomes: Outcomes) -> Mask:
        return outcomes.y < 0

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        return replace(self, dispersion=max(self.pearson(outcomes, mean, rank), 1e-12 * float(mean.mean())))

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        if self.dispersion > 1.001:
            return negative_binomial_density(outcomes.y, mean, mean / (self.dispersion - 1))
        return narrowed(super().log_density(outcomes, mean), self.unit_deviance(outcomes.y, mean), self.dispersion)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        if self.dispersion > 1.001:
            return negative_binomial_cdf(y, mean, mean / (self.dispersion - 1))
        # As if events were counted in smaller units.
        inside = special.gammaincc((y.clip(-0.5) + 0.5) / self.dispersion + 0.5, mean / self.dispersion)
        return np.where(y < 0, 0, inside)


FAMILY = QuasiPoisson

"""Successes that vary by a multiple of what the binomial allows. The diagnosis takes them as beta-binomial."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.models.distributions import binomial_ways, narrowed
from reportgen.models.family import Outcomes
from reportgen.models.proportions import Proportions
from reportgen.results.estimates import FamilyTraits

LARGEST_CORRELATION = 0.9  # between the trials of one row


class QuasiBinomial(Proportions):
    traits = FamilyTraits("chance", ratio="odds ratio")
    uses_t = True
    has_likelihood = False

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        grouped = np.max(outcomes.trials) > 1
        return replace(self, dispersion=max(self.pearson(outcomes, mean, rank), 1e-6)) if grouped else self

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        y, trials = outcomes.y, outcomes.trials
        if self.dispersion < 1.001:
            deviance = self.unit_deviance(y, mean) * trials
            return narrowed(super().log_density(outcomes, mean), deviance, self.dispersion)
        yes, no = self._beta(mean, trials)
        chance: Floats = special.betaln(y * trials + yes, (1 - y) * trials + no) - special.betaln(yes, no)
        return chance + binomial_ways(y * trials, trials)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        """As if each row had fewer trials, which are worth more each."""
        effective = np.maximum(trials / self.dispersion, 1) + np.zeros_like(y)
        successes = (y + 1) / (trials + 1) * (effective + 1)
        inside = special.betainc(np.maximum(effective + 1 - successes, 1e-9), np.maximum(successes, 1e-9), 1 - mean)
        return np.where(y < 0, 0, np.where(y >= trials, 1, inside))

    def _beta(self, mean: Floats, trials: Floats | float) -> tuple[Floats, Floats]:
        correlation = np.minimum((self.dispersion - 1) / np.maximum(trials - 1, 1), LARGEST_CORRELATION)
        return mean * (1 / correlation - 1), (1 - mean) * (1 / correlation - 1)


FAMILY = QuasiBinomial

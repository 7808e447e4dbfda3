"""Positive amounts whose spread is in proportion to their mean."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Mask
from reportgen.models.family import Family, Outcomes, Pull
from reportgen.models.links import LOG
from reportgen.results.estimates import FamilyTraits


class Gamma(Family):
    traits = FamilyTraits("amount", ratio="ratio of means")
    links = (LOG,)
    allowed = "above 0. For amounts with zeros, use `family: quasipoisson`"
    uses_t = True
    shapes = 1

    def variance(self, mean: Floats) -> Floats:
        return mean * mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        ratio = y / mean
        return 2 * (ratio - 1 - np.log(ratio))

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        """With the dispersion that R's likelihood takes: the mean deviance."""
        shape, ratio = 1 / self.dispersion, outcomes.y / mean
        return shape * (np.log(shape * ratio) - ratio) - np.log(outcomes.y) - math.lgamma(shape)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        chance: Floats = special.gammainc(1 / self.dispersion, y / mean / self.dispersion)
        return chance

    def impossible(self, outcomes: Outcomes) -> Mask:
        return outcomes.y <= 0

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        return replace(self, dispersion=max(outcomes.average(self.unit_deviance(outcomes.y, mean)), 1e-14))

    def pull(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Pull:
        """By the observed curvature, since the expected one can swing to and fro without end."""
        ratio = outcomes.y / mean
        return Pull((ratio - 1) * outcomes.prior, ratio * outcomes.prior)


FAMILY = Gamma

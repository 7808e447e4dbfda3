"""What the families of counts share."""

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.models.distributions import poisson_cdf, poisson_density, poisson_deviance
from reportgen.models.family import Family, Outcomes
from reportgen.models.links import LOG


class Counts(Family):
    links = (LOG,)
    allowed = "a whole number of 0 or more. For fractions, use `family: quasipoisson`"

    def variance(self, mean: Floats) -> Floats:
        return mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return poisson_deviance(y, mean)

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        return poisson_density(outcomes.y, mean)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        return poisson_cdf(y, mean)

    def impossible(self, outcomes: Outcomes) -> Mask:
        return np.asarray((outcomes.y < 0) | (outcomes.y != outcomes.y.round()))

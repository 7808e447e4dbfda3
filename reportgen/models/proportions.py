"""What the families of yes-or-no outcomes share."""

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Mask
from reportgen.models.distributions import binomial_density, binomial_deviance
from reportgen.models.family import Family, Outcomes
from reportgen.models.links import CLOGLOG, LOGIT, PROBIT


class Proportions(Family):
    links = (LOGIT, PROBIT, CLOGLOG)
    allowed = "0 or 1, or with `trials` a whole number of successes"

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return binomial_deviance(y, mean)

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        return binomial_density(outcomes.y, mean, outcomes.trials)

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        inside = special.betainc(np.maximum(trials - y, 1), y.clip(0) + 1, 1 - mean) if np.ndim(trials) else 1 - mean
        return np.where(y < 0, 0, np.where(y >= trials, 1, inside))

    def impossible(self, outcomes: Outcomes) -> Mask:
        successes = outcomes.y * outcomes.trials
        return (np.abs(successes - successes.round()) > 1e-6) | (outcomes.y < 0) | (outcomes.y > 1)

"""Huber’s M-estimate, as MASS::rlm fits it."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.method import Method
from reportgen.models.resistant import least_squares_errors, mad, reweighted, robust_bread, robust_estimate, usable
from reportgen.results.estimates import MethodTraits

HUBER_BEND = 1.345  # 95% efficient under normal errors


def huber(data: Weighted) -> Estimate:
    def weights(errors: Floats) -> Floats:
        return HUBER_BEND / np.maximum(np.abs(errors) / usable(mad(errors), data), HUBER_BEND)

    errors = reweighted(data.basis.q, least_squares_errors(data), weights)
    scale = mad(errors)
    slopes = np.abs(errors) <= HUBER_BEND * scale
    small_sample = 1 + data.basis.rank * slopes.var(ddof=1) / (len(errors) * slopes.mean() ** 2)
    pull = errors * weights(errors)
    estimate = robust_estimate(data, errors, scale, pull, "Huber’s robust regression")
    classical = estimate.covariance * (small_sample / slopes.mean()) ** 2
    return replace(estimate, covariance=classical, bread=robust_bread(data.basis.q, slopes.astype(float)))


METHOD = Method(huber, MethodTraits(resists_outliers=True))

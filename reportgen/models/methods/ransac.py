"""RANSAC."""

from dataclasses import replace

import numpy as np

from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.method import Method
from reportgen.models.resistant import reweighted, robust_estimate, s_estimate
from reportgen.results.estimates import MethodTraits

CONSENSUS_BAND = 2.5  # robust standard deviations


def ransac(data: Weighted) -> Estimate:
    """Least squares on the largest set of rows that agree, starting from the S-estimate and its scale."""
    errors, scale = s_estimate(data)
    errors = reweighted(data.basis.q, errors, lambda e: (np.abs(e) <= CONSENSUS_BAND * scale).astype(float))
    agree = np.abs(errors) <= CONSENSUS_BAND * scale
    description = f"RANSAC: least squares on the {agree.sum():,} rows that agree, of {len(agree):,}"
    estimate = robust_estimate(data, errors, scale, errors * agree, description)
    return replace(estimate, covariance=estimate.covariance * np.nan)


METHOD = Method(ransac, MethodTraits(resists_outliers=True, resists_remote_rows=True, has_errors=False))

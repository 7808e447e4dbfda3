"""Principal components regression, on the predictors' correlations."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.core.wording import count
from reportgen.models.basis import Basis
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.least_squares import least_squares
from reportgen.models.method import Method
from reportgen.results.estimates import MethodTraits

# By default a component is kept if it has a tenth of one predictor's variance: the counterpart of a VIF of 10.
SMALLEST_EIGENVALUE = 0.1


def principal_directions(basis: Basis, *, intercept: bool) -> tuple[Floats, Floats]:
    """The components' directions in the basis, after the intercept's, and their variances."""
    first = int(intercept)
    directions, singular, _ = np.linalg.svd(basis.loadings[first:, basis.kept][:, first:])
    padded = np.eye(basis.rank)
    padded[first:, first:] = directions
    return padded, singular**2


def principal_components(data: Weighted) -> Estimate:
    sample, basis = data.sample, data.basis
    directions, variances = principal_directions(basis, intercept=sample.intercept)
    columns = sample.x.shape[1] - sample.intercept
    wanted = sample.spec.components or int((variances >= SMALLEST_EIGENVALUE).sum())
    if wanted > columns:
        raise ModelError(f"components is {wanted}, but the formula has only {count(columns, 'predictor column')}.")
    used = min(wanted, len(variances))
    to_basis = directions[:, : used + sample.intercept]
    q = basis.q @ to_basis
    coordinates = q.T @ data.y
    errors = data.y - q @ coordinates
    sigma = float(np.sqrt(errors @ errors / (len(errors) - q.shape[1])))
    description = f"Least squares on {used} of {count(len(variances), 'principal component')}"
    beta = basis.coefficients(to_basis @ coordinates)
    covariance = sigma**2 * np.eye(q.shape[1])
    estimate = Estimate(beta, data.unweigh(errors), errors, sigma, q, to_basis, errors, covariance, description)
    return replace(estimate, unbiased=least_squares(data)) if used < len(variances) else estimate


METHOD = Method(principal_components, MethodTraits(blends_predictors=True), own_keys=("components",))

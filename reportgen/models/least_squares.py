"""Ordinary and weighted least squares."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.basis import blocks
from reportgen.models.estimate import Estimate, Weighted

# Extended precision is slow, so a larger design gets it only when it is ill-conditioned.
ALWAYS_EXTENDED_CELLS = 2_000


def least_squares(data: Weighted) -> Estimate:
    basis = data.basis
    coordinates = basis.q.T @ data.y
    if basis.well_conditioned and basis.q.size > ALWAYS_EXTENDED_CELLS:
        errors: Floats = data.y - basis.q @ coordinates
        correction = basis.q.T @ errors
        errors -= basis.q @ correction
        beta, residual = basis.coefficients(coordinates + correction), data.unweigh(errors)
    else:
        beta, residual = _refined(data, basis.coefficients(coordinates))
        errors = data.weigh(residual)
    sigma = float(np.sqrt(errors @ errors / (len(errors) - basis.rank)))
    description = "Ordinary least squares" if data.root_weights is None else "Weighted least squares"
    identity = np.eye(basis.rank)
    return Estimate(beta, residual, errors, sigma, basis.q, identity, errors, sigma**2 * identity, description)


def _refined(data: Weighted, start: Floats) -> tuple[Floats, Floats]:
    """Corrects by the normal equations, with the residuals and X'r in extended precision."""
    sample, basis = data.sample, data.basis
    beta, residual = start.astype(np.longdouble), np.empty(len(sample.y))
    for _ in range(3):
        gradient = np.zeros(len(beta), np.longdouble)
        for block in blocks(sample.x):
            rows = sample.x[block].astype(np.longdouble)
            left = sample.target[block] - rows @ beta
            residual[block] = left
            gradient += (left if sample.weights is None else left * sample.weights[block]) @ rows
        step = basis.transform.T @ (gradient - gradient[0] * basis.shift).astype(float)
        beta += basis.coefficients(step)
        if np.linalg.norm(step) <= 1e-12 * np.linalg.norm(data.weigh(residual)):
            break
    return beta.astype(float), residual

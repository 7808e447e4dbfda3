"""A generalised model refitted with some of its coefficients held at zero."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.models.family import outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.irls import first_guess, maximise

TOLERANCE = 1e-9  # of the rise in deviance, or of 1 if that is larger


def deviance_rise(fit: Fit, columns: Sequence[int]) -> float:
    """NaN if the smaller model does not converge."""
    if not columns:
        return 0.0
    basis, outcomes, full = fit.data.basis, outcomes_of(fit.sample), fit.estimate.solution
    assert full is not None
    constraints = basis.coordinates(np.eye(len(fit.beta))[list(columns)])
    free = basis.q @ np.linalg.qr(constraints.T, mode="complete")[0][:, len(columns) :]
    offset = np.zeros(len(free)) if fit.sample.offset is None else fit.sample.offset
    mean = full.family.link.mean(offset)
    if free.shape[1]:
        offset, groups = offset + fit.group_part, fit.sample.groupings
        start = first_guess(full.family, outcomes, free, offset)
        solution = maximise(full.family, outcomes, free, offset, start, TOLERANCE, groups, keep_shape=True)
        mean = solution.mean if solution.converged else math.nan * mean
    return full.family.deviance(outcomes, mean) - full.family.deviance(outcomes, full.mean)

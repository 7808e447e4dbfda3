"""A generalised model refitted with some of its coefficients held at zero."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.cores import in_parts
from reportgen.models.family import Outcomes, outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.irls import first_guess, maximise

TOLERANCE = 1e-9  # of the rise in deviance, or of 1 if that is larger
# Of the deviance. Once a step would gain less it is not taken, and its gain is counted. R stops at the same gain.
LAST_GAIN = 1e-8
MOST_PASSES = 8
MEANS_AT_ONCE = 2**16  # rows times models


def deviance_rises(fit: Fit, dropped: Sequence[Sequence[int]]) -> list[float]:
    """For each set of columns. NaN if the smaller model does not converge."""
    outcomes = outcomes_of(fit.sample)
    full = fit.family.deviance(outcomes, fit.fitted)
    constraints = [fit.data.basis.coordinates(np.eye(len(fit.beta))[list(columns)]) for columns in dropped]
    found = np.full(len(dropped), math.nan)
    if dropped and fit.estimate.diverging is None and not fit.estimate.groups:
        found = _from_full_fit(fit, outcomes, constraints, full)
    for at in np.flatnonzero(np.isnan(found)).tolist():
        found[at] = _from_afresh(fit, outcomes, constraints[at])
    return list((found - full).tolist())


def _from_full_fit(fit: Fit, outcomes: Outcomes, constraints: Sequence[Floats], full: float) -> Floats:
    """The deviances of all the smaller models, by steps with the full one's curvature. NaN where that is too slow.

    A pass then needs no cross-products, and reads the design once for all the models.
    """
    estimate, to_basis = fit.estimate, fit.estimate.to_basis
    assert estimate.solution
    held = [np.linalg.qr((rows @ to_basis).T)[0] for rows in constraints]
    top = np.linalg.solve(to_basis, estimate.solution.coordinates)
    moves = np.array([-across @ (top @ across) for across in held])
    found, before, open_ = np.full(len(held), math.nan), np.full(len(held), math.inf), list(range(len(held)))
    for _ in range(MOST_PASSES):
        deviances, gradients = _pass(fit, outcomes, moves[open_] @ to_basis.T)
        for at, deviance, gradient in zip([*open_], deviances, gradients @ to_basis, strict=True):
            step = gradient - held[at] @ (gradient @ held[at])
            gain, moves[at] = float(step @ step), moves[at] + step
            if gain < LAST_GAIN * full:
                found[at] = deviance - gain
            if not LAST_GAIN * full <= gain < before[at] / 4:
                open_.remove(at)
            before[at] = gain
        if not open_:
            break
    return found


def _pass(fit: Fit, outcomes: Outcomes, moves: Floats) -> tuple[Floats, Floats]:
    """The deviance and the gradient after each move from the full fit."""
    family, q = fit.family, fit.data.basis.q

    def of_part(part: slice) -> Floats:
        some, linear = outcomes.take(part), moves @ q[part].T + fit.linear_predictor[part]
        mean = family.link.mean(linear)
        deviances = family.unit_deviance(some.y, mean) @ np.broadcast_to(some.prior, len(some.y))
        return np.column_stack([deviances, family.pull(some, linear, mean).score @ q[part]])

    sums = np.asarray(sum(in_parts(of_part, len(q), q.shape[1], max(MEANS_AT_ONCE // len(moves), 4 * q.shape[1]))))
    return sums[:, 0], sums[:, 1:]


def _from_afresh(fit: Fit, outcomes: Outcomes, constraints: Floats) -> float:
    family, free = fit.family, fit.data.basis.q @ np.linalg.qr(constraints.T, mode="complete")[0][:, len(constraints) :]
    offset = np.zeros(len(free)) if fit.sample.offset is None else fit.sample.offset
    if not free.shape[1]:
        return family.deviance(outcomes, family.link.mean(offset))
    offset, groups = offset + fit.group_part, fit.sample.groupings
    start = first_guess(family, outcomes, free, offset)
    solution = maximise(family, outcomes, free, offset, start, TOLERANCE, groups, keep_shape=True)
    return family.deviance(outcomes, solution.mean) if solution.converged else math.nan

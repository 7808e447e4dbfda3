"""A generalised linear model's fit, restated as the least-squares problem that it amounts to."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, by_rows, part_of, sketch
from reportgen.core.errors import ModelError
from reportgen.core.wording import capitalized
from reportgen.models.basis import scaled_gram
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.family import Family, Outcomes, outcomes_of
from reportgen.models.irls import Solution, first_guess, maximise

TOLERANCE = 1e-13  # of the deviance, for each row
STILL_MOVING = 0.005  # in the linear predictor, at the last step: the row is on its way to certainty
START_ROWS = 20_000  # a fit to so many is a start from which all the rows take few steps


def generalised(data: Weighted) -> Estimate:
    solution = solved(data)
    what = data.family.traits.response
    name = (data.sample.spec.family or "").replace("_", " ").replace("poisson", "Poisson")
    description = f"{capitalized(name)} regression with a {solution.family.link.name} link"
    diverging = diverging_directions(data, solution) if what in ("chance", "count") else None
    return restated(data, solution, description, diverging)


def solved(data: Weighted) -> Solution:
    sample, family, q = data.sample, data.family, data.basis.q
    outcomes, offset = outcomes_of(sample), 0.0 if sample.offset is None else sample.offset
    many = len(q) > 2 * START_ROWS
    if many and data.start:
        start = data.start.coordinates
    elif many and (rough := _on_some_rows(family, outcomes, q, offset)):
        family, start = rough.family, rough.coordinates
    else:
        start = first_guess(family, outcomes, q, offset)
    solution = maximise(family, outcomes, q, offset, start, tolerance_for(outcomes))
    refuse_unconverged(solution)
    return solution


def _on_some_rows(family: Family, outcomes: Outcomes, q: Floats, offset: Floats | float) -> Solution | None:
    some = sketch(len(q), START_ROWS)
    few, rows, shift = outcomes.take(some), np.asfortranarray(q[some]), part_of(offset, some)
    if not np.ptp(few.y):
        return None
    rough = maximise(family, few, rows, shift, first_guess(family, few, rows, shift), 0.1)
    # A rare level may be all but absent from the sample, and its coefficient then wild.
    tame = rough.converged and np.abs(q @ rough.coordinates + offset - rough.linear.mean()).max() < 12
    return rough if tame else None


def tolerance_for(outcomes: Outcomes) -> float:
    """The deviance grows with the weights and trials, and so does its rounding."""
    return TOLERANCE * max(len(outcomes.y), 100) * max(float(np.mean(outcomes.prior)), 1)


def refuse_unconverged(solution: Solution) -> None:
    if not solution.converged:
        raise ModelError(
            "The fit did not converge, so there is no result. Look for wild values in the response or a predictor, "
            "or use fewer terms."
        )


def diverging_directions(data: Weighted, solution: Solution) -> Floats | None:
    """The directions in which the likelihood has no maximum: those that only rows of certain outcome bear on."""
    if np.abs(solution.last_move).max() < STILL_MOVING:
        return None
    information = solution.family.information(outcomes_of(data.sample), solution.linear, solution.mean)
    uncertain = (np.abs(solution.last_move) < STILL_MOVING) & (information > 1e-10 * information.mean())
    shares, directions = np.linalg.eigh(scaled_gram(data.basis.q, uncertain.astype(float)))
    return directions[:, shares < 1e-10] if shares[0] < 1e-10 else None


def restated(data: Weighted, solution: Solution, description: str, diverging: Floats | None = None) -> Estimate:
    family, outcomes, mean, basis = solution.family, outcomes_of(data.sample), solution.mean, data.basis
    n = len(mean)
    root = by_rows(lambda part: np.sqrt(family.information(outcomes.take(part), solution.linear[part], mean[part])), n)
    within = np.eye(basis.rank)
    if diverging is not None:
        within = np.linalg.qr(diverging, mode="complete")[0][:, diverging.shape[1] :]
    sizes, directions = np.linalg.eigh(within.T @ scaled_gram(basis.q, root) @ within)
    to_basis = within @ directions / np.sqrt(np.maximum(sizes, 1e-300))
    residual = outcomes.y - mean
    errors = by_rows(
        lambda part: residual[part] * np.sqrt(part_of(outcomes.prior, part) / family.variance(mean[part])), n
    )
    sigma = float(np.sqrt(errors @ errors / (len(errors) - basis.rank))) if family.uses_t else 1.0
    beta, covariance = basis.coefficients(solution.coordinates), sigma**2 * np.eye(to_basis.shape[1])
    estimate = Estimate(beta, residual, errors, sigma, basis.q, to_basis, errors, covariance, description)
    return replace(estimate, solution=replace(solution, last_move=np.zeros(0)), diverging=diverging, row_factors=root)

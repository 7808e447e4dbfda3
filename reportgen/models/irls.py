"""Maximum likelihood by reweighted least squares, on columns that are already factorised."""

from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.basis import scaled_gram
from reportgen.models.family import Family, Outcomes

MOST_STEPS, MOST_HALVINGS = 200, 40
SAFE_MOVE = 0.3  # in the linear predictor: within it a Newton step cannot overshoot, and needs no check
RIDGE = 1e-14  # of the mean curvature, so that a direction in which all rows are certain stays put


@dataclass(frozen=True)
class Solution:
    family: Family  # with its shape estimated
    coordinates: Floats
    linear: Floats
    mean: Floats
    converged: bool
    last_move: Floats  # of each row's linear predictor. Under separation some never stop


def first_guess(family: Family, outcomes: Outcomes, columns: Floats, offset: Floats | float) -> Floats:
    """Least squares on the link of the response, drawn halfway to its mean."""
    mean = (outcomes.y + outcomes.average(outcomes.y)) / 2
    gram = columns.T @ columns
    return np.linalg.solve(
        gram + RIDGE * np.trace(gram) * np.eye(len(gram)), columns.T @ (family.link.of(mean) - offset)
    )


def maximise(
    family: Family,
    outcomes: Outcomes,
    columns: Floats,
    offset: Floats | float,
    start: Floats,
    tolerance: float,
    *,
    keep_shape: bool = False,
) -> Solution:
    """Stops once a step would lower the deviance by less than `tolerance`."""
    coordinates, linear, rank = start, columns @ start + offset, columns.shape[1]
    mean = family.link.mean(linear)
    move: Floats = np.zeros_like(linear)
    for _ in range(MOST_STEPS):
        before, family = family.theta, family if keep_shape else family.refined(outcomes, mean, rank)
        score, curvature = family.pull(outcomes, linear, mean)
        gradient, gram = columns.T @ score, scaled_gram(columns, np.sqrt(curvature))
        if not np.isfinite(gram).all():
            break
        step = np.linalg.solve(gram + (RIDGE * np.trace(gram) / rank + 1e-300) * np.eye(rank), gradient)
        move = columns @ step
        share = _share_to_take(family, outcomes, linear, mean, move)
        coordinates, linear = coordinates + share * step, linear + share * move
        mean = family.link.mean(linear)
        settled = not (1 / family.theta - 1 / before) ** 2 > tolerance * (1 / family.theta**2 + 1e-6)
        if gradient @ step < tolerance * family.dispersion and settled:
            return Solution(family.refined(outcomes, mean, rank), coordinates, linear, mean, True, move)
        if not share:
            break
    return Solution(family, coordinates, linear, mean, False, move)


def _share_to_take(family: Family, outcomes: Outcomes, linear: Floats, mean: Floats, move: Floats) -> float:
    """Halves a step until it does no harm. Zero if it always does."""
    largest = float(max(move.max(), -move.min()))
    if largest <= SAFE_MOVE and family.link.name in ("log", "logit"):
        return 1.0
    deviance = family.deviance(outcomes, mean)
    share = 1.0
    for _ in range(MOST_HALVINGS):
        if family.deviance(outcomes, family.link.mean(linear + share * move)) <= deviance + 1e-11 * (abs(deviance) + 1):
            return share
        share /= 2
    return 0.0

"""Maximum likelihood by reweighted least squares, on columns that are already factorised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.formula.groups import Grouping
from reportgen.models.basis import scaled_gram
from reportgen.models.family import Family, Outcomes
from reportgen.models.groups.absorber import Absorber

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
    absorbed: Sequence[Grouping] = (),
    *,
    keep_shape: bool = False,
    spent: int = 0,
) -> Solution:
    """Stops once a step would lower the deviance by less than `tolerance`.

    `spent` counts what was fitted into the offset, for a family that estimates its dispersion.
    """
    coordinates, linear, rank = start, columns @ start + offset, columns.shape[1] + spent
    mean = family.link.mean(linear)
    move: Floats = np.zeros_like(linear)
    for _ in range(MOST_STEPS):
        before, family = family.theta, family if keep_shape else family.refined(outcomes, mean, rank)
        score, curvature = family.pull(outcomes, linear, mean)
        if not np.isfinite(curvature.sum()):
            break
        step, move = _newton_step(columns, score, curvature, absorbed)
        share = _share_to_take(family, outcomes, linear, mean, move)
        coordinates, linear = coordinates + share * step, linear + share * move
        mean = family.link.mean(linear)
        settled = not (1 / family.theta - 1 / before) ** 2 > tolerance * (1 / family.theta**2 + 1e-6)
        if score @ move < tolerance * family.dispersion and settled:
            return Solution(family.refined(outcomes, mean, rank), coordinates, linear, mean, True, move)
        if not share:
            break
    return Solution(family, coordinates, linear, mean, False, move)


def _newton_step(
    columns: Floats, score: Floats, curvature: Floats, absorbed: Sequence[Grouping]
) -> tuple[Floats, Floats]:
    """In the coordinates, and on each row."""
    root, by_levels = np.sqrt(curvature), None
    if absorbed:
        absorber, wanted = Absorber(absorbed, root + 1e-100), score / (curvature + 1e-200)
        columns, by_levels = absorber.within(columns), wanted - absorber.within(wanted[:, None])[:, 0]
    gram = scaled_gram(columns, root)
    step = np.linalg.solve(gram + (RIDGE * np.trace(gram) / len(gram) + 1e-300) * np.eye(len(gram)), columns.T @ score)
    return step, columns @ step if by_levels is None else columns @ step + by_levels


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

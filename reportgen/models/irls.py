"""Maximum likelihood by reweighted least squares, on columns that are already factorised."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, by_rows
from reportgen.core.cores import in_parts
from reportgen.formula.groups import Grouping
from reportgen.models.basis import scaled_gram
from reportgen.models.family import Family, Outcomes, Pull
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
    coordinates, linear, rank = start, _times(columns, start) + offset, columns.shape[1] + spent
    mean = _mean(family, linear)
    move: Floats = np.zeros_like(linear)
    for _ in range(MOST_STEPS):
        before, family = family.theta, family if keep_shape else family.refined(outcomes, mean, rank)
        if absorbed:
            found = _step_within_levels(columns, family.pull(outcomes, linear, mean), absorbed)
        else:
            found = _step(family, outcomes, columns, linear, mean)
        if found is None:
            break
        step, move, fall = found
        share = _share_to_take(family, outcomes, linear, mean, move)
        coordinates = coordinates + share * step
        linear += move if share == 1 else share * move
        mean = _mean(family, linear)
        settled = not (1 / family.theta - 1 / before) ** 2 > tolerance * (1 / family.theta**2 + 1e-6)
        if fall < tolerance * family.dispersion and settled:
            return Solution(family.refined(outcomes, mean, rank), coordinates, linear, mean, True, move)
        if not share:
            break
    return Solution(family, coordinates, linear, mean, False, move)


def _times(columns: Floats, coordinates: Floats) -> Floats:
    return by_rows(lambda part: columns[part] @ coordinates, len(columns))


def _mean(family: Family, linear: Floats) -> Floats:
    return by_rows(lambda part: family.link.mean(linear[part]), len(linear))


class _Step(NamedTuple):
    coordinates: Floats
    move: Floats  # on each row
    fall: float  # in the deviance, as expected


def _step(family: Family, outcomes: Outcomes, columns: Floats, linear: Floats, mean: Floats) -> _Step | None:
    """Newton's. None if the curvature has overflowed."""

    def of_part(part: slice) -> Floats:
        score, curvature = family.pull(outcomes.take(part), linear[part], mean[part])
        return np.vstack([scaled_gram(columns[part], np.sqrt(curvature)), score @ columns[part]])

    sums = np.asarray(sum(in_parts(of_part, *columns.shape)))
    if not np.isfinite(sums).all():
        return None
    step = _solved(sums[:-1], sums[-1])
    return _Step(step, _times(columns, step), float(step @ sums[-1]))


def _step_within_levels(columns: Floats, pull: Pull, absorbed: Sequence[Grouping]) -> _Step | None:
    if not np.isfinite(pull.curvature.sum()):
        return None
    root = np.sqrt(pull.curvature)
    absorber, wanted = Absorber(absorbed, root + 1e-100), pull.score / (pull.curvature + 1e-200)
    columns, by_levels = absorber.within(columns), wanted - absorber.within(wanted[:, None])[:, 0]
    step = _solved(scaled_gram(columns, root), pull.score @ columns)
    move = columns @ step + by_levels
    return _Step(step, move, float(pull.score @ move))


def _solved(gram: Floats, gradient: Floats) -> Floats:
    return np.linalg.solve(gram + (RIDGE * np.trace(gram) / len(gram) + 1e-300) * np.eye(len(gram)), gradient)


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

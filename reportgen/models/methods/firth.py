"""Firth's penalised logistic regression with profile ranges, as logistf fits it. Its estimates are always finite."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.models.basis import blocks, row_squares, scaled_gram
from reportgen.models.estimate import Estimate, Profile, Weighted
from reportgen.models.family import outcomes_of
from reportgen.models.generalised import restated
from reportgen.models.irls import Solution, first_guess
from reportgen.models.method import Method
from reportgen.results.estimates import MethodTraits

MOST_STEPS = 500
TOLERANCE = 1e-11  # of a step's squared length, in standard errors
LARGEST_MOVE = 3.0  # of a row's log odds in one step, as far as that row is still uncertain
DROP = 1.920729410347062  # of the log likelihood at the ends of a 95% range


class _Point(NamedTuple):
    coordinates: Floats
    value: float  # of the penalised log likelihood
    gradient: Floats
    covariance: Floats  # the inverse of its curvature, nearly


@dataclass(frozen=True)
class _Penalised:
    data: Weighted

    def at(self, coordinates: Floats) -> _Point:
        """The penalty acts as if each row's leverage were added to it, half as a success and half as a failure."""
        q, outcomes, family = self.data.basis.q, outcomes_of(self.data.sample), self.data.family
        mean = family.link.mean(self.linear(coordinates))
        variance = family.variance(mean)
        root = np.linalg.cholesky(scaled_gram(q, np.sqrt(variance * outcomes.prior)) + 1e-13 * np.eye(q.shape[1]))
        whitening = np.linalg.inv(root).T
        leverage = np.concatenate([row_squares(q[rows] @ whitening) for rows in blocks(q)]) * variance * outcomes.prior
        value = np.log(np.diag(root)).sum() - family.deviance(outcomes, mean) / 2
        gradient = q.T @ (outcomes.prior * (outcomes.y - mean) + leverage * (0.5 - mean))
        curvature = scaled_gram(q, np.sqrt(variance * (outcomes.prior + leverage)))
        return _Point(coordinates, float(value), gradient, np.linalg.inv(curvature + 1e-13 * np.eye(q.shape[1])))

    def linear(self, coordinates: Floats) -> Floats:
        offset = self.data.sample.offset
        return self.data.basis.q @ coordinates + (0 if offset is None else offset)

    def climb(self, point: _Point, push: Callable[[_Point], Floats | float]) -> _Point | None:
        """Newton's method, with a push along a constraint added to the gradient. None if it does not converge."""
        damping, last = 1.0, np.zeros_like(point.gradient)
        for _ in range(MOST_STEPS):
            force = point.gradient + push(point)
            step = point.covariance @ force
            if step @ force < TOLERANCE:
                return point
            damping = damping / 2 if last @ force < -0.5 * abs(step @ force) else min(1.2 * damping, 1)
            moves = np.abs(self.data.basis.q @ step) / (1 + np.abs(self.linear(point.coordinates)) / 4)
            last = step * damping * min(LARGEST_MOVE / float(moves.max()), 1.0)
            point = self.at(point.coordinates + last)
        return None

    def profile(self, top: _Point, along: Floats) -> Profile:
        def to_end(side: int, point: _Point) -> Floats:
            room = 2 * (point.value - top.value + DROP) + point.gradient @ point.covariance @ point.gradient
            return side * math.sqrt(max(float(room), 0) / (along @ point.covariance @ along)) * along

        def to_zero(point: _Point) -> Floats:
            gap = along @ (point.coordinates + point.covariance @ point.gradient)
            return -float(gap / (along @ point.covariance @ along)) * along

        ends = (self.climb(top, partial(to_end, side)) for side in (-1, 1))
        low, high = (float(along @ end.coordinates) if end else math.nan for end in ends)
        null = self.climb(top, to_zero)
        return Profile(low, high, float(special.chdtrc(1, max(2 * (top.value - null.value), 0))) if null else math.nan)


def firth(data: Weighted) -> Estimate:
    penalised, family = _Penalised(data), data.family
    offset = 0.0 if data.sample.offset is None else data.sample.offset
    start = first_guess(family, outcomes_of(data.sample), data.basis.q, offset)
    if not (top := penalised.climb(penalised.at(start), lambda _: 0)):
        raise ModelError("Firth's fit did not converge, so there is no result. Use fewer terms.")
    linear = penalised.linear(top.coordinates)
    solution = Solution(family, top.coordinates, linear, family.link.mean(linear), True, np.zeros(1))
    estimate = restated(data, solution, "Logistic regression by Firth’s penalised likelihood")
    from_basis = np.linalg.inv(estimate.to_basis)
    return replace(
        estimate,
        covariance=from_basis @ top.covariance @ from_basis.T,
        errors_label="Ranges and p-values are from the profile likelihood",
        profile=partial(penalised.profile, top),
    )


METHOD = Method(firth, MethodTraits(always_finite=True), families=("binomial",), links=("logit",))

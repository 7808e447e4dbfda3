"""A generalised model refitted with a set of faults allowed for.

At its maximum it is a least-squares problem whose spread follows the mean, so candidates are screened as for a line.
Sets of faults are scored on the true likelihood.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask, part_of
from reportgen.diagnosis.fault import FaultSet, LinkedErrors, OtherFamily, every, without
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.refit import Refit, kept_rows, layout_under, whitened_step
from reportgen.diagnosis.working import Layout, Working
from reportgen.models.family import Family, Outcomes
from reportgen.models.irls import Solution, first_guess, maximise

TOLERANCE = 0.05  # of the deviance, which is all that the score needs
# Sizes are in residual standard deviations on the link's scale, and one is taken to lie within these bounds. Beside
# a single yes or no any curve would seem small, and beside a count in the thousands none would.
LEAST_SCATTER, MOST_SCATTER = 0.15, 1.0


@dataclass(frozen=True, kw_only=True)
class GeneralisedRefit(Refit):
    family: Family  # with its shape estimated
    mean: Floats  # on every row
    credit: float  # to the deviance, from allowing for linked errors

    @cached_property
    def sigma(self) -> float:
        return math.sqrt(self.family.dispersion / (1 + self.noise.shared))

    @cached_property
    def outcomes(self) -> Outcomes:
        """Of the kept rows."""
        return self.working.outcomes if isinstance(self.kept, slice) else self.working.outcomes.take(self.kept)

    @cached_property
    def deviance(self) -> float:
        return -2 * self.family.log_likelihood(self.outcomes, self.mean[self.kept]) - self.credit

    @cached_property
    def expected(self) -> Floats:
        return self.mean

    @cached_property
    def surprises(self) -> Floats:
        """Each row's deviance residual, which is nearer to normal than its miss is."""
        outcomes = self.working.outcomes
        squares = self.family.unit_deviance(outcomes.y, self.mean).clip(0) * outcomes.trials / self.family.dispersion
        return np.asarray(np.sign(outcomes.y - self.mean) * np.sqrt(squares))

    @property
    def scatter(self) -> float:
        return math.sqrt(max(float(np.mean(self.errors**2)), self.family.dispersion))

    @property
    def size_factor(self) -> float:
        scatter = self.sigma / math.sqrt(float(np.mean(self.spread[self.kept] ** -2.0)))
        return scatter / min(max(scatter, LEAST_SCATTER), MOST_SCATTER)

    def distance_of(self, positions: Ints) -> Floats:
        return np.asarray(self.surprises[positions] / np.sqrt(1 + self.leverage_of(positions).clip(0, 10)))

    def miss_of(self, positions: Ints) -> Floats:
        return self.surprises[positions]

    def _fall_in_deviance(self, explained: float, columns: int) -> float:
        return explained / self.sigma**2


def generalised_refit(working: Working, fault_set: FaultSet) -> GeneralisedRefit:
    layout, kept = layout_under(working, fault_set), kept_rows(working, fault_set)
    solution = working.memory.once(
        ("solution", without(fault_set, LinkedErrors)), lambda: _solved(working, fault_set, layout, kept)
    )
    family, outcomes = solution.family, working.outcomes
    linear = solution.linear if isinstance(kept, slice) else layout.q @ solution.coordinates + working.offset
    mean = solution.mean if isinstance(kept, slice) else family.link.mean(linear)
    information = np.maximum(family.information(outcomes, linear, mean), 1e-12)
    residual, spread = family.pull(outcomes, linear, mean).score / information, information**-0.5
    time, clusters = (None if each is None else each[kept] for each in (working.time, working.clusters))
    noise = Noise(time, clusters, spread[kept])
    for link in every(fault_set, LinkedErrors):
        noise = link.estimated(noise, noise.levelled(residual[kept]), fault_set, working, kept)
    gram, step = whitened_step(layout.q, residual, noise, kept)
    coordinates, errors, credit = solution.coordinates, noise.levelled(residual[kept]), 0.0
    if noise.correlated:
        before, coordinates, residual = float(errors @ errors), coordinates + step, residual - layout.q @ step
        errors = noise.whitened(residual[kept])
        credit = len(errors) * math.log(before / float(errors @ errors)) - replace(noise, spread=None).log_determinant()
    return GeneralisedRefit(
        working, fault_set, layout, kept, noise, {}, spread, gram, coordinates, residual, errors,
        family=family, mean=mean, credit=credit,
    )  # fmt: skip


def _solved(working: Working, fault_set: FaultSet, layout: Layout, kept: Mask | slice) -> Solution:
    fit, family = working.fit, working.fit.family
    as_fitted = working.index is None and fit.sample.weights is None and fit.method.plain and not fit.estimate.groups
    if as_fitted and not without(fault_set, LinkedErrors) and fit.estimate.solution and fit.estimate.diverging is None:
        return fit.estimate.solution
    for fault in every(fault_set, OtherFamily):
        family = fault.family(family)
    columns, outcomes, offset = layout.q[kept], working.outcomes, working.offset
    if not isinstance(kept, slice):
        outcomes, offset = outcomes.take(kept), part_of(offset, kept)
    if family.link is fit.family.link and fit.estimate.diverging is None and isinstance(kept, slice):
        start = layout.q.T @ (working.take(fit.linear_predictor) - working.offset)
    else:
        start = first_guess(family, outcomes, columns, offset)
    tolerance = TOLERANCE * outcomes.total_weight / len(outcomes.y)
    return maximise(family, outcomes, columns, offset, start, tolerance, spent=working.spent)

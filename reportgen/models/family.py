"""What a family of responses is. Each has a module in `families/`, named as in the config."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import ClassVar, NamedTuple, Self

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask, part_of
from reportgen.core.cores import in_parts
from reportgen.formula.sample import Sample
from reportgen.models.links import Link
from reportgen.results.estimates import FamilyTraits


@dataclass(frozen=True)
class Outcomes:
    """A response as a family reads it. A row counts as many times as its weight."""

    y: Floats  # with trials, the share that succeed
    trials: Floats | float = 1.0
    weights: Floats | float = 1.0

    @cached_property
    def prior(self) -> Floats | float:
        return self.trials * self.weights

    @cached_property
    def distinct(self) -> tuple[Floats, Floats]:
        """The different values, and each one's share of the weight."""
        values, totals = np.unique(self.y, return_counts=True)
        if isinstance(self.weights, np.ndarray):
            totals = np.bincount(np.searchsorted(values, self.y), self.weights)
        return values, totals / totals.sum()

    def take(self, index: Ints | Mask | slice) -> "Outcomes":
        return Outcomes(self.y[index], part_of(self.trials, index), part_of(self.weights, index))

    def average(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights if isinstance(self.weights, np.ndarray) else None))

    def total(self, values: Callable[["Outcomes", Floats], Floats], mean: Floats) -> Floats:
        """The weighted sum of one figure, or of several, that is worked out from each row and its mean."""

        def of_part(part: slice) -> Floats:
            some = self.take(part)
            found = values(some, mean[part])
            return np.asarray(found @ some.weights if np.ndim(some.weights) else found.sum(axis=-1) * some.weights)

        return np.asarray(sum(in_parts(of_part, len(mean))))

    @cached_property
    def total_weight(self) -> float:
        return float(np.sum(self.weights) if np.ndim(self.weights) else self.weights * len(self.y))


class Pull(NamedTuple):
    """Each row's first derivative of the log likelihood along its linear predictor, and minus its second."""

    score: Floats
    curvature: Floats


@dataclass(frozen=True)
class Family:
    link: Link
    dispersion: float = 1.0  # the multiple of `variance` that the spread is

    traits: ClassVar[FamilyTraits]
    links: ClassVar[tuple[Link, ...]]  # the usual one first
    allowed: ClassVar[str] = ""  # what its response must be, and what to use if it is not
    uses_t: ClassVar[bool] = False  # its dispersion is estimated from the residuals
    has_likelihood: ClassVar[bool] = True  # or else `log_density` is that of a like family, for the diagnosis alone
    shapes: ClassVar[int] = 0  # parameters of its likelihood besides the coefficients

    def variance(self, mean: Floats) -> Floats:
        raise NotImplementedError

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        raise NotImplementedError

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        """Of each row, unweighted."""
        raise NotImplementedError

    def cdf(self, y: Floats, mean: Floats, trials: Floats | float = 1.0) -> Floats:
        """The chance of `y` or less, where `y` counts successes if there are trials."""
        raise NotImplementedError

    def impossible(self, outcomes: Outcomes) -> Mask:
        raise NotImplementedError

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        """With its shape estimated at these means."""
        return self

    @property
    def theta(self) -> float:
        return math.nan

    def pull(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Pull:
        slope = self.link.slope(linear, mean)
        ratio = slope / self.variance(mean) * outcomes.prior
        return Pull((outcomes.y - mean) * ratio, slope * ratio)

    def information(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Floats:
        """Each row's expected curvature: its weight in the least-squares problem that the fit amounts to."""
        return self.link.slope(linear, mean) ** 2 / self.variance(mean) * outcomes.prior

    def deviance(self, outcomes: Outcomes, mean: Floats) -> float:
        """What the fit makes least while the shape stays as it is."""
        return float(outcomes.total(lambda some, own: self.unit_deviance(some.y, own) * some.trials, mean))

    def log_likelihood(self, outcomes: Outcomes, mean: Floats) -> float:
        return float(outcomes.total(self.log_density, mean))

    def pearson(self, outcomes: Outcomes, mean: Floats, rank: int) -> float:
        """The dispersion that the residuals show in a row of weight 1."""
        squares = outcomes.total(lambda some, own: (some.y - own) ** 2 / self.variance(own) * some.trials, mean)
        return float(squares) / outcomes.total_weight * len(mean) / max(len(mean) - rank, 1)


def family_named(name: str | None, link: str | None = None) -> Family:
    kind: type[Family] = import_module(f"reportgen.models.families.{name or 'gaussian'}").FAMILY
    return kind(next((each for each in kind.links if each.name == link), kind.links[0]))


def outcomes_of(sample: Sample) -> Outcomes:
    trials, weights = (1.0 if each is None else each for each in (sample.trials, sample.weights))
    return Outcomes(sample.y, trials, weights)

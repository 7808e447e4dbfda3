"""The least-squares problem on which faults are sought: some or all of the rows, weighted and in time order."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints, sketch
from reportgen.core.memory import Memory
from reportgen.diagnosis.predictors import ORDER, WEIGHT, Predictor, predictors
from reportgen.formula.sample import Sample
from reportgen.formula.syntax import quote
from reportgen.models.basis import Basis, factorise, row_products, row_squares
from reportgen.models.columns import independent_part, unit_rows
from reportgen.models.estimate import Weighted
from reportgen.models.family import Outcomes, outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.links import LOGIT
from reportgen.models.sequence import timeline
from reportgen.models.subsets import search_rows

# On the fewest, a fault at its threshold still gains three times its price. Wide designs get fewer, as each costs more.
SEARCH_ROWS, FEWEST_ROWS, SEARCH_CELLS = 5000, 2000, 200_000
ROWS_PER_COLUMN = 10
FAR_OUT, MOST_REMOTE = 20, 100  # times the mean leverage; and how many such rows join a sample
NEARLY_SPANNED = 100  # how far a column must be magnified to show what is new in it
RUN_LENGTH = 100  # ordered or clustered rows are sampled in runs, so that neighbours stay together
NEW_SERIES = 10**6  # steps of time between one cluster and the next


@dataclass(frozen=True)
class Layout:
    """A weighted response and orthonormal columns: the formula's own, then any that faults add."""

    q: Floats
    y: Floats
    own: int  # how many of the columns are the formula's
    to_beta: Floats  # from coordinates to the formula's coefficients
    to_added: Mapping[Hashable, Floats]  # and to those of each fault that adds columns
    floor: float  # the least error variance that rounding in the response allows

    @cached_property
    def leverage(self) -> Floats:
        return row_squares(self.q)

    @cached_property
    def coordinates(self) -> Floats:
        return self.q.T @ self.y

    @cached_property
    def residual(self) -> Floats:
        return self.y - self.q @ self.coordinates

    def extended(self, parts: Mapping[Hashable, Floats]) -> "Layout":
        """With further weighted columns."""
        added = np.column_stack([*parts.values()])
        overlap = self.q.T @ added
        extra, transform = independent_part(added, added - self.q @ overlap)
        if np.abs(transform).max(initial=0) * np.abs(added).max() > NEARLY_SPANNED:  # a second pass undoes the rounding
            extra, again = independent_part(extra, extra - self.q @ (self.q.T @ extra))
            transform = transform @ again
        to_added = np.column_stack([np.zeros((len(transform), self.own)), transform])
        to_own = np.column_stack([np.eye(self.own), -overlap @ transform])
        to_each = np.split(to_added, np.cumsum([part.shape[1] for part in parts.values()])[:-1])
        q = np.column_stack([self.q, extra])
        return Layout(q, self.y, self.own, self.to_beta @ to_own, dict(zip(parts, to_each, strict=True)), self.floor)


class Screen(NamedTuple):
    """For a quick look at every numeric driver: a row for each, centred and of unit length."""

    names: list[str]
    straight: Floats
    bowed: Floats


class Grouping(NamedTuple):
    codes: Ints  # each row's group
    sizes: Ints


@dataclass
class Working:
    """Rows are in time order if there is one. `index` gives each one's place in the sample; None if it is the same."""

    fit: Fit
    index: Ints | None
    time: Ints | None = None  # steps along the order
    memory: Memory = field(default_factory=Memory)

    @property
    def data(self) -> Weighted:
        return self.fit.data

    @property
    def sample(self) -> Sample:
        return self.data.sample

    @property
    def n(self) -> int:
        return len(self.y)

    def take(self, values: Floats) -> Floats:
        return values if self.index is None else values[self.index]

    def in_sample(self, positions: Ints) -> Ints:
        return positions if self.index is None else self.index[positions]

    def place_of(self, positions: Ints) -> Ints:
        """The inverse of `in_sample`, for a problem of every row."""
        if self.index is None:
            return positions
        places = np.empty(self.n, int)
        places[self.index] = np.arange(self.n)
        return places[positions]

    @cached_property
    def y(self) -> Floats:
        return self.take(self.sample.y)

    @cached_property
    def offset(self) -> Floats | float:
        return 0.0 if self.sample.offset is None else self.take(self.sample.offset)

    @cached_property
    def outcomes(self) -> Outcomes:
        """Whole weights count cases, if the family fixes the spread. Any others are taken only as relative."""
        whole, weights = outcomes_of(self.sample), self.sample.weights
        if weights is not None and ((weights % 1).any() or not self.data.family.traits.fixed_dispersion):
            whole = replace(whole, weights=weights / weights.mean())
        return whole if self.index is None else whole.take(self.index)

    @cached_property
    def root_weights(self) -> Floats:
        root = self.data.root_weights
        return np.broadcast_to(1.0, self.n) if root is None else self.take(root)

    @cached_property
    def clusters(self) -> Ints | None:
        cluster = self.sample.cluster
        return None if cluster is None else np.cumsum(np.r_[0, np.diff(self.take(cluster.values)) != 0])

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        found = predictors(self.sample)
        return found if self.index is None else {name: each.take(self.index) for name, each in found.items()}

    @cached_property
    def drivers(self) -> dict[str, Predictor]:
        """The predictors, and the order if it is not one of them."""
        name, order = self.sample.spec.order, self.sample.order
        if name is None or order is None or name in self.predictors:
            return self.predictors
        return {**self.predictors, ORDER: Predictor(quote(name), (name,), self.take(order.values))}

    @cached_property
    def spread_drivers(self) -> dict[str, Predictor]:
        """And the weights, which may be too strong or too weak."""
        if self.data.root_weights is None:
            return self.drivers
        return {**self.drivers, WEIGHT: Predictor(f"({self.sample.spec.weights})", (), self.root_weights**2)}

    @cached_property
    def screen(self) -> Screen:
        names = [name for name, driver in self.drivers.items() if not driver.levels and driver.distinct > 1]
        straight = unit_rows(np.array([self.drivers[name].clipped(0.05) for name in names]).reshape(len(names), self.n))
        squares = straight**2
        return Screen(names, straight, unit_rows(squares - straight * row_products(squares, straight)[:, None]))

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        """Of each factor or two-valued predictor."""
        codes = {
            name: (each.values if each.levels else each.values > each.smallest).astype(np.intp)
            for name, each in self.predictors.items()
            if each.levels or each.distinct == 2
        }
        return {name: Grouping(each, np.bincount(each)) for name, each in codes.items()}

    @cached_property
    def layout(self) -> Layout:
        """Of the model as it stands."""
        basis = self.data.basis
        if self.n == len(basis.q):
            return self._laid_out(basis, self.take(basis.q), self.y)
        return self.layout_of(self.take(self.sample.x), self.y)

    def layout_of(self, x: Floats, y: Floats) -> Layout:
        root = None if self.data.root_weights is None else self.root_weights
        basis = factorise(x, intercept=self.sample.intercept, root_weights=root)
        return self._laid_out(basis, basis.q, y)

    def weighted(self, values: Floats) -> Floats:
        return values if self.data.root_weights is None else (values.T * self.root_weights).T

    def _laid_out(self, basis: Basis, q: Floats, y: Floats) -> Layout:
        floor = self._resolution**2 / 12 * float(self.root_weights.min()) ** 2
        return Layout(q, self.weighted(y - self.offset), basis.rank, basis.coefficients(np.eye(basis.rank)), {}, floor)

    @cached_property
    def _resolution(self) -> float:
        """The step to which the response seems rounded: two rounds of Euclid's algorithm on its values."""
        values = self.y[sketch(self.n, SEARCH_ROWS)]
        noise = 1e-10 * float(np.abs(values).max())
        least = np.inf
        for _ in range(2):
            gaps = np.diff(np.sort(values))
            values = gaps[gaps > noise]
            least = values.min(initial=least)
        return least if np.isfinite(least) else noise


def _remote_rows(leverage: Floats) -> Ints:
    """The furthest, and ever fewer towards the bulk. A sample would miss them, and with them a curve in a long tail."""
    remote = np.flatnonzero(leverage > FAR_OUT * leverage.mean())
    ranks: Ints = np.geomspace(1, max(len(remote), 1), min(len(remote), MOST_REMOTE)).astype(int) - 1
    return remote[np.argsort(-leverage[remote], kind="stable")[ranks]]


def _telling_rows(fit: Fit, most: int, rng: np.random.Generator) -> Ints:
    """Of a logistic model, as many events as others. That moves only its intercept, and rare events are not lost."""
    y = fit.sample.y
    if len(y) <= most or not (fit.family.link is LOGIT and fit.sample.binary and fit.sample.intercept):
        return search_rows(len(y), most, rng)
    rarer, commoner = sorted((np.flatnonzero(y == value) for value in (0, 1)), key=len)
    rarer = rarer[search_rows(len(rarer), most // 2, rng)]
    return np.asarray(np.r_[rarer, commoner[search_rows(len(commoner), most - len(rarer), rng)]])


def working_problems(fit: Fit) -> tuple[Working, Working]:
    """The problem to search, which is a seeded sample when the rows are many, and the problem of every row."""
    data, sample, leverage, n = fit.data, fit.sample, fit.leverage, len(fit.leverage)
    most = max(min(SEARCH_ROWS, SEARCH_CELLS // data.basis.rank), FEWEST_ROWS, ROWS_PER_COLUMN * data.basis.rank)
    rng = np.random.default_rng(0)
    if sample.order is None and sample.cluster is None:
        rows = np.union1d(_telling_rows(fit, most, rng), _remote_rows(leverage))
        # Sorted, so that the file's order changes nothing.
        searched = Working(fit, rows[np.argsort(sample.y[rows], kind="stable")])
        return searched, searched if n <= most else Working(fit, None)
    line = timeline(sample)
    if line.tied.any() or sample.order is None:
        shuffled = np.empty(n, int)  # the file may be sorted by anything, so its order must break no tie
        shuffled[np.lexsort([leverage.round(12), sample.y])] = rng.permutation(n)
        line = timeline(sample, tie_break=shuffled)
    time = None if sample.order is None else np.cumsum(np.r_[0, np.where(line.follows, 1, NEW_SERIES)])
    whole = Working(fit, None if (np.diff(line.index) > 0).all() else line.index, time)
    if n <= most:
        return whole, whole
    rows = (search_rows(n // RUN_LENGTH, most // RUN_LENGTH, rng)[:, None] * RUN_LENGTH + np.arange(RUN_LENGTH)).ravel()
    return Working(fit, line.index[rows], None if time is None else time[rows]), whole

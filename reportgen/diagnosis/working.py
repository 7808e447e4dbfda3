"""The least-squares problem on which faults are sought: some or all of the rows, weighted and in time order."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from reportgen.core.arrays import Floats, Ints, sketch
from reportgen.core.memory import Memory
from reportgen.diagnosis.predictors import ORDER, WEIGHT, Predictor, predictors
from reportgen.formula.sample import Sample
from reportgen.formula.syntax import quote
from reportgen.models.basis import factorise, row_products, row_squares
from reportgen.models.columns import independent_part, unit_rows
from reportgen.models.estimate import Weighted
from reportgen.models.family import Outcomes, outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.groups.sweep import Sweep

Values = TypeVar("Values", Floats, Ints)

SKETCH_ROWS = 5000
NEARLY_SPANNED = 100  # how far a column must be magnified to show what is new in it
ROWS_PER_LEVEL = 1.9  # in a sample, with fewer an absorbed factor is taken as the whole fit found it


@dataclass(frozen=True)
class Layout:
    """A weighted response and orthonormal columns: the formula's own, then any that faults add."""

    q: Floats
    y: Floats
    own: int  # how many of the columns are the formula's
    to_beta: Floats  # from coordinates to the formula's coefficients
    to_added: Mapping[Hashable, Floats]  # and to those of each fault that adds columns
    floor: float  # the least error variance that rounding in the response allows
    removed: Floats | float = 0.0  # from the response to leave `y`: the offset, and what the groups account for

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
        return replace(self, q=q, to_beta=self.to_beta @ to_own, to_added=dict(zip(parts, to_each, strict=True)))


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

    def take(self, values: Values) -> Values:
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
        """With the part of any groups that are not fitted again here."""
        fit, own = self.fit, 0.0 if self.sample.offset is None else self.take(self.sample.offset)
        if not (groups := fit.estimate.groups):
            return own
        if not fit.linear:
            return self.take(fit.linear_predictor) - self.prepared(self.take(self.sample.x) @ fit.beta[:, None])[:, 0]
        held = [at for at in range(len(groups.effects)) if at not in self._swept_groupings]
        return own + self.take(groups.part(held)) if held else own

    @cached_property
    def _swept_groupings(self) -> list[int]:
        whole = self.sample.mixed or self.n == len(self.sample.y)
        return [
            at
            for at, each in enumerate(self.sample.groupings)
            if whole or self.n >= ROWS_PER_LEVEL * len(np.unique(self.take(each.codes)))
        ]

    @cached_property
    def sweep(self) -> Sweep | None:
        if not (groups := self.fit.estimate.groups) or not self._swept_groupings:
            return None
        return groups.sweep if self.index is None else groups.sweep.of_rows(self.index, self._swept_groupings)

    @property
    def spent(self) -> int:
        """The degrees of freedom that absorbed levels take."""
        return self.sweep.spent if self.sweep else 0

    def prepared(self, columns: Floats) -> Floats:
        """As the layout has them: weighted, and with the groups allowed for."""
        if self.sweep is None:
            return self.weighted(columns)
        if self.fit.linear or (root := self.sweep.root) is None:
            return self.sweep.swept(self.weighted(columns))
        return self.sweep.swept(columns * root[:, None]) / root[:, None]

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
        if cluster is None or self.n == len(cluster.values):
            return None if cluster is None else self.take(cluster.values).astype(np.intp)
        return np.unique(self.take(cluster.values), return_inverse=True)[1]

    @property
    def is_panel(self) -> bool:
        return bool(self.sample.cluster or self.sample.unit)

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
        basis, estimate = self.data.basis, self.fit.estimate
        if self.n < len(basis.q) or (estimate.groups and not self.fit.linear):
            return self.layout_of(self.take(self.sample.x), self.y)
        if estimate.groups:
            return self._laid_out(self.take(estimate.q), basis.coefficients(estimate.to_basis), self.y)
        return self._laid_out(self.take(basis.q), basis.coefficients(np.eye(basis.rank)), self.y)

    def layout_of(self, x: Floats, y: Floats) -> Layout:
        root = None if self.data.root_weights is None else self.root_weights
        basis = factorise(x * self.fit.kept if self.sweep else x, intercept=self.sample.intercept, root_weights=root)
        if self.sweep is None:
            return self._laid_out(basis.q, basis.coefficients(np.eye(basis.rank)), y)
        q, to_basis = independent_part(basis.q, self.prepared(basis.q if root is None else basis.q / root[:, None]))
        return self._laid_out(q, basis.coefficients(to_basis), y)

    def with_response(self, layout: Layout, y: Floats) -> Layout:
        if self.sweep is None or not self.fit.linear:
            return replace(layout, y=self.weighted(y - self.offset), removed=self.offset)
        swept = self.prepared((y - self.offset)[:, None])[:, 0]
        return replace(layout, y=swept, removed=y - swept / self.root_weights)

    def weighted(self, values: Floats) -> Floats:
        return values if self.data.root_weights is None else (values.T * self.root_weights).T

    def _laid_out(self, q: Floats, to_beta: Floats, y: Floats) -> Layout:
        floor = self._resolution**2 / 12 * float(self.root_weights.min()) ** 2
        return self.with_response(Layout(q, y, q.shape[1], to_beta, {}, floor), y)

    @cached_property
    def _resolution(self) -> float:
        """The step to which the response seems rounded: two rounds of Euclid's algorithm on its values."""
        values = self.y[sketch(self.n, SKETCH_ROWS)]
        noise = 1e-10 * float(np.abs(values).max())
        least = np.inf
        for _ in range(2):
            gaps = np.diff(np.sort(values))
            values = gaps[gaps > noise]
            least = values.min(initial=least)
        return least if np.isfinite(least) else noise

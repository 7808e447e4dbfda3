"""The rows on which faults are sought, and their design and response under each account."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, sketch
from reportgen.faults.columns import bend_columns
from reportgen.faults.kinds import ORDER, WEIGHT, Bend, Rescale
from reportgen.faults.predictors import Predictor, predictors
from reportgen.fit.basis import factorise, row_squares
from reportgen.fit.estimate import Weighted
from reportgen.fit.sequence import timeline
from reportgen.fit.subsets import search_rows
from reportgen.formula.sample import Sample
from reportgen.formula.syntax import quote

# On the fewest, a fault at its threshold still gains three times its price. Wide designs get fewer, as each costs more.
SEARCH_ROWS, FEWEST_ROWS, SEARCH_CELLS = 5000, 2000, 200_000
ROWS_PER_COLUMN = 10
FAR_OUT, MOST_REMOTE = 20, 100  # times the mean leverage; and how many such rows join a sample
NEARLY_SPANNED = 100  # how far a column must be magnified to show what is new in it
RUN_LENGTH = 100  # ordered or clustered rows are sampled in runs, so that neighbours stay together
NEW_SERIES = 10**6  # steps of time between one cluster and the next


@dataclass(frozen=True)
class Layout:
    """A weighted response and orthonormal columns: the formula's own, then those of any bends."""

    q: Floats
    y: Floats
    own: int  # how many of the columns are the formula's
    to_beta: Floats  # from coordinates to the formula's coefficients
    to_bends: tuple[Floats, ...]  # and to those of each bend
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


@dataclass
class Problem:
    """Rows are in time order if there is one. `index` gives each one's place in the sample; None if it is the same."""

    data: Weighted
    index: Ints | None
    time: Ints | None = None  # steps along the order
    _layouts: dict[tuple[Rescale | None, tuple[Bend, ...]], Layout] = field(default_factory=dict)
    _columns: dict[Bend, Floats] = field(default_factory=dict)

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
    def screen(self) -> tuple[list[str], Floats, Floats]:
        """For a quick look at every numeric driver: their names, and a straight and a bowed unit column of each."""
        names = [name for name, driver in self.drivers.items() if not driver.levels and driver.distinct > 1]
        straight = unit_rows(np.array([self.drivers[name].clipped(0.05) for name in names]).reshape(len(names), self.n))
        squares = straight**2
        return names, straight, unit_rows(squares - straight * np.einsum("ij,ij->i", squares, straight)[:, None])

    @cached_property
    def groupings(self) -> dict[str, tuple[Ints, Ints]]:
        """For each factor or two-valued predictor, every row's group and every group's size."""
        codes = {
            name: (each.values if each.levels else each.values > each.smallest).astype(np.intp)
            for name, each in self.predictors.items()
            if each.levels or each.distinct == 2
        }
        return {name: (each, np.bincount(each)) for name, each in codes.items()}

    def layout(self, rescale: Rescale | None = None, bends: tuple[Bend, ...] = ()) -> Layout:
        if (rescale, bends) not in self._layouts:
            made = self._bent(self.layout(rescale), bends) if bends else self._scaled(rescale)
            self._layouts[rescale, bends] = made
        return self._layouts[rescale, bends]

    def forget(self) -> None:
        self._layouts.clear()
        self._columns.clear()

    def weighted_columns(self, bend: Bend) -> Floats:
        if bend not in self._columns:
            columns = (
                bend_columns(bend, self.drivers, centred=self.data.has_constant)
                if bend.predictors
                else np.ones((self.n, 1))
            )
            self._columns[bend] = columns * self.root_weights[:, None]
        return self._columns[bend]

    def _scaled(self, rescale: Rescale | None) -> Layout:
        y = self.y if rescale is None else self.rescaled(rescale, self.y)
        floor = self._resolution**2 / 12 * float(self.root_weights.min()) ** 2
        weighted = y if self.data.root_weights is None else y * self.root_weights
        if rescale is not None and not rescale.logged:
            return replace(self.layout(), y=weighted, floor=floor)
        basis = self.data.basis
        if rescale is None and self.n == len(basis.q):
            q = self.take(basis.q)
        else:
            x = self.take(self.sample.x) if self.index is not None else self.sample.x.copy(order="F")
            for name in rescale.logged if rescale else ():
                values = self.predictors[name].values
                holding = [j for term in self.sample.terms if name in term.variables for j in term.columns]
                x[:, holding] *= (np.log(values) / values)[:, None]
            root = None if self.data.root_weights is None else self.root_weights
            basis = factorise(x, intercept=self.sample.intercept, root_weights=root)
            q = basis.q
        return Layout(q, weighted, basis.rank, basis.coefficients(np.eye(basis.rank)), (), floor)

    def _bent(self, base: Layout, bends: tuple[Bend, ...]) -> Layout:
        parts = [self.weighted_columns(bend) for bend in bends]
        added = np.column_stack(parts)
        overlap = base.q.T @ added
        extra, transform = independent_part(added, added - base.q @ overlap)
        if np.abs(transform).max(initial=0) * np.abs(added).max() > NEARLY_SPANNED:  # a second pass undoes the rounding
            extra, again = independent_part(extra, extra - base.q @ (base.q.T @ extra))
            transform = transform @ again
        to_added = np.column_stack([np.zeros((len(transform), base.own)), transform])
        to_own = np.column_stack([np.eye(base.own), -overlap @ transform])
        to_bends = np.split(to_added, np.cumsum([part.shape[1] for part in parts])[:-1])
        return Layout(
            np.column_stack([base.q, extra]), base.y, base.own, base.to_beta @ to_own, (*to_bends,), base.floor
        )

    def rescaled(self, rescale: Rescale, y: Floats) -> Floats:
        """Box and Cox's form, in which likelihoods on different scales can be compared."""
        middle = self._geometric_mean(rescale.shift)
        ratio = (y + rescale.shift) / middle
        if self.sample.intercept:
            shape: Floats = np.log(ratio) if rescale.power == 0 else (ratio**rescale.power - 1) / rescale.power
        else:
            shape = np.log(y + rescale.shift) if rescale.power == 0 else ratio**rescale.power / rescale.power
        return middle * shape

    def restored(self, rescale: Rescale, values: Floats) -> Floats:
        middle, power, centred = self._geometric_mean(rescale.shift), rescale.power, self.sample.intercept
        if power == 0:
            shifted: Floats = np.exp(values / middle) * (middle if centred else 1)
        else:
            shifted = middle * np.maximum(values / middle * power + centred, 1e-9) ** (1 / power)
        return shifted - rescale.shift

    def _geometric_mean(self, shift: float) -> float:
        return float(np.exp(np.log(self.y + shift).mean()))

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


def independent_part(columns: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Orthonormal columns for `rest`, less what is only rounding beside `columns`, and the transform to them."""
    lengths = np.sqrt(row_squares(columns.T)) + 1e-150
    variances, directions = np.linalg.eigh(rest.T @ rest / np.outer(lengths, lengths))
    real = variances > 1e-11
    transform = directions[:, real] / np.sqrt(variances[real]) / lengths[:, None]
    return rest @ transform, transform


def unit_rows(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(row_squares(centred))[:, None]
    return centred / np.where(lengths > 1e-12 * np.abs(centred).max(initial=0), lengths, np.inf)


def _remote_rows(leverage: Floats) -> Ints:
    """The furthest, and ever fewer towards the bulk. A sample would miss them, and with them a curve in a long tail."""
    remote = np.flatnonzero(leverage > FAR_OUT * leverage.mean())
    ranks: Ints = np.geomspace(1, max(len(remote), 1), min(len(remote), MOST_REMOTE)).astype(int) - 1
    return remote[np.argsort(-leverage[remote], kind="stable")[ranks]]


def problems(data: Weighted, leverage: Floats) -> tuple[Problem, Problem]:
    """The problem to search, which is a seeded sample when the rows are many, and the problem of every row."""
    sample, n = data.sample, len(data.y)
    most = max(min(SEARCH_ROWS, SEARCH_CELLS // data.basis.rank), FEWEST_ROWS, ROWS_PER_COLUMN * data.basis.rank)
    rng = np.random.default_rng(0)
    if sample.order is None and sample.cluster is None:
        rows = np.union1d(search_rows(n, most, rng), _remote_rows(leverage))
        # Sorted, so that the file's order changes nothing.
        searched = Problem(data, rows[np.argsort(sample.y[rows], kind="stable")])
        return searched, searched if n <= most else Problem(data, None)
    # Rows that tie in time are shuffled: the file may be sorted by anything.
    line = timeline(sample)
    if line.tied.any() or sample.order is None:
        shuffled = np.empty(n, int)
        shuffled[np.lexsort([leverage.round(12), sample.y])] = rng.permutation(n)
        line = timeline(sample, tie_break=shuffled)
    time = None if sample.order is None else np.cumsum(np.r_[0, np.where(line.follows, 1, NEW_SERIES)])
    whole = Problem(data, None if (np.diff(line.index) > 0).all() else line.index, time)
    if n <= most:
        return whole, whole
    rows = (search_rows(n // RUN_LENGTH, most // RUN_LENGTH, rng)[:, None] * RUN_LENGTH + np.arange(RUN_LENGTH)).ravel()
    return Problem(data, line.index[rows], None if time is None else time[rows]), whole

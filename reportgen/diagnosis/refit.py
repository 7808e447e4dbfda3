"""The model fitted with a set of faults allowed for, and how well it then describes the data."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.core.memory import Memory
from reportgen.diagnosis.fault import (
    AddedColumns,
    FaultSet,
    LinkedErrors,
    NewScale,
    RowsLeftOut,
    VaryingSpread,
    every,
    only,
    without,
)
from reportgen.diagnosis.noise import Noise, log_spread_slopes, relative_spread
from reportgen.diagnosis.predictors import Predictor
from reportgen.diagnosis.working import Layout, Working
from reportgen.models.basis import row_squares, scaled_gram
from reportgen.models.columns import independent_part
from reportgen.models.subsets import RIDGE

SPILL_ROUNDS = 8
ONE_ROUND_ROWS = 1000  # with more, the first residuals already tell the noise well enough


@dataclass(frozen=True)
class SpreadPart:
    driver: Predictor
    slopes: Floats
    log_spread: Floats  # on every row


class Gain(NamedTuple):
    deviance: float  # the fall in it
    columns: int  # that are new


@dataclass(frozen=True)
class Refit:
    working: Working
    fault_set: FaultSet
    layout: Layout
    kept: Mask | slice
    noise: Noise
    parts: dict[VaryingSpread, SpreadPart]
    spread: Floats  # relative standard deviations, on every row
    gram: Floats  # of the kept, whitened columns
    coordinates: Floats
    residual: Floats  # weighted, on every row
    errors: Floats  # whitened, on the kept rows
    memory: Memory = field(default_factory=Memory)  # for what the faults work out from it

    @property
    def df(self) -> int:
        return self.own_df - (len(self.gram) - self.layout.own)

    @property
    def own_df(self) -> int:
        """Before any columns are added to the formula's."""
        return len(self.errors) - self.layout.own - self.working.spent

    @cached_property
    def bad_rows(self) -> Ints:
        return np.array(rows.positions if (rows := only(self.fault_set, RowsLeftOut)) else (), dtype=int)

    @cached_property
    def sigma(self) -> float:
        floor = self.layout.floor * (1 if self.noise.spread is None else float(np.mean(self.noise.spread**-2)))
        return math.sqrt(max(float(self.errors @ self.errors) / max(self.df, 1), floor))

    @property
    def errors_by_row(self) -> Floats:
        """With a zero for each row that is left out."""
        errors = np.zeros(self.working.n)
        errors[self.kept] = self.errors
        return errors

    @cached_property
    def inverse_root(self) -> Floats:
        """Takes the whitened columns to orthonormal ones."""
        return np.linalg.inv(np.linalg.cholesky(self.gram)).T

    @cached_property
    def white(self) -> Floats:
        """The kept rows of the columns, whitened like the errors."""
        return self.noise.whitened(self.layout.q[self.kept])

    @cached_property
    def levelled_gram(self) -> Floats:
        """Of every row, with only the spread divided out."""
        identity = np.eye(len(self.gram))
        return (scaled_gram(self.layout.q, 1 / self.spread) if self.parts else identity) + RIDGE * identity

    @cached_property
    def deviance(self) -> float:
        """Of the kept rows under normal errors, with the formula's coefficients and the spread integrated out."""
        own, df = self.layout.own, max(self.own_df, 1)
        sse = self.sigma**2 * max(self.df, 1)
        volume = float(np.linalg.slogdet(self.gram[:own, :own])[1]) + self.noise.log_determinant()
        return df * math.log(math.pi * sse) - 2 * math.lgamma(df / 2) + volume

    @property
    def size_factor(self) -> float:
        """From a size beside the residuals to one that means as much as it does for a line."""
        return 1.0

    def departure(self, faults: Iterable[AddedColumns]) -> float:
        """How far these faults' columns move the mean, in residual standard deviations, less chance's share."""
        spanning = (np.vstack([self.layout.to_added[fault] for fault in faults]) @ self.inverse_root).T
        directions, _ = independent_part(spanning, spanning)
        whitened = np.linalg.solve(self.inverse_root, self.coordinates)
        explained = float(np.sum((whitened @ directions) ** 2)) / self.sigma**2
        return math.sqrt(max(explained - directions.shape[1], 0) / len(self.errors)) * self.size_factor

    def gain_from(self, fault: AddedColumns) -> Gain:
        """What adding its columns would do, by least squares alone."""
        columns, root = self.noise.whitened(_weighted_columns(self.working, fault)[self.kept]), self.inverse_root
        extra, _ = independent_part(columns, columns - self.white @ (root @ (root.T @ (self.white.T @ columns))))
        if not 0 < (added := extra.shape[1]) < self.df - 1:
            return Gain(0.0, 1)
        return Gain(self._fall_in_deviance(float(np.sum((self.errors @ extra) ** 2)), added), added)

    def _fall_in_deviance(self, explained: float, columns: int) -> float:
        sse = self.sigma**2 * self.df
        return self.df * math.log(sse / max(sse - explained, self.layout.floor * (self.df - columns), sse * 1e-12))

    def leverage_of(self, positions: Ints) -> Floats:
        return row_squares(self.layout.q[positions] @ self.inverse_root) / self.spread[positions] ** 2

    def distance_of(self, positions: Ints) -> Floats:
        """How far rows that were left out lie from what the kept rows predict, in standard deviations."""
        variance = self.spread[positions] ** 2 * (1 + self.noise.shared + self.leverage_of(positions))
        return self.residual[positions] / (self.sigma * np.sqrt(variance))

    def miss_of(self, positions: Ints) -> Floats:
        """The same, however unsure that prediction is."""
        return self.distance_of(positions) * np.sqrt(1 + self.leverage_of(positions))

    @cached_property
    def expected(self) -> Floats:
        """The fitted values of every row, on the formula's scale."""
        fitted = (self.layout.y - self.residual) / self.working.root_weights + self.layout.removed
        scale = only(self.fault_set, NewScale)
        return fitted if scale is None else scale.restored(self.working, fitted)

    @property
    def scatter(self) -> float:
        """The kept rows' typical miss, whatever their spread."""
        residual = self.residual[self.kept]
        return float(np.sqrt(max(float(residual @ residual) / self.df, self.layout.floor)))

    @cached_property
    def beta(self) -> Floats:
        return self.layout.to_beta @ self.coordinates

    @cached_property
    def standard_errors(self) -> Floats:
        """Of the formula's coefficients; NaN where there is none."""
        errors = self.sigma * np.sqrt(row_squares(self.layout.to_beta @ self.inverse_root))
        return np.where(errors > 0, errors, np.nan)

    @property
    def t(self) -> Floats:
        return self.beta / self.standard_errors


def linear_refit(working: Working, fault_set: FaultSet) -> Refit:
    layout, kept = layout_under(working, fault_set), kept_rows(working, fault_set)
    if working.sweep and not isinstance(kept, slice):
        key = ("unspilt", without(fault_set, VaryingSpread, LinkedErrors))
        layout = working.memory.once(key, partial(_unspilt, working, layout, np.flatnonzero(~kept)))
    gram: Floats = np.eye(layout.q.shape[1]) * (1 + RIDGE)
    step: Floats = np.zeros(len(gram))
    residual = layout.residual
    if bad := only(fault_set, RowsLeftOut):
        rows = list(bad.positions)
        gram = gram - layout.q[rows].T @ layout.q[rows]
        step = np.linalg.solve(gram, -layout.q[rows].T @ residual[rows])
        residual = residual - layout.q @ step

    time, clusters = (None if each is None else each[kept] for each in (working.time, working.clusters))
    noise = Noise(time, clusters)
    spreads, links = every(fault_set, VaryingSpread), every(fault_set, LinkedErrors)
    parts: dict[VaryingSpread, SpreadPart] = {}
    spread: Floats = np.broadcast_to(1.0, working.n)
    rounds = 1 if working.n > ONE_ROUND_ROWS and not (spreads and links) else 2
    for _ in range(rounds if spreads or links else 0):
        if spreads:
            parts = _spread_parts(working, layout, spreads, residual, kept, noise)
            spread = relative_spread(sum((part.log_spread for part in parts.values()), np.zeros(1)))
        noise = Noise(time, clusters, spread[kept] if spreads else None)
        for link in links:
            noise = link.estimated(noise, noise.levelled(residual[kept]), fault_set, working, kept)
        gram, step = whitened_step(layout.q, layout.residual, noise, kept)
        residual = layout.residual - layout.q @ step
    errors = noise.whitened(residual[kept])
    return Refit(
        working, fault_set, layout, kept, noise, parts, spread, gram, layout.coordinates + step, residual, errors
    )


def _unspilt(working: Working, layout: Layout, rows: Ints) -> Layout:
    """A bad row shifts its groups' effects, and with them its neighbours. This gives that shift back to the row."""
    assert working.sweep
    shifts, residual = np.zeros(working.n), layout.residual.copy()
    spilt = np.zeros(working.n)
    for _ in range(SPILL_ROUNDS):
        trial = np.zeros(working.n)
        trial[rows] = residual[rows]
        swept = working.sweep.swept(trial[:, None])[:, 0]
        move = swept - layout.q @ (layout.q.T @ swept)
        size = float(move @ residual / (move @ move + 1e-300))
        shifts, spilt, residual = shifts + size * trial, spilt + size * swept, residual - size * move
        if size**2 * (move @ move) < 0.01 * np.mean(residual**2):
            break
    change = shifts - spilt
    return replace(layout, y=layout.y + change, removed=layout.removed - change / working.root_weights)


def kept_rows(working: Working, fault_set: FaultSet) -> Mask | slice:
    if not (bad := only(fault_set, RowsLeftOut)):
        return slice(None)
    kept = np.ones(working.n, bool)
    kept[list(bad.positions)] = False
    return kept


def layout_under(working: Working, fault_set: FaultSet) -> Layout:
    return _layout(working, only(fault_set, NewScale), tuple(every(fault_set, AddedColumns)))


def _layout(working: Working, scale: NewScale | None, added: tuple[AddedColumns, ...]) -> Layout:
    def made() -> Layout:
        if added:
            return _layout(working, scale, ()).extended({each: _weighted_columns(working, each) for each in added})
        return scale.layout(working) if scale else working.layout

    return working.memory.once((scale, added), made)


def _weighted_columns(working: Working, fault: AddedColumns) -> Floats:
    return working.memory.once(fault, lambda: working.prepared(fault.columns(working)))


def whitened_step(q: Floats, residual: Floats, noise: Noise, kept: Mask | slice) -> tuple[Floats, Floats]:
    """The whitened cross-products, and the step from a fit with these residuals to one that allows for the noise."""
    gram: Floats
    if noise.correlated:
        white = noise.whitened(q[kept])
        gram, cross = white.T @ white, white.T @ noise.whitened(residual[kept])
    else:  # without a copy of the columns
        factor = np.zeros(len(q))
        factor[kept] = 1 if noise.spread is None else 1 / noise.spread
        gram, cross = scaled_gram(q, factor), q.T @ (residual * factor * factor)
    gram += RIDGE * np.eye(len(gram))
    return gram, np.linalg.solve(gram, cross)


def _spread_parts(
    working: Working, layout: Layout, spreads: list[VaryingSpread], residual: Floats, kept: Mask | slice, noise: Noise
) -> dict[VaryingSpread, SpreadPart]:
    fitted = (layout.y - residual) / working.root_weights + layout.removed
    drivers, columns = zip(*(spread.columns(working, fitted) for spread in spreads), strict=True)
    sizes = np.abs(residual[kept])
    if isinstance(kept, slice) and noise.spread is None:
        sizes /= np.sqrt(np.maximum(1 - layout.leverage, 0.1))
    sizes = np.maximum(sizes, np.sqrt(layout.floor) / 2)
    slopes = log_spread_slopes(np.column_stack(columns)[kept], sizes)
    each = np.split(slopes, np.cumsum([part.shape[1] for part in columns])[:-1])
    return {
        spread: SpreadPart(driver, own, part @ own)
        for spread, driver, part, own in zip(spreads, drivers, columns, each, strict=True)
    }

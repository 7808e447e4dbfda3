"""The model fitted with an account's faults allowed for, and how well it then describes the data."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.faults.columns import spread_columns
from reportgen.faults.kinds import FITTED, Account, BadRows, Bend, Clustered, Rescale, Serial, Spread, every, only
from reportgen.faults.noise import Noise, log_spread_slopes, relative_spread
from reportgen.faults.predictors import Predictor
from reportgen.faults.problem import Layout, Problem
from reportgen.faults.shape import shape_gain
from reportgen.fit.basis import row_squares, scaled_gram
from reportgen.fit.subsets import RIDGE

FEW_LEVELS = 8  # with more, the widest and the narrowest are partly chance
TAIL = 0.05  # the spread's range is taken between this share of the rows and its complement
ONE_ROUND_ROWS = 1000  # with more, the first residuals already tell the noise well enough


@dataclass(frozen=True)
class SpreadPart:
    driver: Predictor
    slopes: Floats
    log_spread: Floats  # on every row

    def ratio(self, kept: Mask | slice) -> float:
        if self.driver.distinct == 2 or 0 < len(self.driver.levels) <= FEW_LEVELS:
            return math.exp(min(float(np.ptp(self.log_spread)), 7))
        return _central_ratio(self.log_spread[kept])


def _central_ratio(log_spread: Floats) -> float:
    tail = int(TAIL * len(log_spread))
    low, high = np.partition(log_spread, [tail, -1 - tail])[[tail, -1 - tail]].tolist()
    return math.exp(min(high - low, 7))


@dataclass(frozen=True)
class Refit:
    problem: Problem
    account: Account
    layout: Layout
    kept: Mask | slice
    noise: Noise
    parts: dict[Spread, SpreadPart]
    spread: Floats  # relative standard deviations, on every row
    gram: Floats  # of the kept, whitened columns
    coordinates: Floats
    residual: Floats  # weighted, on every row
    errors: Floats  # whitened, on the kept rows

    @property
    def df(self) -> int:
        return len(self.errors) - len(self.gram)

    @cached_property
    def bad_rows(self) -> Ints:
        return np.array(rows.positions if (rows := only(self.account, BadRows)) else (), dtype=int)

    @cached_property
    def sigma(self) -> float:
        floor = self.layout.floor * (1 if self.noise.spread is None else float(np.mean(self.noise.spread**-2)))
        return math.sqrt(max(float(self.errors @ self.errors) / max(self.df, 1), floor))

    @property
    def errors_by_row(self) -> Floats:
        """With a zero for each row that is left out."""
        errors = np.zeros(self.problem.n)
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
    def spread_ratios(self) -> dict[Spread | None, float]:
        """The widest standard deviation over the narrowest: along each driver, and under None in all."""
        ratios: dict[Spread | None, float] = {each: part.ratio(self.kept) for each, part in self.parts.items()}
        together = [_central_ratio(np.log(self.spread[self.kept]))] if len(ratios) > 1 else []
        return ratios | {None: max([*ratios.values(), *together])}

    @cached_property
    def shape_gain(self) -> float:
        return shape_gain(self.errors) * self.df / len(self.errors)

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
        fitted = (self.layout.y - self.residual) / self.problem.root_weights
        rescale = only(self.account, Rescale)
        return fitted if rescale is None else self.problem.restored(rescale, fitted)

    @cached_property
    def beta(self) -> Floats:
        return self.layout.to_beta @ self.coordinates

    @cached_property
    def standard_errors(self) -> Floats:
        """Of the formula's coefficients; NaN where there is none."""
        errors = self.sigma * np.sqrt(row_squares(self.layout.to_beta @ self.inverse_root))
        return np.where(errors > 0, errors, np.nan)


def refit(problem: Problem, account: Account) -> Refit:
    layout = problem.layout(only(account, Rescale), tuple(every(account, Bend)))
    kept: Mask | slice = slice(None)
    gram: Floats = np.eye(layout.q.shape[1]) * (1 + RIDGE)
    step: Floats = np.zeros(len(gram))
    residual = layout.residual
    if bad := only(account, BadRows):
        rows = list(bad.positions)
        kept = np.ones(problem.n, bool)
        kept[rows] = False
        gram = gram - layout.q[rows].T @ layout.q[rows]
        step = np.linalg.solve(gram, -layout.q[rows].T @ residual[rows])
        residual = residual - layout.q @ step

    time, clusters = (None if each is None else each[kept] for each in (problem.time, problem.clusters))
    noise = Noise(time, clusters)
    spreads, serial, clustered = every(account, Spread), Serial() in account, Clustered() in account
    parts: dict[Spread, SpreadPart] = {}
    spread: Floats = np.broadcast_to(1.0, problem.n)
    rounds = 1 if problem.n > ONE_ROUND_ROWS and not (spreads and (serial or clustered)) else 2
    for _ in range(rounds if spreads or serial or clustered else 0):
        if spreads:
            parts = _spread_parts(problem, layout, spreads, residual, kept, noise)
            spread = relative_spread(sum((part.log_spread for part in parts.values()), np.zeros(1)))
        noise = Noise(time, clusters, spread[kept] if spreads else None)
        noise = noise.with_correlation(residual[kept], serial=serial, clustered=clustered)
        gram, step = _generalised(layout, noise, kept)
        residual = layout.residual - layout.q @ step
    errors = noise.whitened(residual[kept])
    return Refit(
        problem, account, layout, kept, noise, parts, spread, gram, layout.coordinates + step, residual, errors
    )


def _generalised(layout: Layout, noise: Noise, kept: Mask | slice) -> tuple[Floats, Floats]:
    """The whitened cross-products, and the step from the least squares fit to the generalised one."""
    gram: Floats
    if noise.correlated:
        white = noise.whitened(layout.q[kept])
        gram, cross = white.T @ white, white.T @ noise.whitened(layout.residual[kept])
    else:  # without a copy of the columns
        factor = np.zeros(len(layout.y))
        factor[kept] = 1 if noise.spread is None else 1 / noise.spread
        gram, cross = scaled_gram(layout.q, factor), layout.q.T @ (layout.residual * factor * factor)
    gram += RIDGE * np.eye(len(gram))
    return gram, np.linalg.solve(gram, cross)


def fitted_driver(problem: Problem, layout: Layout, residual: Floats) -> Predictor:
    return Predictor("", (), (layout.y - residual) / problem.root_weights)


def _spread_parts(
    problem: Problem, layout: Layout, spreads: list[Spread], residual: Floats, kept: Mask | slice, noise: Noise
) -> dict[Spread, SpreadPart]:
    drivers, columns = [], []
    for spread in spreads:
        driver = (
            fitted_driver(problem, layout, residual) if spread.along == FITTED else problem.spread_drivers[spread.along]
        )
        # Fitted values move with the account, and may no longer have a log.
        usable = spread if spread.form != "log" or driver.quantile(0.01) > 0 else Spread("linear", spread.along)
        drivers.append(driver)
        columns.append(spread_columns(usable, driver))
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

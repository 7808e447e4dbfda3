"""One model's rows and design, finite and aligned, so that later stages need not recheck them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, Ints
from reportgen.core.errors import ModelError
from reportgen.data.table import Column
from reportgen.formula.design import Design
from reportgen.formula.evaluate import Evaluator, Learned
from reportgen.formula.groups import Grouping
from reportgen.formula.inverse import invert
from reportgen.formula.levels import with_levels
from reportgen.formula.parser import parse_expression
from reportgen.formula.tree import Node

# How a factor's values come from its one variable. "other" is any further expression.
Shape = Literal["plain", "levels", "calendar", "log", "log1p", "sqrt", "power", "poly", "spline", "other"]
LONGEST_RATING_SCALE, FEWEST_AT_TOP = 10, 5
TOP_OF_RATING = 5  # the commonest value may have so many times the rows of the highest
MANY_LEVELS = 12  # past this a factor is a set of fixed effects, whose single coefficients are not the point
Reason = Literal["where", "omit", "missing", "zero_weight", "uninformative"]


@dataclass(frozen=True)
class Factor:
    """One part of a term: `x`, `log(x)`, `poly(x, 2)` or `region`."""

    text: str  # valid in a formula, backticks included
    variables: tuple[str, ...]
    shape: Shape  # center() and scale() are "plain"; every base of logarithm is "log"


@dataclass(frozen=True)
class Term:
    name: str  # for readers: no backticks
    factors: tuple[Factor, ...]
    columns: range  # in the design

    @property
    def text(self) -> str:
        return ":".join(factor.text for factor in self.factors)

    @property
    def is_factor(self) -> bool:
        """One column's levels, in no interaction."""
        return len(self.factors) == 1 and self.factors[0].shape in ("levels", "calendar")

    def with_parts(self, replaced: Mapping[str, str]) -> str:
        """Its text, with some of its parts written another way."""
        return ":".join(replaced.get(factor.text, factor.text) for factor in self.factors)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.variables))


@dataclass(frozen=True)
class LeftOut:
    reason: str  # completes "3 rows were left out because ..."
    kind: Reason
    count: int
    rows: tuple[int, ...]  # the first few


@dataclass(frozen=True)
class Sample:
    """Rows stay in the file's order. Every array has one entry for each row used."""

    spec: ModelSpec
    response: Factor
    terms: tuple[Term, ...]  # in R's order, without the intercept
    intercept: bool  # if so, it is column 0
    column_names: tuple[str, ...]
    x: Floats  # rows by columns, in Fortran order
    y: Floats
    rows: Ints
    variables: Mapping[str, Column]  # the formula's columns; one used only as a factor is text, its reference first
    rows_read: int
    notes: tuple[str, ...]  # true statements about degenerate terms, such as a level seen once
    recipe: Design
    weights: Floats | None = None
    weights_learned: Learned = field(default_factory=dict)
    labels: Column | None = None
    order: Column | None = None
    cluster: Column | None = None  # text with no unused level
    left_out: tuple[LeftOut, ...] = ()
    offset: Floats | None = None
    trials: Floats | None = None  # if given, `y` is the share of them that succeed
    event: str | None = None  # the level of a text response that is coded as 1
    second_cluster: Column | None = None
    groupings: tuple[Grouping, ...] = ()  # all absorbed, or else all random
    unit: Grouping | None = None  # the one whose levels are most like the units of a panel
    squares: Mapping[str, Node] = field(default_factory=dict)  # columns that hold another's square

    @property
    def absorbs(self) -> bool:
        """The intercept then stands for the levels' average, and is not reported."""
        return bool(self.recipe.formula.absorbed)

    @property
    def mixed(self) -> bool:
        return bool(self.recipe.formula.random)

    @cached_property
    def prior_weights(self) -> Floats | None:
        """How much each row counts in the fit."""
        if self.trials is None or self.weights is None:
            return self.weights if self.trials is None else self.trials
        return self.weights * self.trials

    @cached_property
    def target(self) -> Floats:
        """What the terms of a linear model are fitted to."""
        return self.y if self.offset is None else self.y - self.offset

    @np.errstate(all="ignore")
    def offset_of(self, variables: Mapping[str, Column]) -> Floats:
        """For new cases."""
        evaluator = self._evaluator(variables, self.recipe.learned)
        total = sum(map(evaluator.numbers, self.recipe.formula.offsets), np.zeros(evaluator.size))
        return np.where(np.isfinite(total), total, np.nan)

    @np.errstate(all="ignore")
    def design(self, variables: Mapping[str, Column]) -> Floats:
        """Design rows for new cases. A row is all NaN where a value is missing or undefined, or a level unseen."""
        rows = self.recipe.matrix(self._evaluator(variables, self.recipe.learned))
        rows[~np.isfinite(rows).all(axis=1)] = np.nan
        return rows

    @np.errstate(all="ignore")
    def weigh(self, variables: Mapping[str, Column]) -> Floats:
        """The weights of new cases; NaN where their columns give none above zero."""
        evaluator = self._evaluator(variables, self.weights_learned)
        node = parse_expression(self.spec.weights or "1")
        try:
            weights = evaluator.numbers(node) if set(node.variables) <= set(variables) else np.nan
        except ModelError:
            weights = np.nan
        return np.where(np.isfinite(weights) & (weights > 0), weights, np.full(evaluator.size, np.nan))

    def groups_of(self, variables: Mapping[str, Column]) -> list[tuple[Ints, Floats]]:
        """For new cases, and each grouping: their levels, -1 where those are new, and their columns."""
        with np.errstate(all="ignore"):
            evaluator = self._evaluator(variables, self.recipe.learned)
            return [each.for_cases(evaluator, self.variables) for each in self.groupings]

    def _evaluator(self, variables: Mapping[str, Column], learned: Learned) -> Evaluator:
        size = max((len(column.values) for column in variables.values()), default=1)
        absent = Column("number", np.full(size, np.nan))
        columns = {**dict.fromkeys(self.variables, absent), **variables}
        factors = {name: with_levels(columns[name], own.levels) for name, own in self.variables.items() if own.levels}
        return Evaluator(columns | factors, size, learned)

    @cached_property
    def binary(self) -> bool:
        """Whether the response has only two values, and each row one trial."""
        single = self.trials is None or self.trials.max() == 1
        return single and bool(((self.y == self.y.min()) | (self.y == self.y.max())).all())

    @cached_property
    def rating(self) -> bool:
        """Whether the response looks like a rating: a few whole numbers, and, unlike a count, many at the top."""
        low, high = self.y.min(), self.y.max()
        if not (low in (0, 1) and 3 <= high <= LONGEST_RATING_SCALE) or self.trials is not None or (self.y % 1).any():
            return False
        rows = np.bincount(self.y.astype(int))[int(low) :]
        return bool(rows[-1] >= max(rows.max() / TOP_OF_RATING, FEWEST_AT_TOP))

    @cached_property
    def undoable(self) -> bool:
        """Whether the response is one column, as it is or transformed in a way that has an inverse on these rows."""
        node = self.recipe.formula.response
        if self.event or self.trials is not None or sum(part.kind == "name" for part in node.walk()) != 1:
            return False
        column = self.variables[node.variables[0]]
        ends = [column.values.argmin(), column.values.argmax()]
        own = column.values[ends]
        with np.errstate(all="ignore"):
            back = invert(node, self.y[ends], self.recipe.learned) if column.kind == "number" else np.nan
        return bool((np.abs(back - own) <= 1e-6 * np.abs(own).max()).all())

    @np.errstate(all="ignore")
    def undo(self, values: Floats) -> Floats:
        """Values on the formula's scale to the response's own, if it is `undoable`; else as they are.

        A value that the transformation cannot reach, such as a negative root, gives 0 or infinity.
        """
        return invert(self.recipe.formula.response, values, self.recipe.learned) if self.undoable else values

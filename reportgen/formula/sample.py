"""One model's rows and design, finite and aligned, so that later stages need not recheck them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from reportgen.arrays import Floats, Ints
from reportgen.config.settings import ModelSpec
from reportgen.data.table import Column

# How a factor's values come from its one variable. "other" is any further expression.
Shape = Literal["plain", "levels", "log", "log1p", "sqrt", "power", "poly", "spline", "other"]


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
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.variables))


@dataclass(frozen=True)
class LeftOut:
    reason: str  # completes "3 rows were left out because ..."
    kind: Literal["where", "omit", "missing", "zero_weight"]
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
    weights: Floats | None
    rows: Ints
    labels: Column | None
    variables: Mapping[str, Column]  # the formula's columns; one used only as a factor is text, its reference first
    order: Column | None
    cluster: Column | None  # text with no unused level
    rows_read: int
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]  # true statements about degenerate terms, such as a level seen once

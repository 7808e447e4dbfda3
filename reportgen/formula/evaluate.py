"""The value of an expression for each row. A comparison is 1 or 0, and NaN where a missing cell leaves it open."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from itertools import pairwise

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.core.errors import ModelError
from reportgen.core.wording import count, listed
from reportgen.data.table import Column, Kind, compact_dates
from reportgen.formula import bases
from reportgen.formula.calendar import clock_of, date_part, season
from reportgen.formula.levels import as_factor, date_in, number_in
from reportgen.formula.limits import MAX_COLUMNS, MAX_MAGNITUDE
from reportgen.formula.syntax import literal
from reportgen.formula.tree import CALENDAR, LOGS, Node

_FUNCTIONS: dict[str, np.ufunc] = {
    name: getattr(np, name) for name in (*LOGS, "log1p", "sqrt", "exp", "abs", "negative")
}
_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}

Learned = dict[Node, Floats]  # what center, scale, poly and bs took from the data, kept for new cases


@dataclass(frozen=True)
class Evaluator:
    """Call it with numpy's warnings off: a value that is undefined comes out as NaN or infinity."""

    columns: Mapping[str, Column]
    size: int
    learned: Learned = field(default_factory=dict)
    rows: Ints | None = None  # given for the rows that are fitted, where an undefined value is an error

    def column(self, node: Node) -> Column:
        if node.kind == "name":
            return self.columns[node.word]
        if node.kind == "number":
            return Column("number", np.broadcast_to(np.float64(node.number), self.size))
        if node.kind == "string":
            return Column("text", np.broadcast_to(np.int32(0), self.size), (node.word,))
        if node.word in ("I", "offset"):
            return self.column(node.args[0])
        if node.word == "C":
            return self._factor(node.args[0])
        if node.operator in CALENDAR:
            return self._calendar(node)
        if node.operator in _ARITHMETIC:
            return self._arithmetic(node)
        return Column("number", self._call(node) if node.kind == "call" else self._condition(node))

    def numbers(self, node: Node) -> Floats:
        return _numeric(node, self.column(node)).values

    def defined(self, node: Node) -> Floats:
        """The numbers, which on fitted rows must all be finite."""
        values = self.numbers(node)
        if self.rows is None:
            return values
        if not np.isfinite(values).all():
            faulty = np.flatnonzero(~np.isfinite(values))
            logged = any(part.operator in LOGS for part in node.walk())
            fix = "A logarithm needs values above zero. " if logged else ""
            raise ModelError(
                f"{node.plain} is undefined {self.place(node, faulty)}. "
                f"{fix}Correct the data, leave such rows out with where or omit, or use another transformation."
            )
        self.refuse_extremes(node, values)
        return values

    def refuse_extremes(self, node: Node, values: Floats) -> None:
        largest = np.maximum(values.max(), -values.min())
        if largest > MAX_MAGNITUDE or 0 < largest < 1 / MAX_MAGNITUDE:
            place = self.place(node, np.abs(values).argmax(0, keepdims=True))
            raise ModelError(
                f"{node.plain} reaches {largest:.3g} {place}, outside the limits of {1 / MAX_MAGNITUDE:.0e} to "
                f"{MAX_MAGNITUDE:.0e}. Correct the data, or use other units."
            )

    def place(self, node: Node, positions: Ints) -> str:
        """The first of these fitted rows, and the cells that a node reads there."""
        assert self.rows is not None
        cells = listed([f"{name} is {self.columns[name].text(positions[0])}" for name in node.variables])
        more = f" (and in {count(len(positions) - 1, 'more row')})" if len(positions) > 1 else ""
        return f"in row {self.rows[positions[0]]}{', where ' if cells else ''}{cells}{more}"

    def truth(self, node: Node) -> Floats:
        values = self.numbers(node)
        if ((values != 0) & (values != 1) & ~np.isnan(values)).any():
            raise ModelError(f"{node.plain} is not true or false. Compare it with a value, as in {node.text} > 0.")
        return values

    def block(self, node: Node) -> Floats:
        """A numeric part of a term, with a row for each of its design columns."""
        if node.operator == "poly":
            x, degree = self.defined(node.args[0]), int(node.args[1].number)
            steps = self._learn(node, lambda: bases.poly_recurrence(_varied(node, x, degree + 1), degree))
            return bases.poly_basis(x, steps)
        if node.operator == "bs":
            x, df, degree = self.defined(node.args[0]), int(node.args[1].number), int(node.args[2].number)
            knots = self._learn(node, lambda: bases.spline_knots(_varied(node, x, 2), df, degree))
            return bases.spline_basis(x, knots, degree)
        return self.defined(node)[np.newaxis]

    def _learn(self, node: Node, learn: Callable[[], Floats]) -> Floats:
        if node not in self.learned:
            self.learned[node] = learn()
        return self.learned[node]

    def _factor(self, node: Node) -> Column:
        column = self.column(node)
        if self.rows is not None and column.kind != "text":
            refuse_identifier(node, len(np.unique(self.defined(node))))
        return as_factor(column)

    def _calendar(self, node: Node) -> Column:
        times = _numeric(node.args[0], self.column(node.args[0]))
        if node.word == "season":
            return season(times.values, self._learn(node, lambda: clock_of(times.values)), int(node.args[1].number))
        if times.kind != "date" and not times.missing.all():
            raise ModelError(
                f"{node.plain} needs dates, and {node.args[0].plain} holds numbers. "
                f"Write C({node.args[0].text}) for levels, or season({node.args[0].text}, 12) for a cycle."
            )
        return date_part(node.word, times.values)

    def _call(self, node: Node) -> Floats:
        inner = node.args[0]
        if node.word == "is.na":
            return self.column(inner).missing.astype(float)
        if node.word == "not":
            return 1 - self.truth(inner)
        if node.word == "in":
            values, items = _comparable(inner, self.column(inner), node.args[1], _listed(node.args[1:]))
            _refuse_rounded(inner, values, found := np.isin(values, items))
            return _unless(np.isnan(values), found)
        if node.word in _FUNCTIONS:
            result: Floats = _FUNCTIONS[node.word](self.numbers(inner))
            return result
        values = self.defined(inner)
        centre, spread = self._learn(node, lambda: _centre_and_spread(values, scaled=node.word == "scale"))
        return (values - float(centre)) / float(spread)

    def _arithmetic(self, node: Node) -> Column:
        total = _numeric(node.args[0], self.column(node.args[0]))
        for operator, arg in zip(node.operators, node.args[1:], strict=True):
            other = _numeric(arg, self.column(arg))
            kind: Kind = "date" if operator in "+-" and total.kind != other.kind else "number"
            total = Column(kind, _ARITHMETIC[operator](total.values, other.values))
        return total

    def _condition(self, node: Node) -> Floats:
        if node.operator == "or":
            return 1 - reduce(_both, (1 - self.truth(arg) for arg in node.args))
        if node.operator == "and":
            return reduce(_both, map(self.truth, node.args))
        sides = pairwise((arg, self.column(arg)) for arg in node.args)
        pairs = zip(node.operators, sides, strict=True)
        return reduce(_both, (_compare(operator, *left, *right) for operator, (left, right) in pairs))


def refuse_identifier(node: Node, levels: int) -> None:
    if levels > MAX_COLUMNS:
        raise ModelError(
            f"{node.plain} has {levels:,} different values, and as a factor each would need a column; the limit is "
            f"{MAX_COLUMNS:,}. If it identifies rows, take it out of the formula and name it under label or cluster."
        )


def _varied(node: Node, x: Floats, needed: int) -> Floats:
    # The first rows nearly always settle it, which spares sorting them all.
    if len(np.unique(x[:200])) < needed and (found := len(np.unique(x))) < needed:
        raise ModelError(
            f"{node.plain} needs at least {needed} different values of {node.args[0].plain}, "
            f"and the rows used have {found}. Use a simpler term."
        )
    return x


def _centre_and_spread(values: Floats, *, scaled: bool) -> Floats:
    known = values[np.isfinite(values)]
    if not len(known) or known.min() == known.max():
        return np.array([known[0] if len(known) else 0, 1.0])  # exact zeros, so that the term is aliased
    return np.array([known.mean(), known.std(ddof=1) if scaled else 1.0])


def _numeric(node: Node, column: Column) -> Column:
    """Text counts as numbers, or as dates, when every level spells one."""
    if column.kind != "text":
        return column
    dated = bool(column.levels) and not np.isnan(date_in(column.levels[0]))
    values = np.array([*map(date_in if dated else number_in, column.levels), np.nan])
    if np.isnan(values[:-1]).any():
        raise ModelError(
            f"{node.plain} is text, where a number or a date is needed. "
            'Text can be compared with a quoted level by ==, != or in, and a date is written as "2024-01-31".'
        )
    return Column("date" if dated else "number", values[column.values])


def _listed(items: tuple[Node, ...]) -> Column:
    if items[0].kind == "number":
        return Column("number", np.array([item.number for item in items]))
    return Column("text", np.arange(len(items)), tuple(item.word for item in items))


def _comparable(left: Node, a: Column, right: Node, b: Column) -> tuple[Floats, Floats]:
    """Two columns as numbers that are equal where the cells are."""
    if a.kind == b.kind == "text":
        codes = {level: code for code, level in enumerate(a.levels)}
        if right.kind == "string":
            _refuse_other_case(left, a.levels, [level for level in b.levels if level not in codes])
        matched = np.array([*(codes.get(level, -1) for level in b.levels), np.nan])
        return _unless(a.missing, a.values), matched[b.values]
    a, b = _numeric(left, a), _numeric(right, b)
    if a.kind != b.kind:
        if (days := compact_dates((b if a.kind == "date" else a).values)) is not None:
            return (a.values, days) if a.kind == "date" else (days, b.values)
        date, other = (left, right) if a.kind == "date" else (right, left)
        raise ModelError(f'{date.plain} is a date and {other.plain} is not. Write a date in quotes, as "2024-01-31".')
    return a.values, b.values


def _refuse_other_case(node: Node, levels: tuple[str, ...], unknown: list[str]) -> None:
    """A level may be absent from today's rows, but one in another letter case is a slip that would match nothing."""
    folded = {level.casefold(): level for level in levels} if unknown else {}
    for text in unknown:
        if meant := folded.get(text.strip().casefold()):
            raise ModelError(f"{node.plain} is never {literal(text)}. Did you mean {literal(meant)}?")


def _ranked(a: Column, b: Column) -> tuple[Column, Column] | None:
    """Two columns of whole-number codes as their places in one order, which floats could not tell."""
    codes = (*a.levels, *b.levels)
    if not (a.kind == b.kind == "text" and all(map(str.isdecimal, codes))):
        return None
    places = {code: place for place, code in enumerate(sorted(set(map(Decimal, codes))))}
    x, y = (np.array([*(places[Decimal(level)] for level in each.levels), np.nan])[each.values] for each in (a, b))
    return Column("number", x), Column("number", y)


def _refuse_rounded(node: Node, values: Floats, equal: Mask) -> None:
    tied = np.abs(values[equal])
    if ((tied >= 2**53) & np.isfinite(tied)).any():
        raise ModelError(
            f"{node.plain} has numbers too long to be compared exactly. If they are codes, write C(...) around each "
            "such column and quotes around each code, and use those columns in no calculation."
        )


def _compare(operator: str, left: Node, a: Column, right: Node, b: Column) -> Floats:
    if operator not in ("==", "!="):
        a, b = _ranked(a, b) or (_numeric(left, a), _numeric(right, b))
    x, y = _comparable(left, a, right, b)
    _refuse_rounded(left if left.variables else right, x, x == y)
    return _unless(np.isnan(x) | np.isnan(y), _COMPARISONS[operator](x, y))


def _unless(unknown: Mask, values: Mask | Ints) -> Floats:
    return np.where(unknown, np.nan, values)


def _both(a: Floats, b: Floats) -> Floats:
    """False wins over unknown, as in R and SQL."""
    return np.where((a == 0) | (b == 0), 0.0, a * b)

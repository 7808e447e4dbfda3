"""A design in readers' terms: what its parts are called, what shape they have, and which are degenerate."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import sketch
from reportgen.core.wording import listed
from reportgen.data.table import Column
from reportgen.formula.levels import positions
from reportgen.formula.parser import parse_expression
from reportgen.formula.sample import Factor, Shape
from reportgen.formula.syntax import quote
from reportgen.formula.tree import CALENDAR, LOGS, Node

_SHAPES: dict[str, Shape] = {"log1p": "log1p", "sqrt": "sqrt", "poly": "poly", "bs": "spline"}
_SHAPES |= dict.fromkeys(LOGS, "log")
_SQUARE_ROWS = 100
_LINEAR = ("I", "center", "scale")


def factor_of(node: Node, *, categorical: bool) -> Factor:
    return Factor(node.text, node.variables, _shape(node, categorical))


def _shape(node: Node, categorical: bool) -> Shape:
    if node.within("I", "C").operator in CALENDAR:
        return "calendar"
    if categorical:
        return "levels" if node.within("I", "C").kind == "name" else "other"
    node = node.within(*_LINEAR)
    if node.kind == "name":
        return "plain"
    args = [arg.within("I") for arg in node.args]
    kinds = [arg.kind for arg in args]
    if node.operator in _SHAPES and kinds[0] == "name":
        return _SHAPES[node.operator]
    if node.operator == "log" and args[0].operators == ("+",):
        added = {(arg.kind, arg.number) for arg in args[0].args}
        return "log1p" if added == {("name", 0), ("number", 1)} else "other"
    power = node.operator == "^" and args[0].within(*_LINEAR).kind == "name" and not args[1].variables
    return "power" if power or (node.operators == ("/",) and kinds == ["number", "name"]) else "other"


def stems(nodes: Sequence[Node]) -> dict[Node, str]:
    """Each part's name. A column keeps its backticks only where it could be taken for something else."""
    taken = Counter(["Intercept", *(node.plain for node in nodes)])
    return {
        node: node.plain if taken[node.plain] == 1 else f"`{node.word}`" if node.kind == "name" else node.text
        for node in nodes
    }


def constant_notes(predictors: Mapping[str, Column], names: Names) -> Iterator[str]:
    for name, column in predictors.items():
        if column.values[0] == column.values[-1] and (column.values == column.values[0]).all():
            yield f"{names.label(name)} is {column.text(0)} in every row used, so its own effect cannot be estimated."


def level_notes(name: str, column: Column, names: Names) -> Iterator[str]:
    reference, label = names.spec(name).reference, names.label(name)
    if len(column.levels) < 2:
        return
    if reference is not None and positions((reference,), column.levels)[0] < 0:
        yield f"No row used has the chosen reference level of {label}, so {column.levels[0]} takes its place."
    single = [column.levels[code] for code in np.flatnonzero(np.bincount(column.values) == 1)]
    if len(single) == 1:
        yield f"{label} is {single[0]} in only one row, so what the model says of that level rests on that row alone."
    elif single:
        yield f"{label} has levels seen in only one row each ({listed(single)}), so each rests on that row alone."


def stored_squares(columns: Mapping[str, Column]) -> dict[str, Node]:
    """Columns that are a multiple of another's square, as `agesq` is, each with the expression that it stands for."""
    names = [name for name, column in columns.items() if column.kind == "number"]
    if len(names) < 2:
        return {}
    some = sketch(len(columns[names[0]].values), _SQUARE_ROWS)
    glance = np.array([columns[name].values[some] for name in names])
    lengths = [np.linalg.norm(each, axis=1, keepdims=True) + 1e-300 for each in (glance, glance**2)]
    found = {}
    for square, base in zip(*np.nonzero((glance / lengths[0]) @ (glance**2 / lengths[1]).T > 1 - 1e-9), strict=True):
        y, x = columns[names[square]].values, columns[names[base]].values
        factor = float(lengths[0][square, 0] / lengths[1][base, 0])
        if len(np.unique(np.abs(glance[base]))) > 3 and np.abs(y - factor * x * x).max() <= 1e-4 * np.abs(y).max():
            found[names[square]] = parse_expression(f"{factor!r} * {quote(names[base])}^2")
    return found

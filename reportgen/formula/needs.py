"""What a model's keys ask of the data, known from their text alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reportgen.config.settings import ModelSpec
from reportgen.formula.parser import COMPARISONS, parse_expression
from reportgen.formula.syntax import is_long_code
from reportgen.formula.terms import parse_formula
from reportgen.formula.tree import Node


@dataclass(frozen=True)
class Needs:
    values: tuple[str, ...]  # every column that formula, where, weights, order and trials read
    factor_only: frozenset[str]  # those that are read only as C(column), and so may be kept as text
    response: tuple[str, ...]
    predictors: tuple[str, ...]  # what a new case must give
    removed: tuple[str, ...]  # named only after a minus sign: they must exist, but need not be read
    dot: bool


def needs(spec: ModelSpec, columns: tuple[str, ...] = ()) -> Needs:
    """Raises ConfigError for faulty text. A dot stands for `columns`, which can be left out to learn if it is used."""
    formula = parse_formula(spec.formula, columns)
    nodes = [
        *formula.factors,
        *formula.others,
        *(parse_expression(text) for text in (spec.where, spec.weights) if text),
    ]
    nodes += [Node("name", name) for name in (spec.order, spec.trials) if name]
    return Needs(
        values=_variables(nodes),
        factor_only=factor_only(nodes),
        response=formula.response.variables,
        predictors=_variables([*formula.factors[1:], *formula.others]),
        removed=formula.removed,
        dot=formula.dot,
    )


def factor_only(nodes: Iterable[Node]) -> frozenset[str]:
    uses = {use for node in nodes for use in _uses(node)}
    return frozenset(name for name, _ in uses if (name, False) not in uses)


def _uses(node: Node) -> Iterator[tuple[str, bool]]:
    """Each column that is read, and whether as a factor or a code, which keep their text."""
    if node.operator in (*COMPARISONS, "in") and any(
        arg.kind == "string" and is_long_code(arg.word) for arg in node.args
    ):
        yield from (use for arg in node.args for use in ([(arg.word, True)] if arg.kind == "name" else _uses(arg)))
        return
    inner = node.within("C")
    if inner.kind == "name":
        yield inner.word, inner is not node
    for arg in inner.args:
        yield from _uses(arg)


def _variables(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for node in nodes for name in node.variables))

"""A model's `where` and `weights` as one group sees them: the same on its rows, but naming nothing of another's."""

from collections.abc import Collection, Sequence

from reportgen.data.table import Table
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.parser import parse_expression
from reportgen.formula.syntax import tokenize
from reportgen.formula.tree import Node


def levels_quoted(expression: str, table: Table) -> set[str]:
    """The quoted texts that the expression looks for, and that stand in this table's rows."""
    node = parse_expression(expression)
    tests = [part for part in node.walk() if part.operator in ("==", "!=", "in")]
    quoted = {arg.word for test in tests for arg in test.args if arg.kind == "string"}
    return {text for name in node.variables for text in quoted.intersection(table.values[name].levels)}


def hiding(expression: str, texts: Collection[str]) -> str:
    """With a stand-in for these quoted texts. Like them, it matches none of the group's rows."""
    for token in reversed(tokenize(expression)):
        if token.kind == "string" and token.value in texts:
            expression = f'{expression[: token.start]}"(not in this group)"{expression[token.end :]}'
    return expression


def own_filter(where: str, by: Sequence[str], table: Table) -> str | bool:
    """What is left of the filter for the group whose rows these are; or whether it keeps them all, or none."""
    return _settled(parse_expression(where), set(by), table)


def _settled(node: Node, by: set[str], table: Table) -> str | bool:
    if by.isdisjoint(node.variables):
        return node.text
    if by.issuperset(node.variables):
        return bool((Evaluator(table.values, len(table.rows)).numbers(node) == 1).all())
    if node.operator == "not":
        inner = _settled(node.args[0], by, table)
        return not inner if isinstance(inner, bool) else f"not ({inner})"
    if node.operator not in ("and", "or"):
        return node.text
    parts = [_settled(arg, by, table) for arg in node.args]
    decisive = node.operator == "or"
    if decisive in parts:
        return decisive
    left = [part for part in parts if isinstance(part, str)]
    if len(left) < 2:
        return left[0] if left else not decisive
    return f" {node.operator} ".join(f"({part})" for part in left)

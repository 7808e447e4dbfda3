"""A model's `where` as one group sees it. Tests of the `by` columns may name other groups, so they are taken out."""

from collections.abc import Sequence

from reportgen.data.table import Table
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.parser import parse_expression
from reportgen.formula.tree import Node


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

"""A model's `where`, less the tests that come out the same for all of one group's rows and would speak of others."""

from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ReportgenError
from reportgen.data.table import Table
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.parser import parse_expression
from reportgen.formula.tree import Node


@np.errstate(all="ignore")
def evaluated(node: Node, table: Table) -> Floats | None:
    """None if it cannot be. The fit then meets the same fault, and reports it."""
    with suppress(ReportgenError):
        if table.values.keys() >= set(node.variables):
            return Evaluator(table.values, len(table.rows)).numbers(node)
    return None


def without_tests_of(by: Collection[str], where: str, table: Table) -> str | bool:
    """What is left of the filter for the group whose rows these are; or whether it keeps them all, or none."""

    def outcome(node: Node) -> bool | None:
        met = evaluated(node, table) if node.variables and set(by).issuperset(node.variables) else None
        if met is None or len(np.unique(met == 1)) > 1:  # one group may be spelt in several ways
            return None
        return bool((met == 1).all())

    return _settled(parse_expression(where), outcome)


def without_idle_tests(where: str, table: Table) -> str | bool:
    """The same for the tests that look for a value and find it in no row."""

    def outcome(node: Node) -> bool | None:
        seeks = node.operator == "in" or node.operators in (("==",), ("!=",))
        met = evaluated(node, table) if seeks and not all(arg.variables for arg in node.args) else None
        unfound = node.operator == "!="
        return unfound if met is not None and (met == unfound).all() else None

    return _settled(parse_expression(where), outcome)


def _settled(node: Node, outcome: Callable[[Node], bool | None]) -> str | bool:
    if (known := outcome(node)) is not None:
        return known
    if node.operator not in ("and", "or", "not"):
        return node.text
    parts = [_settled(arg, outcome) for arg in node.args]
    if parts == [arg.text for arg in node.args]:
        return node.text
    if node.operator == "not":
        return not parts[0] if isinstance(parts[0], bool) else f"not ({parts[0]})"
    decisive = node.operator == "or"
    if decisive in parts:
        return decisive
    left = [part for part in parts if isinstance(part, str)]
    if len(left) < 2:
        return left[0] if left else not decisive
    return f" {node.operator} ".join(f"({part})" for part in left)

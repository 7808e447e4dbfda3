"""From the formula's scale back to the response's own."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.formula.evaluate import Evaluator, Learned
from reportgen.formula.tree import Node

_BASES = {"log2": 2.0, "log10": 10.0}


def invert(node: Node, values: Floats, learned: Learned) -> Floats:
    """Solve `node = values` for the column that it holds once, taking roots and reciprocals as positive.

    A value that the transformation never reaches goes to the nearest end of the column's range, zero or infinity.
    """
    if node.kind == "name":
        return values
    at = next(position for position, arg in enumerate(node.args) if arg.variables)
    outer = _undo_call(node, values, learned) if node.kind == "call" else _undo_chain(node, at, values)
    return invert(node.args[at], outer, learned)


def _undo_call(node: Node, values: Floats, learned: Learned) -> Floats:
    match node.word:
        case "I" | "abs":
            return values
        case "negative":
            return -values
        case "log":
            return np.exp(values)
        case "log2" | "log10":
            return np.power(_BASES[node.word], values)
        case "log1p":
            return np.expm1(values)
        case "exp":
            return np.log(np.maximum(values, 0))
        case "sqrt":
            return _root(values, 0.5)
        case "center" | "scale":
            centre, spread = learned[node]
            return values * float(spread) + float(centre)
    return np.full_like(values, np.nan)


def _undo_chain(node: Node, at: int, values: Floats) -> Floats:
    def with_operand(number: float) -> np.float64:
        args = (*node.args[:at], Node("number", number=number), *node.args[at + 1 :])
        return _constant(Node("chain", args=args, operators=node.operators))

    before = node.operators[at - 1] if at else ""
    if node.operator in ("+", "-"):
        return with_operand(0) - values if before == "-" else values - with_operand(0)
    if node.operator in ("*", "/"):
        return _root(values / with_operand(1), -1) if before == "/" else values / with_operand(1)
    if node.operator == "^":
        other = _constant(node.args[1 - at])
        return np.log(np.maximum(values, 0)) / np.log(other) if at else _root(values, other)
    return np.full_like(values, np.nan)


def _constant(node: Node) -> np.float64:
    return np.float64(Evaluator({}, 1).numbers(node)[0])


def _root(values: Floats, power: float | np.float64) -> Floats:
    if power > 0 and power % 2 == 1:
        return np.copysign(np.abs(values) ** (1 / power), values)
    return np.abs(np.maximum(values, 0)) ** float(np.divide(1, power))

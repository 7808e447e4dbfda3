"""A formula's tree to its response and its terms, multiplied out and ordered as R does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from reportgen.core.errors import ConfigError
from reportgen.formula.limits import MAX_COLUMNS, MAX_EXPANSION, MAX_ORDER
from reportgen.formula.parser import check_value, parse
from reportgen.formula.syntax import quote, refusal
from reportgen.formula.tree import BASES, LOGS, Node

_Terms = list[frozenset[int]]  # each term is a set of positions in _Expander.factors


@dataclass(frozen=True)
class Formula:
    response: Node
    terms: tuple[tuple[Node, ...], ...]
    intercept: bool
    removed: tuple[str, ...]  # columns that are named only to be taken out
    dot: bool
    offsets: tuple[Node, ...] = ()  # each is offset(expression), added with a coefficient of 1

    @property
    def factors(self) -> tuple[Node, ...]:
        """The response and every part of a term, once each."""
        return tuple(dict.fromkeys(chain([self.response], *self.terms)))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for node in (*self.factors, *self.offsets) for name in node.variables))

    @property
    def logged(self) -> frozenset[str]:
        """The columns and expressions of which it takes a logarithm."""
        return frozenset(node.args[0].plain for part in self.factors for node in part.walk() if node.operator in LOGS)


@lru_cache(maxsize=256)
def parse_formula(source: str, columns: tuple[str, ...] = ()) -> Formula:
    """`columns` is what a dot stands for, before the response's own are taken out."""
    if "~" not in source or source.lstrip().startswith("~"):
        raise refusal(source, 'a formula needs a response, then "~", then the predictors, as in sales ~ spend.')
    root = parse(source)
    if root.operators != ("~",):
        raise refusal(source, 'a formula has exactly one "~", outside any brackets, as in sales ~ spend.')
    response, right = root.args
    check_value(response, source)
    if response.operator in ("+", "-") or not response.variables:
        raise refusal(source, "a model has one response, made from a column. Write a sum or difference inside I().")
    expander = _Expander(source, response, columns)
    terms = sorted(expander.sum(right), key=len)
    factors = list(expander.factors)
    used = {name for position in frozenset().union(*terms) for name in factors[position].variables}
    offsets = [term for term in terms if any(factors[position].operator == "offset" for position in term)]
    if any(len(term) > 1 for term in offsets):
        raise refusal(source, "an offset stands alone, and cannot be part of an interaction.")
    terms = [term for term in terms if term not in offsets]
    dot = any(node.kind == "dot" for node in right.walk())
    formula = Formula(
        response,
        tuple(tuple(factors[position] for position in sorted(term)) for term in terms),
        expander.intercept,
        tuple(name for name in right.variables if name not in used),
        dot,
        tuple(factors[position] for [position] in offsets),
    )
    for factor in chain(*formula.terms):
        if factor == response or (factor.variables == response.variables and len(factor.variables) == 1):
            raise refusal(source, f"{response.plain} is the response, so {factor.plain} cannot predict it. Remove it.")
    if not (terms or formula.intercept or (dot and not columns)):
        raise refusal(source, "the model has neither a term nor an intercept. Add a predictor.")
    return formula


class _Expander:
    def __init__(self, source: str, response: Node, columns: tuple[str, ...]) -> None:
        self.source = source
        self.dot = [name for name in columns if name not in response.variables]
        self.factors: dict[Node, int] = {}
        self.intercept = True
        self.formed = 0

    def sum(self, node: Node, adding: bool = True) -> _Terms:
        """The terms of a node in a place where 0 and 1 speak of the intercept."""
        if node.kind == "number" and node.number in (-1, 0, 1):
            self.intercept = ((node.number != 0) == (math.copysign(1, node.number) > 0)) == adding
            return []
        if node.operator not in ("+", "-"):
            return self.terms(node)
        found: dict[frozenset[int], None] = {}
        for operator, arg in zip(("+", *node.operators), node.args, strict=True):
            for term in self.sum(arg, adding == (operator == "+")):
                if operator == "+":
                    found[term] = None
                else:
                    found.pop(term, None)
        return self.distinct(found)

    def terms(self, node: Node) -> _Terms:
        if node.kind == "dot":
            return self.distinct(self.factor(Node("name", name, text=quote(name), plain=name)) for name in self.dot)
        if node.operator in ("+", "-"):
            return self.sum(node)
        if node.operator == "^":
            return self.power(node)
        if node.operator in ("*", ":") and "/" not in node.operators:
            return self.product(node)
        if node.kind == "chain" or node.operator in ("negative", "not", "in") or not node.variables:
            raise self.not_a_term(node)
        check_value(node.args[0] if node.operator in (*BASES, "offset") else node, self.source)
        return [self.factor(node)]

    def factor(self, node: Node) -> frozenset[int]:
        return frozenset([self.factors.setdefault(node, len(self.factors))])

    def product(self, node: Node) -> _Terms:
        if len(set(node.args)) == 1 and _is_single(node.args[0]):
            raise self.silent_power(node, node.args[0], str(len(node.args)))
        if any(arg.kind == "number" for arg in node.args):
            raise self.not_a_term(node)
        left = self.terms(node.args[0])
        for right in map(self.terms, node.args[1:]):
            crossed = (a | b for a in left for b in right)
            left = self.distinct(chain(left, right, crossed) if node.operator == "*" else crossed)
        return left

    def power(self, node: Node) -> _Terms:
        base, exponent = node.args
        if _is_single(base):
            raise self.silent_power(node, base, exponent.text)
        if exponent.number < 1 or exponent.number % 1:
            raise self.not_a_term(node)
        found = first = self.terms(base)
        for _ in range(min(int(exponent.number), len(first)) - 1):
            found = self.distinct(a | b for a in first for b in found)
        return found

    def distinct(self, terms: Iterable[frozenset[int]]) -> _Terms:
        found: dict[frozenset[int], None] = {}
        for term in terms:
            found[term] = None
            self.formed += 1
            if len(found) > MAX_COLUMNS or len(term) > MAX_ORDER or self.formed > MAX_EXPANSION:
                cause = (
                    f"the formula expands past the limit of {MAX_COLUMNS:,} terms, or {MAX_ORDER} columns in a term."
                )
                raise refusal(self.source, f"{cause} Name only the columns and interactions that you need.")
        return list(found)

    def silent_power(self, node: Node, base: Node, exponent: str) -> ConfigError:
        power = f"({base.text})^{exponent}" if base.kind == "chain" else f"{base.text}^{exponent}"
        return refusal(self.source, f"in a formula {node.text} would not be a power. For that, write I({power}).")

    def not_a_term(self, node: Node) -> ConfigError:
        if any(part.operator == ":" for part in node.walk()):
            fix = "Only columns and functions of them can be joined by a colon."
        elif node.operator == "or":
            fix = "Random effects are not supported: add the group as a factor, or name it under cluster."
        elif node.variables:
            fix = f"For arithmetic or a comparison, write I({node.text})."
        else:
            fix = "A term names a column, in backticks if the name is not a plain word. Arithmetic goes inside I()."
        return refusal(self.source, f"{node.text} is not a term. {fix}")


def _is_single(node: Node) -> bool:
    """Whether a node holds at most one term, so that crossing it with itself could add nothing."""
    if node.operator in ("+", "-"):
        terms = [arg for arg in node.args if arg.kind != "number"]
        return len(terms) < 2 and all(map(_is_single, terms))
    return node.kind != "dot" and node.operator not in ("*", "^", ":")

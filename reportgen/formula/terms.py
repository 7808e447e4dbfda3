"""A formula's tree to its response and its terms, multiplied out and ordered as R does."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from reportgen.core.errors import ConfigError
from reportgen.formula.limits import MAX_COLUMNS, MAX_EXPANSION, MAX_GROUPINGS, MAX_ORDER
from reportgen.formula.parser import check_value, parse
from reportgen.formula.syntax import quote, refusal
from reportgen.formula.tree import BASES, LOGS, Node

_Terms = list[frozenset[int]]  # each term is a set of positions in _Expander.factors


@dataclass(frozen=True)
class GroupTerm:
    """One absorbed factor, or one bracket of random effects."""

    name: str  # as lme4 has it: "class:school"
    columns: tuple[Node, ...]  # whose combinations are its levels
    effects: "Formula | None" = None  # those that vary at random between the levels

    @property
    def group_text(self) -> str:
        return ":".join(node.text for node in self.columns)

    @property
    def text(self) -> str:
        if self.effects is None:
            return self.group_text
        slopes = [":".join(node.text for node in term) for term in self.effects.terms]
        return f"({' + '.join([str(int(self.effects.intercept)), *slopes])} | {self.group_text})"

    @property
    def nodes(self) -> tuple[Node, ...]:
        """All that it reads."""
        factors = (Node("call", "C", args=(node,)) for node in self.columns)
        return (*factors, *(self.effects.factors[1:] if self.effects else ()))


@dataclass(frozen=True)
class Formula:
    response: Node
    terms: tuple[tuple[Node, ...], ...]
    intercept: bool
    removed: tuple[str, ...]  # columns that are named only to be taken out
    dot: bool
    offsets: tuple[Node, ...] = ()  # each is offset(expression), added with a coefficient of 1
    absorbed: tuple[GroupTerm, ...] = ()
    random: tuple[GroupTerm, ...] = ()

    @property
    def others(self) -> tuple[Node, ...]:
        """What it reads beside the response and the terms."""
        return (*self.offsets, *(node for term in (*self.absorbed, *self.random) for node in term.nodes))

    @property
    def factors(self) -> tuple[Node, ...]:
        """The response and every part of a term, once each."""
        return tuple(dict.fromkeys(chain([self.response], *self.terms)))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for node in (*self.factors, *self.others) for name in node.variables))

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
    absorbed: tuple[GroupTerm, ...] = ()
    if _is_bar(right) and not re.search(rf"\( ?{re.escape(right.text)} ?\)$", root.text):
        right, absorbed = right.args[0], _absorbed(right, source)
    grouping = [*(node for term in absorbed for node in term.columns), *(n.args[1] for n in right.walk() if _is_bar(n))]
    expander = _Expander(source, response, [name for name in columns if all(name not in n.variables for n in grouping)])
    terms = sorted(expander.sum(right), key=len)
    random = tuple(dict.fromkeys(expander.random))
    factors = list(expander.factors)
    used = {name for position in frozenset().union(*terms) for name in factors[position].variables}
    used |= {name for term in random for node in term.nodes for name in node.variables}
    offsets = [term for term in terms if any(factors[position].operator == "offset" for position in term)]
    if any(len(term) > 1 for term in offsets):
        raise refusal(source, "an offset stands alone, and cannot be part of an interaction.")
    terms = [term for term in terms if term not in offsets]
    dot = any(node.kind == "dot" for node in right.walk())
    formula = Formula(
        response,
        tuple(tuple(factors[position] for position in sorted(term)) for term in terms),
        expander.intercept or bool(absorbed),
        tuple(name for name in right.variables if name not in used),
        dot,
        tuple(factors[position] for [position] in offsets),
        absorbed,
        random,
    )
    if absorbed and (random or not (terms or dot)):
        cause = "Use one kind, and the other group as a factor." if random else "Add a predictor before the bar."
        kind = "absorbed and random effects" if random else "absorbed effects and no term"
        raise refusal(source, f"a model cannot have {kind}. {cause}")
    for factor in chain(*formula.terms, *(term.nodes for term in (*absorbed, *random))):
        if factor == response or (factor.variables == response.variables and len(factor.variables) == 1):
            raise refusal(source, f"{response.plain} is the response, so {factor.plain} cannot predict it. Remove it.")
    if not (terms or formula.intercept or (dot and not columns)):
        raise refusal(source, "the model has neither a term nor an intercept. Add a predictor.")
    return formula


def _is_bar(node: Node) -> bool:
    return node.operator == "or" and node.text[len(node.args[0].text) :].lstrip(" ()").startswith("|")


def _absorbed(bar: Node, source: str) -> tuple[GroupTerm, ...]:
    if len(bar.args) > 2:
        raise refusal(source, 'absorbed effects follow one bar, joined by "+", as in y ~ x | firm + year.')
    parts = bar.args[1].args if set(bar.args[1].operators) == {"+"} else bar.args[1:]
    if len(parts) > MAX_GROUPINGS:
        raise refusal(source, f"the formula absorbs more than the limit of {MAX_GROUPINGS} factors.")
    return tuple(dict.fromkeys(GroupTerm(part.plain, _group_columns(part, source)) for part in parts))


def _group_columns(node: Node, source: str) -> tuple[Node, ...]:
    if node.operator in (":", "^"):
        return tuple(column for arg in node.args for column in _group_columns(arg, source))
    if (column := node.within("C")).kind != "name":
        raise refusal(source, f"{node.text} is no group. Name a column, or several joined by a colon.")
    return (column,)


def _nested(node: Node, source: str) -> Iterator[GroupTerm]:
    """school/class stands for the schools, and for the classes within each."""
    name, columns = "", tuple[Node, ...]()
    for part in node.args if set(node.operators) == {"/"} else [node]:
        own = _group_columns(part, source)
        outer = [f"({name})" if ":" in name else name] if name else []
        name, columns = ":".join([*(column.plain for column in own), *outer]), own + columns
        yield GroupTerm(name, columns)


class _Expander:
    def __init__(self, source: str, response: Node, columns: Iterable[str]) -> None:
        self.source, self.response = source, response
        self.random: list[GroupTerm] = []
        self.dot = [name for name in columns if name not in response.variables]
        self.factors: dict[Node, int] = {}
        self.intercept = True
        self.formed = 0

    def sum(self, node: Node, adding: bool = True) -> _Terms:
        """The terms of a node in a place where 0 and 1 speak of the intercept."""
        if node.kind == "number" and node.number in (-1, 0, 1):
            self.intercept = ((node.number != 0) == (math.copysign(1, node.number) > 0)) == adding
            return []
        if _is_bar(node) and adding and len(node.args) == 2:
            self.random += self.random_terms(node)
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

    def random_terms(self, bar: Node) -> list[GroupTerm]:
        """With two bars, each effect is independent of the others."""
        inner = _Expander(self.source, self.response, ())
        found, factors = sorted(inner.sum(bar.args[0]), key=len), list(inner.factors)
        slopes = tuple(tuple(factors[position] for position in sorted(term)) for term in found)
        if inner.random or not (slopes or inner.intercept) or any(node.operator == "offset" for node in factors):
            raise refusal(self.source, f"({bar.text}) is no random effect. Write (1 | group) or (1 + x | group).")
        parts = [(slopes, inner.intercept)]
        if "||" in bar.text:
            parts = [((), True)] * inner.intercept + [((slope,), False) for slope in slopes]
        effects = [Formula(self.response, terms, intercept, (), False) for terms, intercept in parts]
        return [replace(group, effects=each) for group in _nested(bar.args[1], self.source) for each in effects]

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
        elif _is_bar(node):
            fix = "A random effect is added on its own, in brackets, as in y ~ x + (1 | group)."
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

"""Columns that enter a model only together, as in students/teachers, are one predictor and are told as one.

To move one of them alone would describe cases that the data do not hold, such as a large school with few teachers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from reportgen.formula.describe import factor_of
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample
from reportgen.formula.tree import CALENDAR, Node

_ARITHMETIC = ("+", "-", "*", "/", "^")


def is_condition(node: Node) -> bool:
    return node.operator in ("in", "not", "is.na") or (node.kind == "chain" and node.operator not in _ARITHMETIC)


def compounds(sample: Sample) -> dict[str, Node]:
    """By name: the outermost conditions, and sums, products or ratios of columns, whose columns occur nowhere else.

    Ratios may share a column, as prices and incomes share a deflator, if each also has one of its own.
    A season and a condition on several columns are predictors of their own wherever else those occur.
    """
    parts = [coding.node for term in sample.recipe.terms for coding in term]
    uses = Counter(node for part in parts for node in part.walk())

    loose = {name for part in parts for name in _outside_ratios(part)}

    def within(nodes: Iterable[Node]) -> Iterator[Node]:
        for node in nodes:
            own = Counter(inner for inner in node.walk() if inner.kind == "name")
            # An index of scaled columns has no unit that a reader knows.
            scaled = any(inner in sample.recipe.learned for inner in node.walk())
            joins = is_condition(node) or (node.kind == "chain" and len(own) > 1 and not scaled)
            sole = [uses[name] == uses[node] * times for name, times in own.items()]
            alone = all(sole) or (any(sole) and loose.isdisjoint(own))
            if node.operator in CALENDAR or (joins and own and (alone or (is_condition(node) and len(own) > 1))):
                yield node
            else:
                yield from within(node.args)

    return {node.plain: node for node in dict.fromkeys(within(parts)) if node.plain not in sample.variables}


def _outside_ratios(node: Node) -> Iterator[Node]:
    if node.kind == "name":
        yield node
    elif node.operator not in ("*", "/") or len(node.variables) < 2:
        for inner in node.args:
            yield from _outside_ratios(inner)


def joined(sample: Sample, found: dict[str, Node]) -> Sample:
    """The same design, with each compound as a column of its own, and each stored square as what it stands for."""
    if not found and not sample.squares:
        return sample
    recipe, names = sample.recipe, {node: name for name, node in found.items()}

    def rewritten(node: Node) -> Node:
        if node.kind == "name":
            return sample.squares.get(node.word, node)
        return Node("name", names[node]) if node in names else replace(node, args=tuple(map(rewritten, node.args)))

    evaluator = Evaluator(sample.variables, len(sample.y), recipe.learned)
    codings = tuple(tuple(replace(each, node=rewritten(each.node)) for each in term) for term in recipe.terms)
    factors = [tuple(factor_of(each.node, categorical=bool(each.levels)) for each in term) for term in codings]
    return replace(
        sample,
        variables={**sample.variables, **{name: evaluator.column(node) for name, node in found.items()}},
        terms=tuple(replace(term, factors=own) for term, own in zip(sample.terms, factors, strict=True)),
        recipe=replace(recipe, terms=codings, learned={rewritten(node): kept for node, kept in recipe.learned.items()}),
    )

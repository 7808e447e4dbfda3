"""Terms to design columns, by R's rules, in a form that codes new cases as the fitted rows were coded."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.formula.evaluate import Evaluator, Learned
from reportgen.formula.levels import with_levels
from reportgen.formula.terms import Formula
from reportgen.formula.tree import BASES, Node


@dataclass(frozen=True)
class Coding:
    """How one part of one term becomes columns."""

    node: Node
    levels: tuple[str, ...]  # none if it is numeric
    skipped: int  # 1 when the reference level has no column

    @property
    def width(self) -> int:
        if self.node.operator in BASES:
            return int(self.node.args[1].number)
        return len(self.levels) - self.skipped if self.levels else 1

    @property
    def suffixes(self) -> Sequence[str | None]:
        """What tells its columns apart: a level, or a number in a basis. None for a lone column of numbers."""
        if self.node.operator in BASES:
            return [str(k + 1) for k in range(self.width)]
        return self.levels[self.skipped :] or [None]

    def block(self, evaluator: Evaluator) -> Floats | Mask:
        if not self.levels:
            return evaluator.block(self.node)
        codes = with_levels(evaluator.column(self.node), self.levels).values
        indicators: Mask = codes == np.arange(self.skipped, len(self.levels))[:, np.newaxis]
        return np.where(codes < 0, np.nan, indicators) if (codes < 0).any() else indicators


@dataclass(frozen=True)
class Design:
    formula: Formula
    terms: tuple[tuple[Coding, ...], ...]
    learned: Learned

    @cached_property
    def spans(self) -> list[range]:
        """Each term's columns."""
        spans, start = [], int(self.formula.intercept)
        for term in self.terms:
            stop = start + math.prod(coding.width for coding in term)
            spans.append(range(start, stop))
            start = stop
        return spans

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.terms else 1

    def columns(self) -> Iterator[list[tuple[Node, str | None]]]:
        """For each design column, its term's parts with their suffixes. The intercept has none."""
        if self.formula.intercept:
            yield []
        for term in self.terms:
            for choice in product(*(coding.suffixes for coding in reversed(term))):
                yield [(coding.node, suffix) for coding, suffix in zip(term, reversed(choice), strict=True)]

    def column_names(self, stems: Mapping[Node, str]) -> tuple[str, ...]:
        def name(node: Node, suffix: str | None) -> str:
            return stems[node] if suffix is None else f"{stems[node]}[{suffix}]"

        return tuple(":".join(name(*part) for part in column) if column else "Intercept" for column in self.columns())

    def matrix(self, evaluator: Evaluator) -> Floats:
        rows = np.empty((evaluator.size, self.width), order="F")
        if self.formula.intercept:
            rows[:, 0] = 1
        self.fill(rows, evaluator, range(len(self.terms)))
        return rows

    def matrix_of(self, evaluator: Evaluator, terms: Sequence[int]) -> Floats:
        """The columns of some terms alone."""
        part = Design(replace(self.formula, intercept=False), tuple(self.terms[term] for term in terms), self.learned)
        return part.matrix(evaluator)

    def fill(self, rows: Floats, evaluator: Evaluator, terms: Iterable[int]) -> None:
        """Write these terms' columns, one term at a time to spare memory. A term's first part varies fastest."""
        for term in terms:
            span, blocks = self.spans[term], [coding.block(evaluator) for coding in reversed(self.terms[term])]
            if len(blocks) == 1:
                rows[:, span.start : span.stop] = blocks[0].T
                continue
            for column, parts in zip(span, product(*blocks), strict=True):
                rows[:, column] = reduce(np.multiply, parts)


def code_terms(formula: Formula, levels: Mapping[Node, tuple[str, ...]]) -> tuple[tuple[Coding, ...], ...]:
    """A factor drops its reference level when an earlier term holds the rest of its term.

    Without an intercept, the first factor that would drop a level keeps it. So does a factor with only one level,
    whose column is then aliased and stays in the table.
    """
    coded: list[tuple[Coding, ...]] = []
    earlier: list[set[Node]] = []
    constant = formula.intercept
    for term in formula.terms:
        codings = []
        for node in term:
            own = levels.get(node, ())
            rest = set(term) - {node} if own else set()
            covered = bool(own) and (not rest or any(rest <= other for other in earlier))
            codings.append(Coding(node, own, int(covered and constant and len(own) > 1)))
            constant = constant or covered
        coded.append(tuple(codings))
        earlier.append(set(term))
    return tuple(coded)

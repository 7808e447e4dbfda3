"""A model's predictors as the search for faults sees them: one for each thing that could bend or spread."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats, Ints, sketch
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import MANY_LEVELS, Factor, Sample
from reportgen.formula.syntax import quote
from reportgen.formula.tree import BASES, LOGS, Node

# Quantiles and counts of distinct values are taken from about this many rows.
SKETCH_ROWS = 1000
REPEATS = 5  # rows for each value, before values can pass for codes
FEWEST_IN_BULK = 5  # steps between distinct values
HANDFUL, HANDFUL_GAP = 0.003, 0.4  # a narrower gap will do for so small a share of the rows
DETACHED_GAP = 0.5  # of the range of the other rows: a gap this wide in a predictor leaves the shape across it unknown
MOST_BAD_ROWS = 0.35  # of the sample: past a third, no subset can claim to be the norm

# Names that no column can have, for what else a fault may follow.
FITTED, ORDER, WEIGHT = "\0fitted", "\0order", "\0weight"


@dataclass(frozen=True)
class Predictor:
    text: str  # as a formula would name `values`
    variables: tuple[str, ...]
    values: Floats  # as the predictor enters the model, so the log of x for log(x); codes for a factor
    levels: tuple[str, ...] = ()
    column: int | None = None  # of the design, if the predictor enters as that one column and in no other term
    plain: bool = False  # a numeric column, or a ratio of some, that enters as it is, and so could be logged

    def take(self, index: Ints) -> "Predictor":
        return replace(self, values=self.values[index])

    @cached_property
    def _sketch(self) -> Floats:
        return np.sort(self.values[sketch(len(self.values), SKETCH_ROWS)])

    def quantile(self, share: float) -> float:
        return float(self._sketch[round(share * (len(self._sketch) - 1))])

    def share_between(self, low: float, high: float) -> float:
        return float(np.ptp(np.searchsorted(self._sketch, [low, high])) / len(self._sketch))

    @cached_property
    def common_values(self) -> Floats:
        return np.unique(self._sketch)

    @property
    def distinct(self) -> int:
        return len(self.common_values)

    @property
    def like_codes(self) -> bool:
        """A few values, each of them repeated, that enter the model only as a slope."""
        few = 3 < self.distinct <= min(MANY_LEVELS, len(self.values) // REPEATS)
        return few and self.plain and self.column is not None

    @cached_property
    def smallest(self) -> float:
        return float(self.values.min())

    @cached_property
    def detached(self) -> Ints:
        """The rows beyond the last wide gap at either end, which say nothing of the shape between them and the rest."""
        x = np.sort(self.values)
        n, most = len(x), int(MOST_BAD_ROWS * len(x))
        gaps, low, high = np.diff(x), x[0], x[-1]
        if self.levels or not most or gaps.max() <= HANDFUL_GAP * (x[-1 - most] - x[most]):
            return np.zeros(0, int)
        # The bulk must itself have enough values to show a curve: doses of 1, 2 and 10 are a design.
        steps = np.r_[0, np.cumsum(gaps > 0)]
        ends = np.arange(n - 2, n - 2 - most, -1)
        least = np.where(np.arange(1, most + 1) <= HANDFUL * n, HANDFUL_GAP, DETACHED_GAP)
        wide = (gaps[ends] > least * (x[ends] - x[n // 50])) & (steps[ends] >= FEWEST_IN_BULK)
        high = x[ends[wide.argmax()]] if wide.any() else high
        starts = np.arange(1, most + 1)
        wide = gaps[starts - 1] > least * (min(high, x[-1 - n // 50]) - x[starts])
        wide &= steps[-1] - steps[starts] >= FEWEST_IN_BULK
        low = x[starts[wide.argmax()]] if wide.any() else low
        return np.flatnonzero((self.values < low) | (self.values > high))

    def clipped(self, share: float) -> Floats:
        """With each tail pulled in, so that no few rows decide what the predictor seems to do."""
        low, high = self.quantile(share), self.quantile(1 - share)
        return np.clip(self.values, low, high) if low < high else self.values

    @cached_property
    def dummies(self) -> Floats:
        return np.eye(len(self.levels))[self.values.astype(np.intp)]


def predictors(sample: Sample) -> dict[str, Predictor]:
    uses: dict[tuple[str, ...], list[tuple[Factor, range | None]]] = defaultdict(list)
    for term in sample.terms:
        for factor in (factor for factor in term.factors if factor.shape != "calendar"):
            uses[factor.variables].append((factor, term.columns if len(term.factors) == 1 else None))
    found = {}
    for variables, entries in uses.items():
        if not variables or (len(variables) > 1 and any((name,) in uses for name in variables)):
            continue  # I(a * b) beside a and b is their interaction
        factor, columns = entries[0]
        one_form = all(other == factor for other, _ in entries)
        own = sample.variables[variables[0]]
        if len(variables) == 1 and own.kind == "text":
            predictor = Predictor(factor.text, variables, own.values, own.levels)
        elif one_form and factor.shape != "levels" and columns is not None and len(columns) == 1:
            ratio = len(variables) > 1 and factor.text.startswith("I(") and "log" not in factor.text
            plain = ratio or (own.kind == "number" and factor.text == quote(variables[0]))
            column = columns[0] if len(entries) == 1 else None
            predictor = Predictor(factor.text, variables, sample.x[:, columns[0]], (), column, plain)
        elif len(variables) == 1 and (inner := _inside_curve(sample, entries[0][0])).kind == "call":
            values = Evaluator(sample.variables, len(sample.y), sample.recipe.learned).numbers(inner)
            predictor = Predictor(inner.text, variables, values)
        elif len(variables) == 1:
            predictor = Predictor(quote(variables[0]), variables, own.values)
        else:
            continue
        found[variables[0] if len(variables) == 1 else factor.text] = predictor
    return found


def _inside_curve(sample: Sample, factor: Factor) -> Node:
    """The log(x) of poly(log(x), 2), or of log(x) + I(log(x)^2)."""
    node = next(node for node in sample.recipe.formula.factors if node.text == factor.text).within(*BASES)
    return node if node.operator in (*LOGS, "sqrt", "log1p") else Node("name")

"""The groups that a formula absorbs or takes as random: their levels on each row, and what varies between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.data.table import Column
from reportgen.formula.design import Design
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.levels import as_factor, with_levels
from reportgen.formula.terms import GroupTerm


@dataclass(frozen=True)
class Grouping:
    terms: tuple[GroupTerm, ...]  # several if some of its random effects are independent of the others
    column: Column  # text with no unused level
    designs: tuple[Design, ...] = ()  # of each term's random effects
    effect_names: tuple[str, ...] = ("Intercept",)
    z: Floats | None = None  # the random effects' columns

    @property
    def name(self) -> str:
        return self.terms[0].name

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(node.word for node in self.terms[0].columns)

    @property
    def size(self) -> int:
        return len(self.column.levels)

    @cached_property
    def codes(self) -> Ints:
        return self.column.values.astype(np.intp)

    def take(self, rows: Ints | Mask) -> "Grouping":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        column = Column("text", codes, tuple(self.column.levels[code] for code in used.tolist()))
        return replace(self, column=column, z=None if self.z is None else self.z[rows])

    def for_cases(self, evaluator: Evaluator, fitted: Mapping[str, Column]) -> tuple[Ints, Floats]:
        """Each new case's level, or -1 if it is new too, and its columns."""
        known = {name: as_factor(fitted[name]).levels for name in self.variables}
        column = combined([with_levels(evaluator.columns[name], known[name]) for name in self.variables])
        z = [design.matrix(evaluator) for design in self.designs] or [np.ones((evaluator.size, 1))]
        return with_levels(column, self.column.levels).values, np.hstack(z)

    def lies_within(self, other: Column) -> bool:
        """Whether each of its levels has only one value of the other."""
        seen = np.empty(self.size, other.values.dtype)
        seen[self.codes] = other.values
        return bool((seen[self.codes] == other.values).all())


def combined(columns: Sequence[Column]) -> Column:
    """A level for each combination that occurs. It is missing if any part is."""
    first, *rest = map(as_factor, columns)
    if not rest:
        return first
    second = combined(rest)
    width, missing = max(len(second.levels), 1), first.missing | second.missing
    pairs, codes = np.unique((first.values.astype(np.int64) * width + second.values)[~missing], return_inverse=True)
    values = np.full(len(missing), -1, np.int32)
    values[~missing] = codes
    levels = (f"{first.levels[pair // width]}:{second.levels[pair % width]}" for pair in pairs.tolist())
    return Column("text", values, tuple(levels))


def uninformative(groups: Sequence[Ints], counts: Floats | None) -> tuple[Mask, Mask]:
    """The rows that absorbed effects fit exactly: those alone in a level, and those of a level with no count."""
    alone, empty = np.zeros(len(groups[0]), bool), np.zeros(len(groups[0]), bool)
    while True:
        for codes in groups if counts is not None else ():
            empty |= (np.bincount(codes, counts * ~alone) == 0)[codes] & ~alone
        if not len(rows := _singletons(groups, ~(alone | empty))):
            return alone, empty
        alone[rows] = True


def _singletons(groups: Sequence[Ints], kept: Mask) -> Ints:
    """Removing one may leave another alone. A level's sum of row numbers names its last row, so no round rescans."""
    sizes = [np.bincount(codes if kept.all() else codes[kept], minlength=codes.max() + 1) for codes in groups]
    lonely = [np.flatnonzero(size == 1) for size in sizes]
    found = [np.zeros(0, int)]
    sums = [np.bincount(codes, np.arange(len(kept)) * kept) for codes in groups] if any(map(len, lonely)) else []
    while any(map(len, lonely)):
        rows = np.unique(np.concatenate([total[levels] for total, levels in zip(sums, lonely, strict=True)])).astype(
            int
        )
        found.append(rows)
        for at, codes in enumerate(groups):
            levels = codes[rows]
            np.subtract.at(sizes[at], levels, 1)
            np.subtract.at(sums[at], levels, rows)
            lonely[at] = levels[sizes[at][levels] == 1]
    return np.concatenate(found)

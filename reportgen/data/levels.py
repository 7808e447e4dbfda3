"""Joins the spellings of one level, as hand-typed data has them: North, NORTH and "North."."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.wording import count, listed
from reportgen.data.header import folded
from reportgen.data.table import Column

_MOST_LEVELS = 10_000  # no factor or `by` has more
_RARE = 1 / 5  # of its level's rows
# Letter case is the meaning in symbols and codes, such as mW, nPk and x7Qa, and in genotypes, such as Aa.
_CASE_BY_DESIGN = re.compile(r"(?=\S{2,5}$|\S*\d)\S*[a-z]\d*[A-Z]\S*|(?=.*[A-Z][a-z])(?i:(?:([a-z])\1)+)")


@dataclass(frozen=True)
class Spellings:
    column: Column
    joined: list[str]  # phrases, which quote the data
    undecided: list[str]


def one_spelling(column: Column, settled: str | None) -> Spellings:
    """A rare spelling is a slip, and takes the common one. Two common ones may be two levels, and stay apart."""
    alike = defaultdict(list)
    for code, level in enumerate(column.levels if len(column.levels) <= _MOST_LEVELS and settled != "keep" else ()):
        alike[folded(level).removesuffix(".")].append(code)
    sets = [codes for codes in alike.values() if len(codes) > 1]
    if not sets or (not settled and any(_CASE_BY_DESIGN.fullmatch(column.levels[k]) for codes in sets for k in codes)):
        return Spellings(column, [], [])
    uses = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
    spelt, joined, undecided = list(column.levels), [], []
    for codes in sets:
        codes.sort(key=lambda code: -uses[code])
        shown = [f'"{column.levels[code]:.40}" ({count(int(uses[code]), "row")})' for code in codes]
        if settled or uses[codes[1]] < _RARE * uses[codes].sum() <= uses[codes[0]]:
            joined.append(f"{listed(shown[1:])} to {shown[0]}")
            for code in codes:
                spelt[code] = column.levels[codes[0]]
        else:
            undecided.append(listed(shown))
    kept = [level for level, name in zip(column.levels, spelt, strict=True) if level == name]
    return Spellings(column.recoded(kept, spelt) if joined else column, joined, undecided)


def as_levels(typed: Sequence[str], levels: Sequence[str]) -> list[str]:
    """Each as the data spells it, where just one level is the same number or the same but for letter case."""
    exact = set(levels)
    if exact.issuperset(typed):
        return list(typed)
    alike: dict[str, str | None] = {}
    for level in levels:
        alike[_gist(level)] = None if _gist(level) in alike else level
    return [text if text in exact else alike.get(_gist(text)) or text for text in typed]


def _gist(level: str) -> str:
    """4 and 4.0 are one level; 7 and 007 are not, nor are two long codes that round to one float."""
    return folded(level).removesuffix(".0")

"""Joins the spellings of one level, as hand-typed data has them: North, NORTH and "North."."""

import re
from collections import Counter

import numpy as np

from reportgen.data.header import folded
from reportgen.data.table import Column

_MOST_LEVELS = 5_000  # no factor has more
# Letter case is the meaning in codes and short symbols, such as x7Qa, mW and MW, and in genotypes, such as AaBb.
_CODE = re.compile(r"(?!no$).{1,2}|\S*\d\S*|(?:(.)\1)+")
_CASE_BY_DESIGN = re.compile(r"(?=\S{3,5}$).*[a-z][A-Z].*")  # as in the treatments npk, nPk and NPK


def one_spelling(column: Column) -> Column:
    """Each level takes its most common spelling. Returns the column itself if no two levels are to be joined."""
    if len(column.levels) > _MOST_LEVELS:
        return column
    gists = [_gist(level) for level in column.levels]
    spellings = Counter(gists)
    alike = [level for level, gist in zip(column.levels, gists, strict=True) if spellings[gist] > 1]
    if not alike or len(spellings) == 1 or any(map(_CASE_BY_DESIGN.fullmatch, alike)):
        return column
    uses = np.bincount(column.values + 1, minlength=len(gists) + 1)[1:]
    commonest = {gists[code]: column.levels[code] for code in np.argsort(-uses, kind="stable")[::-1]}
    return column.recoded(sorted(commonest.values()), [commonest[gist] for gist in gists])


def _gist(level: str) -> str:
    gist = folded(level).removesuffix(".")
    return level if not gist or _CODE.fullmatch(gist) else gist

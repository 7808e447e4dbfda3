"""A column of text as its distinct cells, so that each is interpreted once."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.data.arrow import from_mask, from_strings, to_mask, to_numpy
from reportgen.data.raw_table import BadCell, Cells
from reportgen.data.spelling import MISSING_NUMBERS
from reportgen.data.table import Column

FEW_LEVELS = 12
_MAY_COMPOSE = r"[^\x00-\x{2ff}]"  # Latin letters, with or without their accents, stay as they are
_MOST_SORTED = 10_000  # more than any factor or `by` has, so these are labels, whose order means nothing


@dataclass(frozen=True)
class Words:
    codes: Ints  # into `distinct`, or -1 for null
    distinct: pa.Array  # trimmed, in order of first appearance
    absent: Mask  # of the distinct: missing in any kind of column
    present: Mask  # of the distinct: not missing even in a column of numbers

    @classmethod
    def of(cls, cells: Cells, missing: Collection[str]) -> "Words":
        cells = cells if pa.types.is_string(cells.type) else cells.cast(pa.large_string())
        encoded = pc.dictionary_encode(cells)
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        codes, distinct = to_numpy(encoded.indices, np.int32, -1), encoded.dictionary
        if not (tidy := _tidied(distinct)).equals(distinct):
            encoded = pc.dictionary_encode(tidy)
            codes, distinct = np.append(to_numpy(encoded.indices, np.int32), np.int32(-1))[codes], encoded.dictionary
        absent, marked = (
            to_mask(pc.is_in(distinct, value_set=from_strings(list(marks))))
            for marks in (["", *missing], MISSING_NUMBERS)
        )
        return cls(codes, distinct, absent, ~absent & ~marked)

    def matching(self, pattern: str) -> Mask:
        return to_mask(pc.match_substring_regex(self.distinct, pattern)) & self.present

    def all_match(self, pattern: str) -> bool:
        """The first few usually settle it."""
        parts = (self.distinct[:20], self.distinct)
        return all((to_mask(pc.match_substring_regex(p, pattern)) >= self.present[: len(p)]).all() for p in parts)

    def repeat(self) -> bool:
        """Whether the cells take a few values over and over, as a factor's do."""
        return bool(self.present.sum() <= FEW_LEVELS and 2 * self.present.sum() <= self.cells_of(self.present))

    def cells_of(self, chosen: Mask) -> int:
        return int(np.append(chosen, False)[self.codes].sum())

    def mostly(self, chosen: Mask) -> bool:
        """By distinct values or by cells, so that a much repeated word cannot turn numbers into levels."""
        if not chosen.any():
            return False
        return bool(2 * chosen.sum() > self.present.sum() or 2 * self.cells_of(chosen) > self.cells_of(self.present))

    def spread(self, values: Floats) -> Floats:
        """One value for each distinct cell, as one for each row."""
        return np.append(np.where(self.present, values, np.nan), np.nan)[self.codes]

    def bad_cell(self, chosen: Mask, complaint: str) -> BadCell:
        first = int(chosen.argmax())
        cell = self.distinct[first].as_py()
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in cell[:60])
        if len(cell) > 60:
            shown += "…"
        return BadCell(int((self.codes == first).argmax()), f'"{shown}" {complaint}', cell)

    def as_text(self) -> Column:
        """Among numbers or truth values the marks for a missing number are missing, and numbers sort by value."""
        numeric = self.all_match(r"^[-+]?[0-9]*\.?[0-9]+$")
        marks_count = self.present.any() and (numeric or self.all_match("(?i)^(true|false|wahr|falsch|vrai|faux)$"))
        kept = self.present if marks_count else ~self.absent
        levels = self.distinct.filter(from_mask(kept))
        ranks = np.full(len(kept) + 1, -1, np.int32)
        places = np.flatnonzero(kept)
        if len(levels) <= _MOST_SORTED:
            order = pc.sort_indices(levels.cast(pa.float64()) if marks_count and numeric else levels)
            levels, places = levels.take(order), places[to_numpy(order, np.int64)]
        ranks[places] = np.arange(len(places))
        return Column("text", ranks[self.codes], tuple(levels.to_pylist()))


def _tidied(strings: pa.Array) -> pa.Array:
    """Without what the eye cannot see, or the ="007" by which exports make Excel keep text as it is."""
    if not to_mask(pc.string_is_ascii(strings)).all():
        strings = _composed(pc.replace_substring(strings, "\xa0", " "))
    strings = pc.utf8_trim(strings, " \0\t\r\n\x1a\u2009\u200b\u200e\u200f\u202a\u202c\u202d\u202f\u3000\ufeff")
    if to_mask(pc.starts_with(strings, '="')).any():
        strings = pc.replace_substring_regex(strings, '^="(.*)"$', r"\1")
    return strings


def _composed(strings: pa.Array) -> pa.Array:
    """In Unicode's form NFC. Asked for that, Arrow 22 takes accents apart instead."""
    if not to_mask(pc.match_substring_regex(strings, _MAY_COMPOSE)).any():
        return strings
    return from_strings([unicodedata.normalize("NFC", text) for text in strings.to_pylist()]).cast(strings.type)


def floats(strings: pa.Array, chosen: Mask) -> Floats:
    """The chosen strings, which are plain numbers, as numbers. The others become NaN."""
    values = np.full(len(chosen), np.nan)
    values[chosen] = to_numpy(strings.filter(from_mask(chosen)).cast(pa.float64()), np.float64)
    return values

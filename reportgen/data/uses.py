"""Reads a column for the use that a model makes of it, which decides what is doubted and what is mended."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.core.memory import Memory
from reportgen.core.wording import listed
from reportgen.data.conversion import Form, to_column
from reportgen.data.header import folded
from reportgen.data.levels import one_spelling
from reportgen.data.raw_table import BadCell, Cells, RawTable
from reportgen.data.spelling import NO_VALUE
from reportgen.data.table import Column

if TYPE_CHECKING:
    from reportgen.data.marks import Marks

# A "label" and a "group" are text. A "term" is any kind, and stands in the formula by itself.
Use = Form | Literal["label", "group", "term"]

_CODE_LIKE = re.compile(r"(?!\d{4}\D\d\d?\D\d|\d\d?\D\d\d?\D\d{4})[-./\d]+")  # no day with a full year beside it
_OF_TIME = re.compile(r"(?i)dat[eu]|day|week|month|year|time|period|quarter")
_FEW_DATES = 12
_SETTLE = "Under `data`, `spellings: join` makes them one, and `spellings: keep` keeps them apart."


def form_of(use: Use) -> Form:
    return "text" if use in ("label", "group") else "any" if use == "term" else use


class ColumnReader:
    def __init__(self, raw: RawTable, source: DataSource) -> None:
        self._raw, self._source, self._read = raw, source, Memory()
        self.blanked: set[int] = set()  # the columns of text in which NA was taken for missing

    def read(self, cells: Cells, position: int, use: Use, name: str, grouped: bool = False) -> tuple[Column, list[str]]:
        """The column, and phrases on how it was read. A `grouped` one also serves as `by` or `cluster`."""
        form = form_of(use)
        column, how = self._read.once(
            (position, form), lambda: to_column(cells, form, self._source, self._raw, position)
        )
        phrases = [how]
        if use == "term" and column.kind == "date" and not self._source.date_order and not _OF_TIME.search(name):
            _refuse_codes(column, cells)
        if column.kind != "text" or use == "label":
            return column, phrases
        kept = folded(name) in map(folded, self._source.keep_na)
        if self._raw.first_rows and not kept and not NO_VALUE.isdisjoint(column.levels):
            column, before = self._marks.blanked(column, position), column
            if column is not before:
                self.blanked.add(position)
                phrases.append("text in which NA or its like is a missing value (`keep_na` makes it a level)")
        if use == "text" or position in self._raw.value_labels:  # two codes are two levels
            return column, phrases
        spellings = one_spelling(column, self._source.spellings)
        place = f'{self._raw.name}, column "{name}"'
        if spellings.undecided:
            doubt = f"{place}: {spellings.undecided[0]} differ only in letter case, spaces or a full stop"
            if not grouped:
                raise DataError(f"{doubt}, and may be one level or two. {_SETTLE} So does C(...).")
            self._raw.warnings.append(f"{doubt}, and were kept apart. {_SETTLE}")
        if spellings.joined:
            phrases.append("text, with spellings joined that differ only in letter case, spaces or a full stop")
            if not self._source.spellings:
                self._raw.warnings.append(f"{place}: joined {listed(spellings.joined)}.")
        return spellings.column, phrases

    @cached_property
    def _marks(self) -> "Marks":
        from reportgen.data.marks import Marks  # it needs Arrow's text functions, which are slow to import

        return Marks(self._raw)


def _refuse_codes(column: Column, cells: Cells) -> None:
    """A few values such as 10-12-20 or 20100101, over and over, fit the calendar by chance."""
    if pa.types.is_temporal(cells.type):
        return
    row = int(column.missing.argmin())
    cell = str(cells[row]).strip().removesuffix(".0")
    if not _CODE_LIKE.fullmatch(cell):
        return
    known = column.values[~column.missing]
    if len(np.unique(known)) <= min(_FEW_DATES, len(known) / 2):
        raise BadCell(
            row,
            f'"{cell}" may be a date or a code, as the column repeats a few such values. For codes, write C(...) '
            "around it. For dates, set `date_order` under `data`.",
        )

"""What every reader returns: the columns' names, and a way to read those that are wanted."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeAlias

import pyarrow as pa

from reportgen.core.arrays import Mask
from reportgen.core.errors import DataError
from reportgen.data.arrow import from_objects, spelt
from reportgen.data.grid import HEAD_ROWS, TAIL_ROWS

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Wanted = Mapping[int, bool]  # columns by position; true for one whose text must be kept as typed


@dataclass
class RawTable:
    header: Sequence[str]
    read: Callable[[Wanted], Sequence[Cells]]  # in the order asked for
    notes: list[str]  # how it was read; `read` may add to them
    first_rows: Sequence[Sequence[str]] = ()
    last_rows: Sequence[Sequence[str]] = ()  # known once `read` has run; none where rows are never summaries
    comma_country: bool = False  # decimal commas are likely, so 1.234 may be over a thousand
    labels: Mapping[int, str] = field(default_factory=dict)
    value_labels: Mapping[int, Mapping[float, str]] = field(default_factory=dict)
    date_columns: Collection[int] = ()  # where the format says so
    index_columns: int = 0  # so many, at the end, hold a DataFrame's index
    quoted: Callable[[int], bool] = lambda _: False  # whether a column's text stands in quotes that it does not need
    read_typed: Callable[[Wanted], Sequence[Cells]] | None = None  # as `read`, but a quoted "NA" keeps its quotes
    headless: Callable[[], bool] = bool  # whether the header looks like one more record
    has_unsaved: bool = False  # formulas with no stored value
    kept: Mask | None = None  # of the rows that `read` gives, those that are not totals
    warnings: list[str] = field(default_factory=list)
    name: str = ""
    checksum: Callable[[], str] = str
    modified: float | None = None  # seconds since 1970


class BadCell(Exception):
    """A cell that cannot be read. The message follows the file's name, the column and the row."""

    def __init__(self, position: int, message: str, cell: str = "") -> None:
        super().__init__(message)
        self.position, self.cell = position, cell


class Unsettled(DataError):
    """A file with two readings, which a key under `data` settles. Carries the likelier answer, for `init` to offer."""

    def __init__(self, message: str, key: str = "", answer: str | int = "") -> None:
        super().__init__(message)
        self.key, self.answer = key, answer


def open_records(header: Sequence[str], rows: Sequence[Sequence[Any]], notes: list[str]) -> RawTable:
    """Rows of Python values."""
    return RawTable(
        header,
        lambda wanted: [from_objects([row[k] for row in rows], as_text) for k, as_text in wanted.items()],
        notes,
        first_rows=[[cell if isinstance(cell, str) else "" for cell in row] for row in rows[:HEAD_ROWS]],
        date_columns={k for row in rows[:TAIL_ROWS] for k, cell in enumerate(row) if isinstance(cell, date)},
        last_rows=[[spelt(cell) for cell in row] for row in rows[-TAIL_ROWS:]],
    )

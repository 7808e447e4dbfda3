"""Tells the records below a header from empty rows, comments, footnotes and a further table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, TypeVar

from reportgen.config.settings import DataSource
from reportgen.core.wording import count
from reportgen.data.arrow import spelt
from reportgen.data.grid import RULE, filled
from reportgen.data.raw_table import Unsettled
from reportgen.data.spelling import MISSING_NUMBERS, is_number, is_reading

_REMARK = re.compile(r"[#*]+ |\w[\w ]*: ")
_SENTENCE = re.compile(r"[(*#]|(\S+\s+){3}")
_COMMENT = re.compile(r"#+(\s|$)")

Row = TypeVar("Row", bound=Sequence[Any])


def records(rows: Iterable[Row], header: Sequence[str], notes: list[str], source: DataSource) -> Iterator[Row]:
    """A further table is known by a title, a heading or another width after a gap."""
    named, names = len(filled(header)), list(header)
    held: list[Row] = []  # footnotes, unless a record follows
    last: Sequence[Any] = ()
    widths, number = set[int](), 0
    apart = restarts = skipped = False
    for row, following in pairwise(chain[Any](rows, [None])):
        cells = [cell for cell in row if cell != "" and not (isinstance(cell, str) and cell.isspace())]
        if not cells or _is_rule(cells):
            apart = skipped = True
        elif (
            row == names
            or _is_comment(row, len(names))
            or (len(cells) == 1 < named and following == names and _is_word(cells[0]))
        ):
            restarts |= apart or (row != names and following == names)
            skipped = True
        elif (apart or held) and (_is_heading(row, last, source) or _is_like_header(row, names)):
            held.append(row)
            restarts = True
        elif len(cells) < named and _is_footnote(cells, apart or bool(held), len(row) < named):
            held.append(row)
            restarts |= apart and len(cells) == 1
        else:
            if number and (restarts or (apart and len(widths) == 1 and len(row) not in widths)):
                if source.tables == "first":
                    notes.append(f"Only the first table was read, which ends at row {number:,}.")
                    return
                if not source.tables:
                    raise _second_table(source, number)
                held = [each for each in held if len(filled(list(map(str, each)))) > 1]
            yield from held
            yield row
            widths.add(len(row))
            held, last, number, apart, restarts = [], row, number + len(held) + 1, False, False
    if skipped:
        notes.append("Empty rows, comments and repeats of the header were skipped, and are not counted in row numbers.")
    if held:
        notes.append(f"Skipped below the table: {count(len(held), 'line')} of notes.")


def _second_table(source: DataSource, rows: int) -> Unsettled:
    return Unsettled(
        f"{source.path.name if source.path else 'The data'}: a second table seems to start below row {rows:,}. "
        "Under `data`, set `tables: first` to stop there, or `tables: all` if the rows below continue the table. "
        "`header_row` picks a later one.",
        "tables",
        "first",
    )


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and not is_reading(cell)


def _is_rule(cells: Sequence[Any]) -> bool:
    first = cells[0]
    return isinstance(first, str) and "---" in first and bool(RULE.fullmatch("".join(map(str, cells))))


def _is_comment(row: Sequence[Any], width: int) -> bool:
    """A whole row with a number in it is a record, whatever its label."""
    marked = isinstance(row[0], str) and _COMMENT.match(row[0])
    return bool(marked and (len(row) != width or all(map(_is_word, row))))


def _is_heading(row: Sequence[Any], record: Sequence[Any], source: DataSource) -> bool:
    """Only words, of which one stands where the record has a number."""
    if not all(map(_is_word, row)):
        return False
    marks = MISSING_NUMBERS.union(source.missing)
    return any(cell.strip(' "') not in marks and not _is_word(above) for cell, above in zip(row, record, strict=False))


def _is_like_header(row: Sequence[Any], names: list[str]) -> bool:
    """For tables whose columns are named by numbers, such as years."""
    cells = [spelt(cell) for cell in row]
    return len(names) > 2 and (cells[1:] == names[1:] or cells[0] == names[0] != "")


def _is_footnote(cells: Sequence[Any], set_apart: bool, short: bool) -> bool:
    """A row that holds a number is a record, unless it is a line of prose that its own commas have cut up."""
    first = cells[0]
    if not isinstance(first, str) or not re.search(r"[^\W\d]{2}|^\D*$", first):
        return False
    remark = bool(_REMARK.match(first))
    if len(cells) == 1:
        return set_apart or short or remark or bool(_SENTENCE.match(first))
    return (short and remark) or (set_apart and not any(is_number(str(cell).strip()) for cell in cells))

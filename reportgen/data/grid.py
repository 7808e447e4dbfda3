"""Finds where the table starts in a sheet or a text file: below any titles, its header and any units."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat, zip_longest
from statistics import median_high
from typing import Any

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.data.header import folded
from reportgen.data.spelling import MISSING_NUMBERS, is_number, is_reading, mostly_readings

HEAD_ROWS = 100  # the header is looked for among these
TAIL_ROWS = 10  # and footnotes and totals among these

RULE = re.compile(r"[-+=_:|#\s]*")
_SIGN_OF_RECORD = re.compile(r"[<>]|#[A-Z/0]+[!?]|\d+[-/.]\d+[-/.]\d")  # as in <0.5, #DIV/0! and a date
_UNIT = re.compile(r"(?i)(units?|unité|unidad|einheit|type)\b")
_MOST_SUBHEADINGS = 3


@dataclass(frozen=True)
class Start:
    names: list[str]
    first: int  # the index of the first record
    notes: list[str]


def table_start(
    rows: Sequence[Sequence[str]], index: int, source: DataSource, hints: Collection[str], place: str
) -> Start:
    """`index` is the header's, or with `header_row: 0` the first record's. `place` names it, as in "line 3"."""
    headed = source.header_row != 0
    first, marks = index + headed, MISSING_NUMBERS.union(source.missing)
    while first <= min(index + _MOST_SUBHEADINGS, len(rows) - 1) and _is_subheading(rows[first:], marks):
        first += 1
    what = "The header is" if headed else "The table starts"
    notes = [] if place.endswith(" 1") else [f"{what} on {place}; what stands above it was skipped."]
    if any(map(filled, rows[index + headed : first])):
        notes.append("Skipped above the first row: units, descriptions or a rule.")
    if headed:
        return Start(names_at(rows, index, hints), first, notes)
    width = median_high(row[-1] + 1 for row in map(filled, rows[index:]) if row)
    width = max(width, *(len(row) for row in rows[first : first + 1] or [()]))
    return Start([f"column{k + 1}" for k in range(width)], first, notes)


def filled(row: Sequence[Any]) -> list[int]:
    return [k for k, cell in enumerate(row) if cell and cell.strip()]


def names_found(row: Sequence[str], hints: Collection[str]) -> int:
    return len(set(map(folded, row)).intersection(hints))


def is_commented(row: Sequence[str]) -> bool:
    return bool(row and re.match(r"#(?!\d|N/A)", row[0]))


def names_at(rows: Sequence[Sequence[str]], index: int, hints: Collection[str]) -> list[str]:
    """A row as a header. In one of two rows, a name that the config uses may stand above an empty cell."""
    row = list(rows[index])
    if is_commented(row) and folded(row[0]) not in hints:
        bare = row[0].lstrip("# ")
        if folded(bare) in hints or (index and is_commented(rows[index - 1])):  # else it may be "# of rooms"
            row[0] = bare
    above = rows[index - 1] if index and names_found(row, hints) else ()
    pairs = zip(row, chain(above, repeat("")), strict=False)
    lacking = set(hints).difference(map(folded, row))
    return [upper if not cell.strip() and folded(upper) in lacking else cell for cell, upper in pairs]


def find_header(rows: Sequence[Sequence[str]], hints: Collection[str]) -> int:
    """The first row that holds the most of the config's column names and spans the table. `hints` are folded."""
    cells = [filled(row) for row in rows]
    if not any(cells):
        return 0
    body = [row for row in cells if row]
    body = body[len(body) // 2 :]
    last, usual = median_high(row[-1] for row in body), median_high(map(len, body))
    best, best_score = 0, (-1, False, False)
    for k, row in enumerate(cells):
        found = names_found(names_at(rows, k, hints), hints)
        if found == len(hints) > 1 and cells[k + 1 : k + 2] == [row] and any(map(is_reading, rows[k + 1])):
            return k  # even if a wider table follows
        spans = bool(row) and row[-1] >= last and 2 * len(row) >= usual and (len(row) > 1 or last < 2 or usual < 2)
        # One name may be a title, unless it stands beside the unnamed index of the records below.
        indexed = row == [1] and cells[k + 1 : k + 2] == [[0, 1]] and any(map(is_reading, rows[k + 1]))
        score = (found, spans, spans and (len(row) >= min(usual, 2) or indexed))
        if score > best_score:
            best, best_score = k, score
        if best_score == (len(hints), True, True):
            break
    return best


def find_first_record(rows: Sequence[Sequence[str]]) -> int:
    """Of a table with no header. A record may have empty cells, so the rows just above count if they hold numbers."""
    rows = [[] if is_commented(row) else row for row in rows]
    index = find_header(rows, ())
    while (
        index
        and (row := rows[index - 1])
        and (mostly_readings(row) or (len(row) == len(rows[index]) and any(map(is_reading, row))))
    ):
        index -= 1
    return index


def is_record(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether what was taken for a header has numbers wherever the rows do, and those not years or a count."""
    columns = zip(header, zip_longest(*rows, fillvalue=""), strict=False)
    heads = [
        name.strip() for name, column in columns if name.strip() not in MISSING_NUMBERS and mostly_readings(column)
    ]
    if not heads or not all(map(is_reading, heads)):
        return False
    if len(heads) < 2 or not all(map(str.isdecimal, heads)):
        return True
    steps = {int(later) - int(earlier) for earlier, later in pairwise(heads)}
    counts = steps == {1} and (heads[0] == "0" or len(heads) > 2)
    return not counts and not all(1800 <= int(head) <= 2100 for head in heads)


def _is_subheading(rows: Sequence[Sequence[str]], marks: Collection[str]) -> bool:
    """Whether the first row holds no number and no value of the rows below, and is unlike a record in two ways."""
    row = rows[0]
    if RULE.fullmatch("".join(row)):
        return True
    words = {k: cell.strip() for k, cell in enumerate(row) if cell.strip() not in marks}
    if any(is_reading(word) or _SIGN_OF_RECORD.match(word) for word in words.values()):
        return False
    units, oddities = [], int(not row[0].strip() and all(other[0].strip() for other in rows[1:] if filled(other)))
    for k, word in words.items():
        below = [cell for other in rows[1:] if k < len(other) and (cell := other[k].strip()) not in marks]
        if word in below:
            return False
        if mostly_readings(below):
            units.append(word)
        else:
            oddities += 0 < 3 * len(set(below)) <= len(below)  # a level that no other row has
    if not units:
        return oddities > 1 and not any(cell.strip() for k, cell in enumerate(row) if k not in words)
    if len(set(units)) > 1 or units[0][0] in "([" or is_number(f"1 {units[0]}"):
        return True
    # "Unit, kg, kg" and ", kg", but not "Ohio, withheld, withheld" or a mistyped number
    titled = _UNIT.match(next(iter(words.values())))
    return bool(titled or oddities or len(units) == len(words)) and not re.match(r"(?!1.?000\b)[-+]?\d", units[0])


def check_header(rows: Sequence[Sequence[str]], index: int, name: str) -> None:
    if not any(map(filled, rows)):
        raise DataError(f"{name} is empty.")
    if index >= len(rows) or not filled(rows[index]):
        raise DataError(f"{name} has no names where `header_row` points. It counts the file's lines from 1.")

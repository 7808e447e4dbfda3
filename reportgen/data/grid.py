"""Finds the table in a sheet or a text file: below any titles, between empty rows and above any footnotes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat
from statistics import median_high
from typing import Any, TypeVar

from reportgen.data.header import folded
from reportgen.data.spelling import MISSING_NUMBERS, is_number
from reportgen.errors import DataError
from reportgen.wording import count

HEAD_ROWS = 100  # the header is looked for among these
TAIL_ROWS = 10  # and footnotes and totals among these

_REMARK = re.compile(r"[#*]+ |\w[\w ]*: ")
_SENTENCE = re.compile(r"[(*#]|(\S+\s+){3}")
_RULE = re.compile(r"[-+=_:|\s]*")
_READING = re.compile(r"[<>]|#\w|\d+[-/.]\d+[-/.]\d")  # as in <0.5, #DIV/0! and a date
_UNIT = re.compile(r"(?i)(units?|unité|unidad|einheit|type)\b")
_MOST_SUBHEADINGS = 3

Row = TypeVar("Row", bound=Sequence[Any])


def filled(row: Sequence[Any]) -> list[int]:
    return [k for k, cell in enumerate(row) if cell and cell.strip()]


def names_found(row: Sequence[str], hints: Collection[str]) -> int:
    return len(set(map(folded, row)).intersection(hints))


def names_at(rows: Sequence[Sequence[str]], index: int, hints: Collection[str]) -> list[str]:
    """A row as a header. In one of two rows, a name that the config uses may stand above an empty cell."""
    above = rows[index - 1] if index and names_found(rows[index], hints) else ()
    pairs = zip(rows[index], chain(above, repeat("")), strict=False)
    lacking = set(hints).difference(map(folded, rows[index]))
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
        spans = bool(row) and row[-1] >= last and 2 * len(row) >= usual and (len(row) > 1 or last < 2 or usual < 2)
        score = (names_found(names_at(rows, k, hints), hints), spans, spans and len(row) >= min(usual, 2))
        if score > best_score:
            best, best_score = k, score
        if best_score == (len(hints), True, True):
            break
    return best


def first_record(rows: Sequence[Sequence[str]], index: int, missing: Collection[str]) -> int:
    """Where the data starts: below the header at `index`, and any rules, units or descriptions under it."""
    start, marks = index + 1, MISSING_NUMBERS.union(missing)
    while start <= min(index + _MOST_SUBHEADINGS, len(rows) - 1) and _is_subheading(rows[start:], marks):
        start += 1
    return start


def _is_subheading(rows: Sequence[Sequence[str]], marks: Collection[str]) -> bool:
    """Whether the first row has words above two columns of numbers, or one in brackets, and no sign of a record."""
    if _RULE.fullmatch("".join(rows[0])):
        return True
    words = {k: cell.strip() for k, cell in enumerate(rows[0]) if cell.strip() not in marks}
    if any(is_number(word) or _READING.match(word) for word in words.values()):
        return False
    units = []
    for k, word in words.items():
        below = [cell for row in rows[1:] if k < len(row) and (cell := row[k].strip()) not in marks]
        if word in below:
            return False
        if 2 * sum(map(is_number, below[:20])) > len(below[:20]):
            units.append(word)
    if len(set(units)) == 1 and 1 < len(units) < len(words):  # "Unit, kg, kg", but not "Ohio, withheld, withheld"
        return bool(_UNIT.match(next(iter(words.values()))) or units[0][0] in "([" or is_number(f"1 {units[0]}"))
    return len(units) > 1 or any(unit[0] in "([" for unit in units)


def header_notes(line: int, unit: str, subheadings: Sequence[Sequence[str]]) -> list[str]:
    notes = [f"The header is on {unit} {line}; what stands above it was skipped."] if line > 1 else []
    return notes + ["Skipped below the header: units, descriptions or a rule."] * any(map(filled, subheadings))


def records(rows: Iterable[Row], header: Sequence[str], notes: list[str]) -> Iterator[Row]:
    """The rows that hold data: not empty ones, rules, repeats of the header, or footnotes at the end."""
    named, names = filled(header), list(header)
    held: list[Row] = []
    after_gap = skipped = False
    for row in rows:
        cells = [cell for cell in row if cell != "" and not (isinstance(cell, str) and cell.isspace())]
        if not cells or row == names or _is_rule(cells):
            after_gap = skipped = True
        elif len(cells) < len(named) and _is_footnote(cells, after_gap or bool(held), len(row) < len(named)):
            held.append(row)
        else:
            yield from held
            yield row
            held, after_gap = [], False
    if skipped:
        notes.append("Rows that are empty or repeat the header were skipped, and are not counted in row numbers.")
    if held:
        notes.append(f"Skipped below the table: {count(len(held), 'line')} of notes.")


def _is_rule(cells: Sequence[Any]) -> bool:
    first = cells[0]
    return isinstance(first, str) and "---" in first and bool(_RULE.fullmatch("".join(map(str, cells))))


def _is_footnote(cells: Sequence[Any], set_apart: bool, short: bool) -> bool:
    """A row that holds a number is a record, unless it is a line of prose that its own commas have cut up."""
    first = cells[0]
    if not isinstance(first, str) or not re.search(r"[^\W\d]{2}|^\D*$", first):
        return False
    remark = bool(_REMARK.match(first))
    if len(cells) == 1:
        return set_apart or short or remark or bool(_SENTENCE.match(first))
    return (short and remark) or (set_apart and not any(is_number(str(cell).strip()) for cell in cells))


def check_header(rows: Sequence[Sequence[str]], index: int, name: str) -> None:
    if not any(map(filled, rows)):
        raise DataError(f"{name} is empty.")
    if index >= len(rows) or not filled(rows[index]):
        raise DataError(f"{name} has no names where `header_row` points. It counts the file's lines from 1.")

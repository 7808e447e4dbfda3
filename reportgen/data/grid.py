"""Finds the table in a sheet or a text file: below any titles, between empty rows and above any footnotes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from statistics import median_high
from typing import Any, TypeVar

from reportgen.data.header import folded
from reportgen.errors import DataError
from reportgen.wording import count

HEAD_ROWS = 100  # the header is looked for among these

_REMARK = re.compile(r"[#*]+ |\w[\w ]*: ")
_SENTENCE = re.compile(r"[(*#]|(\S+\s+){3}")

Row = TypeVar("Row", bound=Sequence[Any])


def filled(row: Sequence[Any]) -> list[int]:
    return [k for k, cell in enumerate(row) if cell and cell.strip()]


def names_found(row: Sequence[str], hints: Collection[str]) -> int:
    return len(set(map(folded, row)).intersection(hints))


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
        score = (names_found(rows[k], hints), spans, spans and len(row) >= min(usual, 2))
        if score > best_score:
            best, best_score = k, score
        if best_score == (len(hints), True, True):
            break
    return best


def header_note(line: int, unit: str) -> list[str]:
    return [f"The header is on {unit} {line}; what stands above it was skipped."] if line > 1 else []


def records(rows: Iterable[Row], header: Sequence[str], notes: list[str]) -> Iterator[Row]:
    """The rows that hold data: not empty ones, repeats of the header, or footnotes at the end."""
    named, names = filled(header), list(header)
    held: list[Row] = []
    after_gap = False
    skipped = 0
    for row in rows:
        cells = [cell for cell in row if cell != "" and not (isinstance(cell, str) and cell.isspace())]
        if not cells or row == names:
            after_gap = True
            skipped += 1
        elif len(cells) < len(named) and _is_footnote(cells, after_gap or bool(held) or len(row) < len(named)):
            held.append(row)
        else:
            yield from held
            yield row
            held, after_gap = [], False
    if skipped:
        notes.append(f"Skipped, and not counted in row numbers: {count(skipped, 'empty or repeated header row')}.")
    if held:
        notes.append(f"Skipped below the table: {count(len(held), 'line')} of notes.")


def _is_footnote(cells: Sequence[Any], set_apart: bool) -> bool:
    first = cells[0]
    if not isinstance(first, str) or not re.search(r"[^\W\d]{2}|^\D*$", first):
        return False
    return bool(_REMARK.match(first)) or (len(cells) == 1 and (set_apart or bool(_SENTENCE.match(first))))


def check_header(rows: Sequence[Sequence[str]], index: int, name: str) -> None:
    if not any(map(filled, rows)):
        raise DataError(f"{name} is empty.")
    if index >= len(rows) or not filled(rows[index]):
        raise DataError(f"{name} has no names where `header_row` points. It counts the file's lines from 1.")

"""Finds the table in a sheet or a text file: below any titles, between empty rows and above any footnotes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat
from statistics import median_high
from typing import Any, TypeVar

from reportgen.data.header import folded
from reportgen.data.spelling import MISSING_NUMBERS, is_number
from reportgen.errors import DataError

HEAD_ROWS = 100  # the header is looked for among these
TAIL_ROWS = 10  # and footnotes and totals among these

_REMARK = re.compile(r"[#*]+ |\w[\w ]*: ")
_SENTENCE = re.compile(r"[(*#]|(\S+\s+){3}")
_RULE = re.compile(r"[-+=_:|\s]*")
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
    return [upper if not cell.strip() and folded(upper) in hints else cell for cell, upper in pairs]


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


def first_record(rows: Sequence[Sequence[str]], index: int) -> int:
    """Where the data starts: below the header at `index`, and any rules, units or descriptions under it."""
    start = index + 1
    while start <= min(index + _MOST_SUBHEADINGS, len(rows) - 1) and _is_subheading(rows[start], rows[start + 1 :]):
        start += 1
    return start


def _is_subheading(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """It holds no number, and words above two columns of numbers, or a word in brackets above one."""
    if _RULE.fullmatch("".join(row)):
        return True
    words = {k: cell.strip() for k, cell in enumerate(row) if cell.strip() not in MISSING_NUMBERS}
    if any(is_number(word) or word[0] in "<>#" for word in words.values()):  # as in <0.5 and #DIV/0!
        return False
    evidence = 0
    for k, word in words.items():
        cells = [cell for other in below[:20] if k < len(other) and (cell := other[k].strip()) not in MISSING_NUMBERS]
        if 2 * sum(map(is_number, cells)) > len(cells):
            evidence += 2 if word[0] in "([" else 1
    return evidence > 1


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
        elif len(cells) < len(named) and _is_footnote(cells, after_gap or bool(held) or len(row) < len(named)):
            held.append(row)
        else:
            yield from held
            yield row
            held, after_gap = [], False
    if skipped:
        notes.append("Rows that are empty or repeat the header were skipped, and are not counted in row numbers.")
    if held:
        notes.append("Notes below the table were skipped.")


def _is_rule(cells: Sequence[Any]) -> bool:
    first = cells[0]
    return isinstance(first, str) and "---" in first and bool(_RULE.fullmatch("".join(map(str, cells))))


def _is_footnote(cells: Sequence[Any], set_apart: bool) -> bool:
    first = cells[0]
    if not isinstance(first, str) or not re.search(r"[^\W\d]{2}|^\D*$", first):
        return False
    if len(cells) > 1:
        return set_apart and bool(_REMARK.match(first))
    return set_apart or bool(_REMARK.match(first) or _SENTENCE.match(first))


def check_header(rows: Sequence[Sequence[str]], index: int, name: str) -> None:
    if not any(map(filled, rows)):
        raise DataError(f"{name} is empty.")
    if index >= len(rows) or not filled(rows[index]):
        raise DataError(f"{name} has no names where `header_row` points. It counts the file's lines from 1.")

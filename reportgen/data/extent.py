"""How far the sheets of an xlsx file reach. Each is loaded as a full grid, so one stray cell can take all memory."""

import re
from typing import IO
from zipfile import ZipFile

from reportgen.core.errors import DataError

MAX_CELLS = 100_000_000
MAX_EMPTY_CELLS = 20_000_000

_DECLARED = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</)')


def check_extent(archive: ZipFile, name: str) -> None:
    for member in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
            continue
        # What a sheet declares may be absent, or count cells that are only formatted.
        declared = _DECLARED.search(archive.open(member).read(5000))
        if declared and column_number(declared[1]) * int(declared[2]) <= MAX_EMPTY_CELLS:
            continue
        column, row, filled = _scanned(archive.open(member))
        if (cells := column_number(column) * row) > MAX_CELLS or cells - filled > MAX_EMPTY_CELLS:
            raise DataError(
                f"{name} has a sheet that reaches cell {column.decode()}{row}, past the limit of {MAX_CELLS:,} cells, "
                f"or {MAX_EMPTY_CELLS:,} empty ones. Delete the rows and columns beyond the table, or save it as CSV."
            )


def _scanned(sheet: IO[bytes]) -> tuple[bytes, int, int]:
    """The last column and row that hold a value, and how many cells do."""
    columns, row, filled, rest = {b"A"}, 0, 0, b""
    while block := sheet.read(1 << 22):
        text = rest + block
        if found := _FILLED.findall(text):
            columns.update(column for column, _ in found)
            row, filled = max(row, int(found[-1][1])), filled + len(found)
        rest = text[-200:]  # a tag may lie across two blocks
    return max(columns, key=lambda column: (len(column), column)), row, filled


def column_number(column: bytes) -> int:
    return sum((letter - ord("@")) * int(26**k) for k, letter in enumerate(reversed(column)))

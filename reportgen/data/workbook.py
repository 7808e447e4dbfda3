"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.config.settings import DataSource
from reportgen.data import grid
from reportgen.data.arrow import spelt
from reportgen.data.extent import check_extent
from reportgen.data.header import folded
from reportgen.data.opened import Opened, open_records
from reportgen.data.spelling import has_decimal_commas
from reportgen.errors import DataError, did_you_mean
from reportgen.wording import listed


@dataclass(frozen=True)
class _Sheet:
    sheet: CalamineSheet
    head: list[list[str]]
    index: int  # of the header
    found: int  # of the config's column names; -1 if the sheet is empty


def open_workbook(raw: bytes, source: DataSource, name: str, hints: Collection[str]) -> Opened:
    archive = ZipFile(io.BytesIO(raw)) if raw.startswith(b"PK") else None
    if archive:
        check_extent(archive, name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    merges = not archive or "content.xml" not in archive.namelist()  # calamine cannot list those of an ODS file
    best = None
    for title in _titles(book, source.sheet, name):
        sheet = _look_at(book.get_sheet_by_name(title, load_merged_cells=merges), source.header_row, hints)
        if best is None or sheet.found > best.found:
            best = sheet
        if best.found == len(hints):
            break
    if best is None:
        raise DataError(f"{name} has no visible sheet. Name one with `sheet` under `data`.")
    grid.check_header(best.head, best.index, f'{name}, sheet "{best.sheet.name}",')
    header = grid.names_at(best.head, best.index, hints)
    first = grid.first_record(best.head, best.index, source.missing)
    notes = [f'Read from the sheet "{best.sheet.name}".']
    notes += grid.header_notes(best.index + 1, "row", best.head[best.index + 1 : first])
    rows = best.sheet.to_python(skip_empty_area=False)
    _fill_down(rows, best.sheet.merged_cell_ranges if merges else [], first)
    opened = open_records(header, list(grid.records(rows[first:], header, notes)), notes)
    opened.comma_country = has_decimal_commas(opened.first_rows)
    return opened


def _fill_down(rows: list[list[Any]], merged: Iterable[tuple[tuple[int, int], tuple[int, int]]], first: int) -> None:
    """From the `first` record on, a cell merged down several rows belongs to each that holds something of its own."""
    for (top, left), (bottom, _) in merged:
        if first <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in row):
                    row[left] = rows[top][left]


def _titles(book: CalamineWorkbook, wanted: str | None, name: str) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    titles = [sheet.name for sheet in sheets]
    if found := [title for title in titles if title == wanted] or [t for t in titles if folded(t) == folded(wanted)]:
        return found[:1]
    raise DataError(f'{name} has no sheet "{wanted}". It has {listed(titles, 12)}.{did_you_mean(wanted, titles)}')


def _look_at(sheet: CalamineSheet, header_row: int | None, hints: Collection[str]) -> _Sheet:
    first = sheet.to_python(skip_empty_area=False, nrows=(header_row or 0) + grid.HEAD_ROWS)
    head = [[spelt(cell) for cell in row] for row in first]
    index = header_row - 1 if header_row else grid.find_header(head, hints)
    usable = index < len(head) and grid.filled(head[index])
    return _Sheet(sheet, head, index, grid.names_found(grid.names_at(head, index, hints), hints) if usable else -1)

"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError, did_you_mean
from reportgen.core.wording import listed
from reportgen.data import grid
from reportgen.data.arrow import spelt
from reportgen.data.extent import check_extent
from reportgen.data.header import folded
from reportgen.data.markup import Markup, read_markup
from reportgen.data.raw_table import RawTable, open_records
from reportgen.data.records import records
from reportgen.data.spelling import UNSAVED, has_decimal_commas


@dataclass(frozen=True)
class _Sheet:
    sheet: CalamineSheet
    head: list[list[str]]
    index: int  # of the header
    found: int  # of the config's column names; -1 if the sheet is empty


def open_workbook(content: bytes, source: DataSource, name: str, hints: Collection[str]) -> RawTable:
    archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if archive:
        check_extent(archive, name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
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
    markup = read_markup(archive, best.sheet.name) if archive else Markup()
    rows = best.sheet.to_python(skip_empty_area=False)
    _mark_unsaved(rows, [(row, column) for row, column in markup.unsaved if row > best.index])
    head = [[spelt(cell) for cell in row] for row in rows[: len(best.head) + 1]]
    table = grid.table_start(head, best.index, source, hints, f"row {best.index + 1}")
    notes = [f'Read from the sheet "{best.sheet.name}".', *table.notes]
    _fill_down(rows, best.sheet.merged_cell_ranges if merges else [], table.first)
    raw = open_records(table.names, list(records(rows[table.first :], table.names, notes, source)), notes)
    raw.comma_country = has_decimal_commas(raw.first_rows)
    raw.headless = partial(grid.is_record, table.names, head[table.first :])
    raw.has_unsaved = bool(markup.unsaved)
    if markup.hides_rows:
        notes.append("The sheet has hidden or filtered rows, which were read like the others.")
        raw.warnings.append(f"{name} has hidden or filtered rows. All were read; leave rows out with `where`.")
    return raw


def _mark_unsaved(rows: list[list[Any]], places: Iterable[tuple[int, int]]) -> None:
    """They may lie below the last row that holds a value. To the right of the last column, they have no name."""
    for row, column in places:
        if column < len(rows[0]):
            rows += ([""] * len(rows[0]) for _ in range(len(rows), row + 1))
            rows[row][column] = UNSAVED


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
    if header_row == 0:
        return _Sheet(sheet, head, grid.find_first_record(head), len(hints) if any(map(grid.filled, head)) else -1)
    index = header_row - 1 if header_row else grid.find_header(head, hints)
    usable = index < len(head) and grid.filled(head[index])
    return _Sheet(sheet, head, index, grid.names_found(grid.names_at(head, index, hints), hints) if usable else -1)

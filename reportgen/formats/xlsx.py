"""tables.xlsx: the figures as numbers, of a report or of all a batch's groups."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from io import BytesIO
from typing import TYPE_CHECKING, Any, cast

from reportgen.formats.writer import Writer, Written

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview
    from reportgen.report.sheets import Sheet
    from reportgen.results.model import ModelResult

_TITLES = ("Answers", "Coefficients", "Checks", "Predictions")
_MOST_ROWS, _LONGEST_TEXT = 1_048_575, 32_767  # Excel's limits, less the head
_NUMBER_WIDTH, _WIDEST = 13, 60  # characters


class Xlsx(Writer):
    file = "tables.xlsx"
    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    in_overview = "if asked"
    gathers = True

    def extract(self, result: ModelResult) -> dict[str, Sheet]:
        from reportgen.report.sheets import model_sheets

        return model_sheets(result)

    def write(self, document: Document, extracts: Mapping[str, Mapping[str, Sheet]]) -> Written:
        return self._workbook([*extracts.values()], document.title, document.front.author, document.created)

    def overview(self, overview: Overview) -> Written:
        parts = [
            {
                title: sheet._replace(
                    head=("Group", *sheet.head), rows=[(group.group or "", *row) for row in sheet.rows]
                )
                for title, sheet in cast("Mapping[str, Sheet]", model.kept[self.file]).items()
            }
            for group in overview.groups
            for model in group.models
        ]
        return self._workbook(parts, overview.title, overview.front.author, overview.created)

    def _workbook(self, parts: Sequence[Mapping[str, Sheet]], title: str, author: str, created: datetime) -> Written:
        import xlsxwriter

        file, warnings = BytesIO(), []
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            book.set_properties({"title": title, "author": author, "created": created.replace(tzinfo=None)})
            bold = book.add_format({"bold": True, "bottom": 1})
            for name in _TITLES:
                if lost := _fill(book.add_worksheet(name), [part[name] for part in parts if name in part], bold):
                    warnings.append(f"{self.file}: the last {lost:,} rows of {name} are more than a sheet can hold.")
        return Written({self.file: file.getvalue()}, tuple(warnings))


def _fill(page: Any, sheets: Sequence[Sheet], bold: object) -> int:
    """One under another, with the columns of them all. Returns the rows that do not fit.

    A cell is written by its type, since the library's general `write` takes some text for a formula or a link.
    """
    fullest_first = sorted(sheets, key=lambda sheet: -len(sheet.head))
    columns = {
        head: at for at, head in enumerate(dict.fromkeys(head for sheet in fullest_first for head in sheet.head))
    }
    widths = [max(len(head) + 3, _NUMBER_WIDTH) for head in columns]
    rows = [([columns[head] for head in sheet.head], row) for sheet in sheets for row in sheet.rows]
    for head, at in columns.items():
        page.write_string(0, at, head, bold)
    for line, (places, row) in enumerate(rows[:_MOST_ROWS], start=1):
        for at, value in zip(places, row, strict=True):
            if not isinstance(value, str):
                if math.isfinite(value):
                    page.write_number(line, at, value)
            elif value:
                page.write_string(line, at, value[:_LONGEST_TEXT])
                widths[at] = max(widths[at], min(len(value) + 1, _WIDEST))
    for at, width in enumerate(widths):
        page.set_column(at, at, width)
    page.freeze_panes(1, 0)
    if rows:
        page.autofilter(0, 0, min(len(rows), _MOST_ROWS), len(columns) - 1)
    return max(len(rows) - _MOST_ROWS, 0)


WRITER = Xlsx()

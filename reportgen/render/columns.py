"""Sets a table for print as two lines of text a row, which WeasyPrint lays out in under half the time of its cells.

One line holds the row's name. The other, raised beside it, holds the cells between tab stops. That line runs from right
to left, so each cell ends on its stop and aligns on the right in any font, while the PDF's text stays in reading order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from unicodedata import east_asian_width

from reportgen.render.document import Row, Table

# CSS pixels, after print.css.
_TEXT_WIDTH = 657
_CHARACTER = 6.3
_GAP = 12
_NAME_WIDTH = 150  # that a long name is sure of
_WIDEST_STOP = 92  # to which narrow columns are spread
_LEFT_TO_RIGHT = "\u200e"  # keeps a cell's own characters in order


@dataclass(frozen=True)
class Part:
    """As many of a table's columns as fit across the page."""

    stop: int
    cells_width: int
    head: str
    rows: tuple[tuple[Row, str], ...]


def parts(table: Table) -> Iterator[Part]:
    heads = table.head[1:]
    needed = _GAP + max(map(_width, [*heads, *(cell for row in table.rows for cell in row.cells)]), default=0)
    names = _GAP + max(map(_width, [table.head[0], *(row.name for row in table.rows)]))
    most = max((_TEXT_WIDTH - min(names, _NAME_WIDTH)) // needed, 1)
    pieces = -(-len(heads) // most) or 1
    across = -(-len(heads) // pieces) or 1
    stop = max(needed, min((_TEXT_WIDTH - names) // across, _WIDEST_STOP))
    for start in range(0, pieces * across, across):
        taken = slice(start, start + across)
        rows = tuple((row, _line(row.cells[taken])) for row in table.rows if pieces == 1 or any(row.cells[taken]))
        yield Part(stop, stop * len(heads[taken]), _line(heads[taken]), rows)


def _width(text: str) -> int:
    wide = 0 if text.isascii() else sum(east_asian_width(character) in "WF" for character in text)
    return round(_CHARACTER * (len(text) + wide))


def _line(cells: Sequence[str]) -> str:
    return "\t".join(f"{_LEFT_TO_RIGHT}{' '.join(cell.split())}{_LEFT_TO_RIGHT}" for cell in reversed(cells))

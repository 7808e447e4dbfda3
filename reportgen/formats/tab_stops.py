"""Sets a table for print as two lines of text a row, which WeasyPrint lays out in under half the time of its cells.

One line holds the row's name. The other, raised beside it, holds the cells between tab stops. That line runs from right
to left, so each cell ends on its stop and aligns on the right in any font, while the PDF's text stays in reading order.
This rests on how WeasyPrint draws a tab, so its version is capped and a test measures where the cells end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import text_width

# CSS pixels, after print.css.
_TEXT_WIDTH = 657
_DIGIT = 6.3
_NARROW = frozenset(" ,.()iljtf")  # half a digit wide
_GAP = 14
_NAME_WIDTH = 150  # that a long name is sure of
_WIDEST_STOP = 92  # to which narrow columns are spread
_LEFT_TO_RIGHT = "\u200e"  # keeps a cell's own characters in order
_BLANK_DIGIT = "\u2007"
_TAB_EXCESS = 0.024  # WeasyPrint draws a tab this much wider than it lays it out


@dataclass(frozen=True)
class Part:
    """As many of a table's columns as fit across the page."""

    stop: int
    cells_width: int
    inset: int  # brings the last cell back to the margin
    head: str
    rows: tuple[tuple[Row, str], ...]


def parts(table: TextTable) -> Iterator[Part]:
    heads = table.head[1:]
    needed = _GAP + max(map(_width, [*heads, *(cell for row in table.rows for cell in row.cells)]), default=0)
    names = _GAP + max(map(_width, [table.head[0], *(row.name for row in table.rows)]))
    most = max((_TEXT_WIDTH - min(names, _NAME_WIDTH)) // needed, 1)
    pieces = -(-len(heads) // most) or 1
    across = -(-len(heads) // pieces) or 1
    stop = max(needed, min((_TEXT_WIDTH - names) // across, _WIDEST_STOP))
    for start in range(0, pieces * across, across):
        taken = slice(start, start + across)
        own, shown = heads[taken], [row for row in table.rows if pieces == 1 or any(row.cells[taken])]
        rows = tuple((row, _line(row.cells[taken], own)) for row in shown)
        inset = round(_TAB_EXCESS * sum(stop - _width(head) for head in own[1:]))
        yield Part(stop, stop * len(own), inset, _line(own, own), rows)


def _width(text: str) -> int:
    return round(_DIGIT * (text_width(text) - sum(map(_NARROW.__contains__, text)) / 2 + 0.7 * text.count("%")))


def _line(cells: Sequence[str], heads: Sequence[str]) -> str:
    """An empty cell is filled out, so that its tab is no longer than the others in its column."""
    texts = [" ".join(cell.split()) or _BLANK_DIGIT * (len(head) - 2) for cell, head in zip(cells, heads, strict=True)]
    return "\t".join(f"{_LEFT_TO_RIGHT}{text}{_LEFT_TO_RIGHT}" for text in reversed(texts))

"""What a report is made of, whatever its format. Text in a block is only ever text. Loading these needs no numpy."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from reportgen.report.picture import Picture

# Shapes differ as well as colours, so that a verdict survives greyscale.
SHAPES = {
    **dict.fromkeys(("firm", "pass", "thin"), "●"),
    **dict.fromkeys(("unchecked", "skipped"), "○"),
    **dict.fromkeys(("fragile", "warn"), "▲"),
    **dict.fromkeys(("unanswerable", "fail"), "■"),
    "error": "×",
    "hint": "◊",
    "symptom": "└",
}


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    link: str = ""  # "#" and a heading's id, or an address that the analyst wrote
    mark: str = ""  # a verdict, whose shape and colour it takes


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str
    level: int  # 2 for a chapter, 3 for its sections, 4 for the analyst's own
    id: str = ""
    role: Literal["", "question", "kept"] = ""  # what is "kept" shares a page with what comes before it


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    spans: tuple[Span, ...]
    role: Literal["text", "headline", "lead-in", "formula", "caption", "small-print"] = "text"

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Banner:
    """A verdict and its reason."""

    kind: ClassVar = "banner"
    mark: str
    text: str
    link: str = ""


@dataclass(frozen=True)
class Passage:
    lead: str
    text: str  # a line break parts paragraphs
    mark: str = ""  # a verdict, shown as a shape before the lead
    link: str = ""  # where there is more on it


@dataclass(frozen=True)
class Passages:
    """Leads in one column, and their texts in another."""

    kind: ClassVar = "passages"
    items: tuple[Passage, ...]
    role: Literal["scorecard", "record"]


@dataclass(frozen=True)
class Row:
    name: str  # may be long, and wraps
    cells: tuple[str, ...]  # short, and aligned on the right
    note: str = ""  # a line beneath
    link: str = ""
    mark: str = ""  # a verdict, shown as a shape before the name
    minor: bool = False  # it continues the row above
    faint: bool = False  # its range includes zero


@dataclass(frozen=True)
class TextTable:
    """A table of figures."""

    kind: ClassVar = "table"
    head: tuple[str, ...]  # of the names, then of each cell
    rows: tuple[Row, ...]
    caption: str = ""


@dataclass(frozen=True)
class Strip:
    """Pictures side by side."""

    kind: ClassVar = "strip"
    pictures: tuple[Picture, ...]
    caption: str
    beside: bool  # there is room for the caption to their right


@dataclass(frozen=True)
class Code:
    kind: ClassVar = "code"
    text: str


@dataclass(frozen=True)
class Items:
    kind: ClassVar = "items"
    items: "tuple[tuple[Block, ...], ...]"
    start: int | None = None  # of a numbered list


@dataclass(frozen=True)
class Quote:
    kind: ClassVar = "quote"
    blocks: "tuple[Block, ...]"


@dataclass(frozen=True)
class ProseTable:
    """A table that the analyst wrote, whose cells may be long. Its first row is its head."""

    kind: ClassVar = "prose_table"
    rows: tuple[tuple[Paragraph, ...], ...]
    alignments: tuple[str, ...]  # left, center or right


Block = Heading | Paragraph | Banner | Passages | TextTable | Strip | Code | Items | Quote | ProseTable


def plain(text: str, role: Literal["text", "lead-in", "formula", "caption", "small-print"] = "text") -> Paragraph:
    return Paragraph((Span(text),), role)

"""Blocks as Word's headings, paragraphs, tables and pictures."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from itertools import count
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm

from reportgen.config.settings import Style
from reportgen.formats.branding import GREY, INKS, legible
from reportgen.formats.docx.logo import logo_picture
from reportgen.formats.docx.styles import TABLE, blank_document, element, rgb
from reportgen.report import blocks
from reportgen.report.blocks import SHAPES, Block, Span
from reportgen.report.cells import text_width
from reportgen.report.strips import TEXT_WIDTH
from reportgen.results.standings import VERDICT_WORDS

_ROLES = {"headline": "Answer", "lead-in": "Lead-in", "formula": "Code", "caption": "Caption", "small-print": "Caption"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONGEST_PROPERTY = 255  # python-docx refuses more
_CHARACTER, _PADDING, _NAMES, _LEADS = 1.7, 3, 40, 34  # millimetres
_INDENT = 6
_SHORT_TABLE = 18  # rows that are kept on one page


class Pages:
    def __init__(self, title: str, author: str, created: datetime, style: Style) -> None:
        self._document, self._title, self._style = blank_document(style), title, style
        self._numbers = count(1)
        # python-docx searches all the styles each time that it is given one, which a long table cannot afford.
        self._style_id = cache(lambda name: self._document.styles[name].style_id)
        about = self._document.core_properties
        about.title, about.author = (_clean(text)[:_LONGEST_PROPERTY] for text in (title, author))
        about.comments, about.last_modified_by = "", ""
        about.created = about.modified = created
        footer = self._document.sections[0].footer.paragraphs[0]
        footer.add_run(f"{' '.join(_clean(style.footer).split())}\tPage ")
        footer._p.append(element("fldSimple", "<w:r><w:t>1</w:t></w:r>", instr="PAGE"))

    def head(self, *lines: str) -> None:
        if self._style.logo:
            picture, width = logo_picture(self._style.logo)
            paragraph = self._paragraph((), "Subtitle")
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            self._picture(paragraph, picture, width, "The logo of this report’s publisher")
        self._paragraph([Span(self._title)], "Title")
        for line in filter(None, lines):
            self._paragraph([Span(line)], "Subtitle")

    def add(self, items: Iterable[Block], depth: int = 0) -> None:
        for block in items:
            self._block(block, depth)

    def saved(self) -> bytes:
        """With no time of day in it, so that the same report gives the same bytes."""
        first, second = BytesIO(), BytesIO()
        self._document.save(first)
        with ZipFile(first) as timed, ZipFile(second, "w") as timeless:
            for name in timed.namelist():
                timeless.writestr(ZipInfo(name), timed.read(name), ZIP_DEFLATED)
        return second.getvalue()

    def _block(self, block: Block, depth: int) -> None:
        match block:
            case blocks.Heading(text, level, name):
                self._bookmark(self._paragraph([Span(text)], f"Heading {level - 1}"), name)
            case blocks.Paragraph(spans, role):
                self._paragraph(spans, _ROLES.get(role, "Normal"), depth)
            case blocks.Banner(mark, text, link):
                self._paragraph(
                    [Span(f"{VERDICT_WORDS[mark]}.", bold=True, link=link, mark=mark), Span(f" {text}")], "Verdict"
                )
            case blocks.Code(text):
                self._paragraph([Span(text)], "Code", depth)
            case blocks.Quote(inside):
                self.add(inside, depth + 1)
            case blocks.Items():
                self._list(block, depth)
            case blocks.Strip(pictures, caption):
                paragraph = self._paragraph((), "Figure")
                paragraph.paragraph_format.keep_with_next = bool(caption)
                for picture in pictures:
                    self._picture(paragraph, picture.png, picture.width_mm * 0.99, picture.alt)
                self._caption(caption)
            case blocks.Passages(items):
                rows = [[_named(each.lead, each.mark, each.link, bold=True), [Span(each.text)]] for each in items]
                self._table(rows, [_LEADS, TEXT_WIDTH - _LEADS], ["left", "left"], headed=False)
            case blocks.ProseTable(cells, alignments):
                widths = [TEXT_WIDTH / len(alignments)] * len(alignments)
                self._table([[cell.spans for cell in row] for row in cells], widths, alignments)
            case blocks.TextTable():
                self._figures(block)

    def _paragraph(self, spans: Iterable[Span], style: str, depth: int = 0) -> Any:
        paragraph = self._document.add_paragraph()
        self._fill(paragraph, spans, style)
        if depth:
            paragraph.paragraph_format.left_indent = Mm(_INDENT * depth)
        return paragraph

    def _fill(
        self, paragraph: Any, spans: Iterable[Span], style: str, *, bold: bool = False, faint: bool = False
    ) -> None:
        paragraph._p.style = self._style_id(style)
        for span in spans:
            run = paragraph.add_run(_clean(f"{SHAPES[span.mark]}\u00a0{span.text}" if span.mark else span.text))
            if span.bold or bold:
                run.bold = True
            if span.italic:
                run.italic = True
            if span.code:
                run.font.name = "Courier New"
            if color := INKS.get(span.mark) or (legible(self._style.color) if span.link else GREY if faint else ""):
                run.font.color.rgb = rgb(color)
            if span.link:
                self._link(run, span.link)

    def _link(self, run: Any, address: str) -> None:
        link = element("hyperlink")
        if address.startswith("#"):
            link.set(qn("w:anchor"), _bookmark_name(address[1:]))
        else:
            link.set(qn("r:id"), run.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
            run.underline = True
        run._r.addprevious(link)
        link.append(run._r)

    def _bookmark(self, paragraph: Any, name: str) -> None:
        if name:
            number = next(self._numbers)
            paragraph.runs[0]._r.addprevious(element("bookmarkStart", id=number, name=_bookmark_name(name)))
            paragraph._p.append(element("bookmarkEnd", id=number))

    def _picture(self, paragraph: Any, content: bytes, width: float, alt: str) -> None:
        inline = paragraph.add_run().add_picture(BytesIO(content), width=Mm(width))._inline
        inline.docPr.set("descr", _clean(alt))
        for side in ("distL", "distR"):  # LibreOffice would add margins, and two pictures would no longer share a line
            inline.set(side, "0")

    def _caption(self, text: str) -> None:
        if text:
            self._paragraph([Span(text)], "Caption")

    def _list(self, block: blocks.Items, depth: int) -> None:
        """Each numbered list counts afresh, from its own start."""
        style = f"List {'Bullet' if block.start is None else 'Number'} {min(depth + 1, 3)}".removesuffix(" 1")
        numbering, shared = (
            self._document.part.numbering_part.element,
            self._document.styles[style].element.pPr.numPr.numId.val,
        )
        own = numbering.add_num(numbering.num_having_numId(shared).abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(1 if block.start is None else block.start)
        for item in block.items:
            first = item[0] if item and isinstance(item[0], blocks.Paragraph) else None
            counted = self._paragraph(first.spans if first else (), style)._p.pPr.get_or_add_numPr()
            counted.get_or_add_ilvl().val, counted.get_or_add_numId().val = 0, own.numId
            self.add(item[1:] if first else item, depth + 1)

    def _figures(self, table: blocks.TextTable) -> None:
        """One too wide for the page is set in parts, each with the rows' names."""
        cells = zip(table.head[1:], *(row.cells for row in table.rows), strict=True)
        widths = [_PADDING + _CHARACTER * max(map(text_width, column)) for column in cells]
        parts: list[list[int]] = [[]]
        for column, width in enumerate(widths):
            if parts[-1] and width + sum(widths[each] for each in parts[-1]) > TEXT_WIDTH - _NAMES:
                parts.append([])
            parts[-1].append(column)
        for part in parts:
            head = [[Span(table.head[0])], *([Span(table.head[1 + each])] for each in part)]
            rows = [[_row_name(row), *([Span(row.cells[each])] for each in part)] for row in table.rows]
            own = [min(widths[each], TEXT_WIDTH - _NAMES) for each in part]
            faint = {place for place, row in enumerate(table.rows, start=1) if row.faint}
            self._table([head, *rows], [TEXT_WIDTH - sum(own), *own], ["left", *["right"] * len(part)], faint=faint)
        self._caption(table.caption)

    def _table(
        self,
        rows: Sequence[Sequence[Sequence[Span]]],
        widths: Sequence[float],
        alignments: Sequence[str],
        *,
        headed: bool = True,
        faint: Iterable[int] = (),
    ) -> None:
        if self._document.element.body[-2].tag == qn("w:tbl"):  # Word joins two tables that touch
            self._paragraph((), "Table Text")
        table, grey = self._document.add_table(0, len(widths), TABLE), set(faint)
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Mm(width)
        for place, contents in enumerate(rows):
            row, is_head = table.add_row(), headed and not place
            row._tr.get_or_add_trPr().append(element("tblHeader" if is_head else "cantSplit"))
            for cell, spans, alignment in zip(row.cells, contents, alignments, strict=True):
                paragraph = cell.paragraphs[0]
                self._fill(
                    paragraph,
                    spans,
                    "Table Number" if alignment == "right" else "Table Text",
                    bold=is_head,
                    faint=place in grey,
                )
                if alignment == "center":
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            if place < len(rows) - 1 and (is_head or len(rows) <= _SHORT_TABLE):
                row.cells[0].paragraphs[0].paragraph_format.keep_with_next = True


def _named(name: str, mark: str, link: str, *, bold: bool = False) -> list[Span]:
    return [*([Span("", mark=mark)] if mark else []), Span(name, bold=bold, link=link)]


def _row_name(row: blocks.Row) -> list[Span]:
    note = [Span(f"\n{row.note}", italic=True)] if row.note else []
    return [*_named(f"\u2003{row.name}" if row.minor else row.name, row.mark, row.link), *note]


def _bookmark_name(name: str) -> str:
    """Word allows 40 letters, digits and underscores."""
    return name.replace("-", "_")[:40]


def _clean(text: str) -> str:
    return _NOT_XML.sub(" ", text)

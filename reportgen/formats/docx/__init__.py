"""report.docx and index.docx: the same blocks as the HTML, in Word's own styles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reportgen.formats.writer import Writer, Written

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview


class Docx(Writer):
    file = "report.docx"
    media_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    needs_pictures = linked = True
    in_overview = "if asked"

    def write(self, document: Document, extracts: object) -> Written:
        from reportgen.formats.docx.pages import Pages
        from reportgen.report.outline import outline

        parts = outline(document)
        pages = Pages(document.title, document.front.author, document.created, document.style)
        pages.head(parts.group or "", parts.byline, parts.facts)
        pages.add(parts.summary)
        pages.add(parts.after_summary)
        return Written({self.file: pages.saved()})

    def overview(self, overview: Overview) -> Written:
        from reportgen.formats.docx.pages import Pages
        from reportgen.report.overview import overview_blocks

        pages = Pages(overview.title, overview.front.author, overview.created, overview.style)
        pages.head("", overview.front.byline, overview.facts)
        pages.add(overview_blocks(overview))
        return Written({"index.docx": pages.saved()})


WRITER = Docx()

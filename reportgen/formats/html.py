"""report.html and index.html: each one file, with no script."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reportgen.formats.writer import Writer, Written, writers

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview


class Html(Writer):
    file = "report.html"
    media_type = "text/html"
    needs_pictures = linked = True
    attached = "if no other"
    in_overview = "always"

    def write(self, document: Document, extracts: object) -> Written:
        from reportgen.formats.templates import screen_page
        from reportgen.report.outline import outline

        return Written({self.file: screen_page("report.html", document.style, vars(outline(document)))})

    def overview(self, overview: Overview) -> Written:
        from reportgen.formats.templates import screen_page
        from reportgen.report.overview import overview_values

        values = overview_values(overview, [writer.file for writer in writers() if writer.linked])
        return Written({"index.html": screen_page("index.html", overview.style, values)})


WRITER = Html()

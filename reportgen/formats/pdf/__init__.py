"""report.pdf and index.pdf: the HTML's templates, laid out by WeasyPrint."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reportgen.config.settings import Style
from reportgen.formats.writer import Writer, Written

if TYPE_CHECKING:
    from reportgen.formats.pdf.layout import Layout
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview

# Laid-out pages cannot be sent anywhere, so they wait in the printer's process until their pictures are drawn.
_waiting: list[tuple[Document, Layout]] = []


class Pdf(Writer):
    file = "report.pdf"
    media_type = "application/pdf"
    needs_pictures = needs_printer = linked = True
    attached = "always"
    in_overview = "if asked"

    def warm_up(self, style: Style) -> None:
        from reportgen.formats.pdf.library_search import no_library_search

        with no_library_search():
            from reportgen.formats.pdf.layout import rehearse
        import reportgen.report.outline  # noqa: F401

        rehearse(style)

    def lay_out(self, document: Document) -> None:
        _waiting[:] = [(document, _laid_out(document))]

    def write(self, document: Document, extracts: object) -> Written:
        sketch, layout = _waiting.pop() if _waiting else (None, None)
        if layout is None or sketch != document:  # a picture could not be drawn, or the printer was restarted
            layout = _laid_out(document)
        return layout.write(self.file, document.all_pictures)

    def overview(self, overview: Overview) -> Written:
        """It travels by mail, away from the groups' folders, so it has no links to them."""
        from reportgen.formats.pdf.layout import Layout
        from reportgen.report.overview import overview_values

        layout = Layout("index.html", overview.style, overview.all_pictures, overview_values(overview))
        return layout.write("index.pdf", overview.all_pictures)


def _laid_out(document: Document) -> Layout:
    from reportgen.formats.pdf.layout import Layout
    from reportgen.report.outline import outline

    return Layout("report.html", document.style, document.all_pictures, vars(outline(document)))


WRITER = Pdf()

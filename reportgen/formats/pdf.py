"""The PDF report: the same templates, laid out by WeasyPrint."""

import ctypes.util
import gc
import logging
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from logging.handlers import BufferingHandler
from typing import Any

from reportgen.config.settings import Style
from reportgen.core.errors import RenderError
from reportgen.formats.html import environment, fill, stylesheet
from reportgen.report.document import Document
from reportgen.report.outline import TEXT_WIDTH, outline
from reportgen.report.picture import Picture, font_advice

_PAPER_WIDTH_MM = {"A4": 210, "Letter": 215.9}
_TOP_MM, _BOTTOM_MM = 16, 19
_REPORT_TEMPLATES = (
    "report.html",
    "base.html",
    "parts.html",
    "header.html",
    "summary.html",
    "contents.html",
    "model.html",
    "appendix.html",
)
_TEXT_LIBRARIES = re.compile("gobject|pango|harfbuzz|fontconfig")
_NO_PANGO = (
    "A PDF needs the Pango library, which is not installed. On Debian or Ubuntu run "
    '"apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation", '
    'and on macOS "brew install pango". Or leave pdf out of the formats.'
)


@dataclass(frozen=True)
class Pdf:
    data: bytes
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Pages that lack only their pictures' pixels."""

    pages: Any
    variant: str | None
    warnings: tuple[str, ...]

    def write(self, pngs: Sequence[bytes]) -> Pdf:
        from reportgen.formats.embed import swap_in

        with _rendering() as log:
            data = self.pages.write_pdf(finisher=lambda _, pdf: swap_in(pdf, pngs), pdf_variant=self.variant)
        return Pdf(data, self.warnings + _warnings(log))


def report_pdf(document: Document) -> Pdf:
    return lay_out_report(document).write([picture.png for picture in document.all_pictures])


def lay_out_report(document: Document) -> Layout:
    return lay_out("report.html", document.style, document.all_pictures, **outline(document))


def lay_out(template: str, style: Style, pictures: Sequence[Picture], **values: object) -> Layout:
    """Needs the pictures' sizes only. `Layout.write` takes their PNGs in the same order."""
    _load_weasyprint()
    from reportgen.formats.embed import address

    addresses = {id(picture): address(number, picture) for number, picture in enumerate(pictures)}
    return _lay_out(fill(template, style, lambda picture: addresses[id(picture)], paged=True, **values), style)


def warm_up(style: Style) -> None:
    """Does all the set-up that needs no results, so that a worker can do it while the models are fitted."""
    with _no_library_search():
        _load_weasyprint()
    _lay_out("<h1>a</h1><p>a <b>a</b> <code>a</code>", style)
    for template in _REPORT_TEMPLATES:
        environment(None).get_template(template)


def _lay_out(html: str, style: Style) -> Layout:
    weasyprint = _load_weasyprint()
    variant = "pdf/a-3b" if style.pdfa else None
    with _rendering() as log:
        fetcher, fonts = _shared()
        pages = weasyprint.HTML(string=html, url_fetcher=fetcher).render(
            font_config=fonts,
            stylesheets=[_parsed(_page_rule(style) + stylesheet(style, "print.css"))],
            pdf_variant=variant,
        )
    return Layout(pages, variant, _warnings(log))


class _Hushed:
    """Standard output, less what the thread that made this prints."""

    def __init__(self) -> None:
        self._stream, self._thread = sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        return self._stream.write(text) if self._stream and threading.get_ident() != self._thread else len(text)

    def flush(self) -> None:
        if self._stream:
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@cache
def _load_weasyprint() -> Any:
    try:
        with redirect_stdout(_Hushed()):  # without Pango it prints a banner
            import weasyprint
    except OSError as error:
        raise RenderError(_NO_PANGO) from error
    return weasyprint


@contextmanager
def _no_library_search() -> Iterator[None]:
    """WeasyPrint tries its libraries' Windows names first, and on Linux each miss runs ldconfig, gcc and ld.

    Those 50 programs are half the cost of importing it. Its Linux names come next, and load with no search.
    """
    search = ctypes.util.find_library
    if sys.platform == "linux":
        ctypes.util.find_library = lambda name: None if _TEXT_LIBRARIES.search(name) else search(name)
    try:
        yield
    finally:
        ctypes.util.find_library = search


@cache
def _shared() -> tuple[Any, Any]:
    from weasyprint.text.fonts import FontConfiguration

    from reportgen.formats.embed import Fetcher

    return Fetcher(), FontConfiguration()


@cache
def _parsed(css: str) -> Any:
    fetcher, fonts = _shared()
    return _load_weasyprint().CSS(string=css, url_fetcher=fetcher, font_config=fonts)


def _page_rule(style: Style) -> str:
    """The text is as wide on either paper."""
    width = _PAPER_WIDTH_MM[style.paper]
    footer = "".join(f"\\{ord(character):06x}" for character in " ".join(style.footer.split()))
    return (
        f"@page {{ size: {style.paper}; margin: {_TOP_MM}mm {(width - TEXT_WIDTH) / 2 - 0.05:.2f}mm {_BOTTOM_MM}mm;"
        f' @bottom-left {{ content: "{footer}" }} }}'
        f" img {{ image-rendering: {'crisp-edges' if style.pdfa else 'auto'} }}"  # PDF/A forbids interpolation
    )


@contextmanager
def _rendering() -> Iterator[list[logging.LogRecord]]:
    """Gathers WeasyPrint's log, its only report of some faults, and pauses the collector, which slows it by a third."""
    from weasyprint.urls import FatalURLFetchingError

    handler, logger = BufferingHandler(capacity=10**9), logging.getLogger("weasyprint")
    handler.setLevel(logging.WARNING)
    thread = threading.get_ident()
    handler.addFilter(lambda _: threading.get_ident() == thread)  # the caller may be printing pages of its own
    records, collecting = handler.buffer, gc.isenabled()
    logger.addHandler(handler)
    gc.disable()
    try:
        yield records
    except FatalURLFetchingError as error:
        raise RenderError(f"{error}. A report fetches nothing: put the file in the page as a data: URL.") from error
    finally:
        logger.removeHandler(handler)
        if collecting:
            gc.enable()


def _warnings(log: Sequence[logging.LogRecord]) -> tuple[str, ...]:
    messages = dict.fromkeys(record.getMessage() for record in log)
    missing = "".join(chr(int(code, 16)) for code in re.findall(r"notdef glyph.*U\+(\w+)", "\n".join(messages)))
    others = [f"PDF: {re.sub(r'data:[^ ]{30,}', 'an inline file', text)}" for text in messages if "notdef" not in text]
    return (*([font_advice(missing)] if missing else []), *others)

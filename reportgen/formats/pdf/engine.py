"""WeasyPrint, loaded and run without a word on the caller's output. Importing this raises RenderError without Pango."""

import gc
import logging
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from logging.handlers import BufferingHandler
from typing import Any

from reportgen.core.errors import RenderError
from reportgen.report.picture import font_advice

__all__ = ["logged_warnings", "rendering", "weasyprint"]

_NO_PANGO = (
    "A PDF needs the Pango library, which was not found. The other formats do not: put docx in place of pdf "
    "among the formats for a Word file. To get Pango on Debian or Ubuntu, run "
    '"apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation". '
    'On macOS, run "brew install pango" and "export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib". '
    'On Windows, install MSYS2 and run "pacman -S mingw-w64-ucrt-x86_64-pango" in its UCRT64 shell; '
    r"if it is not in C:\msys64, set WEASYPRINT_DLL_DIRECTORIES to its folder ucrt64\bin."
)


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


try:
    with redirect_stdout(_Hushed()):  # without Pango it prints a banner
        import weasyprint  # on its own first: after a failed try, a part of it that stayed loaded raises KeyError
        import weasyprint.text.fonts
        import weasyprint.urls
except OSError as error:
    raise RenderError(_NO_PANGO) from error


@contextmanager
def rendering() -> Iterator[list[logging.LogRecord]]:
    """Gathers WeasyPrint's log, its only report of some faults, and pauses the collector, which slows it by a third."""
    handler, logger = BufferingHandler(capacity=10**9), logging.getLogger("weasyprint")
    handler.setLevel(logging.WARNING)
    thread = threading.get_ident()
    handler.addFilter(lambda _: threading.get_ident() == thread)  # the caller may be printing pages of its own
    records, collecting = handler.buffer, gc.isenabled()
    logger.addHandler(handler)
    gc.disable()
    try:
        yield records
    except weasyprint.urls.FatalURLFetchingError as error:
        raise RenderError(f"{error}. A report fetches nothing: put the file in the page as a data: URL.") from error
    finally:
        logger.removeHandler(handler)
        if collecting:
            gc.enable()


def logged_warnings(log: Sequence[logging.LogRecord]) -> tuple[str, ...]:
    messages = dict.fromkeys(record.getMessage() for record in log)
    missing = "".join(chr(int(code, 16)) for code in re.findall(r"notdef glyph.*U\+(\w+)", "\n".join(messages)))
    others = [f"PDF: {re.sub(r'data:[^ ]{30,}', 'an inline file', text)}" for text in messages if "notdef" not in text]
    return (*([font_advice(missing)] if missing else []), *others)

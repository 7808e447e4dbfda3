"""The jobs that draw and lay out. Naming one imports nothing heavy; only the process that runs it does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reportgen.report.picture import Picture
from reportgen.runner.jobs import JobError

if TYPE_CHECKING:
    from reportgen.config.settings import Style
    from reportgen.formats.pdf import Layout
    from reportgen.report.charts.chart import Chart
    from reportgen.report.document import Document

# Laid-out pages cannot be sent anywhere, so they wait in the printer's process until their pictures are drawn.
_laid_out: list[Layout] = []


def warm_up(fitting: bool, drawing: bool, printing: Style | None) -> None:
    """A worker's first job: the set-up that needs no data."""
    if fitting:
        import reportgen.analysis.analyse
        import reportgen.runner.report_job
    if drawing:
        import reportgen.formats.png.draw  # noqa: F401
    if printing:
        from reportgen.formats import pdf

        pdf.warm_up(printing)


def draw(chart: Chart, color: str) -> Picture:
    from reportgen.formats.png.draw import draw

    return draw(chart, color)


def blank(chart: Chart) -> Picture:
    """All that layout needs to know of a picture."""
    size = chart.width_mm, chart.height_mm
    return Picture(chart.key, chart.section, chart.title, chart.alt, chart.caption, b"", 0, 0, *size)


def lay_out(document: Document) -> None:
    from reportgen.formats.pdf import lay_out_report

    _laid_out[:] = [lay_out_report(document)]


def finish_pdf(pngs: Sequence[bytes]) -> tuple[bytes, tuple[str, ...]]:
    if not _laid_out:
        raise JobError("Its worker was killed, most often for want of memory.")
    pdf = _laid_out.pop().write(pngs)
    return pdf.data, pdf.warnings


def html(document: Document) -> bytes:
    from reportgen.formats.html import report_html

    return report_html(document).encode()

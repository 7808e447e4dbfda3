"""A batch's overview, from its groups' digests to the bytes of its files."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.formats.png import draw
from reportgen.formats.writer import Writer
from reportgen.report.charts.intervals import overview_charts
from reportgen.report.overview import Overview
from reportgen.report.picture import Picture
from reportgen.runner.jobs import JobError
from reportgen.runner.outcome import Outcome
from reportgen.runner.pool import Pool

_SECONDS_FOR_A_JOB = 900  # reached only if its worker hangs


def make_overview(
    overview: Overview, writers: Sequence[Writer], pool: Pool, outcome: Outcome, *, drawn: bool
) -> dict[str, bytes]:
    """Without `drawn`, its pages have no pictures. The files that are not pages need no worker, and so outlast one."""
    files: dict[str, bytes] = {}
    for writer in writers:
        if not writer.needs_pictures:
            written = writer.overview(overview)
            files |= written.files
            for warning in written.warnings:
                outcome.progress.warning(warning)
    try:
        if drawn:
            overview = replace(overview, all_pictures=_pictures(overview, pool))
        pages = [pool.submit(w.overview, overview, limit=_SECONDS_FOR_A_JOB) for w in writers if w.needs_pictures]
        for page in pages:
            files |= page.result().files
    except JobError as error:
        outcome.fail(f"The index was not made: {error}")
    return files


def _pictures(overview: Overview, pool: Pool) -> list[Picture]:
    color = overview.style.color
    drawings = [pool.submit(draw, chart, color, limit=_SECONDS_FOR_A_JOB) for chart in overview_charts(overview)]
    return [drawing.result() for drawing in drawings]

"""Charts as pictures, for the formats that make pages."""

from reportgen.report.charts.chart import Chart
from reportgen.report.picture import Picture


def draw(chart: Chart, color: str) -> Picture:
    """As a job for a worker. Only the process that runs it imports matplotlib."""
    from reportgen.formats.png.painting import picture_of

    return picture_of(chart, color)

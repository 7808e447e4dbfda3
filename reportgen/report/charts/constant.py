"""The data of a model that has no predictor."""

from collections.abc import Iterator

import numpy as np

from reportgen.report.charts.chart import MAIN, Axis, Chart
from reportgen.report.charts.marks import DARK, SHADE, Band, Line, floats
from reportgen.report.charts.scatter import scatter, with_marks
from reportgen.report.charts.view import Variable, View


def level_chart(view: View) -> Iterator[Chart]:
    rows, coefficients = view.analysis.observations, view.analysis.coefficients
    x, y = Variable(Axis("Row", "count"), rows.rows.astype(float)), Variable(Axis(view.response), rows.observed)
    plot, ends, caption = scatter(view, "The data", x, y, MAIN, notable=False), floats(*x.range), ""
    if len(coefficients) == 1 and len(rows.variables) == 1 + len({each.group for each in view.analysis.random}):
        estimate, low, high = (
            np.repeat(each, 2)
            for each in view.link.mean(floats(coefficients[0].estimate, coefficients[0].low, coefficients[0].high))
        )
        plot = with_marks(plot, Band(ends, low, high, SHADE), Line(ends, estimate, DARK))
        caption = "The line is the model, and the grey band its 95% range."
    yield Chart("fitted", "fitted", f"{view.response} in each row", plot, MAIN, caption, caption)

"""Every chart of one model, in the order of its report."""

import numpy as np

from reportgen.report.charts.causes import cause_charts
from reportgen.report.charts.chart import Chart
from reportgen.report.charts.fitted import fitted_charts
from reportgen.report.charts.intervals import forest, trend_charts
from reportgen.report.charts.sequence import ResidualSeries
from reportgen.report.charts.standard import standard_charts
from reportgen.report.charts.view import View
from reportgen.results.model import ModelResult


def charts(model: ModelResult) -> tuple[Chart, ...]:
    if model.analysis is None:
        return ()
    view = View(model.spec, model.names, model.analysis)
    change = view.in_response_units("Change for one standard deviation of the term")
    with np.errstate(all="ignore"):  # an undefined number is simply not drawn
        series = ResidualSeries(view) if model.spec.order and not view.analysis.exact else None
        return (
            *fitted_charts(view),
            *(() if view.analysis.exact else forest(model.analysis, model.names, change)),
            *cause_charts(view, series),
            *standard_charts(view, series),
            *trend_charts(model.history.trends if model.history else (), model.names),
        )

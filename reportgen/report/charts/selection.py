"""Every chart of one model, in the order of its report."""

import numpy as np

from reportgen.analysis.judgements import headline_answers
from reportgen.config.settings import Audience
from reportgen.report.charts.causes import cause_charts
from reportgen.report.charts.chart import Chart
from reportgen.report.charts.constant import level_chart
from reportgen.report.charts.effects import effect_charts
from reportgen.report.charts.intervals import forest, group_charts, holds_charts, trend_charts
from reportgen.report.charts.sequence import ResidualSeries
from reportgen.report.charts.standard import standard_charts
from reportgen.report.charts.view import View
from reportgen.report.labels import outcome_of
from reportgen.results.model import ModelResult


@np.errstate(all="ignore")  # an undefined number is simply not drawn
def charts(model: ModelResult, audience: Audience = "analyst") -> tuple[Chart, ...]:
    analysis = model.analysis
    if analysis is None:
        return ()
    view, asked = (
        View(model.spec, model.names, analysis, outcome_of(model, analysis)),
        headline_answers(model, analysis),
    )
    for_all = (
        *(effect_charts(view, asked) if analysis.predictors else level_chart(view)),
        *forest(view),
        *trend_charts(model.history.trends if model.history else (), view),
    )
    if audience == "client":
        return for_all
    series = ResidualSeries(view) if model.spec.order and not analysis.exact else None
    causes = [*cause_charts(view, series)]
    return (
        *for_all,
        *holds_charts(view, asked),
        *group_charts(view, causes),
        *causes,
        *standard_charts(view, series, causes),
    )

"""The plots that every model gets, less any that a cause has shown already."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from reportgen.analysis.judgements import has_finding
from reportgen.core.wording import fixed
from reportgen.report.charts import generalised, residuals
from reportgen.report.charts.chart import HALF, Chart, Plot
from reportgen.report.charts.sequence import ResidualSeries
from reportgen.report.charts.view import View

MOST_PLOTS = 6
MOST_PREDICTORS = 2
_CORRELATED = 0.7  # below it a heatmap is all pale, and the check of collinearity has said as much


def standard_charts(view: View, series: ResidualSeries | None, shown: Sequence[Chart]) -> Iterator[Chart]:
    """Where there is room, or a row to fill, plots against a hinted predictor, the focus or the strongest."""
    if view.analysis.exact:
        plot = residuals.residuals_along(view, "The model fits every row exactly", view.fitted, HALF)
        yield Chart("residuals", "standard", "Residuals against fitted values", plot, HALF)
        return
    seen = {(chart.plot.name, chart.plot.x.label) for chart in shown}
    charts = [each for each in _usual(view, series) if (each.plot.name, each.plot.x.label) not in seen]
    if _overlap(view) >= _CORRELATED and not any(each.section == "collinearity" for each in shown):
        plot = residuals.correlations(view, HALF)
        charts.append(Chart("correlations", "standard", "How the predictors move together", plot, HALF))
    yield from charts
    hinted = [
        name
        for check in view.analysis.checks.values()
        if check.hint
        for name in check.variables
        if name in view.analysis.predictors
    ]
    # Along a factor of the model the residuals average zero, whatever the data.
    along = [name for name in view.spec.focus if not view.analysis.observations.variables[name].levels]
    wanted = len(hinted) + len(along) if len(view.analysis.predictors) > 1 else 0
    room = min(wanted, MOST_PREDICTORS, max(MOST_PLOTS - len(charts), 0))
    across = {chart.plot.x.label for chart in shown}
    names = [
        name
        for name in dict.fromkeys([*hinted, *along, *view.analysis.predictors])
        if view.names.axis(name) not in across
    ]
    for place, name in enumerate(names[: room + (len(charts) + room) % 2], start=1):
        title = f"Residuals against {view.names.prose(name)}"
        yield Chart(f"predictor-{place}", "standard", title, residuals.course(view, view.variable(name), HALF), HALF)


def _overlap(view: View) -> float:
    """The largest correlation between terms with no column in common. A single pair needs no picture."""
    (terms, matrix), shown = view.analysis.correlations, view.correlated
    if len(shown) < 3:
        return 0
    pairs = (pair for pair in combinations(shown, 2) if set(pair[0].variables).isdisjoint(pair[1].variables))
    return max((abs(matrix[terms.index(one.term), terms.index(other.term)]) for one, other in pairs), default=0)


def _usual(view: View, series: ResidualSeries | None) -> Iterator[Chart]:
    """A title names the plot. What it shows is for the checks to say, which allow for the causes as no plot does."""

    def chart(key: str, title: str, plot: Plot, check: str) -> Chart:
        found = view.analysis.checks.get(check)
        return Chart(key, "standard", title, plot, HALF, found.summary if found and has_finding(found) else "")

    analysis = view.analysis
    yield chart("residuals", "Residuals against fitted values", residuals.course(view, view.fitted, HALF), "linearity")
    if analysis.family.linear:
        yield chart(
            "scale-location", "Spread against fitted values", residuals.scale_location(view, HALF), "homoscedasticity"
        )
    if analysis.family.response == "chance":
        yield chart("calibration", "Calibration", generalised.calibration(view), "linearity")
    if analysis.fit.auc >= 0:
        yield chart("roc", f"ROC curve (AUC {fixed(analysis.fit.auc, 3)})", generalised.roc(view), "")
    if (expected := generalised.shows_counts(view)) is not None:
        yield chart(
            "rootogram", "Rows at each count, against those expected", generalised.rootogram(view, expected), "zeros"
        )
    yield chart("qq", "Shape of the residuals", residuals.normal_quantiles(view), "normality")
    yield chart("leverage", "Each row’s pull on the fit", residuals.leverage(view, HALF), "influence")
    if series:
        yield chart("sequence", "Residuals over time", series.sequence(HALF), "independence")
        if lags := series.autocorrelations():
            yield chart("autocorrelation", "Autocorrelation of the residuals", lags, "independence")
    elif view.analysis.observations.cluster and not view.grouped:
        yield chart("clusters", "Residuals by cluster", residuals.by_cluster(view, view.cluster), "independence")

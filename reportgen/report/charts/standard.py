"""The plots that every model gets. A check's own headline titles its plot, so that the two cannot disagree."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.judgements import has_finding
from reportgen.core.wording import decimals_for, fixed
from reportgen.report.charts import residuals
from reportgen.report.charts.chart import THIRD, Chart, Plot, Size
from reportgen.report.charts.sequence import ResidualSeries
from reportgen.report.charts.view import View

MOST_PREDICTORS = 24


def standard_charts(view: View, series: ResidualSeries | None) -> Iterator[Chart]:
    def chart(key: str, name: str, plot: Plot, size: Size = THIRD) -> Chart:
        check = view.analysis.checks[name]
        title = "No check rests on this plot" if check.verdict == "skipped" else check.headline
        return Chart(key, "standard", title, plot, size, check.summary)

    against_fitted = residuals.residuals_along(view, "Residuals against fitted values", view.fitted)
    if view.analysis.exact:
        yield Chart("residuals", "standard", "The model fits every row exactly", against_fitted)
    else:
        yield chart("residuals", "linearity", against_fitted)
        yield chart("scale-location", "homoscedasticity", residuals.scale_location(view))
        yield chart("leverage", _about_rows(view), residuals.leverage(view))
        yield chart("qq", "normality", residuals.normal_quantiles(view))
        yield Chart("histogram", "standard", _usual_residuals(view), residuals.histogram(view))
    if series:
        yield chart("sequence", "independence", series.sequence())
        if series.correlations.size:
            title = f"Neighbouring residuals have a correlation of {fixed(series.correlations[0], 2)}"
            yield Chart("autocorrelation", "standard", title, series.autocorrelation())
    elif view.spec.cluster and not view.analysis.exact:
        yield chart("clusters", "independence", residuals.by_cluster(view))
    yield from _predictor_charts(view)
    if len(view.analysis.predictors) > 1 and len(view.correlated) > 1:
        size = residuals.correlations_size(view)
        yield chart("correlations", "collinearity", residuals.correlations(view, size), size)


def _about_rows(view: View) -> str:
    """The plot shows outliers too, and must not be titled as if all were well when it marks some."""
    checks = view.analysis.checks
    return "outliers" if has_finding(checks["outliers"]) and not has_finding(checks["influence"]) else "influence"


def _usual_residuals(view: View) -> str:
    ordered = np.sort(view.residual.values)
    outside = view.size // 40
    decimals = decimals_for(max(-ordered[outside], ordered[-1 - outside]))
    low, high = fixed(ordered[outside], decimals), fixed(ordered[-1 - outside], decimals)
    return f"{'95% of' if outside else 'All'} residuals: {low} to {high}"


def _predictor_charts(view: View) -> Iterator[Chart]:
    """Residuals against each predictor: those that a check names first, then the strongest."""
    checks = [view.analysis.checks["linearity"], view.analysis.checks["homoscedasticity"]]
    findings = {name: check for check in reversed(checks) if has_finding(check) for name in check.variables}
    predictors = sorted(view.analysis.predictors, key=lambda name: name not in findings)
    capped = len(predictors) > MOST_PREDICTORS
    caption = f"{MOST_PREDICTORS} of {len(predictors):,} predictors: any that a check names, then the strongest."
    for place, name in enumerate(predictors[:MOST_PREDICTORS], 1):
        label = view.names.prose(name)
        if name in findings:
            title = findings[name].headline
        elif any(check.verdict == "skipped" for check in checks):
            title = f"Residuals along {label}"
        else:
            blamed = view.analysis.causes or any(map(has_finding, checks))
            title = f"No {'fault traced to' if blamed else 'sign of a pattern along'} {label}"
        kind = "Residuals against a predictor"
        if capped:
            kind = f"Predictor {place} of {len(predictors):,}; {MOST_PREDICTORS} are drawn"
        plot = residuals.residuals_along(view, kind, view.variable(name))
        yield Chart(f"predictor-{place}", "standard", title, plot, caption=caption if capped and place == 1 else "")

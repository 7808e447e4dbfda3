"""The data beside the fit: with its line for one predictor, else effect plots and observed against fitted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.judgements import helpful_remedy, in_the_same_units
from reportgen.core.arrays import Floats
from reportgen.core.wording import number
from reportgen.report.charts.chart import LARGE, MOST_LISTED, THIRD, Axis, Chart, Plot, Size, list_size, size_for
from reportgen.report.charts.effects import curve_marks, effect_charts, effect_title, of_levels, response_variable
from reportgen.report.charts.marks import DARK, FLAGGED, SERIES, SHADE, Band, Line, Mark, Points, floats
from reportgen.report.charts.scatter import MOST_POINTS, point_pen, scatter, with_marks
from reportgen.report.charts.view import Variable, View
from reportgen.report.labels import columns_of
from reportgen.results.estimates import Curve, Effect

_MAIN = Size(LARGE.width, 78)
_MENDED = replace(FLAGGED, weight=1.2)
_MOST_EFFECTS = 8


def fitted_charts(view: View) -> Iterator[Chart]:
    effects, predictors = view.analysis.effects[:_MOST_EFFECTS], view.analysis.predictors
    if not predictors:
        yield _constant(view)
    elif len(effects) == 1 and columns_of(effects[0].variable, view.analysis) == set(predictors):
        (effect,) = effects
        plot, size = _data_and_line(view, effect), _MAIN
        if 13 < len(effect.levels) <= MOST_LISTED:
            plot, size = replace(plot, sideways=True), list_size(len(effect.levels) + 1)
        title = effect_title(view, effect)
        if "linearity" in view.analysis.causes:  # the line's direction is then no finding
            title = view.analysis.checks["linearity"].headline
        yield Chart("fitted", "fitted", title, plot, size, effect.sentence, _how_to_read(view, effect))
    elif grouped := next((effect for effect in effects if _is_line_by_group(view, effect)), None):
        plot = _data_by_group(view, grouped)
        yield Chart("fitted", "fitted", effect_title(view, grouped), plot, _MAIN, grouped.sentence)
        yield _observed_against_fitted(view, Size(THIRD.width, _MAIN.height))
    else:
        size = size_for(len(effects) + 1)
        yield from effect_charts(view, effects, size)
        yield _observed_against_fitted(view, size)


def _how_to_read(view: View, effect: Effect) -> str:
    rows = "Each dot is a row of the data." if view.size <= MOST_POINTS else "The darker the shade, the more rows."
    model = "The solid line is the model, and the grey band is its 95% range."
    if effect.shape == "levels":
        model = "The dark points are the model’s averages, and the bars their 95% ranges."
    if np.isnan(effect.curves[0].low).all() or view.analysis.exact:
        model = f"{model.partition(',')[0]}."
    return f"{rows} {model} Diamonds mark the rows to look up." if view.flagged.size else f"{rows} {model}"


def _is_line_by_group(view: View, effect: Effect) -> bool:
    """The model holds only this predictor and a factor that alters its effect, so one plot can show all of it."""
    alone = {effect.variable, effect.moderator} == set(view.analysis.predictors)
    if effect.shape == "levels" or not effect.moderator or not alone:
        return False
    return view.size <= MOST_POINTS and len(view.variable(effect.moderator).axis.levels) == len(effect.curves)


def _data_by_group(view: View, effect: Effect) -> Plot:
    assert effect.moderator
    x, y, group = view.variable(effect.variable), response_variable(view), view.variable(effect.moderator).values
    marks, legend = curve_marks(_within_groups(effect, x, group), x, y, SERIES)
    plot = _data(view, f"The data by {view.names.prose(effect.moderator)}, with fitted lines and 95% bands", x, y)
    size = point_pen(view.size).weight
    points = [
        Points(x.values[group == level], y.values[group == level], replace(pen, weight=size, opacity=0.6))
        for level, pen in enumerate(SERIES[: len(legend)])
    ]
    return replace(with_marks(replace(plot, marks=(*points, plot.marks[-1])), *_cropped(marks)), legend=tuple(legend))


def _within_groups(effect: Effect, x: Variable, group: Floats) -> Effect:
    """Each group's curve reaches only as far as its rows do."""
    at, curves = x.along(effect.grid), []
    for level, curve in enumerate(effect.curves):
        own = x.values[group == level]
        first, last = max(np.searchsorted(at, own.min(), "right") - 1, 0), np.searchsorted(at, own.max())
        shown = np.full(len(at), np.nan)
        shown[first : last + 1] = 1
        curves.append(Curve(curve.label, curve.estimate * shown, curve.low * shown, curve.high * shown))
    return replace(effect, curves=tuple(curves))


def _data(view: View, name: str, x: Variable, y: Variable, size: Size = _MAIN) -> Plot:
    """A client sees these, so a row with nothing wrong is not singled out."""
    plot = scatter(view, name, x, y, size)
    return replace(plot, labels=plot.labels[: view.flagged.size])


def _cropped(marks: list[Mark]) -> list[Mark]:
    return [replace(mark, cropped=True) if isinstance(mark, Band) else mark for mark in marks]


def _data_and_line(view: View, effect: Effect) -> Plot:
    x, y = view.variable(effect.variable), response_variable(view)
    marks, [(_, fitted)] = curve_marks(effect, x, y, (DARK,))
    shown = "line and its 95% band" if effect.shape != "levels" else "means and their 95% intervals"
    plot, marks = _data(view, f"The data, with the fitted {shown}{of_levels(effect)}", x, y), _cropped(marks)
    if mended := _mended(view, effect, x, y):
        return replace(with_marks(plot, *marks, mended), legend=(("As fitted", fitted), ("Once mended", mended)))
    if without := _without_faults(view, x, y):
        legend = (("All rows", fitted), ("Without the marked rows", without))
        return replace(with_marks(plot, *marks, without), legend=legend)
    return with_marks(plot, *marks)


def _mended(view: View, effect: Effect, x: Variable, y: Variable) -> Line | None:
    """The line of the remedy that page 1 advises, if it gives the predictor another shape."""
    remedy = helpful_remedy(view.analysis)
    if remedy is None or "formula" not in remedy.model or effect.shape == "levels":
        return None
    if not in_the_same_units(view.analysis, remedy):
        return None
    after = next((each for each in remedy.effects if each.variable == effect.variable and not each.moderator), None)
    return Line(x.along(after.grid), y.along(after.curves[0].estimate), _MENDED, cropped=True) if after else None


def _without_faults(view: View, x: Variable, y: Variable) -> Line | Points | None:
    rows = view.analysis.observations
    if rows.fitted_without is None:
        return None
    positions = np.union1d(view.sample, x.ends)
    at, first = np.unique(x.values[positions], return_index=True)
    picked = np.unique(np.searchsorted(at, np.linspace(at[0], at[-1], 200))) if len(at) > 200 else slice(None)
    at, fitted = at[picked], rows.fitted_without[positions[first[picked]]]
    if view.analysis.transformed:
        fitted = _interpolated(fitted, rows.observed[positions], y.values[positions])
    if x.axis.levels:
        return Points(at + 0.12, fitted, replace(FLAGGED, symbol="ring", weight=1.3))
    return Line(at, fitted, _MENDED, cropped=True)


def _interpolated(values: Floats, source: Floats, target: Floats) -> Floats:
    """Undoes the response's transformation, which the rows themselves tabulate."""
    source, first = np.unique(source, return_index=True)
    return np.interp(values, source, target[first], left=np.nan, right=np.nan)


def _observed_against_fitted(view: View, size: Size) -> Chart:
    observed = Variable(view.in_response_units("Observed", difference=False), view.analysis.observations.observed)
    ends = floats(*view.fitted.range)
    plot = with_marks(_data(view, "Observed against fitted", view.fitted, observed, size), Line(ends, ends, DARK))
    fit = view.analysis.fit
    if view.analysis.exact:
        title = "The model fits every row exactly"
    elif fit.centred and 0 <= fit.r2 <= 1:
        share = "over 99" if fit.r2 > 0.99 else "under 1" if fit.r2 < 0.01 else f"{100 * fit.r2:.0f}"
        title = f"The model accounts for {share}% of the variation"
    else:
        usual = float(np.median(np.abs(view.analysis.observations.residual)))
        title = f"Half the rows lie within {number(usual, 2)} of the fit"
    return Chart("observed", "fitted", title, plot, size)


def _constant(view: View) -> Chart:
    rows = view.analysis.observations
    x, y = Variable(Axis("Row", "count"), rows.rows.astype(float)), Variable(Axis(view.response), rows.observed)
    ends, level = floats(*x.range), rows.fitted[[0, 0]]
    (only,) = view.analysis.coefficients
    marks = Band(ends, floats(only.low, only.low), floats(only.high, only.high), SHADE), Line(ends, level, DARK)
    plot = with_marks(_data(view, "The data, with the fitted value and its 95% band", x, y), *marks)
    return Chart("fitted", "fitted", f"With no predictor, every row is fitted as {number(level[0])}", plot, LARGE)

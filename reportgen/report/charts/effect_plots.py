"""An effect's curves and bands over its rows, for amounts and for chances."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.wording import count
from reportgen.report.charts.chart import Axis, Plot, Size
from reportgen.report.charts.effect_rows import Rows, is_within_groups
from reportgen.report.charts.marks import (
    BRAND,
    DARK,
    GUIDE,
    SERIES,
    SHADE,
    Band,
    Line,
    Mark,
    Pen,
    Points,
    floats,
    whiskers,
)
from reportgen.report.charts.scatter import MOST_POINTS, jittered, point_pen, scatter, with_marks
from reportgen.report.charts.summaries import binned_means
from reportgen.report.charts.view import Variable, View
from reportgen.results.estimates import Effect

_LEVELS_ACROSS = 12
_BINS = 10
_BOX = floats(-0.32, 0.32)
_FEW_ROWS = 200
_WILD, _WILD_AMONG_FEW = 2, 6  # times the span of the model and of nearly all the rows
_MOST_STRETCH = 1.5  # of the axis, to hold the ranges
_OBSERVED = Pen("grey", symbol="square")

Legend = list[tuple[str, Line | Points]]


def _model_marks(
    effect: Effect, rows: Rows, y: Variable, times: float = 1, *, cropped: bool = False
) -> tuple[list[Mark], Legend]:
    behind: list[Mark] = []
    legend: Legend = []
    for place, (curve, pen) in enumerate(zip(effect.curves, SERIES if effect.moderator else (DARK,), strict=False)):
        estimate, low, high = (y.along(times * values) for values in (curve.estimate, curve.low, curve.high))
        if rows.x.axis.levels:
            at = (effect.grid if effect.levels else np.arange(2.0)) + _dodge(effect, place)
            if effect.moderator:
                behind.append(whiskers(at, low, high, replace(pen, dash="solid", weight=1.4), cropped=cropped))
            else:
                behind += _boxes(at, estimate, low, high, cropped=cropped)
            legend.append((curve.label, Points(at, estimate, replace(pen, weight=1.3 if len(at) < 20 else 0.8))))
        else:
            at = np.where(_reach(effect, rows, place), rows.x.along(effect.grid), np.nan)
            behind.append(Band(at, low, high, SHADE, cropped=cropped))
            legend.append((curve.label, Line(at, estimate, replace(pen, weight=1.3))))
    return [*behind, *(mark for _, mark in legend)], legend


def _boxes(at: Floats, estimate: Floats, low: Floats, high: Floats, *, cropped: bool) -> Iterator[Mark]:
    """A level's figure as a line across its rows, in a band as a curve's is. The reference's line runs on."""
    if len(at) <= _LEVELS_ACROSS:
        yield Line(floats(-1, at[-1] + 1), estimate[[0, 0]], GUIDE, cropped=True)
    for middle, bottom, top in zip(at, low, high, strict=True):
        yield Band(middle + _BOX, floats(bottom, bottom), floats(top, top), replace(SHADE, opacity=0.22), cropped)
    yield Line(np.add.outer(at, [*_BOX, np.nan]).ravel(), estimate.repeat(3), replace(DARK, weight=1.3))


def _dodge(effect: Effect, place: int | Ints) -> Floats:
    return np.asarray(min(0.22, 0.7 / len(effect.curves)) * (place - (len(effect.curves) - 1) / 2))


def _reach(effect: Effect, rows: Rows, place: int) -> Floats:
    """A curve is drawn only as far as its own rows go."""
    at, own = rows.x.along(effect.grid), rows.x.values[(rows.curve == place) & ~np.isnan(rows.fitted)]
    reach = np.zeros(len(at))
    if own.size:
        reach[max(np.searchsorted(at, own.min(), "right") - 1, 0) : np.searchsorted(at, own.max()) + 1] = 1
    return reach


def of_amounts(view: View, effect: Effect, rows: Rows, size: Size, *, alone: bool) -> tuple[Plot, str]:
    y = view.own_response
    # The levels share the doubt about the groups, so it is no guide to a gap.
    if view.analysis.random and rows.x.axis.levels:
        bare = (replace(each, low=each.estimate, high=each.estimate) for each in effect.curves)
        effect = replace(effect, curves=tuple(bare))
    too_wide = _would_flatten(effect, y)
    marks, legend = _model_marks(effect, rows, y, cropped=too_wide)
    heights = y.values if alone else y.along(_adjusted(view, rows))
    heights, beyond = _within_bounds(view, np.where(np.isfinite(heights), heights, y.values), legend)
    x, many = rows.x, view.size > MOST_POINTS
    name = "The data and the model" if alone else "Adjusted for the other factors"
    plot = scatter(view, name, x, Variable(y.axis, heights), size, notable=False)
    if effect.moderator and not many:
        across = (
            x.values
            + (jittered(x).values - x.values) / (len(effect.curves) + 1)
            + _dodge(effect, rows.curve) * bool(x.axis.levels)
        )
        faint = point_pen(view.size)
        dots = [
            Points(
                across[rows.curve == place],
                heights[rows.curve == place],
                replace(pen, weight=faint.weight, opacity=0.45),
            )
            for place, pen in enumerate(SERIES[: len(legend)])
        ]
        plot = replace(plot, marks=(*dots, plot.marks[-1]))
    if alone and (first := _as_first_fitted(view, effect, rows, y)):
        marks, legend = [first, *marks], [("The answer’s fit", legend[0][1]), ("As first fitted", first)]
    dots_are = "The darker the shade, the more rows" if many else "Each dot is a row of the data"
    told = [f"{dots_are}{'' if alone or many else ', adjusted for the other factors'}."]
    if is_within_groups(view, effect):
        told.append(f"Each row’s {view.names.prose(effect.variable)} is set against its own group’s average.")
    told.append(_how_to_read(view, effect, rows))
    if too_wide:
        told.append("Where a range is very wide, it may run off the plot.")
    if view.flagged.size:
        told.append("Diamonds mark rows to check.")
    if beyond:
        told.append(f"{count(beyond, 'row')} beyond the plot {'are' if beyond > 1 else 'is'} drawn at its edge.")
    return replace(with_marks(plot, *marks), legend=tuple(legend) if legend[1:] else ()), " ".join(told)


def _would_flatten(effect: Effect, y: Variable) -> bool:
    """Whether an axis that held the ranges whole would leave too little room for the rows and the curves."""

    def span(*parts: Floats) -> float:
        heights = np.concatenate([floats(*y.range), *map(y.along, parts)])
        return float(np.ptp(heights[np.isfinite(heights)]))

    ends = [end for each in effect.curves for end in (each.low, each.high)]
    return span(*ends) > _MOST_STRETCH * span(*(each.estimate for each in effect.curves))


def _adjusted(view: View, rows: Rows) -> Floats:
    """Each row's own miss, about the effect's curve: as a ratio where the fit multiplies."""
    analysis = view.analysis
    observed, expected = view.observed, analysis.observations.expected.copy()
    for row in (row for check in analysis.checks.values() for row in check.rows if np.isnan(expected[row.position])):
        expected[row.position] = row.expected
    fit = analysis.lead or analysis
    multiplies = not np.isnan(fit.log_slope) and (analysis.response_variable or not fit.family.linear)
    return np.asarray(rows.fitted * observed / expected if multiplies else rows.fitted + observed - expected)


def _within_bounds(view: View, heights: Floats, legend: Legend) -> tuple[Floats, int]:
    """A few wild rows must not flatten the effect."""
    bulk = np.quantile(heights[view.sample], [0.01, 0.99])
    known = np.concatenate([bulk, *(mark.y[np.isfinite(mark.y + mark.x)] for _, mark in legend)])
    span = float(np.ptp(known))
    if not span or np.ptp(heights) <= (_WILD if view.size > _FEW_ROWS else _WILD_AMONG_FEW) * span:
        return heights, 0
    bounded = heights.clip(known.min() - span / 4, known.max() + span / 4)
    return bounded, int(np.count_nonzero(bounded != heights))


def _as_first_fitted(view: View, effect: Effect, rows: Rows, y: Variable) -> Line | None:
    typed = next((each for each in view.analysis.effects if each.variable == effect.variable), None)
    if typed is None or typed is effect or rows.x.axis.levels or effect.moderator:
        return None
    same = np.allclose(np.interp(effect.grid, typed.grid, typed.curves[0].estimate), effect.curves[0].estimate)
    return (
        None
        if same
        else Line(rows.x.along(typed.grid), y.along(typed.curves[0].estimate), replace(GUIDE, weight=1), cropped=True)
    )


def _how_to_read(view: View, effect: Effect, rows: Rows) -> str:
    ranged = any((each.low < each.high).any() for each in effect.curves) and not view.analysis.exact
    if rows.x.axis.levels and effect.moderator:
        marks, ranges = "The large points are the model’s figures", "the bars their 95% ranges"
    elif effect.moderator:
        marks, ranges = "The lines are the model", "the grey bands their 95% ranges"
    elif rows.x.axis.levels:
        marks, ranges = "The dark lines are the model", "the grey bands their 95% ranges"
    else:
        marks, ranges = "The line is the model", "the grey band its 95% range"
    return f"{marks}, and {ranges}." if ranged else f"{marks}."


def of_chances(view: View, effect: Effect, rows: Rows, size: Size, *, alone: bool) -> tuple[Plot, str]:
    """Single yeses and noes show nothing, so rows are taken together."""
    seen, y = view.analysis.observations, Variable(Axis("Chance (%)"), np.zeros(1))
    marks, legend = _model_marks(effect, rows, y, 100)
    dots: list[Mark] = []
    most = _BINS // 2 if effect.moderator else _BINS if seen.trials is None else 3 * _BINS
    for place, pen in enumerate(SERIES[: len(legend)] if effect.moderator else (BRAND,)):
        members = np.flatnonzero((rows.curve == place) & np.isfinite(rows.fitted + seen.expected))
        shares = seen.observed[members] + (0 if rows.x.axis.levels else rows.fitted[members] - seen.expected[members])
        bins = len(rows.x.axis.levels) or int(np.clip(view.cases[members].sum() // 8, 2, most))
        found = binned_means(rows.x.values[members], shares, view.cases[members], bins)
        if not rows.x.axis.levels:
            dots.append(Points(found.x, 100 * found.y.clip(0, 1), replace(pen, weight=1.1, opacity=0.75)))
        elif not (alone or effect.moderator):
            dots.append(Points(found.x + 0.12, 100 * found.y, _OBSERVED))
            legend = [
                ("Adjusted for the other factors", legend[0][1]),
                ("As observed", Points(found.x, found.y, _OBSERVED)),
            ]
    name = "The data and the model" if alone or (rows.x.axis.levels and dots) else "Adjusted for the other factors"
    plot = Plot(name, rows.x.axis, y.axis, (*marks, *dots), legend=tuple(legend) if legend[1:] else (), baseline=0)
    told = _how_to_read(view, effect, rows)
    if not rows.x.axis.levels:
        told += f" Each dot is the share among rows with similar values{'' if alone else ', adjusted in the same way'}."
    return plot, told

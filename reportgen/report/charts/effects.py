"""One predictor's effect with the data behind it, all from the fit that gives the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.analysis.judgements import effect_of, leading_effects
from reportgen.core.arrays import Floats, Ints, by_rows
from reportgen.core.wording import capitalized, count
from reportgen.data.table import Column
from reportgen.formula.levels import number_in
from reportgen.report.charts.chart import HALF, LARGE, MAIN, Axis, Chart, Label, Plot, Size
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
from reportgen.report.charts.summaries import binned_means, group_means
from reportgen.report.charts.view import Variable, View
from reportgen.results.answers import Answer
from reportgen.results.estimates import Curve, Effect

_MOST_FURTHER = 4
_LEVELS_ACROSS = 12
_BINS = 10
_BOX = floats(-0.32, 0.32)
_FEW_ROWS = 200
_WILD, _WILD_AMONG_FEW = 2, 6  # times the span of the model and of nearly all the rows
_OBSERVED = Pen("grey", symbol="square")

Legend = list[tuple[str, Line | Points]]


class Rows(NamedTuple):
    """The data as one effect sees it."""

    x: Variable
    curve: Ints  # which of the effect's curves each row belongs to; -1 for none
    fitted: Floats  # that curve's height there


def effect_charts(view: View, asked: Sequence[Answer]) -> Iterator[Chart]:
    """The first headline's, large. Then those of the others, and of effects that no one figure describes."""
    drawable = [each for each in leading_effects(view.analysis) if np.isfinite([c.estimate for c in each.curves]).any()]
    told = [
        effect
        for answer in asked
        if (effect := effect_of(answer.variable, view.analysis)) and any(effect is e for e in drawable)
    ]
    shaped = [
        each for each in drawable if each.varies or (len(each.contrasts) > 1 and not each.levels and not each.moderator)
    ]
    shown: dict[frozenset[str | None], Effect] = {}
    for effect in (*told, *shaped):
        shown.setdefault(frozenset([effect.variable, effect.moderator]), effect)
    further = [*shown.values()][1 if told else 0 :][:_MOST_FURTHER]
    if told:
        yield _chart(view, told[0], "fitted", "fitted", MAIN)
    elif asked and asked[0].variable in {*view.analysis.observations.variables, *view.compounds}:
        yield _bare_data(view, asked[0].variable)
    for place, effect in enumerate(further, start=1):
        yield _chart(view, effect, f"effect-{place}", "effects", HALF if further[1:] else LARGE)


def _bare_data(view: View, name: str) -> Chart:
    """For an answer whose fit has no curve that can be drawn."""
    plot = scatter(view, "The data", view.variable(name), view.own_response, MAIN, notable=False)
    caption = "The rows are shown as observed, with nothing allowed for."
    return Chart("fitted", "fitted", _title(view, name), plot, MAIN, caption, caption)


def _title(view: View, *across: str | None) -> str:
    subject = capitalized(view.outcome.words) if view.outcome.chance or view.has_label else view.outcome.words
    return f"{subject} by {' and '.join(view.names.prose(name) for name in across if name)}"


def _chart(view: View, effect: Effect, key: str, section: str, size: Size) -> Chart:
    levels = len(effect.levels)
    ranked = levels > _LEVELS_ACROSS and not effect.moderator
    effect = _by_rank(effect) if ranked else effect
    names, outcome, rows = view.names, view.outcome, _rows(view, effect)
    variables = view.analysis.observations.variables
    by_group = [name for name, column in variables.items() if name == effect.moderator and column.levels]
    alone = {*effect.columns, *by_group, *view.response_columns} >= set(variables)
    plot, caption = (
        _of_chances(view, effect, rows, size, alone=alone)
        if outcome.chance
        else _of_amounts(view, effect, rows, size, alone=alone)
    )
    if effect.moderator and plot.legend and not by_group:  # a bare number would not say what it is
        (first, mark), *rest = plot.legend
        plot = replace(plot, legend=((f"{names.label(effect.moderator)}: {first}", mark), *rest))
    if ranked:
        plot = _naming_extremes(view, plot, effect)
    if len(effect.grid) < levels:
        caption += f" The model is drawn for {len(effect.grid)} of {levels:,} levels."
    title = _title(view, effect.variable, effect.moderator)
    return Chart(key, section, title, plot, size, caption, caption if section == "fitted" else "")


def _by_rank(effect: Effect) -> Effect:
    """With its levels from the lowest to the highest."""
    (curve,) = effect.curves
    order = np.argsort(curve.estimate, kind="stable")
    levels = tuple(effect.levels[int(code)] for code in effect.grid[order])
    ranked = Curve(curve.label, curve.estimate[order], curve.low[order], curve.high[order])
    return replace(effect, grid=np.arange(len(levels), dtype=float), levels=levels, curves=(ranked,))


def _naming_extremes(view: View, plot: Plot, effect: Effect) -> Plot:
    """The levels are too many for the axis to name."""
    heights = (
        100 * effect.curves[0].estimate if view.outcome.chance else view.own_response.along(effect.curves[0].estimate)
    )
    known = np.flatnonzero(np.isfinite(heights))
    labels = tuple(Label(float(at), heights[at], plot.x.levels[at]) for at in dict.fromkeys([*known[-2:], *known[:2]]))
    x = Axis(f"{plot.x.label}, from the lowest to the highest", "levels", ("",) * len(plot.x.levels))
    return replace(plot, x=x, labels=labels + plot.labels)


def _rows(view: View, effect: Effect) -> Rows:
    x, variables = view.variable(effect.variable), view.analysis.observations.variables
    column = variables.get(effect.variable) or view.compounds[effect.variable]
    own = _codes(column, effect.levels) if effect.levels else column.values
    if effect.levels:
        labels = (
            *(view.names.level(effect.variable, each) for each in effect.levels),
            *(["(others)"] if own.min() < 0 else []),
        )
        x = Variable(Axis(x.axis.label, "levels", labels), np.where(own < 0, len(effect.levels), own))
    elif _is_switch(effect):
        labels = tuple(text.strip("“”") for text in effect.landmarks)
        x = Variable(Axis(view.names.label(effect.variable), "levels", labels), (own == effect.grid[1]).astype(float))
    elif _is_within_groups(view, effect) and (unit := view.analysis.observations.unit):
        # Differences between the groups have no say in the fit, so they must not seem to bear it out.
        within = x.values - group_means(unit.values, x.values, len(unit.levels))[0][unit.values]
        moved = (within + x.values.mean()).clip(*x.range)
        x, own = Variable(x.axis, moved), 10**moved if x.axis.kind == "log" else moved
    curve, by = (
        np.zeros(view.size, np.intp),
        variables.get(effect.moderator or "") or view.compounds.get(effect.moderator or ""),
    )
    if by is not None and by.levels:
        labels = tuple(view.names.level(effect.moderator or "", level) for level in by.levels)
        curve = _codes(replace(by, levels=labels), [each.label for each in effect.curves]).astype(np.intp)
    elif by is not None:
        curve = np.searchsorted(
            np.convolve(effect.settings, [0.5, 0.5], "valid") if effect.settings[1:] else [], by.values
        )
    fitted = np.full(view.size, np.nan)
    for place, each in enumerate(effect.curves):
        members = curve == place if effect.moderator else slice(None)
        fitted[members] = _along(own[members], effect.grid, each.estimate)
    return Rows(x, curve, np.where(np.isin(own, effect.grid), fitted, np.nan) if effect.levels else fitted)


def _along(values: Floats, grid: Floats, heights: Floats) -> Floats:
    return by_rows(lambda part: np.interp(values[part], grid, heights), len(values))


def _codes(column: Column, levels: Sequence[str]) -> Floats:
    """Each row's place among levels that a refit may have thinned, or made from numbers; -1 if it has none."""
    if column.levels:
        places = {level: place for place, level in enumerate(levels)}
        return np.take(floats(*(places.get(level, -1) for level in column.levels)), column.values)
    codes = np.full(len(column.values), -1.0)
    for place, level in enumerate(levels):
        codes[np.isclose(column.values, number_in(level), rtol=1e-12, atol=0)] = place
    return codes


def _is_within_groups(view: View, effect: Effect) -> bool:
    return bool(view.analysis.fit.absorbed) and not effect.levels and not _is_switch(effect)


def _is_switch(effect: Effect) -> bool:
    """A number with two values has nothing between them for a line to show."""
    return not effect.levels and len(effect.grid) == len(effect.landmarks) == 2


def _model_marks(effect: Effect, rows: Rows, y: Variable, times: float = 1) -> tuple[list[Mark], Legend]:
    behind: list[Mark] = []
    legend: Legend = []
    for place, (curve, pen) in enumerate(zip(effect.curves, SERIES if effect.moderator else (DARK,), strict=False)):
        estimate, low, high = (y.along(times * values) for values in (curve.estimate, curve.low, curve.high))
        if rows.x.axis.levels:
            at = (effect.grid if effect.levels else np.arange(2.0)) + _dodge(effect, place)
            if effect.moderator:
                behind.append(whiskers(at, low, high, replace(pen, dash="solid", weight=1.4), cropped=times == 1))
            else:
                behind += _boxes(at, estimate, low, high, cropped=times == 1)
            legend.append((curve.label, Points(at, estimate, replace(pen, weight=1.3 if len(at) < 20 else 0.8))))
        else:
            at = np.where(_reach(effect, rows, place), rows.x.along(effect.grid), np.nan)
            behind.append(Band(at, low, high, SHADE, cropped=times == 1))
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


def _of_amounts(view: View, effect: Effect, rows: Rows, size: Size, *, alone: bool) -> tuple[Plot, str]:
    y = view.own_response
    if (
        view.analysis.random and rows.x.axis.levels
    ):  # the levels share the doubt about the groups, so it is no guide to a gap
        effect = replace(
            effect, curves=tuple(replace(each, low=each.estimate, high=each.estimate) for each in effect.curves)
        )
    marks, legend = _model_marks(effect, rows, y)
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
    if _is_within_groups(view, effect):
        told.append(f"Each row’s {view.names.prose(effect.variable)} is set against its own group’s average.")
    told.append(_how_to_read(view, effect, rows))
    if view.flagged.size:
        told.append("Diamonds mark rows to check.")
    if beyond:
        told.append(f"{count(beyond, 'row')} beyond the plot {'are' if beyond > 1 else 'is'} drawn at its edge.")
    return replace(with_marks(plot, *marks), legend=tuple(legend) if legend[1:] else ()), " ".join(told)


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


def _of_chances(view: View, effect: Effect, rows: Rows, size: Size, *, alone: bool) -> tuple[Plot, str]:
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

"""Each predictor's effect as a picture, titled with its course."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.effects.sentences import is_clear
from reportgen.effects.story import VARIES
from reportgen.report.charts.chart import Axis, Chart, Plot, Size
from reportgen.report.charts.marks import SERIES, SHADE, WASH, Band, Line, Mark, Pen, Points, floats, whiskers
from reportgen.report.charts.view import Variable, View
from reportgen.report.labels import response_units, response_words
from reportgen.results.estimates import Curve, Effect

_MOST_RUG = 120  # ticks along the axis that show where the rows lie
_RUG = Pen("grey", weight=0.35)
_MOST_LEVELS = 8  # whose names fit down a small plot


def response_variable(view: View) -> Variable:
    """On its own scale, as the effects are."""
    analysis = view.analysis
    if response_units(analysis, view.names).chance:
        return Variable(Axis("Chance"), analysis.observations.observed)
    if analysis.response_variable is None:
        return Variable(Axis(view.response), analysis.observations.observed)
    y = view.variable(analysis.response_variable)
    return Variable(replace(y.axis, kind="number"), y.values) if y.axis.kind == "count" else y


def curve_marks(
    effect: Effect, x: Variable, y: Variable, pens: tuple[Pen, ...]
) -> tuple[list[Mark], list[tuple[str, Line | Points]]]:
    behind: list[Mark] = []
    legend: list[tuple[str, Line | Points]] = []
    curves = effect.curves[: len(pens)]
    for place, (curve, pen) in enumerate(zip(curves, pens, strict=False)):
        estimate, low, high = (y.along(values) for values in (curve.estimate, curve.low, curve.high))
        if effect.shape == "levels":
            at = effect.grid + min(0.16, 0.7 / len(curves)) * (place - (len(curves) - 1) / 2)
            behind.append(whiskers(at, low, high, replace(pen, dash="solid")))
            legend.append((curve.label, Points(at, estimate, replace(pen, weight=1.2 if len(at) < 20 else 0.6))))
        else:
            at = x.along(effect.grid)
            behind.append(Band(at, low, high, WASH if pens[0].ink == "brand" and len(curves) == 1 else SHADE))
            legend.append((curve.label, Line(at, estimate, replace(pen, weight=1.2))))
    return [*behind, *(mark for _, mark in legend)], legend


def effect_charts(view: View, effects: tuple[Effect, ...], size: Size) -> Iterator[Chart]:
    """All on one scale, so that a steeper line is a stronger effect."""
    if not effects:
        return
    y = response_variable(view)
    curves = [curve for effect in effects for curve in effect.curves]
    heights = y.along(np.concatenate([part for curve in curves for part in (curve.estimate, curve.low, curve.high)]))
    heights = heights[np.isfinite(heights)]
    low, high = (heights.min(), heights.max()) if heights.size else y.range
    span = y.range.high - y.range.low
    # One wild band must not flatten the rest.
    low, high = sorted((max(low, y.range.low - span), min(high, y.range.high + span)))
    height = max(high - low, span / 100) or 1
    axis = replace(y.axis, limits=(low - 0.1 * height, high + 0.05 * height))
    for place, effect in enumerate(effects, 1):
        x = view.variable(effect.variable)
        across = x.axis
        if effect.shape == "levels" or len(effect.grid) == len(effect.landmarks) == 2:
            few = _extreme_levels(effect) if effect.levels else _as_levels(effect)
            shown = tuple(few.levels[int(level)] for level in few.grid)
            across = Axis(across.label + of_levels(few), "levels", shown)
            marks, legend = curve_marks(replace(few, grid=np.arange(len(shown), dtype=float)), x, y, SERIES)
        else:
            marks, legend = curve_marks(effect, x, y, SERIES)
            rug = np.sort(x.values[view.sample])[:: len(view.sample) // _MOST_RUG + 1]
            marks.insert(0, whiskers(rug, low - 0.1 * height, low - 0.06 * height, _RUG, cropped=True))
        name = "Other predictors held fixed; 95% range"
        if effect.moderator:
            name = f"Effect by {view.names.prose(effect.moderator)}"
        plot = Plot(name, across, axis, tuple(marks), legend=tuple(legend) if effect.moderator else ())
        yield Chart(f"effect-{place}", "fitted", effect_title(view, effect), plot, size, effect.sentence)


def _as_levels(effect: Effect) -> Effect:
    """A number with two values has nothing between them for a line to show."""
    return replace(effect, shape="levels", grid=floats(0, 1), levels=tuple(effect.landmarks))


def _extreme_levels(effect: Effect) -> Effect:
    if len(effect.grid) <= _MOST_LEVELS:
        return effect
    ranked = np.argsort(-np.nan_to_num(effect.curves[0].estimate), kind="stable")
    kept = np.concatenate([ranked[: _MOST_LEVELS // 2], ranked[-_MOST_LEVELS // 2 :]])
    curves = tuple(Curve(each.label, each.estimate[kept], each.low[kept], each.high[kept]) for each in effect.curves)
    return replace(effect, grid=effect.grid[kept], curves=curves)


def of_levels(effect: Effect) -> str:
    return f" ({len(effect.grid)} of {len(effect.levels):,} levels)" if len(effect.grid) < len(effect.levels) else ""


def effect_title(view: View, effect: Effect) -> str:
    y, x = response_words(view.analysis, view.names), view.names.prose(effect.variable)
    if effect.moderator:
        by = view.names.prose(effect.moderator)
        clear = f" {VARIES} with " in effect.sentence
        return f"The link of {y} with {x} {VARIES} with {by}" if clear else f"How {y} goes with {x}, by {by}"
    curve = effect.curves[0]
    if not effect.contrasts or not np.isfinite(curve.estimate).any():
        return f"The effect of {x} cannot be estimated"
    # Judged on the contrasts, as the report's sentence is, so that the two agree.
    if not any(map(is_clear, effect.contrasts)):
        if len(effect.levels) > 2:
            return f"No level of {x} differs clearly from “{effect.levels[0]}”"
        return f"No clear link between {x} and {y}"
    bare, column = y.removeprefix("the "), effect.values or view.analysis.observations.variables[effect.variable]
    if effect.shape == "levels" or (len(effect.grid) == 2 and column.kind == "number"):
        ends = effect.grid[[np.nanargmax(curve.estimate), np.nanargmin(curve.estimate)]]
        named = {effect.grid[at]: text for text, at in effect.landmarks.items()}
        top, bottom = (f"“{effect.levels[int(end)]}”" if effect.levels else named[end] for end in ends)
        if len(effect.grid) == 2:
            return f"Higher {bare} where {x} is {top}"
        return f"Highest {bare} for {top}, lowest for {bottom}{of_levels(effect)}"
    steps = np.diff(curve.estimate[np.isfinite(curve.estimate)])
    rise, fall = steps.clip(0).sum(), -steps.clip(max=0).sum()
    more = "Later" if column.kind == "date" or x.lower() == "year" else "Higher"
    if min(rise, fall) <= 0.05 * max(rise, fall):
        return f"{more} {x} goes with {'higher' if rise > fall else 'lower'} {bare}"
    steps = steps[np.abs(steps) > 1e-9 * (rise + fall)]
    turns = np.count_nonzero(np.diff(steps > 0))
    course = "rises and falls" if turns > 1 else "rises, then falls" if steps[0] > 0 else "falls, then rises"
    return f"Along {x}, {y} {course}"

"""One predictor's effect with the data behind it, all from the fit that gives the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.judgements import effect_of, leading_effects
from reportgen.core.wording import capitalized
from reportgen.report.charts.chart import HALF, LARGE, MAIN, Axis, Chart, Label, Plot, Size
from reportgen.report.charts.effect_plots import of_amounts, of_chances
from reportgen.report.charts.effect_rows import rows_behind
from reportgen.report.charts.scatter import scatter
from reportgen.report.charts.view import View
from reportgen.results.answers import Answer
from reportgen.results.estimates import Curve, Effect

_MOST_FURTHER = 4
_LEVELS_ACROSS = 12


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
    names, outcome, rows = view.names, view.outcome, rows_behind(view, effect)
    variables = view.analysis.observations.variables
    by_group = [name for name, column in variables.items() if name == effect.moderator and column.levels]
    alone = {*effect.columns, *by_group, *view.response_columns} >= set(variables)
    plot, caption = (
        of_chances(view, effect, rows, size, alone=alone)
        if outcome.chance
        else of_amounts(view, effect, rows, size, alone=alone)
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

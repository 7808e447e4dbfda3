"""The rows behind an effect's chart: where each stands across it, on which curve, and the model's value there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints, by_rows
from reportgen.data.table import Column
from reportgen.formula.levels import number_in
from reportgen.report.charts.chart import Axis
from reportgen.report.charts.marks import (
    floats,
)
from reportgen.report.charts.summaries import group_means
from reportgen.report.charts.view import Variable, View
from reportgen.results.estimates import Effect


class Rows(NamedTuple):
    """The data as one effect sees it."""

    x: Variable
    curve: Ints  # which of the effect's curves each row belongs to; -1 for none
    fitted: Floats  # that curve's height there


def rows_behind(view: View, effect: Effect) -> Rows:
    x, variables = view.variable(effect.variable), view.analysis.observations.variables
    column = variables.get(effect.variable) or view.compounds[effect.variable]
    own = _codes(column, effect.levels) if effect.levels else column.values
    if effect.levels:
        labels = (
            *(view.names.level(effect.variable, each) for each in effect.levels),
            *(["(others)"] if own.min() < 0 else []),
        )
        x = Variable(Axis(x.axis.label, "levels", labels), np.where(own < 0, len(effect.levels), own))
    elif is_switch(effect):
        labels = tuple(text.strip("“”") for text in effect.landmarks)
        x = Variable(Axis(view.names.label(effect.variable), "levels", labels), (own == effect.grid[1]).astype(float))
    elif is_within_groups(view, effect) and (unit := view.analysis.observations.unit):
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


def is_within_groups(view: View, effect: Effect) -> bool:
    return bool(view.analysis.fit.absorbed) and not effect.levels and not is_switch(effect)


def is_switch(effect: Effect) -> bool:
    """A number with two values has nothing between them for a line to show."""
    return not effect.levels and len(effect.grid) == len(effect.landmarks) == 2

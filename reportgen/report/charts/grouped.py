"""Plots of how groups of rows differ from one another."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.report.charts.chart import Axis, Plot
from reportgen.report.charts.marks import DARK, Line, Pen, Points, straight_line
from reportgen.report.charts.scatter import point_pen
from reportgen.report.charts.summaries import group_means
from reportgen.report.charts.view import Variable, View
from reportgen.results.groups import GroupEffects

_MOST_LINES = 40


def own_lines(view: View, x: Variable, codes: Ints, group: str) -> Plot:
    """Each group's straight line through its residuals; of many groups, an even selection."""
    groups = np.unique(codes)
    shown = groups[np.unique(np.linspace(0, len(groups) - 1, _MOST_LINES).astype(int))]
    among = np.flatnonzero(np.isin(codes, shown))
    lines = [
        straight_line(x.values[rows], view.residual.values[rows])
        for rows in (among[codes[among] == each] for each in shown)
    ]
    across, up = (np.column_stack([ends, np.full(len(lines), np.nan)]).ravel() for ends in zip(*lines, strict=True))
    name = f"A line for each {group}" + (f" ({len(shown)} of {len(groups):,})" if len(shown) < len(groups) else "")
    return Plot(name, x.axis, view.residual.axis, (Line(across, up, Pen(weight=0.7, opacity=0.7)),), baseline=0)


def against_means(view: View, x: Variable, effects: GroupEffects) -> Plot | None:
    """Each group's own level against its mean of a predictor. None unless the groups are one column's values."""
    column = view.analysis.observations.variables.get(effects.group)
    if column is None or len(x.axis.levels) > 2:
        return None
    _, firsts, codes = np.unique(column.values, return_index=True, return_inverse=True)
    means = dict(zip(map(column.text, firsts.tolist()), group_means(codes, x.values, len(firsts))[0], strict=True))
    if not means.keys() >= set(effects.levels):
        return None
    across, group = np.array([means[level] for level in effects.levels]), view.names.prose(effects.group)
    axis = (
        Axis(f"Share that is {x.axis.levels[-1]}")
        if x.axis.levels
        else replace(x.axis, label=f"Mean of {x.axis.label}")
    )
    marks = (
        Points(across, effects.estimate, point_pen(len(across))),
        Line(*straight_line(across, effects.estimate), DARK),
    )
    y = Axis(view.on_linear_scale("Its own level", unit=True))
    return Plot(
        f"Each dot is one {group}", replace(axis, kind="log" if axis.kind == "log" else "number"), y, marks, baseline=0
    )

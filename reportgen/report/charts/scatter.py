"""Rows as points, or as a density when they are many. Remote and flagged rows are points either way."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.report.charts.chart import HALF, Axis, Label, Plot, Size
from reportgen.report.charts.marks import DARK, FLAGGED, SHADE, Band, Grid, Line, Mark, Pen, Points, whiskers
from reportgen.report.charts.summaries import cell_counts, group_means, smooth
from reportgen.report.charts.view import Variable, View

MOST_POINTS = 2500
MOST_LEVELS = 40  # with a mean each
_CELLS_A_MILLIMETRE = 1.3
_LONELY = 3  # rows in a cell and the eight around it, up to which they are drawn as points
_JITTER = 0.5  # of the distance between levels
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the space between 0 and 1 evenly


def scatter(view: View, name: str, x: Variable, y: Variable, size: Size, *, notable: bool = True) -> Plot:
    """With `notable`, a small plot names a row or two even if none is at fault, as a way into the data."""
    x = jittered(x)
    flagged = thinned(x, y, view.flagged)
    marks = (*cloud(x, y, size), Points(x.values[flagged], y.values[flagged], FLAGGED))
    positions = view.flagged[: 8 if size.width > HALF.width else 4].tolist()
    if not positions and notable and size == HALF:
        positions = view.notable[:2] or _farthest(y, view)
    labels = tuple(Label(float(x.values[at]), float(y.values[at]), view.row_name(at)) for at in positions)
    return Plot(name, x.axis, y.axis, marks, labels)


def with_marks(plot: Plot, *marks: Mark) -> Plot:
    """Bands go behind the rows, and the rest in front of all but the flagged ones."""
    bands = [mark for mark in marks if isinstance(mark, Band)]
    others = [mark for mark in marks if not isinstance(mark, Band)]
    return replace(plot, marks=(*bands, *plot.marks[:-1], *others, plot.marks[-1]))


def point_pen(rows: int) -> Pen:
    """The more points, the smaller and fainter."""
    crowding = [np.log(30), np.log(300), np.log(MOST_POINTS)]
    weight, opacity = (
        float(np.interp(np.log(rows), crowding, steps)) for steps in ([0.95, 0.68, 0.5], [0.7, 0.5, 0.33])
    )
    return Pen(weight=weight, opacity=opacity)


def cloud(x: Variable, y: Variable, size: Size) -> tuple[Mark, ...]:
    if len(x.values) <= MOST_POINTS:
        return (Points(x.values, y.values, point_pen(len(x.values))),)
    shape = round(size.width * _CELLS_A_MILLIMETRE), round(size.height * _CELLS_A_MILLIMETRE * 0.75)
    if x.range.low == x.range.high or y.range.low == y.range.high:
        shown = thinned(x, y, np.arange(len(x.values)))
        return (Points(x.values[shown], y.values[shown], point_pen(MOST_POINTS)),)
    counts = cell_counts(x.values, y.values, x.range, y.range, shape)
    padded = np.pad(counts, 1)
    columns = padded[:-2] + padded[1:-1] + padded[2:]
    lonely = (counts > 0) & (columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] <= _LONELY)
    shades = np.where((counts > 0) & ~lonely, 0.16 + 0.8 * np.sqrt(counts / max(counts.max(), 4)), np.nan)
    (x_centres, x_edges), (y_centres, y_edges) = _cells(x.range, shape[0]), _cells(y.range, shape[1])
    across, up = np.nonzero(lonely)
    remote = Points(x_centres[across], y_centres[up], Pen(weight=0.48, opacity=0.55))
    return Grid(x_edges, y_edges, shades.astype(np.float32)), remote


def _cells(ends: tuple[float, float], cells: int) -> tuple[Floats, tuple[float, float]]:
    half = (ends[1] - ends[0]) / (cells - 1) / 2
    return np.linspace(*ends, cells), (ends[0] - half, ends[1] + half)


def thinned(x: Variable, y: Variable, positions: Ints) -> Ints:
    """Of many rows that would be drawn on one spot, only one."""
    if len(positions) <= MOST_POINTS:
        return positions
    across, up = (np.interp(each.values[positions], each.range, (0, 100)).round() for each in (x, y))
    return positions[np.unique(across * 101 + up, return_index=True)[1]]


def jittered(x: Variable) -> Variable:
    if x.axis.kind != "levels":
        return x
    evenly = np.resize(np.arange(min(len(x.values), 10_946)) * _GOLDEN % 1 - 0.5, len(x.values))
    return Variable(x.axis, x.values + _JITTER * evenly)


def _farthest(y: Variable, view: View) -> list[int]:
    """The row that lies farthest from the others, if there is one."""
    low, high = y.range
    middle = y.values[view.sample].mean()
    return [y.ends[int(high - middle >= middle - low)]] if low < high and not view.analysis.exact else []


def average(view: View, x: Variable, y: Variable, stiffness: float = 1) -> tuple[Mark, ...]:
    """The course of y along x, with the band within which chance could move it."""
    across, up = x.values[view.sample], y.values[view.sample]
    if x.axis.kind == "levels":
        return level_means(x.axis, across, up)
    if view.analysis.exact or (course := smooth(across, up, stiffness)) is None:
        return ()
    band = Band(course.x, course.y - 2 * course.error, course.y + 2 * course.error, SHADE, cropped=True)
    return band, Line(course.x, course.y, DARK, cropped=True)


def level_means(axis: Axis, x: Floats, y: Floats, pen: Pen = DARK, offset: float = 0) -> tuple[Mark, ...]:
    if len(axis.levels) > MOST_LEVELS:
        return ()
    means, sizes = group_means(x.astype(np.intp), y, len(axis.levels))
    error = np.std(y) / np.sqrt(sizes)
    at = np.arange(len(means)) + offset
    bars = whiskers(at, means - 2 * error, means + 2 * error, replace(pen, dash="solid"), cropped=True)
    return bars, Points(at, means, replace(pen, weight=1.1))

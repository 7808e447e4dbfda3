"""The frame of a chart: its title, legend and axes, and where its numbers fall on the canvas."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.arrays import Floats
from reportgen.formats.png.canvas import MM, Box, Canvas
from reportgen.formats.png.lettering import Type
from reportgen.formats.png.ticks import Ticks, ticks
from reportgen.report.charts.chart import THIRD, Axis, Chart, Plot
from reportgen.report.charts.marks import Band, Grid, Line, Mark, Points

_MARGIN = 1.5 * MM
_GAP = 0.8 * MM
_PADDING = 0.05  # of an axis's range, beyond the outermost marks
_NAMES = 0.42  # of the picture's width, for the levels' names down its side
_POINT = MM * 25.4 / 72


class Panel:
    """Lays a chart out from the edges inwards. What is left, `frame`, is for the marks."""

    def __init__(self, chart: Chart) -> None:
        self.canvas = Canvas(round(chart.size.width * MM), round(chart.size.height * MM))
        # A wider picture shrinks more on a phone, so its type is larger.
        self.zoom = 1 + 0.22 * (chart.size.width / THIRD.width - 1)
        self.type = Type(round(6.8 * _POINT * self.zoom))
        self.frame = Box(_MARGIN, _MARGIN, self.canvas.width - 2 * _MARGIN, self.canvas.height - _MARGIN)
        plot = chart.plot
        self.sideways = plot.sideways or (plot.y.kind != "levels" and not self._fits_across(plot.x.levels))
        across, self._up = (plot.y, plot.x) if self.sideways else (plot.x, plot.y)
        limits = _limits(plot, "x"), _limits(plot, "y")
        self._across_limits, self._up_limits = limits[::-1] if self.sideways else limits
        self._heading(chart)
        self._legend(plot.legend)
        self._make_room_for(plot.notes)
        self._axes(across, self._up)
        for y, note in zip(self._pixels_up(range(len(plot.notes))), plot.notes, strict=True):
            self.canvas.text(note, self.type, self.canvas.width - 2 * _MARGIN, y, (1, 0.5), "dark")

    def place(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Pixels, one row for each point."""
        across, up = (y, x) if self.sideways else (x, y)
        return np.column_stack([self._pixels_across(across), self._pixels_up(up)]).clip(-1e5, 1e5)

    def _pixels_across(self, values: ArrayLike) -> Floats:
        return _scaled(values, self._across_limits, self.frame.left, self.frame.right)

    def _pixels_up(self, values: ArrayLike) -> Floats:
        if self._up.kind == "levels":  # a list reads downwards
            return _scaled(values, self._up_limits, self.frame.top, self.frame.bottom)
        return _scaled(values, self._up_limits, self.frame.bottom, self.frame.top)

    def _fits_across(self, levels: tuple[str, ...]) -> bool:
        room = (self.frame.width - 12 * MM) / max(len(levels), 1) - _GAP
        return all(self.type.width(level) <= room for level in levels)

    def _make_room_for(self, notes: tuple[str, ...]) -> None:
        if notes:
            self.frame = self.frame._replace(
                right=round(self.frame.right - max(map(self.type.width, notes)) - 3 * _GAP)
            )

    def _lower_top(self, by: float) -> None:
        self.frame = self.frame._replace(top=round(self.frame.top - by))

    def _heading(self, chart: Chart) -> None:
        bold = Type(round(7.8 * _POINT * self.zoom), bold=True)
        for text, type_, ink, most in ((chart.title, bold, "dark", 3), (chart.plot.name, self.type, "grey", 2)):
            for line in type_.wrapped(text, self.frame.width, most):
                self.canvas.text(line, type_, self.frame.left, self.frame.top, (0, 1), ink)
                self._lower_top(type_.height)
        self._lower_top(1.5 * _GAP)

    def _legend(self, entries: tuple[tuple[str, Points | Line], ...]) -> None:
        sample, left = 4 * MM * self.zoom, self.frame.left
        for name, mark in entries:
            text = self.type.shortened(name, self.frame.width / (1 if len(entries) < 4 else 2) - sample - 4 * _GAP)
            if left + sample + _GAP + self.type.width(text) > self.frame.right:
                self._lower_top(self.type.height)
                left = self.frame.left
            middle = self.frame.top - self.type.height / 2
            if isinstance(mark, Line):
                self.canvas.stroke(np.array([(left, middle), (left + sample, middle)]), mark.pen)
                left += sample + _GAP
            else:
                self.canvas.symbols(np.array([(left + sample / 4, middle)]), mark.pen)
                left += sample / 2 + _GAP
            self.canvas.text(text, self.type, left, self.frame.top, (0, 1), "dark")
            left += self.type.width(text) + 3 * _GAP
        if entries:
            self._lower_top(self.type.height + 1.5 * _GAP)

    def _axes(self, across: Axis, up: Axis) -> None:
        line = self.type.height
        self.frame = self.frame._replace(
            bottom=round(_MARGIN + (2 if across.label or across.kind != "levels" else 1) * line + 2 * _GAP)
        )
        self._upright_axis(up)
        self._level_axis(across)
        left, bottom, right, _ = self.frame
        self.canvas.rectangle(Box(left, bottom - 1, right, bottom), "grey")

    def _upright_axis(self, axis: Axis) -> None:
        line, named = self.type.height, axis.kind == "levels"
        most = max(int(self.frame.height / (line + 1 if named else 1.9 * line)), 1)
        if most < len(axis.levels):  # the first and last labels then shift inwards, and need room to
            most = max(2 * most // 3, 1)
        found = ticks(axis, *self._up_limits, most if named else min(max(most, 2), 7))
        lines = 2 if named and most >= 2 * len(axis.levels) else 1
        labels = [self.type.wrapped(label, _NAMES * self.canvas.width, lines) for label in found.labels]
        room = self.frame.top - _MARGIN
        title = self.type.wrapped(axis.label + found.note, room, 2)
        for text in title:
            middle = min((self.frame.bottom + self.frame.top) / 2, self.frame.top - self.type.width(text) / 2)
            self.canvas.text(text, self.type, self.frame.left, middle, (0, 0.5), "dark", turned=True)
            self.frame = self.frame._replace(left=round(self.frame.left) + line)
        widest = max((self.type.width(text) for label in labels for text in label), default=0)
        self.frame = self.frame._replace(left=round(self.frame.left + widest + 2 * _GAP))
        overhang = line / 2 - _GAP + 1  # of a label at either end, into the heading or the other axis's labels
        previous = -np.inf
        for y, label in zip(self._pixels_up(found.at), labels, strict=True):
            middle = min(max(y, self.frame.bottom + overhang), self.frame.top - overhang)
            if not named and middle - previous <= line:  # the ticks of a log axis crowd together
                continue
            previous = middle
            for place, text in enumerate(label):
                at = middle + line * ((len(label) - 1) / 2 - place)
                self.canvas.text(text, self.type, self.frame.left - _GAP, at, (1, 0.5), "dark" if named else "grey")
            if not named:
                self.canvas.rectangle(Box(self.frame.left, round(y), self.frame.right, round(y) + 1), "dark", 0.14)

    def _level_axis(self, axis: Axis) -> None:
        named = axis.kind == "levels"
        found, lefts = self._ticks_that_fit(axis)
        left, bottom, right, top = self.frame
        for x, start, label in zip(self._pixels_across(found.at).round(), lefts, found.labels, strict=True):
            self.canvas.text(label, self.type, start, bottom - _GAP, (0, 1), "dark" if named else "grey")
            if not named:
                self.canvas.rectangle(Box(x, bottom - 0.6 * MM, x + 1, bottom), "grey")
            if self.sideways:
                self.canvas.rectangle(Box(x, bottom, x + 1, top), "dark", 0.14)
        title = self.type.shortened(axis.label + found.note, right - _MARGIN - 2 * self.type.height)
        middle = min((left + right) / 2, right - self.type.width(title) / 2)
        self.canvas.text(title, self.type, middle, _MARGIN, (0.5, 0), "dark")

    def _ticks_that_fit(self, axis: Axis) -> tuple[Ticks, list[float]]:
        """The most ticks whose labels stand clear of one another, and where those labels start."""
        most = min(len(axis.levels), 30) or min(round(self.frame.width / (7.5 * MM * self.zoom)), 8)
        while True:
            found = ticks(axis, *self._across_limits, most)
            found = found._replace(labels=[self.type.shortened(label, self.frame.width) for label in found.labels])
            if most == 1:
                found = found._replace(at=found.at[:1], labels=found.labels[:1])
            spans = []
            for x, width in zip(self._pixels_across(found.at), map(self.type.width, found.labels), strict=True):
                start = min(max(x - width / 2, _MARGIN), self.canvas.width - width - 2)
                spans.append((start, start + width))
            if all(end + _GAP <= start for (_, end), (start, _) in pairwise(spans)):
                return found, [start for start, _ in spans]
            most -= 1


def _scaled(values: ArrayLike, limits: tuple[float, float], start: float, end: float) -> Floats:
    low, high = limits
    pixels: Floats = start + (np.asarray(values, dtype=float) - low) / (high - low) * (end - start)
    return pixels


def _limits(plot: Plot, along: str) -> tuple[float, float]:
    axis = plot.x if along == "x" else plot.y
    if axis.kind == "levels":
        return -0.5, len(axis.levels) - 0.5
    if axis.limits:
        return axis.limits
    held = [_extent(mark, along) for mark in plot.marks]
    values = np.concatenate([*held, [plot.baseline] if along == "y" and plot.baseline is not None else []])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if high - low > 1e-13 * max(abs(low), abs(high)):
        return low - _PADDING * (high - low), high + _PADDING * (high - low)
    margin = 1 if axis.kind == "date" or not low else abs(low) / 10
    return low - margin, high + margin


def _extent(mark: Mark, along: str) -> ArrayLike:
    if not isinstance(mark, Points | Grid) and mark.cropped:
        return ()
    if along == "x":
        return mark.x
    return np.concatenate([mark.low, mark.high]) if isinstance(mark, Band) else mark.y

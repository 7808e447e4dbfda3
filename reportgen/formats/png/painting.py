"""Draws a chart whose numbers are already computed."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import fixed
from reportgen.formats.png.canvas import Box
from reportgen.formats.png.lettering import Type, missing_from
from reportgen.formats.png.panel import Panel
from reportgen.formats.png.point_names import write_labels
from reportgen.report.charts.chart import Chart
from reportgen.report.charts.marks import Band, Grid, Line, Mark, Pen, Points
from reportgen.report.picture import Picture

_RULE = Pen("grey", weight=0.6)
_PALEST_CELL, _DARKEST_CELL = 0.06, 0.85


def picture_of(chart: Chart, color: str) -> Picture:
    canvas = paint(chart).canvas
    return replace(chart.blank, png=canvas.png(color), missing=missing_from("".join(text for text, _ in canvas.texts)))


def paint(chart: Chart) -> Panel:
    panel, plot = Panel(chart), chart.plot
    panel.canvas.clip(panel.frame)
    if plot.baseline is not None:
        ends = panel.place([-np.inf, np.inf], [plot.baseline] * 2)
        panel.canvas.stroke(ends, _RULE)
    for mark in plot.marks:
        _paint_mark(panel, mark)
    panel.canvas.clip(None)
    if plot.labels:
        write_labels(panel, plot.labels)
    return panel


def _paint_mark(panel: Panel, mark: Mark) -> None:
    match mark:
        case Points(x, y, pen):
            panel.canvas.symbols(panel.place(x, y), replace(pen, weight=pen.weight * panel.zoom))
        case Line(x, y, pen):
            panel.canvas.stroke(panel.place(x, y), replace(pen, weight=pen.weight * panel.zoom))
        case Band(x, low, high, pen):
            known = ~np.isnan(x + low + high)
            if known.any():
                outline = np.concatenate([panel.place(x[known], low[known]), panel.place(x[known], high[known])[::-1]])
                panel.canvas.fill(outline, pen)
        case Grid():
            _paint_grid(panel, mark)


def _paint_grid(panel: Panel, grid: Grid) -> None:
    (left, start), (right, end) = panel.place(grid.x, grid.y)
    shades = grid.shades.T if panel.sideways else grid.shades
    shades = shades[:, ::-1] if end < start else shades
    box = Box(left, min(start, end), right, max(start, end))
    panel.canvas.cells(box, shades * _DARKEST_CELL * (np.abs(shades) >= _PALEST_CELL))
    if grid.numbered:
        _number_cells(panel, box, shades)


def _number_cells(panel: Panel, box: Box, shades: Floats) -> None:
    """Colour alone would lose the sign in greyscale."""
    width, height = box.width / shades.shape[0], box.height / shades.shape[1]
    type_ = Type(int(min(0.9 * panel.type.size, height / 1.3, width / 2.3)))
    for column, row in np.argwhere(~np.isnan(shades)):
        value = float(shades[column, row])
        left, bottom = box.left + column * width, box.bottom + row * height
        if abs(value) < _PALEST_CELL:
            panel.canvas.rectangle(Box(left, bottom, left + width, bottom + height), "dark", 0.14)
        panel.canvas.rectangle(Box(left, bottom, left + width, bottom + 2), "paper")
        panel.canvas.rectangle(Box(left, bottom, left + 2, bottom + height), "paper")
        text = fixed(value, 2).replace("0.", ".").replace("1.00", "1")
        ink = "paper" if value > 0.6 else "dark"
        panel.canvas.text(text, type_, left + width / 2 + 1, bottom + height / 2, (0.5, 0.5), ink)

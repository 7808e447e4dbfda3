"""Draws a chart whose numbers are already computed."""

from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.arrays import Floats
from reportgen.figures.canvas import MM, Box, box_at
from reportgen.figures.chart import Band, Chart, Grid, Label, Line, Mark, Pen, Points
from reportgen.figures.lettering import Type, missing_from
from reportgen.figures.panel import Panel
from reportgen.figures.picture import Picture
from reportgen.wording import fixed

_RULE = Pen("grey", weight=0.6)
_LEADER = Pen("dark", weight=0.35)
_HALO = 1.05 * MM * np.exp(2j * np.pi * np.linspace(0, 1, 25))[:, None].view(float)  # rings the point that is named
_PALEST_CELL, _DARKEST_CELL = 0.06, 0.85
# Where a label may stand, the best first: so many millimetres from its point, in one of eight directions.
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7))
_REACHES = (1.7, 4.5, 8)
_COST_OF_A_MILLIMETRE = 0.02  # as a share of the label's box that hides other marks


def draw(chart: Chart, color: str) -> Picture:
    canvas = paint(chart).canvas
    return Picture(
        key=chart.key,
        section=chart.section,
        title=chart.title,
        alt=chart.alt,
        caption=chart.caption,
        png=canvas.png(color),
        width=canvas.width,
        height=canvas.height,
        width_mm=chart.width_mm,
        height_mm=chart.height_mm,
        missing=missing_from("".join(text for text, _ in canvas.texts)),
    )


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
        _write_labels(panel, plot.labels)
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


def _write_labels(panel: Panel, labels: tuple[Label, ...]) -> None:
    """Each label takes the clearest spot near its point. One with no free spot is left off: none may collide."""
    points = panel.place([label.x for label in labels], [label.y for label in labels]).tolist()
    taken = [box_at(x, y, 2 * MM, 2 * MM, (0.5, 0.5)) for x, y in points]
    type_ = Type(round(0.94 * panel.type.size))
    for label, (x, y) in zip(labels, points, strict=True):
        text = type_.shortened(label.text, 0.45 * panel.frame.width)
        if box := _clearest_spot(panel, x, y, type_.width(text) + 1, type_.height, taken):
            taken.append(box._replace(left=box.left - 0.6 * MM, right=box.right + 0.6 * MM))
            panel.canvas.stroke((x, y) + _HALO * panel.zoom, _LEADER)
            nearest = min(max(x, box.left), box.right), min(max(y, box.bottom), box.top)
            if np.hypot(nearest[0] - x, nearest[1] - y) > 2.5 * MM:
                panel.canvas.stroke(np.array([(x, y), nearest]), _LEADER)
            panel.canvas.rectangle(box, "paper", 0.7)
            panel.canvas.text(text, type_, box.left, box.bottom, (0, 0), "dark")


def _clearest_spot(panel: Panel, x: float, y: float, width: int, height: int, taken: list[Box]) -> Box | None:
    best, lowest = None, np.inf
    for reach, (across, up) in product(_REACHES, _DIRECTIONS):
        cost = _COST_OF_A_MILLIMETRE * reach
        if cost >= lowest:
            break
        anchor = (1 - (across > 0) + (across < 0)) / 2, (1 - (up > 0) + (up < 0)) / 2
        box = box_at(x + across * reach * MM, y + up * reach * MM, width, height, anchor)
        if panel.frame.holds(box) and not any(map(box.overlaps, taken)):
            cost += panel.canvas.clutter(box)
            if cost < lowest:
                best, lowest = box, cost
    return best

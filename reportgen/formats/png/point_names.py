"""Names beside points. Each takes the clearest spot nearby; one with no free spot is left off, as none may collide."""

import math
from itertools import product

import numpy as np

from reportgen.formats.png.canvas import MM, Box, box_at
from reportgen.formats.png.lettering import Type
from reportgen.formats.png.panel import Panel
from reportgen.report.charts.chart import Label
from reportgen.report.charts.marks import Pen

_HAIRLINE = Pen("dark", weight=0.35)
_RING = 1.05 * MM  # the radius of the circle that shows which point is meant
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 25))[:, None].view(float)
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7))
_DISTANCES = (1.6 * MM, 4 * MM, 7 * MM, 11 * MM)  # beyond the first, a line leads to the label
_COST_OF_DISTANCE = 0.015 / MM  # as a share of the label's box that hides other marks


def write_labels(panel: Panel, labels: tuple[Label, ...]) -> None:
    points = panel.place([label.x for label in labels], [label.y for label in labels]).tolist()
    type_, ring = Type(round(0.94 * panel.type.size)), _RING * panel.zoom
    marks = [box_at(x, y, 2 * _RING, 2 * _RING, (0.5, 0.5)) for x, y in points]
    written: list[Box] = []
    for label, (x, y) in zip(labels, points, strict=True):
        text = type_.shortened(label.text, 0.45 * panel.frame.width)
        if (box := _clearest_spot(panel, x, y, (type_.width(text) + 1, type_.height), marks, written)) is None:
            continue
        if leader := _leader(x, y, box):
            panel.canvas.stroke(np.array(leader), _HAIRLINE)
            marks += [box_at(*step, 2, 2, (0.5, 0.5)) for step in leader]
        panel.canvas.stroke((x, y) + ring * _CIRCLE, _HAIRLINE)
        panel.canvas.rectangle(box, "paper", 0.5)
        panel.canvas.text(text, type_, box.left, box.bottom, (0, 0), "dark")
        written.append(box._replace(left=box.left - 0.6 * MM, right=box.right + 0.6 * MM))


def _clearest_spot(
    panel: Panel, x: float, y: float, size: tuple[int, int], marks: list[Box], written: list[Box]
) -> Box | None:
    best, lowest = None, math.inf
    for distance, (across, up) in product(_DISTANCES, _DIRECTIONS):
        if _COST_OF_DISTANCE * distance >= lowest:
            break
        anchor = (1 - (across > 0) + (across < 0)) / 2, (1 - (up > 0) + (up < 0)) / 2
        box = box_at(x + across * distance, y + up * distance, *size, anchor)
        if not panel.frame.holds(box) or any(map(box.overlaps, marks + written)):
            continue
        cost = _COST_OF_DISTANCE * distance + panel.canvas.clutter(box)
        if cost < lowest and not any(
            other.holds(Box(*step, *step)) for step in _leader(x, y, box) for other in written
        ):
            best, lowest = box, cost
    return best


def _leader(x: float, y: float, box: Box) -> list[tuple[float, float]]:
    """Steps along the line from a point's ring to its label; none if the label is next to it."""
    across, up = min(max(x, box.left), box.right) - x, min(max(y, box.bottom), box.top) - y
    length = math.hypot(across, up)
    shares = np.linspace(1.2 * _RING / length, 1, 8).tolist() if length > 1.5 * _DISTANCES[0] else []
    return [(x + share * across, y + share * up) for share in shares]

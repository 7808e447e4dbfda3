"""What is drawn within a plot's axes, and the pens that draw it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.arrays import Floats

Ink = Literal["brand", "accent", "dark", "grey"]
Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal["dot", "ring", "diamond", "square", "triangle", "left", "right"]


@dataclass(frozen=True)
class Pen:
    ink: Ink = "brand"
    dash: Dash = "solid"
    symbol: Symbol = "dot"
    weight: float = 1  # times the usual thickness of a line or size of a point
    opacity: float = 1


BRAND = Pen()
DARK = Pen("dark")
GUIDE = Pen("grey", "dashed", weight=0.7)
FLAGGED = Pen("accent", "dashed", "diamond", weight=1.15)
WASH = Pen(opacity=0.2)
SHADE = Pen("dark", opacity=0.14)
# Series differ in dash or symbol as well as in colour, so that they survive greyscale.
# A diamond is kept for a row to check, and a ring for a figure that is not to be relied on.
SERIES = (
    BRAND,
    Pen("accent", "dashed", "triangle"),
    Pen("dark", "dotted", "square"),
    Pen("grey"),
)


@dataclass(frozen=True)
class Points:
    x: Floats
    y: Floats
    pen: Pen = BRAND


@dataclass(frozen=True)
class Line:
    x: Floats  # NaN lifts the pen
    y: Floats
    pen: Pen = BRAND
    cropped: bool = False  # the axes do not grow to hold it


@dataclass(frozen=True)
class Band:
    x: Floats
    low: Floats
    high: Floats
    pen: Pen = WASH
    cropped: bool = False


@dataclass(frozen=True)
class Grid:
    """Cells shaded from the accent at -1 through white to the brand colour at 1. NaN is left blank."""

    x: tuple[float, float]  # the outer edges
    y: tuple[float, float]
    shades: Floats  # indexed by x, then y
    numbered: bool = False


Mark = Points | Line | Band | Grid


def floats(*values: float) -> Floats:
    return np.array(values, dtype=float)


def straight_line(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """By least squares, from end to end of x."""
    ends, centred = np.array([x.min(), x.max()]), x - x.mean()
    return ends, y.mean() + (ends - x.mean()) * (centred @ y) / (centred @ centred or 1)


def bars(x: Floats, low: Floats, high: Floats, width: float = 1) -> Band:
    """A bar from low to high about each x."""
    corners = (x[:, None] + width * np.array([-0.45, -0.45, 0.45, 0.45])).ravel()
    inside = np.tile([False, True, True, False], len(x))
    return Band(corners, np.where(inside, low.repeat(4), 0), np.where(inside, high.repeat(4), 0), Pen(opacity=0.55))


def whiskers(x: ArrayLike, low: ArrayLike, high: ArrayLike, pen: Pen = BRAND, *, cropped: bool = False) -> Line:
    """A stroke from low to high at each x."""
    at, start, end, gap = np.broadcast_arrays(x, low, high, np.nan)
    return Line(np.column_stack([at, at, gap]).ravel(), np.column_stack([start, end, gap]).ravel(), pen, cropped)

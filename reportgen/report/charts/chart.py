"""A chart as plain numbers: bounded in size whatever the rows, picklable, and ready to draw."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.arrays import Floats

# Millimetres, wide by high. The page's text block is 174 wide, and each of these is still legible alone on a phone.
Size = tuple[float, float]
THIRD: Size = (58, 52)
HALF: Size = (87, 56)
LARGE: Size = (116, 68)
_ROW = 3.9
MOST_LISTED = 40  # names down a plot

Ink = Literal["brand", "accent", "dark", "grey"]
Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal["dot", "ring", "diamond", "square", "triangle"]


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
SERIES = (
    BRAND,
    Pen("accent", "dashed", "triangle"),
    Pen("dark", "dotted", "square"),
    Pen("grey", "solid", "diamond"),
    Pen("brand", "dashed", "ring"),
    Pen("accent", "dotted", "ring"),
)


@dataclass(frozen=True)
class Axis:
    """Along a log axis the numbers are base-10 logarithms; along dates, days since 1970; along levels, positions."""

    label: str
    kind: Literal["number", "count", "log", "date", "levels"] = "number"
    levels: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None  # by default, whatever holds the marks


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


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Plot:
    """What is drawn below the title."""

    name: str  # the kind of plot, in small type
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]  # from back to front
    labels: tuple[Label, ...] = ()  # the most important first
    legend: tuple[tuple[str, Points | Line], ...] = ()
    baseline: float | None = None  # a rule across the plot at this y
    sideways: bool = False  # x runs down the page; levels too long to fit across do so unasked


@dataclass(frozen=True)
class Chart:
    key: str
    section: str  # "fitted", "forest", a check's name, "standard", "trend" or "groups"
    title: str
    plot: Plot
    size: Size = THIRD
    finding: str = ""  # what the title has no room for, for the alt text
    caption: str = ""

    @property
    def width_mm(self) -> float:
        return self.size[0]

    @property
    def height_mm(self) -> float:
        return self.size[1]

    @property
    def alt(self) -> str:
        return f"{self.title.rstrip('.')}. {self.plot.name}. {self.finding}".strip()


def floats(*values: float) -> Floats:
    return np.array(values, dtype=float)


def whiskers(x: ArrayLike, low: ArrayLike, high: ArrayLike, pen: Pen = BRAND, *, cropped: bool = False) -> Line:
    """A stroke from low to high at each x."""
    at, start, end, gap = np.broadcast_arrays(x, low, high, np.nan)
    return Line(np.column_stack([at, at, gap]).ravel(), np.column_stack([start, end, gap]).ravel(), pen, cropped)


def list_size(rows: float) -> Size:
    """Tall enough for a name on each row."""
    return LARGE[0], round(22 + _ROW * rows + min(rows, 6))


def size_for(panels: int) -> Size:
    """The size at which so many panels fill their rows best."""
    return {1: LARGE, 2: HALF, 4: HALF}.get(panels, THIRD)

"""A chart as plain numbers: bounded in size whatever the rows, picklable, and ready to draw."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from reportgen.report.charts.marks import Line, Mark, Points
from reportgen.report.picture import Picture


class Size(NamedTuple):
    width: float  # millimetres
    height: float


# The page's text block is 174 wide, and each of these is still legible alone on a phone.
THIRD = Size(58, 52)
HALF = Size(87, 56)
LARGE = Size(116, 68)
_ROW = 3.9  # the height that a name in a list takes
MOST_LISTED = 40  # names down a plot


@dataclass(frozen=True)
class Axis:
    """Along a log axis the numbers are base-10 logarithms; along dates, days since 1970; along levels, positions."""

    label: str
    kind: Literal["number", "count", "log", "date", "levels"] = "number"
    levels: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None  # by default, whatever holds the marks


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
    def blank(self) -> Picture:
        """Its picture before it is drawn, which is all that layout needs."""
        alt = f"{self.title.rstrip('.')}. {self.plot.name}. {self.finding}".strip()
        return Picture(self.key, self.section, self.title, alt, self.caption, *self.size)


def list_size(rows: float) -> Size:
    """Tall enough for a name on each row."""
    return Size(LARGE.width, round(22 + _ROW * rows + min(rows, 6)))


def size_for(panels: int) -> Size:
    """The size at which so many panels fill their rows best."""
    return {1: LARGE, 2: HALF, 4: HALF}.get(panels, THIRD)

"""A chart as plain numbers: bounded in size whatever the rows, picklable, and ready to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reportgen.report.charts.marks import Line, Mark, Points
from reportgen.report.picture import Picture


class Size(NamedTuple):
    width: float  # millimetres
    height: float


# The page's text block is 174 wide, and each of these is still legible alone on a phone.
THIRD = Size(58, 52)
HALF = Size(87, 54)
LARGE = Size(130, 62)
MAIN = Size(130, 76)
_ROW, _ROW_CHARACTERS = 4.4, 34  # a line of a name in a list: its height, and about what it holds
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
    notes: tuple[str, ...] = ()  # a figure to the right of each level of a sideways plot
    sideways: bool = False  # x runs down the page; levels too long to fit across do so unasked


@dataclass(frozen=True)
class Chart:
    key: str
    section: (
        str  # fitted, effects, forest, holds, group effects, trend, standard, or the name of a check that is a cause
    )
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


def list_size(names: Sequence[str]) -> Size:
    """Tall enough for each name, on two lines if one is long."""
    lines = 2 if max(map(len, names), default=0) > _ROW_CHARACTERS else 1
    return Size(LARGE.width, round(24 + _ROW * lines * len(names) + min(len(names), 6)))


def size_for(panels: int) -> Size:
    """The size at which so many panels fill their rows best."""
    return {1: LARGE, 2: HALF, 4: HALF}.get(panels, THIRD)

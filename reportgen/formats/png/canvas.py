"""Strokes, symbols and text on matplotlib's Agg renderer, in pixels from the bottom left, and the PNG of them.

Figures, axes and ticks cost matplotlib ten times what the drawing does, and read its global settings, so none is made.
Agg paints amounts of ink and not colours: darkness in its red channel, and in its green a hue that runs from the accent
through none to the brand colour. The top bits of the two are then a palette index, which makes the PNG small and quick.
"""

from functools import cache, lru_cache
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from numpy.typing import NDArray
from PIL import Image, ImageColor

from reportgen.core.arrays import Floats
from reportgen.formats.png.lettering import Type, coverage
from reportgen.report.charts.marks import Ink, Pen

MM = 9  # pixels: 229 to the inch
_LINE_WIDTH = 0.36 * MM
_POINT_RADIUS = 0.62 * MM

# Darkness has 8 steps and hue 15 each way; these values lie in the middle of their steps.
_CHANNELS = {"paper": (16, 132), "brand": (16, 252), "accent": (16, 12), "dark": (240, 132), "grey": (176, 132)}
_DARK = (32, 36, 44)
_VERMILION, _BLUE = (213, 94, 0), (0, 104, 170)  # told apart under every common kind of colour blindness
_LIGHTEST_BRAND = 125  # luma out of 255: anything paler makes thin lines vanish
_DASHES = {"solid": None, "dashed": (3.4, 2.2), "dotted": (1.1, 1.5)}  # in line widths
_SYMBOLS = {
    "dot": Path.unit_circle(),
    "ring": Path.unit_circle(),
    "diamond": Path.unit_regular_polygon(4).transformed(Affine2D().scale(1.35)),
    "square": Path.unit_regular_polygon(4).transformed(Affine2D().scale(1.25).rotate_deg(45)),
    "triangle": Path.unit_regular_polygon(3).transformed(Affine2D().scale(1.4)),
    "left": Path.unit_regular_polygon(3).transformed(Affine2D().scale(1.4).rotate_deg(90)),
    "right": Path.unit_regular_polygon(3).transformed(Affine2D().scale(1.4).rotate_deg(-90)),
}
_AS_IS = IdentityTransform()


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.bottom <= other.bottom and other.top <= self.top


def box_at(x: float, y: float, width: float, height: float, anchor: tuple[float, float]) -> Box:
    """The box that has (x, y) at these fractions of its width and height."""
    left, bottom = round(x - anchor[0] * width), round(y - anchor[1] * height)
    return Box(left, bottom, left + width, bottom + height)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.texts: list[tuple[str, Box]] = []
        renderer: Any = RendererAgg  # untyped in matplotlib
        self._renderer = renderer(width, height, 72)
        self._pixels = np.asarray(self._renderer.buffer_rgba()).view("<u4")[..., 0]
        self._pixels[:] = _packed("paper") | 0xFF000000
        self._clip: Bbox | None = None

    def clip(self, box: Box | None) -> None:
        self._clip = Bbox.from_extents(*box) if box else None

    def stroke(self, points: Floats, pen: Pen) -> None:
        context = self._context(pen, _LINE_WIDTH * pen.weight)
        if dashes := _DASHES[pen.dash]:
            context.set_dashes(0, [length * _LINE_WIDTH * pen.weight for length in dashes])
        self._renderer.draw_path(context, _path(points), _AS_IS)

    def fill(self, outline: Floats, pen: Pen) -> None:
        self._renderer.draw_path(self._context(pen, 0), _path(outline), _AS_IS, _rgba(pen.ink, pen.opacity))

    def rectangle(self, box: Box, ink: str, opacity: float = 1) -> None:
        left, bottom, right, top = map(round, box)
        outline = np.array([(left, bottom), (right, bottom), (right, top), (left, top)], dtype=float)
        self._renderer.draw_path(self._context(Pen(), 0), _path(outline), _AS_IS, _rgba(ink, opacity))

    def symbols(self, points: Floats, pen: Pen) -> None:
        hollow = pen.symbol == "ring"
        context = self._context(pen, 0.7 * _LINE_WIDTH if hollow else 0)
        size = Affine2D().scale(_POINT_RADIUS * pen.weight * (0.85 if hollow else 1))
        face = _rgba("paper" if hollow else pen.ink, pen.opacity)
        self._renderer.draw_markers(context, _SYMBOLS[pen.symbol], size, _path(points), _AS_IS, face)

    def cells(self, box: Box, shades: Floats) -> None:
        """Stretch a grid, indexed from the left and then from the bottom, over a box."""
        left, bottom, right, top = map(round, box)
        opacity = np.rint(np.abs(np.nan_to_num(shades.T)) * 255).astype("<u4")
        cells = opacity << 24 | np.where(shades.T < 0, _packed("accent"), _packed("brand")).astype("<u4")
        for axis, pixels in enumerate((max(top - bottom, 1), max(right - left, 1))):
            cells = cells.take(np.arange(pixels) * cells.shape[axis] // pixels, axis)
        self._renderer.draw_image(self._context(Pen(), 0), left, bottom, cells[..., None].view(np.uint8))

    def text(
        self, text: str, type_: Type, x: float, y: float, anchor: tuple[float, float], ink: str, *, turned: bool = False
    ) -> None:
        if text:
            image = _inked(text, type_, ink, turned)
            box = box_at(x, y, image.shape[1], image.shape[0], anchor)
            self._renderer.draw_image(GraphicsContextBase(), box.left, box.bottom, image)
            self.texts.append((text, box))

    def clutter(self, box: Box) -> float:
        """The share of a box that already holds more ink than a pale band does."""
        pixels = self._pixels[self.height - int(box.top) : self.height - int(box.bottom) : 2]
        pixels = pixels[:, int(box.left) : int(box.right) : 2]
        return np.count_nonzero(_INKED.take(_indices(pixels))) / max(pixels.size, 1)

    def png(self, color: str) -> bytes:
        image = Image.fromarray(_indices(self._pixels))
        image.putpalette(_palette(color))
        file = BytesIO()
        image.save(file, "PNG", compress_level=2)
        return file.getvalue()

    def _context(self, pen: Pen, width: float) -> GraphicsContextBase:
        context = GraphicsContextBase()
        context.set_foreground(_rgba(pen.ink, pen.opacity), isRGBA=True)
        context.set_linewidth(width)
        context.set_snap(None if width else False)
        context.set_clip_rectangle(self._clip)
        return context


def _path(points: Floats) -> Path:
    path = Path(points)
    path.should_simplify = False  # or a matplotlibrc would have a say
    return path


def _rgba(ink: str, opacity: float) -> tuple[float, float, float, float]:
    darkness, hue = _CHANNELS[ink]
    return darkness / 255, hue / 255, 0, opacity


def _packed(ink: str) -> int:
    darkness, hue = _CHANNELS[ink]
    return darkness | hue << 8


@lru_cache(maxsize=1024)
def _inked(text: str, type_: Type, ink: Ink, turned: bool) -> NDArray[np.uint8]:
    rows = coverage(text, type_)
    from_the_bottom = rows.T if turned else rows[::-1]
    return np.ascontiguousarray(from_the_bottom.astype("<u4") << 24 | _packed(ink))[..., None].view(np.uint8)


def _indices(pixels: NDArray[np.uint32]) -> NDArray[np.uint8]:
    both = pixels.astype(np.uint16)
    return (both & 0xE0 | both >> 11).astype(np.uint8)


_DARKNESS = ((np.arange(256) >> 5) / 7) ** 1.2  # so that the first step is pale enough for bands and grid lines
_HUE = ((np.arange(256) & 31) - 16) / 15
_INKED = _DARKNESS + np.abs(_HUE) > 0.3


@cache
def _palette(color: str) -> bytes:
    red, green, blue = ImageColor.getrgb(color)[:3]
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    brand = np.array([red, green, blue]) * min(1, _LIGHTEST_BRAND / max(luma, 1))
    # Reds, oranges and greens can all pass for vermilion.
    accent = _BLUE if max(red, green) > blue + 30 else _VERMILION
    amounts = np.column_stack([_DARKNESS, _HUE.clip(0), (-_HUE).clip(0)])
    colors = 255 - amounts @ (255 - np.array([_DARK, brand, accent]))
    return bytes(colors.round().clip(0, 255).astype(np.uint8))

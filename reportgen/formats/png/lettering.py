"""Text as pixels, in whichever installed font has each character. Nothing in it is read as markup."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

_PREFERRED_FAMILIES = ("Liberation Sans", "Arial")
_LINE_HEIGHT = 1.24  # in ems
_BASELINE = 0.96
_LONGEST = 400  # characters: far more than any plot has room for


@dataclass(frozen=True)
class Type:
    size: int  # pixels to the em
    bold: bool = False

    @property
    def height(self) -> int:
        return round(self.size * _LINE_HEIGHT)

    def width(self, text: str) -> int:
        return _width(text, self)

    def shortened(self, text: str, room: float) -> str:
        """One line that fits. It loses its middle, as long names tend to differ at their ends."""
        text = _one_line(text)
        fitted, keep = text, len(text)
        while keep and (width := self.width(fitted)) > room:
            keep = min(keep - 1, int(keep * room / width) + 1)
            fitted = f"{text[: (keep + 1) // 2].rstrip()}…{text[len(text) - keep // 2 :].lstrip()}"
        return fitted

    def wrapped(self, text: str, room: float, most: int) -> list[str]:
        """At most so many lines that fit, broken between words where possible."""
        rest, lines = _one_line(text), list[str]()
        while len(lines) < most - 1 and (width := self.width(rest)) > room:
            end = int(len(rest) * room / width) + 2
            while end > 1 and self.width(rest[:end].rstrip()) > room:
                end -= 1
            gap = max(rest.rfind(" ", 0, end + 1), rest.rfind("_", 0, end))
            end = gap + 1 if gap > end // 3 else end
            lines.append(rest[:end].rstrip())
            rest = rest[end:].lstrip()
        return [*lines, self.shortened(rest, room)] if rest else lines


def coverage(text: str, type_: Type) -> NDArray[np.uint8]:
    """How much ink each pixel of one line takes, from the top down."""
    image = Image.new("L", (type_.width(text) + 1, type_.height))
    pen, left = ImageDraw.Draw(image), 0.0
    for run, font in _runs(text, type_):
        pen.text((round(left), round(type_.size * _BASELINE)), run, fill=255, font=font, anchor="ls")
        left += font.getlength(run)
    return np.asarray(image)


def missing_from(text: str) -> str:
    return "" if text.isascii() else "".join(sorted({each for each in text if _file_for(each, False) is None}))


def _one_line(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFC", text[:_LONGEST]).split())
    return words if words.isprintable() else "".join(filter(str.isprintable, words))


@lru_cache(maxsize=8192)
def _width(text: str, type_: Type) -> int:
    return round(sum(font.getlength(run) for run, font in _runs(_one_line(text), type_)))


def _runs(text: str, type_: Type) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    usual = _usual_files(type_.bold)[0]
    if text.isascii():
        return [(text, _font(usual, type_.size))]
    runs = groupby(text, lambda character: _file_for(character, type_.bold) or usual)
    return [("".join(run), _font(file, type_.size)) for file, run in runs]


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@cache
def _usual_files(bold: bool) -> tuple[str, ...]:
    """The preferred face if it is installed, then the one that comes with matplotlib."""
    wanted = ("normal", "normal", 700 if bold else 400)
    installed = sorted(
        (_PREFERRED_FAMILIES.index(font.name), str(font.fname))
        for font in fontManager.ttflist
        if font.name in _PREFERRED_FAMILIES and (font.style, font.stretch, font.weight) == wanted
    )
    bundled = Path(get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    return (*[file for _, file in installed if Path(file).exists()][:1], str(bundled))


@cache
def _system_files(bold: bool) -> tuple[str, ...]:
    """Looked up afresh, since matplotlib's stored list would not hold a font installed on our advice."""
    weight = "Bold" if bold else "Regular"
    return tuple(sorted(findSystemFonts(), key=lambda file: ("Sans" not in file, weight not in file, file)))


@cache
def _file_for(character: str, bold: bool) -> str | None:
    for files in (_usual_files, _system_files):
        for file in files(bold):
            if ord(character) in _characters_of(file):
                return file
    return None


@cache
def _characters_of(file: str) -> frozenset[int]:
    try:
        face = FT2Font(file)
    except (OSError, RuntimeError):  # systems hold fonts that FreeType cannot open
        return frozenset()
    return frozenset(face.get_charmap() if face.scalable else ())

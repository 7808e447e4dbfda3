"""A chart as a page holds it. Importing this needs neither numpy nor matplotlib."""

import unicodedata
from dataclasses import dataclass, field

_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")


@dataclass(frozen=True)
class Picture:
    key: str  # unique within a model, and safe in a file's name
    section: str  # where it belongs: see `Chart.section`
    title: str  # drawn in the image
    alt: str
    caption: str  # how to read it, and what a sound model would look like; empty if the title says enough
    width_mm: float  # in print
    height_mm: float
    # Pages are laid out before these are known, so they have no part in equality.
    png: bytes = field(default=b"", compare=False)  # 8-bit palette, not interlaced, no transparency
    missing: str = field(default="", compare=False)  # characters that no installed font has


def font_advice(missing: str) -> str:
    """A sentence that names the font to install for characters that could not be drawn."""
    east_asian = any(unicodedata.name(character, "").startswith(_EAST_ASIAN) for character in missing)
    font, package = ("Noto Sans CJK", "fonts-noto-cjk") if east_asian else ("Noto Sans", "fonts-noto-core")
    shown = " ".join(sorted(set(missing))[:8])
    return f"No installed font has the characters {shown}. Install {font} (on Debian and Ubuntu, {package})."

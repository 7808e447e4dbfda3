"""A drawn chart. Importing this needs neither numpy nor matplotlib."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Picture:
    key: str  # unique within a model, and safe in a file's name
    section: str  # where it belongs: see `Chart.section`
    title: str  # drawn in the image
    alt: str
    caption: str  # how to read it, and what a sound model would look like; empty if the title says enough
    png: bytes  # 8-bit palette, not interlaced, no transparency
    width: int  # pixels
    height: int
    width_mm: float  # in print
    height_mm: float
    missing: str = ""  # characters that no installed font has

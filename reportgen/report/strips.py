"""Which pictures stand side by side."""

from collections.abc import Iterable, Sequence

from reportgen.report.blocks import Strip
from reportgen.report.picture import Picture

TEXT_WIDTH = 174  # millimetres
_CAPTION_WIDTH = 42


def by_section(pictures: Sequence[Picture]) -> dict[str, tuple[Strip, ...]]:
    lines: dict[str, list[list[Picture]]] = {}
    for picture in pictures:
        section = lines.setdefault(picture.section, [[]])
        if _width([*section[-1], picture]) > TEXT_WIDTH:
            section.append([])
        section[-1].append(picture)
    return {name: tuple(map(strip, section)) for name, section in lines.items()}


def _width(pictures: Iterable[Picture]) -> float:
    return sum(picture.width_mm for picture in pictures)


def strip(pictures: Sequence[Picture]) -> Strip:
    caption = " ".join(dict.fromkeys(picture.caption for picture in pictures if picture.caption))
    return Strip(tuple(pictures), caption, beside=_width(pictures) <= TEXT_WIDTH - _CAPTION_WIDTH)

"""Decides what goes where: how much page 1 can hold, which pictures stand together, and the contents."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.figures.picture import Picture
from reportgen.render.document import VERDICT_WORDS, Document, Finding, ModelContent
from reportgen.wording import count, listed

# Millimetres, after print.css. Page 1's room is what the shorter paper leaves under the title.
TEXT_WIDTH = 174
_ROOM = 205
_LINE, _GAP, _VERDICT = 5.1, 2.0, 25.0
_CHARACTERS_TO_A_LINE = 82

_LONG_MODELS = 3
_LONG_TERMS = 100
_WORST_FIRST = ("error", "fail", "warn", "pass")
_TALLY_WORDS = {"error": "not fitted", "fail": "not to be relied on yet", "warn": "to use with care", "pass": "sound"}


@dataclass(frozen=True)
class Strip:
    """Pictures side by side."""

    pictures: tuple[Picture, ...]
    caption: str
    beside: bool  # there is room for the caption to their right


@dataclass(frozen=True)
class Chapter:
    id: str
    model: ModelContent
    strips: Mapping[str, tuple[Strip, ...]]  # by section


def outline(document: Document) -> dict[str, object]:
    """The values that report.html is given."""
    models = document.models
    chapters = [
        Chapter(f"model-{number}", model, _sections(document.pictures.get(model.name, ())))
        for number, model in enumerate(models, start=1)
    ]
    spare = _ROOM - sum(_VERDICT + _height([Finding("", comparison.summary)]) for comparison in document.comparisons)
    if len(models) == 1 or sum(_VERDICT + _height(model.findings) for model in models) <= spare:
        detail = "findings"
    else:
        detail = "gist" if sum(_VERDICT / 2 + _height(model.gist) for model in models) <= spare else "list"
    terms = sum(len(model.details.coefficients.rows) for model in models if model.details)
    tally = Counter(model.verdict for model in models)
    rows = {model.rows for model in models if model.rows}
    return {
        "title": document.title,
        "created": document.created,
        "group": document.group,
        "chapters": chapters,
        "worst_first": sorted(chapters, key=lambda chapter: _WORST_FIRST.index(chapter.model.verdict)),
        "comparisons": document.comparisons,
        "sources": list(dict.fromkeys(model.data for model in models)),
        "data": listed(list(dict.fromkeys(model.data.name for model in models)), most=3),
        "rows": rows.pop() if len(rows) == 1 else "",
        "tally": f"{count(len(models), 'model')}: "
        + listed([f"{tally[verdict]} {_TALLY_WORDS[verdict]}" for verdict in VERDICT_WORDS if tally[verdict]]),
        "detail": detail,
        "cover": _cover(chapters[0]) if len(models) == 1 else 0,
        "long": len(models) >= _LONG_MODELS or terms >= _LONG_TERMS,
    }


def _height(findings: Iterable[Finding]) -> float:
    paragraphs = [paragraph for finding in findings for paragraph in finding.text.split("\n")]
    return sum(_GAP + _LINE * math.ceil(len(paragraph) / _CHARACTERS_TO_A_LINE) for paragraph in paragraphs)


def _cover(chapter: Chapter) -> int:
    """How many strips of the fitted picture go on page 1, under the findings."""
    room = _ROOM - _VERDICT - _height(chapter.model.findings)
    strips = chapter.strips.get("fitted", ())
    for taken, strip in enumerate(strips):
        room -= max(picture.height_mm for picture in strip.pictures) + (0 if strip.beside else 2 * _LINE)
        if room < 0:
            return taken
    return len(strips)


def _sections(pictures: Sequence[Picture]) -> dict[str, tuple[Strip, ...]]:
    lines: dict[str, list[list[Picture]]] = {}
    for picture in pictures:
        section = lines.setdefault(picture.section, [[]])
        if _width([*section[-1], picture]) > TEXT_WIDTH:
            section.append([])
        section[-1].append(picture)
    return {name: tuple(map(_strip, section)) for name, section in lines.items()}


def _width(pictures: Iterable[Picture]) -> float:
    return sum(picture.width_mm for picture in pictures)


def _strip(pictures: Sequence[Picture]) -> Strip:
    caption = " ".join(dict.fromkeys(picture.caption for picture in pictures if picture.caption))
    return Strip(tuple(pictures), caption, beside=_width(pictures) <= TEXT_WIDTH * 2 / 3)

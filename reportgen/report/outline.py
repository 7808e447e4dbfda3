"""Decides what goes where: how much page 1 can hold, which pictures stand together, and the contents."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from textwrap import wrap

from reportgen.core.wording import count, listed
from reportgen.report.cells import text_width
from reportgen.report.comparison import comparison_content
from reportgen.report.document import TALLY_WORDS, Document, ModelContent, Passage
from reportgen.report.picture import Picture
from reportgen.results.standings import VERDICT_WORDS, urgency

# Millimetres, after print.css. Page 1's room is what the paper leaves between title and small print.
TEXT_WIDTH = 174
_ROOM = {"A4": 220, "Letter": 203}
_TITLE_LINE, _TITLE_CHARACTERS = 9.2, 44
_CONTENTS, _CONTENTS_LINE = 22, 5.6
_DOUBT = 15  # on a page that seems this nearly full, a forced break could leave one line alone on the next
_CAPTION, _STRIP_GAP = 9, 2.5


@dataclass(frozen=True)
class _Type:
    verdict: float
    line: float
    gap: float
    characters: int  # to a line

    def height(self, findings: Iterable[Passage]) -> float:
        paragraphs = [paragraph for finding in findings for paragraph in finding.text.split("\n")]
        return sum(self.gap + self.line * len(wrap(_widened(paragraph), self.characters)) for paragraph in paragraphs)


def _widened(text: str) -> str:
    """As long in characters as the text is wide."""
    return text + " x" * ((text_width(text) - len(text)) // 2)


_FULL = _Type(verdict=24, line=5.1, gap=2.4, characters=88)
_SMALL = _Type(verdict=17, line=4.6, gap=1.2, characters=98)

_LONG_MODELS = 3
_LONG_TERMS = 100
_MOST_IN_SMALL_TYPE = 2  # models with all their findings; more would make a wall of text


@dataclass(frozen=True)
class Strip:
    """Pictures side by side."""

    pictures: tuple[Picture, ...]
    caption: str
    beside: bool  # there is room for the caption to their right

    @property
    def height(self) -> float:
        below = _CAPTION if self.caption and not self.beside else 0
        return max(picture.height_mm for picture in self.pictures) + below + _STRIP_GAP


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
    fitted = chapters[0].strips.get("fitted", ()) if len(models) == 1 else ()
    detail, type_, spare = _detail(document, fitted)
    cover = [height for height in accumulate(strip.height for strip in fitted) if height <= spare]
    contents = _CONTENTS + _CONTENTS_LINE * (len(models) + len(document.comparisons) + 2)
    contents_first = len(models) >= _LONG_MODELS and spare > contents
    spare -= max(cover, default=0) + contents * contents_first
    terms = sum(len(model.details.coefficients.rows) for model in models if model.details)
    rows = {model.rows for model in models if model.rows}
    return {
        "title": document.title,
        "created": document.created,
        "group": document.group,
        "chapters": chapters,
        "worst_first": sorted(chapters, key=lambda chapter: -urgency(chapter.model.standing)),
        "comparisons": [comparison_content(comparison, models) for comparison in document.comparisons],
        "sources": list(dict.fromkeys(model.data for model in models)),
        "data": listed(list(dict.fromkeys(model.data.name for model in models)), most=3),
        "rows": rows.pop() if len(rows) == 1 else "",
        "tally": _tally(models),
        "detail": detail,
        "small_type": type_ is _SMALL,
        "cover": len(cover),
        "long": len(models) >= _LONG_MODELS or terms >= _LONG_TERMS,
        "contents_first": contents_first,
        "page_break": spare > _DOUBT,
    }


def _tally(models: Sequence[ModelContent]) -> str:
    tally, total = Counter(model.standing for model in models), count(len(models), "model")
    if len(tally) == 1:
        return f"{total}, {'both' if len(models) == 2 else 'all'} {TALLY_WORDS[models[0].standing]}"
    return f"{total}: {listed([f'{tally[each]} {TALLY_WORDS[each]}' for each in VERDICT_WORDS if tally[each]])}"


def _detail(document: Document, fitted: Sequence[Strip]) -> tuple[str, _Type, float]:
    """The most that page 1 can hold of each model, in what type, and the room that this leaves for `fitted`."""
    models, picture = document.models, sum(strip.height for strip in fitted[:1])
    room = _ROOM[document.style.paper] - _TITLE_LINE * (
        text_width(document.title) // _TITLE_CHARACTERS + bool(document.group)
    )
    room -= _FULL.height(Passage("", comparison.summary) for comparison in document.comparisons)
    choices = [("findings", _FULL, picture)]
    if len(models) <= _MOST_IN_SMALL_TYPE:
        choices += [("findings", _SMALL, picture), ("findings", _FULL, _DOUBT)]
    choices += [("findings", _SMALL, -math.inf)] if len(models) == 1 else [("gist", _FULL, 0), ("gist", _SMALL, 0)]
    for detail, type_, wanted in choices:
        verdict = type_.verdict if len(models) > 1 else _FULL.verdict
        spare = room - sum(verdict + type_.height(getattr(model, detail)) for model in models)
        if spare >= wanted:
            return detail, type_, spare
    return "list", _FULL, room - _FULL.height(Passage("", f"{model.name}: {model.brief}") for model in models)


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

"""What the pages show, as bounded plain values. Templates see only these, and loading them needs no numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from reportgen.config.settings import Style
from reportgen.report.picture import Picture
from reportgen.results.comparison import Comparison

# Each standing as it follows a count: "3 sound".
TALLY_WORDS = {
    "pass": "sound",
    "thin": "sound on few rows",
    "unchecked": "not checked",
    "warn": "to use with care",
    "fail": "not to be relied on yet",
    "error": "not fitted",
}


@dataclass(frozen=True)
class Passage:
    lead: str
    text: str  # a line break parts paragraphs
    mark: str = ""  # a verdict, shown as a shape before the lead


@dataclass(frozen=True)
class Row:
    name: str  # may be long, and wraps
    cells: tuple[str, ...]  # short, and aligned on the right
    note: str = ""  # a line beneath
    link: str = ""
    mark: str = ""  # a verdict, shown as a shape before the name
    minor: bool = False  # it continues the row above


@dataclass(frozen=True)
class TextTable:
    head: tuple[str, ...]  # of the names, then of each cell
    rows: tuple[Row, ...]
    caption: str = ""


@dataclass(frozen=True)
class CauseText:
    """A cause, to stand above its plot."""

    check: str
    title: str
    text: str


@dataclass(frozen=True)
class Recipe:
    title: str
    outcome: str
    yaml: str


@dataclass(frozen=True)
class Details:
    """The analyst's pages of a model that could be fitted."""

    method: str
    coefficients: TextTable
    measures: TextTable
    scorecard: tuple[Passage, ...]
    faults: tuple[CauseText, ...]
    before_after: TextTable | None
    recipes: tuple[Recipe, ...]
    lookups: TextTable | None
    predictions: TextTable | None
    tests: TextTable
    response: str  # as it stands in a sentence


@dataclass(frozen=True)
class DataNote:
    name: str
    checksum: str
    reading: str


@dataclass(frozen=True)
class ModelContent:
    name: str
    formula: str  # shortened; the settings hold all of it
    verdict: str
    standing: str  # the verdict as it is shown: a key of VERDICT_WORDS
    brief: str  # the reason for the verdict, in one line
    findings: tuple[Passage, ...]  # page 1
    gist: tuple[Passage, ...]  # page 1, when the models are too many for their findings
    data: DataNote
    rows: str  # used and left out
    record: tuple[Passage, ...]  # for the appendix
    details: Details | None = None


@dataclass(frozen=True)
class ComparisonContent:
    title: str
    summary: str
    tables: tuple[TextTable, ...]


@dataclass(frozen=True)
class Document:
    """One report. It has `models` only if a page or a mail is made of it."""

    title: str
    created: datetime
    style: Style
    verdict: str
    models: tuple[ModelContent, ...]
    pictures: Mapping[str, Sequence[Picture]] = field(default_factory=dict)  # by the model's name
    comparisons: tuple[Comparison, ...] = ()
    group: str | None = None

    @property
    def all_pictures(self) -> list[Picture]:
        return [picture for model in self.models for picture in self.pictures.get(model.name, ())]

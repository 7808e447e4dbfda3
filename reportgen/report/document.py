"""What the pages are made from, as bounded plain values. Loading them needs no numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from reportgen.config.settings import Audience, Config, Style
from reportgen.report.blocks import Banner, Block, Paragraph, Passage, Row, TextTable
from reportgen.report.markdown import from_markdown
from reportgen.report.picture import Picture
from reportgen.results.comparison import Comparison
from reportgen.results.standings import VERDICT_WORDS, urgency

CASES_ON_PAGE_ONE = 3  # more predictions get a section of their own
# A model's keys that no page prints. The first two can hold a path, a password or another group's cases.
KEPT_APART = ("data", "predict", "question", "comment")
NO_CAUSE = "These are associations in the data: they do not show that one thing causes another."
UNCLEAR = "Grey: not clear, as the range includes zero."
# Each standing as it follows a count: "3 firm".
TALLY_WORDS = {
    "firm": "firm",
    "pass": "sound",
    "thin": "sound on few rows",
    "unchecked": "not checked",
    "fragile": "fragile",
    "warn": "to use with care",
    "unanswerable": "without an answer",
    "fail": "not to be relied on yet",
    "error": "not fitted",
}


@dataclass(frozen=True)
class Front:
    """The analyst's own part of every report of a run."""

    author: str = ""
    client: str = ""
    introduction: tuple[Block, ...] = ()
    conclusion: tuple[Block, ...] = ()
    audience: Audience = "analyst"

    @classmethod
    def of(cls, config: Config) -> "Front":
        words = from_markdown(config.introduction), from_markdown(config.conclusion)
        return cls(config.author, config.client, *words, config.output.audience)

    @property
    def byline(self) -> str:
        parts = [f"{joint} {name}" for joint, name in (("by", self.author), ("for", self.client)) if name]
        return " ".join(["Prepared", *parts]) if parts else ""


@dataclass(frozen=True)
class Headline:
    sentence: Paragraph
    banner: Banner
    change: str = ""  # that it is about
    aside: str = ""  # the part of the banner that names rows set aside, which no summary may drop


@dataclass(frozen=True)
class Answered:
    """A model's part of page 1. Its links name sections of the model's own pages."""

    headlines: tuple[Headline, ...]
    question: str = ""
    comment: tuple[Block, ...] = ()
    effects: TextTable | None = None
    notes: tuple[Passage, ...] = ()
    alerts: tuple[Passage, ...] = ()  # the few of those, in short, that even a list of many models must show
    small_print: tuple[str, ...] = ()
    rungs: Mapping[str, Row] = field(default_factory=dict)  # its average effects by change, to stand in a ladder
    story: tuple[object, ...] | None = None  # the same for models that ask one thing of the same data
    focused: bool = False
    fullness: tuple[int, int] = (0, 0)  # its predictors and its coefficients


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
    """The further pages of a model that could be fitted."""

    method: str
    further_effects: TextTable | None  # those that page 1 has no room for
    predictions: TextTable | None
    described: TextTable  # the data
    means: tuple[TextTable, ...]
    pairs: tuple[TextTable, ...]
    terms: TextTable | None
    coefficients: TextTable
    measures: TextTable
    groups: TextTable | None  # the random terms
    scorecard: tuple[Passage, ...]
    faults: tuple[CauseText, ...]
    recipes: tuple[Recipe, ...]
    lookups: TextTable | None
    tests: TextTable
    response: str  # as it stands in a sentence
    refit: str  # which fit the answers come from, if not that of the coefficients


@dataclass(frozen=True)
class DataNote:
    name: str
    checksum: str
    reading: str


@dataclass(frozen=True)
class ModelContent:
    name: str
    formula: str  # shortened; the settings hold all of it
    verdict: str  # this and the next two are of the model as typed
    standing: str  # the verdict as it is shown: a key of VERDICT_WORDS
    brief: str  # the reason for the verdict, in one line
    answer: Answered
    data: DataNote
    rows: str  # used and read
    record: tuple[Passage, ...]  # for the appendix
    details: Details | None = None

    @property
    def ruling(self) -> str:
        """The worst that is said of its answers."""
        return max((headline.banner.mark for headline in self.answer.headlines), key=urgency)

    @property
    def gist(self) -> tuple[Passage, ...]:
        """Each answer under its ruling."""
        return tuple(
            Passage(VERDICT_WORDS[each.banner.mark], f"{each.sentence.text} {each.banner.text}", each.banner.mark)
            for each in self.answer.headlines
        )

    @property
    def findings(self) -> tuple[Passage, ...]:
        """All the sentences of its page 1."""
        return (*self.gist, *self.answer.notes)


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
    front: Front = Front()

    @property
    def all_pictures(self) -> list[Picture]:
        return [picture for model in self.models for picture in self.pictures.get(model.name, ())]

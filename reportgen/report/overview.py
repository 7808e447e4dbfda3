"""A batch's overview: each group's answer in one step and unit, with the worst groups first."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from reportgen.config.names import Names
from reportgen.config.settings import Style
from reportgen.core.wording import capitalized, count, is_code, is_plural, long_date
from reportgen.report import amounts
from reportgen.report.blocks import Block, Heading, Paragraph, Row, Span, TextTable, plain
from reportgen.report.document import NO_CAUSE, TALLY_WORDS, UNCLEAR, Front
from reportgen.report.picture import Picture
from reportgen.report.strips import strip
from reportgen.results.checks import SEVERITY, Verdict, worst
from reportgen.results.digest import Digest, ModelDigest
from reportgen.results.figures import Figure, is_clear
from reportgen.results.standings import VERDICT_WORDS, urgency

_NOTE_LENGTH = 240
_MOST_QUESTIONS = 8  # in all, though each model gets at least one
_MOST_OF_A_FOCUS = 4
_MOST_ROWS = 2000  # in all the tables after the first
_NOT_TO_RELY_ON = ("fail", "unanswerable")
_TALLY_WORDS = TALLY_WORDS | {"fail": "not to rely on", "error": "failed"}
_SHORT = {
    "firm": "Firm",
    "fragile": "Fragile",
    "unanswerable": "No answer",
    "fail": "Do not rely",
    "error": "Failed",
    "thin": "Few rows",
    "unchecked": "Not checked",
}


class Question(NamedTuple):
    """One effect in one model, across the groups."""

    key: str  # of its picture
    heading: str
    change: str
    subject: str
    figures: Mapping[str, Figure]  # by the group's name, for those that have it


@dataclass(frozen=True)
class Overview:
    title: str
    created: datetime
    style: Style
    by: Sequence[str]
    groups: Sequence[Digest]  # in the order of their values
    rows_without_group: int
    left_out: Sequence[str]  # sentences on the rows and cases that are in no report
    front: Front = field(default_factory=Front)
    names: Names = field(default_factory=Names)
    all_pictures: Sequence[Picture] = ()

    @property
    def verdict(self) -> Verdict:
        return worst(group.verdict for group in self.groups)

    @cached_property
    def worst_first(self) -> list[Digest]:
        """By the answer; of equals, those with news and then those that needed a repair."""

        def rank(group: Digest) -> tuple[int, ...]:
            return urgency(group.ruling), bool(_note(group)), SEVERITY[group.verdict]

        return sorted(self.groups, key=rank, reverse=True)

    @property
    def tally(self) -> str:
        """Such as "3 fragile, 37 firm"."""
        rulings = Counter(group.ruling for group in self.worst_first)
        return ", ".join(f"{how_many:,} {_TALLY_WORDS[ruling]}" for ruling, how_many in rulings.items())

    @property
    def facts(self) -> str:
        return f"{long_date(self.created)} · {count(len(self.groups), 'group')}"

    def called(self, group: str | None) -> str:
        """Such as "firm 2", where "2" alone would say nothing."""
        values = (group or "").split(" / ") if self.by[1:] else [group or ""]
        if len(values) != len(self.by):
            return group or ""
        return " / ".join(
            f"{self.names.label(column)} {value}" if is_code(value) else value
            for column, value in zip(self.by, values, strict=True)
        )

    @cached_property
    def questions(self) -> list[Question]:
        """For each model the effects of its focus, or else the one that most groups lead with."""
        models: dict[str, dict[str, ModelDigest]] = {}
        for group in self.groups:
            for model in (model for model in group.models if model.figures):
                models.setdefault(model.name, {})[group.group or ""] = model
        found: list[Question] = []
        for name, own in models.items():
            first = next(iter(own.values()))
            asked = Counter(change for model in own.values() for change in model.asked)
            most = min(_MOST_OF_A_FOCUS if first.focused else 1, max(_MOST_QUESTIONS // len(models), 1))
            for change, _ in asked.most_common(most):
                figures = {group: model.figures[change] for group, model in own.items() if change in model.figures}
                heading = first.question or (name if len(models) > 1 else "Each group’s answer")
                found.append(Question(f"across-{len(found)}", heading, change, first.subject, figures))
        return found


def overview_values(overview: Overview, linked: Sequence[str] = ()) -> dict[str, object]:
    """What index.html is given."""
    head = {
        "title": overview.title,
        "created": overview.created,
        "byline": overview.front.byline,
        "facts": overview.facts,
    }
    return head | {"overview": [*overview_blocks(overview, linked)]}


def overview_blocks(overview: Overview, linked: Sequence[str] = (), most: int | None = None) -> Iterator[Block]:
    """Each group links to the first of the `linked` files that it has. A table holds the `most` worst groups."""
    yield from overview.front.introduction
    tally = f"{count(len(overview.groups), 'group')}: {overview.tally}."
    yield Paragraph((Span(tally, bold=True),), "text" if overview.questions else "headline")
    if overview.left_out:
        yield plain(" ".join(overview.left_out))
    groups, pictures = overview.worst_first[:most], {picture.key: picture for picture in overview.all_pictures}
    links = [next((quote(f"{group.dir}/{name}") for name in linked if name in group.files), "") for group in groups]
    if not overview.questions:
        yield _table(overview, None, groups, links, first=True)
    for place, question in enumerate(overview.questions):
        if not place or question.heading != overview.questions[place - 1].heading:
            yield Heading(question.heading, 2, question.key, "question")
        unit = next(iter(question.figures.values())).unit
        yield _across(question, len(overview.groups))
        if question.key in pictures:
            yield strip([pictures[question.key]])
        if place * len(groups) <= _MOST_ROWS:
            yield plain(f"{amounts.effect_on(question.subject, unit)}:", "lead-in")
            yield _table(overview, question, groups, links, first=not place)
    yield from ([Heading("Conclusion", 2, "conclusion", "question")] if overview.front.conclusion else [])
    yield from overview.front.conclusion
    if any(model.observed and model.figures for group in groups for model in group.models):
        yield plain(NO_CAUSE, "small-print")


def _across(question: Question, groups: int) -> Paragraph:
    """In how many groups the answer runs each way."""
    usable = [
        each for each in question.figures.values() if each.ruling not in _NOT_TO_RELY_ON and amounts.has_range(each)
    ]
    sides = Counter("higher" if each.estimate > 0 else "lower" for each in usable if is_clear(each))
    found = [(f"clearly {side}", many) for side, many in sides.most_common()]
    found += [("not clearly different", unclear)] if (unclear := len(usable) - sides.total()) else []
    if not found:
        return Paragraph(
            (Span(f"{question.change}. "), Span("No group has a figure to rely on.", bold=True)), "headline"
        )
    (first, many), *others = found
    among = "every group" if many == groups else f"{many:,} of the {groups:,} groups"
    claim = f"{capitalized(question.subject)} {'are' if is_plural(question.subject) else 'is'} {first} in {among}"
    rest = "".join(f", {'and ' if each is others[-1] else ''}{each[0]} in {each[1]:,}" for each in others)
    lacking = (
        f" For {count(groups - len(usable), 'group')} there is no figure to rely on." if len(usable) < groups else ""
    )
    return Paragraph((Span(f"{question.change}. "), Span(claim, bold=True), Span(f"{rest}.{lacking}")), "headline")


def _table(
    overview: Overview, question: Question | None, groups: Sequence[Digest], links: Sequence[str], *, first: bool
) -> TextTable:
    """The first also has each group's rows and what is to be said of it."""

    def row(group: Digest, link: str) -> Row:
        figure = question.figures.get(group.group or "") if question else None
        ruling = figure.ruling if figure else "unanswerable" if question and group.ruling != "error" else group.ruling
        cells = (
            *((amounts.cells(figure) if figure else ("–", "–")) if question else ()),
            _SHORT.get(ruling, VERDICT_WORDS[ruling]),
        )
        found = Row(
            overview.called(group.group),
            cells,
            link=link,
            mark=ruling,
            faint=bool(figure and amounts.is_unclear(figure)),
        )
        rows = max((model.rows for model in group.models), default=0)
        return replace(found, cells=(f"{rows:,}" if rows else "–", *cells), note=_note(group)) if first else found

    rows = tuple(map(row, groups, links))
    head = (
        " / ".join(map(overview.names.label, overview.by)),
        *(["Rows"] if first else []),
        *(["Estimate", "95% range"] if question else []),
        "Verdict",
    )
    caption = ["The worst groups come first."] if len({each.mark for each in rows}) > 1 and first else []
    if any(each.faint for each in rows):
        caption.append(UNCLEAR)
    if len(groups) < len(overview.groups):
        caption.append(f"The index has {count(len(overview.groups) - len(groups), 'more group')}.")
    return TextTable(head, rows, " ".join(caption))


def _note(group: Digest) -> str:
    """What no remedy mends, and what changed."""
    parts = [group.error] if group.error else []
    if group.undelivered:
        parts.append("Its mail did not reach everyone.")
    for model in sorted(group.models, key=lambda model: -SEVERITY[model.verdict]):
        open_fault = model.reason and SEVERITY.get(model.ruling) and model.reason not in model.news
        if said := ((f"{model.reason.rstrip('.')}. " if open_fault else "") + model.news).strip():
            parts.append(f"{model.name}: {said}" if len(group.models) > 1 else said)
    note = " ".join(parts)
    return note if len(note) <= _NOTE_LENGTH else f"{note[:_NOTE_LENGTH].rpartition(' ')[0]} …"

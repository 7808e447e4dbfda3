"""A report's blocks in their order. Every format that makes pages sets just these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from reportgen.core.wording import listed, long_date
from reportgen.report.blocks import Block, Heading, Passage, Passages, TextTable, plain
from reportgen.report.chapter import Chapter, chapter
from reportgen.report.comparison import ComparisonContent, comparison_content, tests_side_by_side
from reportgen.report.document import DataNote, Document, ModelContent
from reportgen.report.software import versions
from reportgen.report.strips import by_section
from reportgen.report.summary import left_over, stories, summary

_LONG_MODELS = 3
_LONG_TERMS = 100
_FILLS_A_PAGE = 9  # lines of an appendix that may stand alone on one


class Entry(NamedTuple):
    """A line of the contents."""

    title: str
    id: str
    parts: tuple["Entry", ...] = ()


@dataclass(frozen=True)
class Outline:
    """Its fields are also the values that report.html is given."""

    title: str
    group: str | None
    created: datetime
    byline: str
    facts: str  # the line under the title
    data: str
    rows: str
    summary: tuple[Block, ...]
    own_page: bool  # the summary is made to fill a page
    shared: tuple[Block, ...]  # what is said of several models at once: the data, and the comparisons
    chapters: Sequence[Chapter]
    appendix: tuple[Block, ...]
    comparisons: Sequence[ComparisonContent]
    sources: Sequence[DataNote]
    contents: Sequence[Entry]
    long: bool  # on paper it needs its contents

    @property
    def after_summary(self) -> list[Block]:
        return [*self.shared, *(block for each in self.chapters for block in each.blocks), *self.appendix]


def unwritten_chapters(document: Document) -> list[Chapter]:
    return [
        chapter(number, model, by_section(document.pictures.get(model.name, ())), document.front.audience)
        for number, model in enumerate(document.models, start=1)
    ]


def outline(document: Document) -> Outline:
    models, for_analyst = document.models, document.front.audience == "analyst"
    chapters = unwritten_chapters(document)
    told = stories(chapters)
    opening = tuple(summary(document, told))
    chapters = [each.written(_title(each, len(models)), [*left_over(each, told)]) for each in chapters]
    comparisons = [comparison_content(each, models) for each in document.comparisons] if for_analyst else []
    sources, rows = list(dict.fromkeys(model.data for model in models)), {model.rows for model in models if model.rows}
    data, used = (
        listed(list(dict.fromkeys(each.name for each in sources)), most=3),
        rows.pop() if len(rows) == 1 else "",
    )
    terms = sum(len(model.details.coefficients.rows) for model in models if model.details)
    found = Outline(
        title=document.title,
        group=document.group,
        created=document.created,
        byline=document.front.byline,
        facts=" · ".join(filter(None, (long_date(document.created), data, used))),
        data=data,
        rows=used,
        summary=opening,
        own_page=for_analyst and len(told) == 1 and told[0].leader.model.details is not None,
        shared=(*_the_data(models), *_compared(comparisons)),
        chapters=chapters,
        appendix=tuple(_appendix(models, sources)) if for_analyst else (),
        comparisons=comparisons,
        sources=sources,
        contents=(),
        long=for_analyst and (len(models) >= _LONG_MODELS or terms >= _LONG_TERMS),
    )
    return replace(found, contents=(Entry("Summary", "summary"), *_contents(found.after_summary)))


def _title(each: Chapter, models: int) -> str:
    return each.model.name if models > 1 else "In detail"


def _the_data(models: Sequence[ModelContent]) -> Iterator[Block]:
    """Models share a table as long as they agree on every row that both have."""
    tables: list[tuple[list[ModelContent], TextTable]] = []
    for model, own in ((model, model.details.described) for model in models if model.details):
        for place, (users, table) in enumerate(tables):
            known = {row.name: row for row in table.rows}
            if (users[0].data, table.head) == (model.data, own.head) and all(
                known.get(row.name, row) == row for row in own.rows
            ):
                tables[place] = [*users, model], replace(table, rows=tuple(dict.fromkeys(table.rows + own.rows)))
                break
        else:
            tables.append(([model], own))
    if tables:
        yield Heading("The data", 2, "data")
    for users, table in tables:
        if tables[1:]:
            yield plain(f"For {listed([f'“{model.name}”' for model in users])}:", "lead-in")
        yield table if table is tables[-1][1] else replace(table, caption="")


def _compared(comparisons: Sequence[ComparisonContent]) -> Iterator[Block]:
    for number, comparison in enumerate(comparisons, start=1):
        yield Heading(comparison.title, 2, f"comparison-{number}")
        yield plain(comparison.summary, "lead-in")
        yield from comparison.tables
        if comparison.untested:
            yield plain(comparison.untested, "caption")


def _appendix(models: Sequence[ModelContent], sources: Sequence[DataNote]) -> Iterator[Block]:
    lines = sum(len(model.record) + (len(model.details.tests.rows) if model.details else 0) for model in models)
    yield Heading("Appendix", 2, "appendix", "kept" if lines < _FILLS_A_PAGE else "")
    if tests := tests_side_by_side(models):
        yield tests
    if models[1:]:
        for number, model in enumerate(models, start=1):
            yield Heading(f"{number}. {model.name}", 3, f"appendix-{number}")
            yield Passages(model.record, "record")
        yield Heading("Data and software", 3, "software", "kept")
    facts = [*models[0].record] if len(models) == 1 else []
    for source in sources:
        facts += [
            Passage("Data", ". ".join(filter(None, (source.name, source.reading)))),
            Passage("Checksum", source.checksum),
        ]
    yield Passages((*(each for each in facts if each.text), Passage("Versions", versions())), "record")


def _contents(blocks: Sequence[Block]) -> Iterator[Entry]:
    headings = [block for block in blocks if isinstance(block, Heading) and block.id]
    starts = [place for place, heading in enumerate(headings) if heading.level == 2]
    for start, end in zip(starts, [*starts[1:], len(headings)], strict=False):
        first, *parts = headings[start:end]
        yield Entry(
            first.text, first.id, () if first.id == "appendix" else tuple(Entry(each.text, each.id) for each in parts)
        )

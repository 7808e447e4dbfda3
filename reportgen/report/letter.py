"""What a mail says: of a report, of a batch, or of a run that failed."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from reportgen.core.wording import count, long_date
from reportgen.report.blocks import Block, Heading, Strip, plain
from reportgen.report.document import Document
from reportgen.report.outline import unwritten_chapters
from reportgen.report.overview import Overview, overview_blocks
from reportgen.report.summary import stories, summary
from reportgen.results.standings import VERDICT_WORDS

_GROUPS_IN_MAIL = 30
_FAILURES_IN_NOTICE = 50


class Letter(NamedTuple):
    title: str
    verdict: str  # in words
    created: datetime
    blocks: Sequence[Block]  # with no pictures
    byline: str = ""

    @property
    def facts(self) -> str:
        return " · ".join(filter(None, (self.byline, long_date(self.created))))


def report_letter(document: Document, ruling: str) -> Letter:
    blocks = summary(document, stories(unwritten_chapters(document)), whole=True)
    title = f"{document.title} ({document.group})" if document.group else document.title
    told = [block for block in blocks if not isinstance(block, Strip)]
    return Letter(title, VERDICT_WORDS[ruling], document.created, told, document.front.byline)


def overview_letter(overview: Overview) -> Letter:
    told = [block for block in overview_blocks(overview, most=_GROUPS_IN_MAIL) if not isinstance(block, Strip)]
    return Letter(f"{overview.title} (overview)", overview.tally, overview.created, told, overview.front.byline)


def failure_letter(title: str, created: datetime, config_name: str, failures: Sequence[str]) -> Letter:
    told = [*failures[:_FAILURES_IN_NOTICE]]
    if more := len(failures[_FAILURES_IN_NOTICE:]):
        told.append(f"The run's log has {more:,} more.")
    heading = Heading(f"{count(len(failures), 'failure')} in {config_name}", 2)
    return Letter(title, "The run failed", created, [heading, *map(plain, told)])

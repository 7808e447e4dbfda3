"""What a mail says: of a report, of a batch, or of a run that failed."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from reportgen.core.wording import count
from reportgen.report.document import Document, ModelContent, Passage
from reportgen.report.overview import Overview, notes_for_mail
from reportgen.results.standings import VERDICT_WORDS

_MODELS_IN_FULL = 5  # with more, each gets one line
_FAILURES_IN_NOTICE = 50


class Section(NamedTuple):
    heading: str
    findings: Sequence[Passage]


class Letter(NamedTuple):
    title: str
    verdict: str  # in words
    created: datetime
    sections: Sequence[Section]


def report_letter(document: Document, standing: str) -> Letter:
    models = document.models

    def findings(model: ModelContent) -> Sequence[Passage]:
        ruling = Passage(VERDICT_WORDS[model.standing], model.brief)
        return [ruling, *model.findings] if len(models) <= _MODELS_IN_FULL else [ruling]

    title = f"{document.title} ({document.group})" if document.group else document.title
    sections = [Section(f"{m.name}: {m.formula}" if len(models) > 1 else m.name, findings(m)) for m in models]
    return Letter(title, VERDICT_WORDS[standing], document.created, sections)


def overview_letter(overview: Overview) -> Letter:
    sections = [Section("Worst first", notes_for_mail(overview.ranked))]
    return Letter(f"{overview.title} (overview)", overview.tally, overview.created, sections)


def failure_letter(title: str, created: datetime, config_name: str, failures: Sequence[str]) -> Letter:
    findings = [Passage("", failure) for failure in failures[:_FAILURES_IN_NOTICE]]
    if more := len(failures[_FAILURES_IN_NOTICE:]):
        findings.append(Passage("", f"The run's log has {more:,} more."))
    heading = f"{count(len(failures), 'failure')} in {config_name}"
    return Letter(title, "The run failed", created, [Section(heading, findings)])

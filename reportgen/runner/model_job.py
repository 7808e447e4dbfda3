"""One model's share of a report, worked out where its rows are and small enough to send back.

Each step imports its own libraries, so that a process loads only those that its formats need.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from reportgen.config.settings import Style
from reportgen.data.table import ModelInput
from reportgen.formats.writer import Writer
from reportgen.report.digest import model_digest
from reportgen.report.document import Front, ModelContent
from reportgen.results.digest import ModelDigest
from reportgen.results.model import ModelResult
from reportgen.runner.jobs import explain

if TYPE_CHECKING:
    from reportgen.analysis.comparison import Entry
    from reportgen.history.store import Past, RunRecord
    from reportgen.models.fit import Fit
    from reportgen.report.charts.chart import Chart


@dataclass(frozen=True)
class ReportOptions:
    """What all the reports of a run have in common."""

    title: str
    created: datetime
    style: Style
    writers: Sequence[Writer]
    mailed: bool
    compared: bool  # there are several models
    keep_results: bool
    front: Front

    @property
    def drawn(self) -> bool:
        return any(writer.needs_pictures for writer in self.writers)


@dataclass(frozen=True)
class ModelJob:
    options: ReportOptions
    model: ModelInput
    past: Past | None  # None without `history`


@dataclass
class ModelOutput:
    digest: ModelDigest
    failure: str | None
    record: RunRecord | None  # for the history
    extracts: dict[str, object]  # by their writer's file
    result: ModelResult | None = None
    content: ModelContent | None = None
    charts: tuple[Chart, ...] = ()
    rival: Entry | None = None  # for a comparison with the other models


def run_model(job: ModelJob) -> ModelOutput:
    from reportgen.analysis.analyse import analyse_keeping_fit

    result, fit = analyse_keeping_fit(job.model)
    result, record, failure = _with_history(job, result, fit)
    del fit  # it holds the design twice over, which the charts need not compete with for memory
    return _output(job.options, result, record, failure)


def failed_model(job: ModelJob, error: str) -> ModelOutput:
    model = job.model
    result = ModelResult(model.spec, model.table.source, model.names, "error", error=error)
    return _output(job.options, *_with_history(job, result, None))


def _with_history(
    job: ModelJob, result: ModelResult, fit: Fit | None
) -> tuple[ModelResult, RunRecord | None, str | None]:
    """The result, today's record, and what went wrong."""
    if job.past is None:
        return result, None, None
    from reportgen.analysis.backtest import look_back
    from reportgen.history.review import review

    try:
        seen = look_back(fit, job.model.spec, result.names, job.past.snapshots) if fit else None
        history, record = review(result, seen, job.past, job.options.created)
    except Exception as error:
        return result, None, f"It could not be set against its history. {explain(error)}"
    return replace(result, history=history), record, None


def _output(options: ReportOptions, result: ModelResult, record: RunRecord | None, failure: str | None) -> ModelOutput:
    extracts = {writer.file: writer.extract(result) for writer in options.writers}
    kept = {writer.file: extracts[writer.file] for writer in options.writers if writer.gathers}
    output = ModelOutput(replace(model_digest(result), kept=kept), result.error or failure, record, extracts)
    if options.keep_results:
        output.result = result
    if options.compared:
        from reportgen.analysis.comparison import entry

        output.rival = entry(result)
    if options.drawn or options.mailed:
        from reportgen.report.content import model_content

        output.content = model_content(result)
    if options.drawn:
        from reportgen.report.charts.selection import charts

        output.charts = charts(result, options.front.audience)
    return output

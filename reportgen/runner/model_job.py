"""One model's share of a report, worked out where its rows are and small enough to send back.

Each step imports its own libraries, so that a process loads only those that its formats need.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from reportgen.analysis.judgements import standing
from reportgen.analysis.main_coefficients import main_coefficients
from reportgen.config.settings import Format, Style
from reportgen.data.table import ModelInput
from reportgen.formats.json import model_json
from reportgen.results.model import ModelResult
from reportgen.runner.jobs import explain
from reportgen.runner.outcome import ModelDigest

if TYPE_CHECKING:
    from reportgen.analysis import comparison
    from reportgen.history.store import Past, RunRecord
    from reportgen.models.fit import Fit
    from reportgen.report.charts.chart import Chart
    from reportgen.report.document import ModelContent


@dataclass(frozen=True)
class ReportOptions:
    """What all the reports of a run have in common."""

    title: str
    created: datetime
    style: Style
    formats: tuple[Format, ...]
    mailed: bool = False
    compared: bool = False  # there are several models
    keep_results: bool = False

    @property
    def drawn(self) -> bool:
        return "html" in self.formats or "pdf" in self.formats


@dataclass(frozen=True)
class ModelJob:
    brief: ReportOptions
    model: ModelInput
    past: Past | None = None  # None without `history`


@dataclass
class ModelOutput:
    digest: ModelDigest
    json: bytes
    failure: str | None
    entry: RunRecord | None  # for the history
    result: ModelResult | None
    csv: bytes | None = None
    content: ModelContent | None = None
    charts: tuple[Chart, ...] = ()
    rival: comparison.Entry | None = None


def study(job: ModelJob) -> ModelOutput:
    from reportgen.analysis.analyse import analyse_keeping_fit

    return _presented(job, *analyse_keeping_fit(job.model))


def failed(job: ModelJob, error: str) -> ModelOutput:
    model = job.model
    return _presented(job, ModelResult(model.spec, model.table.source, model.names, "error", error=error), None)


def _presented(job: ModelJob, result: ModelResult, fit: Fit | None) -> ModelOutput:
    brief, entry, failure = job.brief, None, None
    if job.past is not None:
        from reportgen.analysis.backtest import look_back
        from reportgen.history.review import review

        try:
            seen = look_back(fit, job.model.spec, result.names, job.past.snapshots) if fit else None
            history, entry = review(result, seen, job.past, brief.created)
            result = replace(result, history=history)
        except Exception as error:
            failure = f"It could not be set against its history. {explain(error)}"
    failure = result.error or failure
    studied = ModelOutput(_digest(result), model_json(result), failure, entry, result if brief.keep_results else None)
    if result.analysis and "csv" in brief.formats:
        from reportgen.formats.csv import rows_csv

        studied.csv = rows_csv(result.analysis.observations)
    if brief.compared:
        from reportgen.analysis import comparison

        studied.rival = comparison.entry(result)
    if brief.drawn or brief.mailed:
        from reportgen.report.content import model_content

        studied.content = model_content(result)
    if brief.drawn:
        from reportgen.report.charts.selection import charts

        studied.charts = charts(result)
    return studied


def _digest(result: ModelResult) -> ModelDigest:
    name, analysis, history = result.spec.name, result.analysis, result.history
    changed = bool(history and (history.changes or not history.last_run))
    news = " ".join(change.summary for change in history.changes) if history else ""
    if not analysis:
        return ModelDigest(name, "error", "error", 0, result.error or "", {}, changed, news, name)
    # Not the whole result: mending one group's rows changes the file's checksum, but no other group's findings.
    numbers = [analysis.fit.sse, *(value for c in analysis.coefficients for value in (c.estimate, c.se))]
    numbers += analysis.predictions.estimate.tolist() if analysis.predictions else []
    findings = (name, result.spec.formula, result.verdict, result.names, [f"{value:.8g}" for value in numbers])
    fault = analysis.checks[analysis.causes[0]].headline if analysis.causes else ""
    fingerprint = hashlib.sha256(repr(findings).encode()).hexdigest()
    coefficients, shown = main_coefficients(result), standing(result.verdict, analysis)
    return ModelDigest(name, result.verdict, shown, analysis.fit.n, fault, coefficients, changed, news, fingerprint)

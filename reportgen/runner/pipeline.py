"""One config's run, from its data to its mail."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from reportgen.analysis.inputs import load_inputs
from reportgen.config.names import Names
from reportgen.config.settings import Config
from reportgen.data.table import ModelInput
from reportgen.formats.writer import writers
from reportgen.report.document import Front
from reportgen.report.overview import Overview
from reportgen.results.checks import SEVERITY
from reportgen.results.standings import VERDICT_WORDS
from reportgen.runner.groups import Group, Groups
from reportgen.runner.invocation import Invocation
from reportgen.runner.jobs import explain
from reportgen.runner.model_job import ModelJob, ReportOptions
from reportgen.runner.outcome import Outcome, Progress
from reportgen.runner.overview_job import make_overview
from reportgen.runner.preflight import note_absences, note_doubts
from reportgen.runner.publisher import Publisher
from reportgen.runner.report_job import ReportJob, make_group_report, make_report
from reportgen.runner.tuning import PROCESS_LOCK
from reportgen.runner.workers import Workers


def run_config(invocation: Invocation, workers: Workers, outcome: Outcome, *, keep_results: bool = False) -> None:
    """Raises only while nothing has been written. After that, a failure is part of the outcome."""
    config = invocation.config
    try:
        workers.connect()
        inputs = _read(config, outcome.progress)
        groups = Groups(inputs, config.by) if config.by else None
        with ExitStack() as held:
            run = _Run(invocation, workers, outcome, Publisher(invocation, outcome, held), keep_results)
            if groups:
                run.group_reports(groups)
                run.overview(groups)
            else:
                run.single_report(inputs)
            run.publisher.settle()
    except Exception as error:
        _tell_owner(invocation, outcome, [explain(error)])
        raise
    _tell_owner(invocation, outcome, outcome.failures)
    if config.fail_on:
        outcome.fail_on_met = any(SEVERITY[report.verdict] >= SEVERITY[config.fail_on] for report in outcome.reports)


def _read(config: Config, progress: Progress) -> Sequence[ModelInput]:
    progress.stage("Reading the data")
    with PROCESS_LOCK:
        inputs = load_inputs(config)
    note_doubts(inputs, config.by, progress)
    return inputs


class _Run:
    def __init__(
        self, invocation: Invocation, workers: Workers, outcome: Outcome, publisher: Publisher, keep_results: bool
    ) -> None:
        config = self.config = invocation.config
        self.folder, self.workers, self.publisher = invocation.folder, workers, publisher
        self.outcome, self.progress = outcome, outcome.progress
        self.options = ReportOptions(
            config.title,
            invocation.created,
            config.style,
            writers(config.output.formats),
            mailed=bool(config.email),
            compared=len(config.models) > 1,
            keep_results=keep_results and not config.by,
            front=Front.of(config),
        )

    def single_report(self, inputs: Sequence[ModelInput]) -> None:
        workers, outcome = self.workers, self.outcome
        with outcome.sparing_the_rest():
            cells = max(len(model.table.rows) * len(model.table.values) for model in inputs)
            fitters = workers.fitters(self.config, cells)
            job = ReportJob(tuple(ModelJob(self.options, model, self.publisher.past(model)) for model in inputs))
            output = make_report(job, fitters, workers.pool, workers.printer, self.progress)
            outcome.files, outcome.document, outcome.results = output.files, output.document, output.results
            for model in output.digest.models:
                plain = model.standing in ("pass", "error")  # an error is told as one
                why = "" if plain else f" ({model.reason or VERDICT_WORDS[model.standing]})"
                self.progress.note(f"{model.name}: {model.verdict}{why}")
            for name in self.publisher.report(output).files:
                self.progress.note(f"Wrote {self.folder / name}")

    def group_reports(self, groups: Groups) -> None:
        options = replace(self.options, style=self.workers.carry(self.config.style))

        def job_for(group: Group) -> ReportJob:
            jobs = (ModelJob(options, own, self.publisher.past(own, group, groups)) for own in groups.inputs(group))
            return ReportJob(tuple(jobs), group)

        note_absences(groups, self.config.email, self.progress)
        pool = self.workers.for_groups(self.config, len(groups.all))
        self.progress.stage("Making reports", len(groups.all))
        for job, future in pool.each(make_group_report, map(job_for, groups.all), self.config.time_limit):
            assert job.group
            with self.outcome.sparing_the_rest(job.group):
                digest = self.publisher.report(future.result(), job.group)
                if digest.files:
                    self.progress.note(f"{job.group.heading}: {digest.verdict}, in {self.folder / digest.dir}")
            self.progress.step()
        place = {group.name: position for position, group in enumerate(groups.all)}
        self.outcome.reports.sort(key=lambda digest: place[digest.group or ""])

    def overview(self, groups: Groups) -> None:
        options, outcome = self.options, self.outcome
        self.progress.stage("Making the index")
        with outcome.sparing_the_rest():
            left_out = groups.rows_without_group, groups.left_out
            overview = Overview(
                options.title,
                options.created,
                options.style,
                groups.by,
                outcome.reports,
                *left_out,
                options.front,
                Names(self.config.columns),
            )
            wanted = [writer for writer in writers() if writer.in_overview == "always"]
            wanted += [writer for writer in options.writers if writer.in_overview == "if asked"]
            outcome.files = make_overview(overview, wanted, self.workers.for_overview(), outcome, drawn=options.drawn)
            self.publisher.overview(overview, outcome.files, wanted)


def _tell_owner(invocation: Invocation, outcome: Outcome, failures: Sequence[str]) -> None:
    email = invocation.config.email
    if failures and email and email.on_failure:
        from reportgen.runner.mailing import mail_failures

        with outcome.sparing_the_rest():
            mail_failures(invocation, email, failures, outcome.progress)

"""One config's run: read, make each report, and write, record and mail it as it arrives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.analysis.inputs import load_inputs
from reportgen.config.settings import ModelSpec
from reportgen.data.table import ModelInput
from reportgen.deliver.files import locked, write_report
from reportgen.results.checks import SEVERITY
from reportgen.results.standings import VERDICT_WORDS
from reportgen.runner.groups import Group, Groups
from reportgen.runner.jobs import explain
from reportgen.runner.model_job import ModelJob, ReportOptions
from reportgen.runner.outcome import Digest, Outcome, Progress
from reportgen.runner.preflight import note_absences, note_doubts
from reportgen.runner.report_job import ReportJob, ReportOutput, make_group_report, make_report
from reportgen.runner.session import Plan
from reportgen.runner.tuning import PROCESS_LOCK
from reportgen.runner.workers import Workers

if TYPE_CHECKING:
    from reportgen.deliver.post import Post
    from reportgen.history.store import Past, RunRecord, Store


class Run:
    def __init__(self, plan: Plan, crew: Workers, progress: Progress, outcome: Outcome, keep_results: bool) -> None:
        self._plan, self._config, self._crew, self._progress = plan, plan.config, crew, progress
        config = plan.config
        self._brief = ReportOptions(
            config.title,
            plan.created,
            config.style,
            config.output.formats,
            mailed=bool(config.email),
            compared=len(config.models) > 1,
            keep_results=keep_results and not config.by,
        )
        self._outcome = outcome
        self._history: Store | None = None
        self._post: Post | None = None
        self._groups: Groups | None = None
        self._failed: set[str | None] = set()  # groups, and None for the run as a whole

    def all(self) -> Outcome:
        """Raises only while nothing has been written. After that, a failure is part of the outcome."""
        try:
            self._crew.connect()
            style = self._crew.carry(self._config.style) if self._config.by else self._config.style
            self._progress.stage("Reading the data")
            with PROCESS_LOCK:
                inputs = load_inputs(self._config)
            note_doubts(inputs, self._config.by, self._progress)
            groups = self._groups = Groups(inputs, self._config.by) if self._config.by else None
            with ExitStack() as held:
                self._open(held)
                if groups:
                    self._batch(groups, replace(self._brief, style=style))
                else:
                    with self._sparing_the_rest():
                        self._single(inputs)
                self._settle()
        except Exception as error:
            self._tell_owner([explain(error)])
            raise
        self._tell_owner(self._outcome.failures)
        if threshold := self._config.fail_on:
            self._outcome.fail_on_met = any(SEVERITY[r.verdict] >= SEVERITY[threshold] for r in self._outcome.reports)
        return self._outcome

    def _open(self, held: ExitStack) -> None:
        """Without its history or its delivery log, a run still writes its reports."""
        plan, config = self._plan, self._config
        held.enter_context(locked(plan.folder))
        if config.history:
            from reportgen.history.store import Store

            with self._sparing_the_rest():
                store = Store(
                    config.history, plan.name_within(config.history), plan.rerun_since, rehearsal=plan.rehearsal
                )
                self._history = held.enter_context(closing(store))
        if config.email:
            from reportgen.deliver.post import Post

            with self._sparing_the_rest():
                self._post = held.enter_context(closing(Post(plan, config.email, self._outcome, self._progress)))

    def _settle(self) -> None:
        """The records of what failed stay open, so that the next run takes up that work."""
        if self._plan.rehearsal:
            return
        with self._sparing_the_rest():
            if self._post:
                self._post.settle()
            if self._history and None not in self._failed:
                self._history.settle(r.group or "" for r in self._outcome.reports if r.group not in self._failed)

    def _single(self, inputs: Sequence[ModelInput]) -> None:
        crew = self._crew
        cells = max(len(model.table.rows) * len(model.table.values) for model in inputs)
        fitters = crew.fitters(self._config, cells)
        made = make_report(self._job(self._brief, inputs), fitters, crew.workers, crew.printer, self._progress)
        self._outcome.results = [studied.result for studied in made.models.values() if studied.result]
        self._outcome.json, self._outcome.html = made.json, made.files.get("report.html")
        for model in made.digest.models:
            plain = model.standing in ("pass", "error")  # an error is told as one
            why = "" if plain else f" ({model.brief or VERDICT_WORDS[model.standing]})"
            self._progress.note(f"{model.name}: {model.verdict}{why}")
        self._deliver(made)
        for name in self._outcome.reports[0].files:
            self._progress.note(f"Wrote {self._plan.folder / name}")

    def _batch(self, groups: Groups, carried: ReportOptions) -> None:
        from reportgen.runner.index import make_index

        note_absences(groups, self._config.email, self._progress)
        workers = self._crew.for_groups(self._config, len(groups.all))
        self._progress.stage("Making reports", len(groups.all))
        jobs = (self._job(carried, groups.inputs(group), group) for group in groups.all)
        for job, future in workers.each(make_group_report, jobs, self._config.time_limit):
            assert job.group
            with self._sparing_the_rest(job.group):
                digest = self._deliver(future.result(), job.group)
                if digest.files:
                    self._progress.note(f"{job.group.heading}: {digest.verdict}, in {self._plan.folder / digest.dir}")
            self._progress.step()
        place = {group.name: position for position, group in enumerate(groups.all)}
        self._outcome.reports.sort(key=lambda digest: place[digest.group or ""])
        self._progress.stage("Making the index")
        with self._sparing_the_rest():
            overview = make_index(self._brief, groups, self._outcome.reports, self._crew.for_index())
            self._outcome.json, self._outcome.html = overview.files["results.json"], overview.files.get("index.html")
            for failure in overview.failures:
                self._fail(failure)
            write_report(self._plan.folder, overview.files, {"html", "pdf"} & {"html", *self._brief.formats})
            for name in overview.files:
                self._progress.note(f"Wrote {self._plan.folder / name}")
            if self._post:
                self._post.send_overview(overview)

    def _job(self, brief: ReportOptions, inputs: Sequence[ModelInput], group: Group | None = None) -> ReportJob:
        return ReportJob(tuple(ModelJob(brief, model, self._past(model, group)) for model in inputs), group)

    def _past(self, model: ModelInput, group: Group | None) -> Past | None:
        if self._history:
            with self._sparing_the_rest():
                if group and self._groups:
                    return self._history.past(group.name, model.spec.name, self._groups.redactor(model).shown)
                return self._history.past("", model.spec.name)
            self._history = None
        return None

    def _deliver(self, made: ReportOutput, group: Group | None = None) -> Digest:
        for failure in made.failures:
            self._fail(failure, group)
        for warning in made.warnings:
            self._progress.warning(warning)
        name, folder = (group.name, group.folder) if group else (None, "")
        write_report(self._plan.folder / folder, made.files, self._brief.formats)
        digest = replace(made.digest, group=name, dir=folder, files=tuple(n for n in made.files if "/" not in n))
        self._outcome.reports.append(digest)
        # Mail comes first: once a change is recorded, the next run no longer sees it as one.
        told = self._post is not None or not self._config.email
        if self._post:
            try:
                self._post.send_report(digest, made, group.heading if group else None)
            except Exception as error:
                self._fail(explain(error), group)
                self._outcome.reports[-1] = replace(digest, undelivered=True)
                told = name in self._post.reached
        if self._history and told:
            with self._sparing_the_rest(group):
                self._history.record(name or "", self._entries(made))
        return digest

    def _entries(self, made: ReportOutput) -> dict[str, RunRecord]:
        def as_configured(entry: RunRecord, spec: ModelSpec) -> RunRecord:
            return entry.reworded(lambda key, _: getattr(spec, key))

        specs = {spec.name: spec for spec in self._config.models}
        return {name: as_configured(one.entry, specs[name]) for name, one in made.models.items() if one.entry}

    @contextmanager
    def _sparing_the_rest(self, group: Group | None = None) -> Iterator[None]:
        reports = self._outcome.reports
        try:
            yield
        except Exception as error:
            self._fail(explain(error), group)
            if group and not (reports and reports[-1].group == group.name):
                reports.append(Digest("error", changed=True, group=group.name, dir=group.folder, error=explain(error)))

    def _fail(self, problem: str, group: Group | None = None) -> None:
        self._failed.add(group.name if group else None)
        self._outcome.fail(f"{group.heading}: {problem}" if group else problem, self._progress)

    def _tell_owner(self, failures: Sequence[str]) -> None:
        email = self._config.email
        if failures and email and email.on_failure:
            from reportgen.deliver.post import send_notice

            with self._sparing_the_rest():
                send_notice(self._plan, email, failures, self._progress)

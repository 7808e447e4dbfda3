"""Writes, mails and records each report as it arrives. Only the coordinator does these things."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.config.settings import ModelSpec
from reportgen.data.table import ModelInput
from reportgen.deliver.files import locked, write_report
from reportgen.formats.writer import Writer, writers
from reportgen.report.overview import Overview
from reportgen.results.digest import Digest
from reportgen.runner.groups import Group, Groups
from reportgen.runner.invocation import Invocation
from reportgen.runner.jobs import explain
from reportgen.runner.outcome import Outcome
from reportgen.runner.report_job import ReportOutput

if TYPE_CHECKING:
    from reportgen.deliver.post import Post
    from reportgen.history.store import Past, RunRecord, Store


class Publisher:
    """Holds the output folder, the history and the delivery log until `held` closes. It can do without the last two."""

    def __init__(self, invocation: Invocation, outcome: Outcome, held: ExitStack) -> None:
        self._invocation, self._outcome, config = invocation, outcome, invocation.config
        self._history: Store | None = None
        self._post: Post | None = None
        held.enter_context(locked(invocation.folder))
        if folder := config.history:
            from reportgen.history.store import Store

            with outcome.sparing_the_rest():
                name = invocation.name_within(folder)
                store = Store(folder, name, invocation.rerun_since, rehearsal=invocation.rehearsal)
                self._history = held.enter_context(closing(store))
        if config.email:
            from reportgen.runner.mailing import open_post

            with outcome.sparing_the_rest():
                self._post = held.enter_context(closing(open_post(invocation, config.email, outcome)))

    def past(self, model: ModelInput, group: Group | None = None, groups: Groups | None = None) -> Past | None:
        """A history that cannot be read is given up for the rest of the run."""
        if self._history:
            with self._outcome.sparing_the_rest():
                if group and groups:
                    return self._history.past(group.name, model.spec.name, groups.redactor(model).shown)
                return self._history.past("", model.spec.name)
            self._history = None
        return None

    def report(self, output: ReportOutput, group: Group | None = None) -> Digest:
        outcome = self._outcome
        for failure in output.failures:
            outcome.fail(failure, group)
        for warning in output.warnings:
            outcome.progress.warning(warning)
        name, folder = (group.name, group.folder) if group else (None, "")
        self._write(folder, output.files, writers(self._invocation.config.output.formats))
        digest = replace(output.digest, group=name, dir=folder, files=tuple(n for n in output.files if "/" not in n))
        outcome.reports.append(digest)
        # Mail comes first: once a change is recorded, the next run no longer sees it as one.
        if self._mail(digest, output, group) and self._history:
            with outcome.sparing_the_rest(group):
                self._history.record(name or "", self._as_configured(output.records))
        return digest

    def overview(self, overview: Overview, files: Mapping[str, bytes], made_by: Sequence[Writer]) -> None:
        self._write("", files, made_by)
        for name in files:
            self._outcome.progress.note(f"Wrote {self._invocation.folder / name}")
        if self._post:
            from reportgen.runner.mailing import mail_overview

            mail_overview(self._post, self._invocation, overview, files)

    def settle(self) -> None:
        """The records of what failed stay open, so that the next run takes up that work."""
        if self._invocation.rehearsal:
            return
        failed = self._outcome.failed_groups
        with self._outcome.sparing_the_rest():
            if self._post:
                self._post.settle()
            if self._history and None not in failed:
                self._history.settle(one.group or "" for one in self._outcome.reports if one.group not in failed)

    def _write(self, folder: str, files: Mapping[str, bytes], made_by: Sequence[Writer]) -> None:
        suffixes = [writer.suffix for writer in made_by] + [".png" for writer in made_by if writer.needs_pictures]
        write_report(self._invocation.folder / folder, files, tuple(suffixes))

    def _mail(self, digest: Digest, output: ReportOutput, group: Group | None) -> bool:
        """Whether the report's news has reached someone, or need not."""
        if not self._post:
            return not self._invocation.config.email
        from reportgen.runner.mailing import mail_report

        try:
            mail_report(self._post, self._invocation, digest, output, self._outcome.progress)
        except Exception as error:
            self._outcome.fail(explain(error), group)
            self._outcome.reports[-1] = replace(digest, undelivered=True)
            return digest.group in self._post.reached
        return True

    def _as_configured(self, records: Mapping[str, RunRecord]) -> dict[str, RunRecord]:
        """In the config's own text, and not as one group was shown it."""

        def configured(record: RunRecord, spec: ModelSpec) -> RunRecord:
            return record.reworded(lambda key, _: getattr(spec, key))

        specs = {spec.name: spec for spec in self._invocation.config.models}
        return {name: configured(record, specs[name]) for name, record in records.items()}

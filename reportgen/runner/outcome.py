"""What a run tells its caller: events while it works, and an outcome at the end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen.results.digest import Digest
from reportgen.runner.jobs import explain

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.results.model import ModelResult
    from reportgen.runner.groups import Group

DONE, FAILED, UNUSABLE, FAIL_ON_MET = 0, 1, 2, 3


class Progress:
    """Hears how a run is going. This one says nothing."""

    def stage(self, doing: str, steps: int | None = None) -> None:
        """Work of a new kind has begun."""

    def step(self) -> None:
        """One of the stage's steps is done."""

    def note(self, text: str) -> None:
        """A fact for the log."""

    def warning(self, text: str) -> None:
        """Something that a person should read, though it fails nothing."""

    def error(self, text: str) -> None:
        """A model, a report or a delivery failed."""


@dataclass
class Outcome:
    """What one config's run wrote, sent and failed to do. Its caller holds it, however the run ends."""

    progress: Progress
    reports: list[Digest] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    failed_groups: set[str | None] = field(default_factory=set)  # and None for the run as a whole
    sent: int = 0
    fail_on_met: bool = False
    # For the Python API: the files of a single report or of the overview, and what a single report was made from.
    files: Mapping[str, bytes] = field(default_factory=dict)
    document: Document | None = None
    results: Sequence[ModelResult] = ()

    @property
    def status(self) -> int:
        """As the command's exit status."""
        return FAILED if self.failures else FAIL_ON_MET if self.fail_on_met else DONE

    def count_mail(self) -> None:
        self.sent += 1

    def fail(self, problem: str, group: Group | None = None) -> None:
        self.failed_groups.add(group.name if group else None)
        self.failures.append(f"{group.heading}: {problem}" if group else problem)
        self.progress.error(self.failures[-1])

    @contextmanager
    def sparing_the_rest(self, group: Group | None = None) -> Iterator[None]:
        """An error within is a failure of the run, or of this group, and the run goes on."""
        try:
            yield
        except Exception as error:
            problem = explain(error)
            self.fail(problem, group)
            if group and not (self.reports and self.reports[-1].group == group.name):
                self.reports.append(Digest("error", changed=True, group=group.name, dir=group.folder, error=problem))

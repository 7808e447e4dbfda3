"""What a run tells its caller: events while it works, and an outcome at the end."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.results.standings import urgency

if TYPE_CHECKING:
    from reportgen.results.checks import Verdict
    from reportgen.results.estimates import Interval
    from reportgen.results.model import ModelResult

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


@dataclass(frozen=True)
class ModelDigest:
    name: str
    verdict: Verdict
    standing: str  # the verdict as it is shown, which tells a weak pass from a plain one
    rows: int
    brief: str  # its worst fault or its error, in one line
    coefficients: Mapping[str, Interval]  # the main ones
    changed: bool  # since the last recorded run, or there was none
    news: str  # those changes, in sentences
    fingerprint: str  # the same for the same findings, whenever they are made


@dataclass(frozen=True)
class Digest:
    """The little that is kept of a report once it is written."""

    verdict: Verdict
    models: tuple[ModelDigest, ...] = ()
    changed: bool = False
    fingerprint: str = ""
    group: str | None = None
    dir: str = ""  # within the output folder
    files: tuple[str, ...] = ()  # within `dir`, without the figures
    error: str | None = None  # why there are no files
    undelivered: bool = False  # its mail failed, for someone at least

    @property
    def standing(self) -> str:

        return max((model.standing for model in self.models), key=urgency, default=self.verdict)

    @classmethod
    def of(cls, title: str, verdict: Verdict, parts: Sequence[ModelDigest | Digest]) -> Digest:
        """Of a report's models, or of a batch's groups."""
        fingerprint = hashlib.sha256(repr([title, *(part.fingerprint for part in parts)]).encode()).hexdigest()
        models = tuple(part for part in parts if isinstance(part, ModelDigest))
        return cls(verdict, models, any(part.changed for part in parts), fingerprint)


@dataclass
class Outcome:
    """What one config's run wrote, sent and failed to do."""

    folder: Path
    reports: list[Digest] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    sent: int = 0
    fail_on_met: bool = False
    # For the Python API: a single report's models, and the report or the index itself.
    results: list[ModelResult] = field(default_factory=list)
    json: bytes = b"{}"
    html: bytes | None = None

    def fail(self, problem: str, progress: Progress) -> None:
        self.failures.append(problem)
        progress.error(problem)

    @property
    def status(self) -> int:
        """As the command's exit status."""
        return FAILED if self.failures else FAIL_ON_MET if self.fail_on_met else DONE

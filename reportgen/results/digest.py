"""The little that is kept of a report once it is written: enough for the log, the mail and a batch's overview."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen.results.standings import urgency

if TYPE_CHECKING:
    from reportgen.results.answers import Answer
    from reportgen.results.checks import Verdict
    from reportgen.results.figures import Figure


@dataclass(frozen=True)
class ModelDigest:
    name: str
    verdict: Verdict
    standing: str  # the verdict as it is shown, which tells a weak pass from a plain one
    ruling: str  # what page 1 says of its answer
    rows: int
    reason: str  # its worst fault or its error, in one line
    changed: bool  # since the last recorded run, or there was none
    news: str  # those changes, in sentences
    fingerprint: str  # the same for the same findings, whenever they are made
    answers: tuple[Answer, ...] = ()  # the average effects, without their alternatives
    figures: Mapping[str, Figure] = field(default_factory=dict)  # those as they are shown, by the change
    asked: tuple[str, ...] = ()  # those of its focus, or else that of its headline
    focused: bool = False
    observed: bool = True  # and not an experiment
    subject: str = ""  # what they are effects on
    question: str = ""
    kept: Mapping[str, object] = field(default_factory=dict)  # for the overview, by their writer's file


@dataclass(frozen=True)
class Digest:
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
    def ruling(self) -> str:
        return max((model.ruling for model in self.models), key=urgency, default=self.verdict)

    @classmethod
    def of(cls, title: str, verdict: Verdict, parts: Sequence[ModelDigest | Digest]) -> Digest:
        """Of a report's models, or of a batch's groups."""
        fingerprint = hashlib.sha256(repr([title, *(part.fingerprint for part in parts)]).encode()).hexdigest()
        models = tuple(part for part in parts if isinstance(part, ModelDigest))
        return cls(verdict, models, any(part.changed for part in parts), fingerprint)

"""The Python API. It prints nothing, and raises the errors of `reportgen.core.errors`."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.config.settings import Format, Style
from reportgen.core.errors import ConfigError, ModelError
from reportgen.results.digest import Digest
from reportgen.runner.invocation import ConfigSource, formats_named, invoke, now
from reportgen.runner.outcome import Outcome, Progress
from reportgen.runner.tuning import PROCESS_LOCK, one_blas_thread
from reportgen.runner.workers import Workers

if TYPE_CHECKING:
    from reportgen.api.diagnosed import Diagnosis
    from reportgen.data.frames import Frame
    from reportgen.results.checks import Verdict


@dataclass(frozen=True)
class RunResult:
    """What `run` wrote, sent and failed to do."""

    status: int  # as the command's exit status: 0, 1 or 3
    verdict: Verdict  # the worst
    folder: Path
    failures: tuple[str, ...]
    warnings: tuple[str, ...]
    sent: int  # mails
    models: tuple[Diagnosis, ...] = field(repr=False)  # in the config's order; empty with `by`
    groups: tuple[Digest, ...] = field(repr=False)  # empty without `by`
    _json: bytes | None = field(repr=False)
    _html: bytes | None = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As in results.json."""
        return dict(json.loads(self._json or "{}"))

    def _repr_html_(self) -> str | None:
        from reportgen.api.diagnosed import framed

        return framed(self._html) if self._html else None


class _Warnings(Progress):
    def __init__(self) -> None:
        self.heard: dict[str, None] = {}

    def warning(self, text: str) -> None:
        self.heard[text] = None


def run(
    config: ConfigSource,
    *,
    output: str | os.PathLike[str] | None = None,
    formats: Sequence[Format] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    email: bool = True,
    resend: bool = False,
) -> RunResult:
    """Do as `reportgen run` does, for a config's path or a mapping of its keys.

    Raises ConfigError or DataError if nothing can be written. A failed model, group or mail is in `failures`.
    """
    if jobs is not None and jobs < 1:
        raise ConfigError(f"jobs is {jobs}. Give 1 or more, or None for every core.")
    wanted = None if formats is None else formats_named(formats if isinstance(formats, str) else ",".join(formats))
    with PROCESS_LOCK:
        invocation = invoke(config, output=Path(output) if output else None, formats=wanted, email=email, resend=resend)
    outcome = Outcome(warnings := _Warnings())
    with closing(Workers(jobs, scheduler)) as workers:
        workers.start(invocation.config)
        with PROCESS_LOCK:  # these are slow, so they come only once the workers are loading too
            from reportgen.api.diagnosed import Diagnosis
            from reportgen.formats.json.encoding import model_json, report_json
            from reportgen.results.checks import worst
            from reportgen.runner.pipeline import run_config
        run_config(invocation, workers, outcome, keep_results=True)
    document, title, style = outcome.document, invocation.config.title, invocation.config.style
    return RunResult(
        status=outcome.status,
        verdict=worst(report.verdict for report in outcome.reports) if outcome.reports else "error",
        folder=invocation.folder,
        failures=tuple(outcome.failures),
        warnings=tuple(warnings.heard),
        sent=outcome.sent,
        models=tuple(Diagnosis(result, title, invocation.created, style) for result in outcome.results),
        groups=tuple(outcome.reports) if invocation.config.by else (),
        _json=report_json(document, map(model_json, outcome.results))
        if document
        else outcome.files.get("results.json"),
        _html=outcome.files.get("report.html" if document else "index.html"),
    )


def diagnose(formula: str, frame: Frame, **model_keys: Any) -> Diagnosis:
    """Fit and check one model on a pandas or polars DataFrame or an Arrow table, which is left untouched.

    `model_keys` are a model's keys in the config, such as `weights`, `order` and `predict`, and `columns`.
    """
    with PROCESS_LOCK:
        from reportgen.analysis.analyse import analyse
        from reportgen.analysis.inputs import frame_input
        from reportgen.api.diagnosed import Diagnosis

    with one_blas_thread():
        result = analyse(frame_input(formula, frame, **model_keys))
    if result.error:
        raise ModelError(result.error)
    return Diagnosis(result, "Regression report", now(), Style())

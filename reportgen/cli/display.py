"""Progress for the command line: a live display on a terminal, and timestamped lines anywhere else."""

import io
import os
import re
import sys
from contextlib import suppress
from datetime import datetime
from typing import TextIO

from reportgen.runner.outcome import Progress

# Names come from the data, and must not be able to move a terminal's cursor.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Log(Progress):
    """Facts go to standard output; warnings and errors to standard error."""

    def __init__(self, quiet: bool) -> None:
        self.prefix = ""
        self._quiet = quiet
        self._warned: set[str] = set()

    def note(self, text: str) -> None:
        if not self._quiet:
            self._write(self.prefix + text, sys.stdout)

    def warning(self, text: str) -> None:
        if self.prefix + text not in self._warned:
            self._warned.add(self.prefix + text)
            self._write(f"warning: {self.prefix}{text}", sys.stderr)

    def error(self, text: str) -> None:
        self._write(f"error: {self.prefix}{text}", sys.stderr)

    def close(self) -> None:
        """Leave the terminal as it was found."""

    def _write(self, text: str, stream: TextIO) -> None:
        # A log that is closed, or on a full disk, is no reason to lose the reports.
        with suppress(OSError):
            stamp = "" if stream.isatty() else f"{datetime.now().astimezone().isoformat(timespec='seconds')} "
            stream.write("".join(f"{stamp}{_CONTROL.sub('?', line)}\n" for line in text.split("\n")))
            stream.flush()


class Live(Log):
    """A bar beneath the lines."""

    def __init__(self) -> None:
        from rich import progress

        super().__init__(quiet=False)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn("{task.completed}/{task.total}"),
            progress.TimeElapsedColumn(),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def stage(self, doing: str, steps: int | None = None) -> None:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._bar.add_task(doing, total=steps)
        self._bar.start()

    def step(self) -> None:
        self._bar.advance(self._bar.task_ids[0])

    def close(self) -> None:
        self._bar.stop()

    def _write(self, text: str, stream: TextIO) -> None:
        if stream.isatty():
            color = {"error": "red", "warning": "yellow"}[text.split(":")[0]] if stream is sys.stderr else None
            self._bar.console.out(_CONTROL.sub("?", text), style=color, highlight=False)
        else:
            super()._write(text, stream)


def open_display(*, quiet: bool) -> Log:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Live() if sys.stdout.isatty() and not quiet else Log(quiet)

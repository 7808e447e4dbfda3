"""The record of runs: one SQLite file, whose transactions survive a crash and let runs share it."""

import math
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

import msgspec

from reportgen.errors import DeliveryError
from reportgen.history.snapshot import Snapshot
from reportgen.results import Verdict

FORMAT = 1  # SQLite's user_version. Raise it, and keep reading the old, when the table or Snapshot changes.
_TREND_RUNS = 59
_WAIT_SECONDS = 60

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    report TEXT NOT NULL,
    group_name TEXT NOT NULL,
    model TEXT NOT NULL,
    created TEXT NOT NULL,
    verdict TEXT NOT NULL,
    formula TEXT NOT NULL,
    coefficients TEXT NOT NULL,
    snapshot TEXT,
    settled INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_of_model ON runs (report, group_name, model, id);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_OF_MODEL = "FROM runs WHERE report = ? AND group_name = ? AND model = ? AND id < ?"

Intervals = Mapping[str, tuple[float, float | None, float | None]]


@dataclass(frozen=True)
class Entry:
    """One model in one run."""

    created: datetime
    verdict: Verdict
    formula: str
    coefficients: Intervals  # the main ones, for the trend
    snapshot: Snapshot | None = None  # None if the model failed


@dataclass(frozen=True)
class Past:
    recent: tuple[Entry, ...] = ()  # oldest first, without their snapshots
    baseline: Entry | None = None  # the last that was fitted
    before: "Past | None" = None  # the past as the last run saw it, if that run failed and this may be its rerun


class Store:
    def __init__(self, folder: Path, report: str, rerun_since: date) -> None:
        self._path, self._report, self._rerun_since = folder / "history.sqlite", report, rerun_since
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            if not found:
                self._db.executescript(_SCHEMA)
        if found > FORMAT:
            self.close()
            raise DeliveryError(f"The history {self._path} is in format {found}, from a later reportgen. Upgrade.")

    def past(self, group: str, model: str) -> Past:
        key = (self._report, group, model)
        with self._explained():
            past = self._read(*key, math.inf)
            if past.recent and past.recent[-1].created.date() >= self._rerun_since:
                query = f"SELECT id, settled {_OF_MODEL} ORDER BY id DESC LIMIT 1"
                last, settled = self._db.execute(query, (*key, math.inf)).fetchone()
                return past if settled else replace(past, before=self._read(*key, last))
            return past

    def record(self, group: str, entries: Mapping[str, Entry]) -> None:
        """All of a report's models, or none."""
        rows = [
            (self._report, group, model, e.created.isoformat(), e.verdict, e.formula, *_texts(e))
            for model, e in entries.items()
        ]
        with self._explained(), self._db:
            self._db.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)

    def settle(self) -> None:
        """The run ended without failure, so nobody will repeat it."""
        with self._explained(), self._db:
            self._db.execute("UPDATE runs SET settled = 1 WHERE report = ? AND NOT settled", (self._report,))

    def close(self) -> None:
        self._db.close()

    def _read(self, *key: object) -> Past:
        columns = "SELECT created, verdict, formula, coefficients"
        recent = self._db.execute(f"{columns} {_OF_MODEL} ORDER BY id DESC LIMIT {_TREND_RUNS}", key).fetchall()
        fitted = self._db.execute(
            f"{columns}, snapshot {_OF_MODEL} AND snapshot IS NOT NULL ORDER BY id DESC LIMIT 1", key
        ).fetchone()
        return Past(tuple(_entry(*row) for row in reversed(recent)), fitted and _entry(*fitted))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise DeliveryError(
                f"The history {self._path} cannot be used: {error}. Check its permissions and the free space; "
                "if it is damaged, move it away to start a new one."
            ) from None


def _texts(entry: Entry) -> tuple[str, str | None]:
    snapshot = msgspec.json.encode(entry.snapshot).decode() if entry.snapshot else None
    return msgspec.json.encode(dict(entry.coefficients)).decode(), snapshot


def _entry(created: str, verdict: Verdict, formula: str, coefficients: str, snapshot: str | None = None) -> Entry:
    return Entry(
        datetime.fromisoformat(created),
        verdict,
        formula,
        msgspec.json.decode(coefficients, type=Intervals),
        msgspec.json.decode(snapshot, type=Snapshot) if snapshot else None,
    )

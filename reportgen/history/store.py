"""The record of runs: one SQLite file, whose transactions survive a crash and let runs share it."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

import msgspec

from reportgen.config.settings import EXPRESSIONS
from reportgen.core.errors import DeliveryError
from reportgen.results.checks import Verdict
from reportgen.results.snapshot import Snapshot

FORMAT = 1  # SQLite's user_version. Raise it, and keep reading the old, when a column or a key changes its meaning.
_TREND_RUNS = 59
_MOST_TOLD = 12  # earlier runs that a model is set against, each of which may take a refit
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
_COLUMNS = "SELECT id, settled, created, verdict, formula, coefficients"
_OF_MODEL = "FROM runs WHERE report = ? AND group_name = ? AND model = ? AND id < ?"

Intervals = Mapping[str, tuple[float, float | None, float | None]]
Wording = Callable[[str, str | None], str | None]  # from one of a model's keys and its text, to another text


@dataclass(frozen=True)
class RunRecord:
    """One model in one run."""

    created: datetime
    verdict: Verdict
    formula: str
    coefficients: Intervals  # the main ones, for the trend
    snapshot: Snapshot | None = None  # None if the model failed
    id: int = 0  # once it is stored
    settled: bool = True  # its run had no failure that bears on it

    def reworded(self, wording: Wording) -> "RunRecord":
        """The record holds the config's own text. A group's view of it changes with its rows, which is no news."""
        formula, snapshot = wording("formula", self.formula) or "", self.snapshot
        if snapshot:
            texts = {key: wording(key, snapshot.settings.get(key)) for key in EXPRESSIONS if key != "formula"}
            settings = {key: text for key, text in (snapshot.settings | texts).items() if text}
            snapshot = replace(snapshot, formula=formula, settings=settings)
        return replace(self, formula=formula, snapshot=snapshot)


@dataclass(frozen=True)
class Past:
    recent: tuple[RunRecord, ...] = ()  # oldest first, without their snapshots
    baseline: RunRecord | None = None  # the last that was fitted
    before: "Past | None" = None  # the past as the last run saw it, if that run failed and this may be its rerun
    told: tuple[RunRecord, ...] = ()  # the runs that the baseline's `told` names, or the latest of them

    @property
    def snapshots(self) -> dict[int, Snapshot]:
        """Those that today's fit may be set against, by their runs' ids."""
        own = {run.id: run.snapshot for run in (self.baseline, *self.told) if run and run.snapshot}
        return own | self.before.snapshots if self.before else own


class Store:
    """Rehearsals see what a real run would. Until there is one they keep their own record, which it never reads."""

    def __init__(self, folder: Path, report: str, rerun_since: date, *, rehearsal: bool = False) -> None:
        self._written_as = f"{report} (rehearsal)" if rehearsal else report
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

    def past(self, group: str, model: str, wording: Wording = lambda _, text: text) -> Past:
        with self._explained():
            key, wording = (self._read_as(group, model), group, model), cache(wording)
            past = self._read(key, math.inf, wording)
            if past.recent and not (last := past.recent[-1]).settled and last.created.date() >= self._rerun_since:
                return replace(past, before=self._read(key, last.id, wording))
            return past

    def record(self, group: str, entries: Mapping[str, RunRecord]) -> None:
        """All of a report's models, or none."""
        with self._explained(), self._db:
            rows = [
                (self._written_as, group, model, e.created.isoformat(), e.verdict, e.formula, *_texts(e))
                for model, e in entries.items()
                if self._read_as(group, model) == self._written_as
            ]
            self._db.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)

    def settle(self, groups: Iterable[str]) -> None:
        """Nothing failed for these, so nobody will repeat their run."""
        change = "UPDATE runs SET settled = 1 WHERE report = ? AND group_name = ? AND NOT settled"
        with self._explained(), self._db:
            self._db.executemany(change, [(self._report, group) for group in groups])

    def close(self) -> None:
        self._db.close()

    def _read_as(self, group: str, model: str) -> str:
        real = self._db.execute(f"SELECT 1 {_OF_MODEL} LIMIT 1", (self._report, group, model, math.inf)).fetchall()
        return self._report if real else self._written_as

    def _read(self, key: tuple[str, str, str], before: float, wording: Wording) -> Past:
        def latest(columns: str, condition: str, most: int) -> list[RunRecord]:
            query = f"{columns} {_OF_MODEL} AND {condition} ORDER BY id DESC LIMIT {most}"
            return [_entry(*row).reworded(wording) for row in self._db.execute(query, (*key, before)).fetchall()]

        def fitted(condition: str, most: int = 1) -> list[RunRecord]:
            return latest(f"{_COLUMNS}, snapshot", f"snapshot IS NOT NULL AND {condition}", most)

        recent, last = tuple(reversed(latest(_COLUMNS, "1", _TREND_RUNS))), next(iter(fitted("1")), None)
        if not (last and last.snapshot):
            return Past(recent)
        told = last.snapshot.told
        if told is None:  # among such records, only a settled one is sure not to be a rehearsal's
            told = {subject: entry.id for entry in fitted("settled") for subject in last.snapshot.subjects}
            last = replace(last, snapshot=replace(last.snapshot, told=told))
        earlier = ", ".join(map(str, set(told.values()) - {last.id}))
        return Past(recent, last, told=tuple(fitted(f"id IN ({earlier})", _MOST_TOLD)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise DeliveryError(
                f"The history {self._path} cannot be used: {error}. Check its permissions and the free space; "
                "if it is damaged, move it away to start a new one."
            ) from None


def _texts(entry: RunRecord) -> tuple[str, str | None]:
    snapshot = msgspec.json.encode(entry.snapshot).decode() if entry.snapshot else None
    return msgspec.json.encode(dict(entry.coefficients)).decode(), snapshot


def _entry(
    id: int, settled: int, created: str, verdict: Verdict, formula: str, coefficients: str, snapshot: str | None = None
) -> RunRecord:
    return RunRecord(
        datetime.fromisoformat(created),
        verdict,
        formula,
        msgspec.json.decode(coefficients, type=Intervals),
        msgspec.json.decode(snapshot, type=Snapshot) if snapshot else None,
        id,
        bool(settled),
    )

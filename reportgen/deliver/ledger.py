"""The delivery log: who has which findings, so that a rerun sends only what is missing."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from reportgen.core.errors import DeliveryError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sent (recipient TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, day TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS owed (recipient TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS unfinished (report TEXT PRIMARY KEY);
"""


class Ledger:
    """A mail is named by its group, or None for a single report or the overview."""

    def __init__(self, folder: Path, report: str, today: date, rerun_since: date) -> None:
        self._path, self._report = folder / ".reportgen-deliveries", report
        self._today, self._lately = today.isoformat(), rerun_since.isoformat()
        self._served: list[tuple[str]] = []
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=60)
            self._db.executescript(_SCHEMA)
        # The last run was stopped, or its server failed.
        self.resuming = self._holds("unfinished WHERE report = ?", self._report)

    def begun(self) -> None:
        self._change("INSERT OR IGNORE INTO unfinished VALUES (?)", [(self._report,)])

    def has(self, mail: str | None, address: str, fingerprint: str, *, lately: bool) -> bool:
        """Whether these findings were delivered today; or, with `lately`, within the days that a rerun may take."""
        rows = "sent WHERE recipient = ? AND fingerprint = ? AND day BETWEEN ? AND ?"
        since = self._lately if lately else self._today
        return self._holds(rows, self._key(mail, address), fingerprint, since, self._today)

    def is_open(self, mail: str | None) -> bool:
        """Whether this mail missed someone when it was last sent."""
        return self._holds("unfinished WHERE report = ?", self._key(mail, ""))

    def set_open(self, mail: str | None, missed: bool) -> None:
        change = "INSERT OR IGNORE INTO unfinished VALUES (?)" if missed else "DELETE FROM unfinished WHERE report = ?"
        self._change(change, [(self._key(mail, ""),)])

    def is_owed(self, mail: str | None, address: str) -> bool:
        return self._holds("owed WHERE recipient = ?", self._key(mail, address))

    def owe(self, mail: str | None, addresses: Sequence[str]) -> None:
        self._change("INSERT OR IGNORE INTO owed VALUES (?)", [(self._key(mail, address),) for address in addresses])

    def served(self, mail: str | None, addresses: Sequence[str]) -> None:
        """They have this run's findings, whichever run sent them."""
        keys = [(self._key(mail, address),) for address in addresses]
        self._change("DELETE FROM owed WHERE recipient = ?", keys)
        self._served += keys

    def delivered(self, mail: str | None, addresses: Sequence[str], fingerprint: str) -> None:
        rows = [(self._key(mail, address), fingerprint, self._today) for address in addresses]
        self._change("INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", rows)
        self.served(mail, addresses)

    def finished(self) -> None:
        """What an earlier day sent now counts as today's, so that one more run today doubles nothing."""
        self._change("UPDATE sent SET day = ? WHERE recipient = ?", [(self._today, *key) for key in self._served])
        self._change("DELETE FROM unfinished WHERE report = ?", [(self._report,)])

    def close(self) -> None:
        self._db.close()

    def _key(self, mail: str | None, address: str) -> str:
        """A hash, because output folders get shared and must not give away addresses."""
        return hashlib.sha256(json.dumps([self._report, mail, address.lower()]).encode()).hexdigest()

    def _holds(self, rows: str, *values: str) -> bool:
        with self._explained():
            return bool(self._db.execute(f"SELECT 1 FROM {rows}", values).fetchone())

    def _change(self, statement: str, rows: Iterable[tuple[str, ...]]) -> None:
        with self._explained(), self._db:
            self._db.executemany(statement, rows)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            advice = "Free some space; if it is damaged, delete it."
            raise DeliveryError(f"The delivery log {self._path} cannot be used: {error}. {advice}") from None

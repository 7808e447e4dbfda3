"""The delivery log: who has which findings, so that a rerun sends only what is missing."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from reportgen.errors import DeliveryError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sent (recipient TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, day TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS owed (recipient TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS unfinished (report TEXT PRIMARY KEY);
"""


class Ledger:
    """A mail is named by its group, or None for a single report or the overview."""

    def __init__(self, folder: Path, report: str, today: date) -> None:
        self._path, self._report, self._today = folder / ".reportgen-deliveries", report, today.isoformat()
        try:
            self._db = sqlite3.connect(self._path, timeout=60)
            self._db.executescript(_SCHEMA)
            self._resuming = bool(self._db.execute("SELECT 1 FROM unfinished WHERE report = ?", (report,)).fetchone())
        except sqlite3.Error as error:
            raise self._unusable(error) from None
        self._change("INSERT OR IGNORE INTO unfinished VALUES (?)", [(report,)])

    def has(self, mail: str | None, address: str, fingerprint: str) -> bool:
        """The same findings count as delivered on the same day, and on later ones until a run ends without failure."""
        query = "SELECT day FROM sent WHERE recipient = ? AND fingerprint = ?"
        found = self._db.execute(query, (self._key(mail, address), fingerprint)).fetchone()
        return bool(found) and (self._resuming or found[0] == self._today)

    def is_owed(self, mail: str | None, address: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM owed WHERE recipient = ?", (self._key(mail, address),)).fetchone())

    def owe(self, mail: str | None, addresses: Sequence[str]) -> None:
        self._change("INSERT OR IGNORE INTO owed VALUES (?)", [(self._key(mail, address),) for address in addresses])

    def delivered(self, mail: str | None, addresses: Sequence[str], fingerprint: str) -> None:
        keys = [self._key(mail, address) for address in addresses]
        self._change("INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", [(key, fingerprint, self._today) for key in keys])
        self._change("DELETE FROM owed WHERE recipient = ?", [(key,) for key in keys])

    def finished(self) -> None:
        self._change("DELETE FROM unfinished WHERE report = ?", [(self._report,)])

    def close(self) -> None:
        self._db.close()

    def _key(self, mail: str | None, address: str) -> str:
        """A hash, because output folders get shared and must not give away addresses."""
        return hashlib.sha256(json.dumps([self._report, mail, address.lower()]).encode()).hexdigest()

    def _change(self, statement: str, rows: Iterable[tuple[str, ...]]) -> None:
        try:
            with self._db:
                self._db.executemany(statement, rows)
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, error: sqlite3.Error) -> DeliveryError:
        return DeliveryError(f"The delivery log {self._path} cannot be used: {error}. Free some space, or delete it.")

"""A config's mistakes, gathered so that they can all be shown at once."""

from reportgen.config.settings import Places
from reportgen.core.wording import count

MOST_SHOWN = 50


class Problems:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.found: dict[str, float] = {}  # each with its line
        self.keys: set[str] = set()

    def add(self, key: str, message: str) -> None:
        self.keys.add(key)
        self.found[f"{self.places.of(key)}: {message}"] = self.places.line(key)

    def __bool__(self) -> bool:
        return bool(self.found)

    def __str__(self) -> str:
        lines = sorted(self.found, key=self.found.__getitem__)
        if len(lines) == 1:
            return lines[0]
        rest = [f"and {len(lines) - MOST_SHOWN:,} more."] if len(lines) > MOST_SHOWN else []
        return "\n  ".join([f"{count(len(lines), 'problem')}:", *lines[:MOST_SHOWN], *rest])

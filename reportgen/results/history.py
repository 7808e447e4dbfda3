"""What a run says of the runs before it."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Change:
    kind: str
    summary: str


@dataclass(frozen=True)
class Trend:
    """One coefficient over the recorded runs, this one last."""

    term: str
    dates: tuple[datetime, ...]
    estimate: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class History:
    last_run: datetime | None = None
    changes: tuple[Change, ...] = ()
    forecast: str = ""  # how well the last model predicts today's rows
    trends: tuple[Trend, ...] = ()

"""How long mail waits: to keep under a server's rate limit, and before each further try."""

from collections import deque
from collections.abc import Mapping

from reportgen.deliver.refusal import Refusal

QUICK_TRIES = 3  # further ones, after a fault that is no limit
LONGEST_PAUSE = 30  # seconds
_MINUTE = 61  # with a second to spare, for a server that counts in whole ones


class Pace:
    """So many mails go at once, and no more within any minute."""

    def __init__(self, per_minute: int) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)

    def delay(self, now: float) -> float:
        return max(self._times[0] + _MINUTE - now, 0) if len(self._times) == self._times.maxlen else 0

    def count(self, now: float) -> None:
        self._times.append(now)


class Patience:
    """Pauses of 1, 2, 4 and so on seconds, which add up to at most `max_wait` while a mail gets nowhere."""

    def __init__(self, max_wait: float) -> None:
        self._max_wait = max_wait
        self._outlasted: set[str] = set()  # limits that a mail waited for in vain. Hundreds must not each do so.
        self.start_afresh()

    def start_afresh(self) -> None:
        self._waited, self._pause, self._faults = 0.0, 0.5, 0

    def all_is_well(self) -> None:
        self._outlasted.clear()

    def pause_after(self, refused: Mapping[str, Refusal]) -> float | None:
        """None if another try is of no use."""
        hopeful = [one for one in refused.values() if one.temporary and one.limit not in self._outlasted]
        limits = {one.limit for one in hopeful if one.limit}
        self._faults += not limits
        if self._waited >= self._max_wait:
            self._outlasted |= limits
            return None
        if not hopeful or self._faults > QUICK_TRIES:
            return None
        self._pause = min(2 * self._pause, LONGEST_PAUSE, self._max_wait - self._waited)
        self._waited += self._pause
        return self._pause

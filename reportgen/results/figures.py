"""An effect in the units that a reader is told, and the digits that its range supports."""

import math
from typing import NamedTuple, Protocol

from reportgen.core.wording import decimals_for

MOST_DIGITS = 5  # however narrow the interval


class Figure(NamedTuple):
    estimate: float
    low: float
    high: float
    unit: str = ""  # "%", a currency's sign, "percentage points" or the response's own
    ruling: str = ""  # a key of VERDICT_WORDS, if it has been judged


class Ranged(Protocol):
    @property
    def estimate(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def is_clear(found: Ranged) -> bool:
    """Whether the change can be told from zero. With no interval, the estimate is all there is to say."""
    return found.estimate != 0 and not found.low <= 0 <= found.high


def decimals_of(found: Ranged) -> int:
    """As many as its range supports."""
    width, estimate = found.high - found.low, found.estimate
    if not 0 < width < math.inf:
        return decimals_for(estimate, 3)
    if not is_clear(found):
        return decimals_for(width)
    # Two digits of the range's width, or one where that would take the estimate past three.
    needed = max(min(decimals_for(width), decimals_for(estimate, 3)), decimals_for(width, 1), decimals_for(estimate))
    return min(needed, decimals_for(estimate, MOST_DIGITS))


def off_zero(limit: float, decimals: int) -> int:
    """Up to three decimals more, so that a range shows on which side of zero it ends."""
    return next((finer for finer in range(decimals, decimals + 4) if round(limit, finer)), decimals)

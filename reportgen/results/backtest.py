"""Today's rows beside an earlier run's model, as numbers that can be compared with no fit at hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.results.snapshot import Measured, Snapshot


class Pair(NamedTuple):
    """One quantity in the two runs."""

    was: Measured
    now: Measured
    rounding: float  # a difference this small is the arithmetic's


@dataclass(frozen=True)
class Backtest:
    """Today's fit on the earlier run's coding, and the earlier model's predictions of today's rows."""

    coefficients: Mapping[str, Pair]  # those that both runs determine, less the intercept
    level: Pair | None  # the prediction at the earlier run's mean design row
    level_undone: tuple[float, float]  # then and now, on the response's own scale
    error: float  # this and the next two are as in Snapshot
    error_noise: float
    df: float
    rounding: float  # of the response
    rows: int  # those that the earlier model can predict
    miss: float  # the root mean square of its misses
    bias: float  # their mean
    log_of_base: float | None  # if the response is a logarithm, so that a difference is told as a percentage


@dataclass(frozen=True)
class Retrospect:
    """All that the history needs of today's fit. An earlier run goes by its id."""

    snapshot: Snapshot
    backtests: Mapping[int, Backtest]  # none for a run with another formula, or with this very fit
    obstacles: Mapping[int, str]  # why today's rows cannot be coded as that run's were

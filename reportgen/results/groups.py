"""What a model says of the groups that it absorbs, or takes as random."""

import math
from dataclasses import dataclass

from reportgen.core.arrays import Floats


@dataclass(frozen=True)
class RandomTerm:
    group: str  # "class:school" for classes within schools
    term: str  # "Intercept", or a slope's
    sd: float
    levels: int
    correlation: float = math.nan  # of a slope, with the first term of its group


@dataclass(frozen=True)
class GroupEffects:
    """Each level's departure from the average, on the coefficients' scale, from lowest to highest."""

    group: str
    term: str
    random: bool  # or else absorbed, and then the ranges are NaN
    total: int  # of levels. If they are many, those below are the extremes and an even spread of the rest
    ranks: Floats  # from 0, among all the levels
    levels: tuple[str, ...]
    estimate: Floats
    low: Floats
    high: Floats

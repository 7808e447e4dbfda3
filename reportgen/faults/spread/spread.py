"""A change in the errors' spread: its columns, its price and its size."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.diagnosis.fault import VaryingSpread
from reportgen.diagnosis.predictors import FITTED, Predictor
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import PARSIMONY, chi_squared
from reportgen.diagnosis.working import Working

SpreadForm = Literal["linear", "log", "bulge", "levels"]

SPREAD_LEVEL = 0.008  # shared among the predictors and the forms tried
SPREAD_RATIO = 1.8  # widest over narrowest standard deviation: 95% intervals cover about 87% at the wide end
SPREAD_PART_RATIO = 1.3  # the same, for each further column along which the spread changes
# A level with fewer rows says too little about its own spread.
FEWEST_FOR_SPREAD = 5
FEW_LEVELS = 8  # with more, the widest and the narrowest are partly chance
TAIL = 0.05  # the spread's range is taken between this share of the rows and its complement


@dataclass(frozen=True)
class Spread(VaryingSpread):
    form: SpreadForm
    along: str  # a predictor, the fitted values, the order or the weights

    @property
    def checks(self) -> tuple[str, ...]:
        return ("homoscedasticity",)

    @property
    def drivers(self) -> tuple[str, ...]:
        return (self.along,)

    def columns(self, working: Working, fitted: Floats) -> tuple[Predictor, Floats]:
        driver = Predictor("", (), fitted) if self.along == FITTED else working.spread_drivers[self.along]
        if self.form == "levels":
            return driver, driver.dummies[:, spread_levels(driver)]
        x = driver.clipped(0.01)
        if self.form == "log" and driver.quantile(0.01) > 0:  # fitted values move, and may no longer have a log
            return driver, np.log(x)[:, None]
        x = x - driver.quantile(0.5)
        return driver, np.column_stack([x, x * x]) if self.form == "bulge" else x[:, None]


def spread_levels(driver: Predictor) -> list[int]:
    """The levels that get a spread of their own. Rare ones share that of the commonest."""
    counts = np.bincount(driver.values.astype(int), minlength=len(driver.levels))
    return [level for level, rows in enumerate(counts) if rows >= FEWEST_FOR_SPREAD and level != counts.argmax()]


def spread_price(working: Working, columns: int) -> float:
    searched = len(working.spread_drivers) + (len(working.predictors) != 1)
    level = SPREAD_LEVEL / (searched * (1.3 if columns == 1 else 4))
    # The likelihood ratio of a variance runs a little high on few rows.
    return chi_squared(columns, level) * (1 + 3 / working.n) + PARSIMONY * working.n * (columns - 1)


def spread_ratio(refit: Refit, spread: VaryingSpread) -> float:
    """The widest standard deviation over the narrowest, along one driver."""
    part = refit.parts[spread]
    if part.driver.distinct == 2 or 0 < len(part.driver.levels) <= FEW_LEVELS:
        return math.exp(min(float(np.ptp(part.log_spread)), 7))
    return refit.memory.once(spread, lambda: _central_ratio(part.log_spread[refit.kept]))


def overall_ratio(refit: Refit) -> float:
    together = [_central_ratio(np.log(refit.spread[refit.kept]))] if len(refit.parts) > 1 else []
    return max([*(spread_ratio(refit, spread) for spread in refit.parts), *together])


def _central_ratio(log_spread: Floats) -> float:
    tail = int(TAIL * len(log_spread))
    low, high = np.partition(log_spread, [tail, -1 - tail])[[tail, -1 - tail]].tolist()
    return math.exp(min(high - low, 7))

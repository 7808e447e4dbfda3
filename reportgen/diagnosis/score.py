"""One scale on which all sets of faults compete: minus twice the log likelihood, plus each fault's price.

A fault's price is the gain that chance alone would give it at its level of evidence, so a set that scores lower
with a fault than without has passed that fault's test, with every other fault allowed for.
"""

import math
from collections.abc import Sequence
from functools import cache

from scipy import special

from reportgen.core.memory import Memory
from reportgen.diagnosis.fault import Fault, FaultSet
from reportgen.diagnosis.generalised import generalised_refit
from reportgen.diagnosis.refit import Refit, linear_refit
from reportgen.diagnosis.working import Working

# For each row and extra parameter. However many the rows, a richer form must then add 0.4% to what is explained.
PARSIMONY = 0.004
STACKING = 80.0  # for each pair of faults, over the rows: few rows can be fitted by almost any several patches
HINT_LEVEL = 0.1  # the eye sees it, and the rows cannot settle it
DECISIVE = 8.0  # in units of the score: odds of about 50 to 1


class Priced:
    """What the score asks of a kind of fault."""

    def price(self, refit: Refit) -> float:
        """Of all its faults in the refit's set."""
        return 0

    def matters(self, refit: Refit, fault: Fault) -> bool:
        """Whether a fault is large enough. True of one of another kind."""
        return True

    def left_in_errors(self, refit: Refit) -> str | None:
        """The check that the refit's errors still fail, for a fault that no refit takes out."""
        return None


def refitted(working: Working, fault_set: FaultSet) -> Refit:
    return linear_refit(working, fault_set) if working.fit.linear else generalised_refit(working, fault_set)


class Scorer:
    """Sets of faults tried on one working problem, each refitted and scored once."""

    def __init__(self, working: Working, kinds: Sequence[Priced]) -> None:
        self.working, self.memory, self._kinds = working, Memory(), kinds

    def forget(self) -> None:
        """Frees the refits. Any that is asked for again is made again."""
        self.memory.clear()
        self.working.memory.clear()

    def refit(self, fault_set: FaultSet) -> Refit:
        return self.memory.once(("refit", fault_set), lambda: refitted(self.working, fault_set))

    def score(self, fault_set: FaultSet) -> float:
        return self.memory.once(("score", fault_set), lambda: self._score(self.refit(fault_set)))

    def matters(self, fault_set: FaultSet, fault: Fault) -> bool:
        return all(kind.matters(self.refit(fault_set), fault) for kind in self._kinds)

    def left_in_errors(self, fault_set: FaultSet) -> str | None:
        return next(filter(None, (kind.left_in_errors(self.refit(fault_set)) for kind in self._kinds)), None)

    def _score(self, refit: Refit) -> float:
        patches = sum(fault.patches > 0 for fault in refit.fault_set)
        stacking = STACKING * math.comb(patches, 2) / self.working.n
        return refit.deviance + sum(kind.price(refit) for kind in self._kinds) + stacking


@cache
def chi_squared(df: int, level: float) -> float:
    return float(special.chdtri(df, level))


def critical_gain(columns: int, df: int, level: float) -> float:
    """The gain in deviance at which the F test of added columns reaches this level."""
    return -df * math.log(special.betaincinv((df - columns) / 2, columns / 2, level)) if df > columns else math.inf

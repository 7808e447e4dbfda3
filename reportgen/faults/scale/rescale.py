"""The model holds on another scale: which scales are tried."""

from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.diagnosis.fault import FaultSet, NewScale, without
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.working import Layout, Working
from reportgen.formula.syntax import quote

POWERS = (0.5, 1 / 3, -0.5, -1.0, 2.0)
WORTH_LOGGING = 1.3  # largest over smallest: in a narrower range a log is nearly a straight line
FEW_VALUES = 7  # a predictor with no more, such as a number of rooms, is left as it is
SKEWED = 2.0  # the upper half of the range, from the median, over the lower


@dataclass(frozen=True)
class Rescale(NewScale):
    """A power of the response, of which 0 is its log, and logs of some predictors."""

    power: float
    shift: float = 0.0
    logged: tuple[str, ...] = ()

    @property
    def drivers(self) -> tuple[str, ...]:
        return self.logged

    @property
    def patches(self) -> float:
        return {0: 0, 0.5: 0.5}.get(self.power, 2.5)

    def layout(self, working: Working) -> Layout:
        y = self._rescaled(working)
        if not self.logged:
            return working.with_response(working.layout, y)
        sample = working.sample
        x = sample.x.copy(order="F") if working.index is None else working.take(sample.x)
        for name in self.logged:
            values, text = working.predictors[name].values, working.predictors[name].text
            holding = [j for term in sample.terms for part in term.factors if part.text == text for j in term.columns]
            x[:, holding] *= (np.log(values) / values)[:, None]
        return working.layout_of(x, y)

    def _rescaled(self, working: Working) -> Floats:
        """Box and Cox's form, in which likelihoods on different scales can be compared."""
        middle, shifted = self._geometric_mean(working), working.y + self.shift
        if working.sample.intercept:
            ratio = shifted / middle
            shape: Floats = np.log(ratio) if self.power == 0 else (ratio**self.power - 1) / self.power
        else:
            shape = np.log(shifted) if self.power == 0 else (shifted / middle) ** self.power / self.power
        return middle * shape

    def restored(self, working: Working, values: Floats) -> Floats:
        middle, centred = self._geometric_mean(working), working.sample.intercept
        if self.power == 0:
            shifted: Floats = np.exp(values / middle) * (middle if centred else 1)
        else:
            shifted = middle * np.maximum(values / middle * self.power + centred, 1e-9) ** (1 / self.power)
        return shifted - self.shift

    def _geometric_mean(self, working: Working) -> float:
        return float(np.exp(np.log(working.y + self.shift).mean()))


def response_shift(working: Working) -> float | None:
    """What to add before taking the response's log; None if it should be left on its scale."""
    sample = working.sample
    variables, least = sample.response.variables, float(sample.y.min())
    if (
        least < 0
        or sample.binary
        or sample.rating
        or sample.offset is not None
        or sample.weights is not None
        or sample.response.text != quote(variables[0])
    ):
        return None
    if not working.data.has_constant:  # the fit on a log scale would depend on the response's units
        return None
    if least > 0:
        return 0.0
    smallest = float(sample.y[sample.y > 0].min())
    return 1.0 if (working.y == working.y.round()).all() and smallest < 10 else float(f"{smallest / 2:.1g}")


def loggable(working: Working, *, skewed: bool) -> tuple[str, ...]:
    return tuple(
        name
        for name, x in working.predictors.items()
        if x.plain and x.distinct > FEW_VALUES and 0 < WORTH_LOGGING * x.smallest < x.quantile(1)
        if not skewed or x.quantile(1) - x.quantile(0.5) > SKEWED * (x.quantile(0.5) - x.smallest)
    )


def rescalings(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    """The account on each scale worth trying, best first: logs of the response, and then any power that beats them."""
    working, shift = scorer.working, response_shift(scorer.working)
    if shift is None:
        return []
    base = without(fault_set, Rescale)

    def cost(rescale: Rescale) -> float:
        return scorer.refit(base | {rescale}).deviance

    choices = dict.fromkeys([(), loggable(working, skewed=True), loggable(working, skewed=False)])
    logs = sorted((Rescale(0, shift, logged) for logged in choices), key=cost)
    best = min((Rescale(power, shift) for power in POWERS), key=cost)
    return [base | {rescale} for rescale in ([best, *logs] if cost(best) < cost(logs[0]) else logs)]

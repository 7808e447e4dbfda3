"""How a change on the formula's scale is told to a reader: in the response's own units, or as a percentage."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.effects.sentences import Units, chance_of, is_chance
from reportgen.formula.sample import Sample
from reportgen.models.fit import Fit

_LOG_OF_BASE = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}


@dataclass(frozen=True)
class Response:
    fit: Fit
    units: Units
    label: str
    # What equal steps on the formula's scale amount to: equal differences, equal ratios, or neither. A chance
    # through a link is neither, and its changes are averaged over the rows.
    scale: Literal["linear", "relative", "bent", "chance"]
    slope: float = 1.0  # along the linear predictor, of the response if "linear" and of its log if "relative"

    def slope_on(self, scale: str) -> float | None:
        return self.slope if (scale, self.scale) in (("difference", "linear"), ("log_ratio", "relative")) else None

    def change(self, start: Floats, step: Floats) -> Floats:
        if self.scale == "relative":
            percent: Floats = 100 * np.expm1(self.slope * step)
            return percent
        return self.fit.to_response(start + step) - self.fit.to_response(start)


def describe_response(fit: Fit, names: Names) -> Response:
    sample, node = fit.sample, fit.sample.recipe.formula.response.within("I")
    variable = sample.response.variables[0] if sample.undoable else None
    if fit.family.traits.response == "chance":
        return Response(fit, Units(names, variable, chance=True), _chance(sample, names), "chance")
    units = Units(names, variable, fit.linear and is_chance(sample.y) and (variable is None or node.word == variable))
    if units.chance:
        return Response(fit, units, _chance(sample, names), "linear")
    if variable is None:
        if fit.linear and node.operator in _LOG_OF_BASE:
            return Response(fit, units, node.args[0].within("I").plain, "relative", _LOG_OF_BASE[node.operator])
        return Response(fit, units, node.plain, "linear" if fit.linear else "relative")
    label = names.prose(variable)
    points = np.linspace(sample.y.min(), sample.y.max(), 4) if fit.linear else np.log(sample.y.mean()) + np.arange(4.0)
    own = fit.to_response(points)
    if is_straight(points, own):
        return Response(fit, units, label, "linear", float((own[-1] - own[0]) / (points[-1] - points[0])))
    if own.min() > 0 and is_straight(points, np.log(own)):
        return Response(fit, units, label, "relative", math.log(own[-1] / own[0]) / (points[-1] - points[0]))
    return Response(fit, units, label, "bent")


def _chance(sample: Sample, names: Names) -> str:
    node = sample.recipe.formula.response.within("I", "C")
    if sample.spec.trials:
        return f"the share of {names.prose(sample.spec.trials)} counted in {names.prose(node.word or node.plain)}"
    if sample.event:
        return f"the chance that {names.prose(node.word)} is “{sample.event}”"
    return chance_of(names, node.word if node.kind == "name" else None, node.plain)


def is_straight(x: Floats, values: Floats) -> bool:
    """Whether values, with x along their last axis, lie on straight lines but for rounding."""
    first, last = values[..., :1], values[..., -1:]
    line = first + (last - first) * (x - x[0]) / (x[-1] - x[0])
    rounding = 1e-9 * np.abs(last - first) + 1e-13 * np.abs(first)
    return bool((np.abs(values - line) <= rounding).all())

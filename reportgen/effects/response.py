"""How a change on the formula's scale is told to a reader: in the response's own units, or as a percentage."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.effects.sentences import Units, chance_of, is_chance
from reportgen.formula.sample import Sample

_LOG_OF_BASE = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}


@dataclass(frozen=True)
class Response:
    sample: Sample
    units: Units
    label: str
    # What equal steps on the formula's scale amount to: equal differences, equal ratios, or neither.
    scale: Literal["linear", "relative", "bent"]
    log_of_base: float = 1.0

    def change(self, start: Floats, step: Floats) -> Floats:
        if self.scale == "relative":
            percent: Floats = 100 * np.expm1(self.log_of_base * step)
            return percent
        return self.sample.undo(start + step) - self.sample.undo(start)


def describe_response(sample: Sample, names: Names) -> Response:
    node = sample.recipe.formula.response.within("I")
    variable = sample.response.variables[0] if sample.undoable else None
    units = Units(names, variable, is_chance(sample.y) and (variable is None or node.word == variable))
    if units.chance:
        return Response(sample, units, chance_of(names, variable, node.plain), "linear")
    if variable is None:
        if node.operator in _LOG_OF_BASE:
            return Response(sample, units, node.args[0].within("I").plain, "relative", _LOG_OF_BASE[node.operator])
        return Response(sample, units, node.plain, "linear")
    label = names.prose(variable)
    points = np.linspace(sample.y.min(), sample.y.max(), 4)
    own = sample.undo(points)
    if is_straight(points, own):
        return Response(sample, units, label, "linear")
    if own.min() > 0 and is_straight(points, np.log(own)):
        return Response(sample, units, label, "relative", math.log(own[-1] / own[0]) / (points[-1] - points[0]))
    return Response(sample, units, label, "bent")


def is_straight(x: Floats, values: Floats) -> bool:
    """Whether values, with x along their last axis, lie on straight lines but for rounding."""
    first, last = values[..., :1], values[..., -1:]
    line = first + (last - first) * (x - x[0]) / (x[-1] - x[0])
    rounding = 1e-9 * np.abs(last - first) + 1e-13 * np.abs(first)
    return bool((np.abs(values - line) <= rounding).all())

"""What is asked of a model: for each predictor, the change in the response that goes with one change in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.effects.average import Scale, average_change
from reportgen.effects.axis import MOST_CURVES, Axis, Move
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.formula.sample import MANY_LEVELS
from reportgen.models.contrast import Contrasts


@dataclass(frozen=True)
class Question:
    """It is set by the model as typed, and put to every alternative in the same words."""

    variable: str
    step: Move
    scale: Scale
    held: Mapping[str, float] = field(default_factory=dict)  # a moderator at one of its values
    condition: str = ""

    def put_to(self, reference: ReferenceGrid) -> Contrasts:
        """NaN if this fit cannot answer it."""
        present = all(name in reference.terms for name in (self.variable, *self.held))
        fixed = [*self.held, self.variable] if self.step.kind == "fixed" else [*self.held]
        if not present or not all(map(reference.shares, fixed)):
            return Contrasts(np.array([np.nan]), np.array([np.nan]), 1.0)
        return average_change(reference, self.variable, self.step, self.scale, self.held)


def average_steps(reference: ReferenceGrid, name: str) -> list[Move]:
    """A factor of many levels is there to be allowed for, unless the question is about it."""
    axis = reference.axis(name)
    if axis.column.kind == "text":
        asked = reference.sample.spec.focus or not reference.has_others(name)
        return axis.level_steps() if len(axis.column.levels) <= MANY_LEVELS or asked else []
    if axis.ends[0] == axis.ends[1]:
        return []
    spec = reference.names.spec(name)
    if axis.two_valued and not spec.step:
        return [replace(axis.switch_step(), size=axis.ends[1] - axis.ends[0])]
    logged = reference.shapes(name, axis.sample) == {"log"} and (spec.ratio or not spec.step)
    return [axis.ratio_step() if logged else axis.unit_step]


def questions(typed: ReferenceGrid, leading: ReferenceGrid, name: str, *, detailed: bool) -> Iterator[Question]:
    """The average effect, and then how it varies in the leading fit: with a moderator, or along a curve."""
    scale: Scale = "log_ratio" if typed.response.scale == "relative" else "difference"
    steps, axis = average_steps(typed, name), typed.axis(name)
    yield from (Question(name, step, scale) for step in steps)
    if not (detailed and 0 < len(steps) < MOST_CURVES and name in leading.terms and leading.shares(name)):
        return
    if moderator := next(iter(leading.moderators(name)), None):
        by = leading.axis(moderator)
        for setting in by.settings_shared_by(axis):
            condition = f"where {by.label} is {by.text(setting)}"
            yield from (Question(name, step, scale, {moderator: setting}, condition) for step in steps)
    elif steps[0].kind != "fixed" and leading.shapes(name) != {"plain" if steps[0].kind == "shift" else "log"}:
        rows = leading.rows({name: axis.grid()})
        yield from (Question(name, step, scale) for step in stretches(axis, axis.landmarks, rows @ leading.fit.beta))


def stretches(axis: Axis, landmarks: Sequence[float], values: Floats | None) -> list[Move]:
    """From low to middling and on to high, or split where the curve with these values on the grid turns."""
    low, *middle, high = landmarks
    if values is not None and (turn := _turning_point(axis.grid(), values, low, high)) is not None:
        middle = [axis.rounded(turn)]
    stops = sorted({low, *middle, high})
    return list(map(axis.move, stops, stops[1:]))


def _turning_point(grid: Floats, values: Floats, low: float, high: float) -> float | None:
    """The peak or trough between two values, if there is one. A step across it would hide both slopes."""
    inside = (grid >= low) & (grid <= high) & np.isfinite(values)
    grid, values = grid[inside], values[inside]
    if len(grid) < 3:
        return None
    beyond = np.maximum(values - values[[0, -1]].max(), values[[0, -1]].min() - values)
    return float(grid[beyond.argmax()]) if beyond.max() > 0.05 * np.ptp(values) else None

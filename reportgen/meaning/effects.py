"""What a model says about each predictor. Every effect is the difference between two design rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.fit.result import Fit
from reportgen.formula.sample import Sample
from reportgen.meaning.axis import Axis, Step
from reportgen.meaning.response import Response, describe_response, is_straight
from reportgen.meaning.sentences import is_clear
from reportgen.meaning.story import Finding, Form, Story, tell
from reportgen.meaning.surface import Surface, value_and_reach
from reportgen.results import Contrast, Curve, Effect
from reportgen.wording import Names


@np.errstate(all="ignore")
def effects(fit: Fit, names: Names, variables: Sequence[str], like: Sample | None = None) -> tuple[Effect, ...]:
    """With `like`, another model's sample, steps and settings are that model's, so that the two can be compared."""
    surface, response = Surface(fit, names, like or fit.sample), describe_response(fit.sample, names)
    predictors = {name for term in fit.sample.terms for name in term.variables}
    present = [name for name in variables if name in predictors]
    return tuple(_effect(surface, response, name, first=name == present[0]) for name in present)


def _effect(surface: Surface, response: Response, name: str, *, first: bool) -> Effect:
    axis, fit = surface.axis(name), surface.fit
    moderators = surface.moderators(name)
    moderator = next(iter(moderators), None)
    settings = [surface.axis(moderator).text(v) for v in surface.axis(moderator).settings()] if moderator else [""]
    grid = axis.grid()
    slices = surface.slices(name, grid, moderator)
    form, steps = _steps(axis, grid, slices, fit)
    findings = _findings(surface, response, name, steps, moderator, settings) if steps else []
    if form == "curve" and len(steps) > 1 and not any(is_clear(finding.contrast) for finding in findings):
        # Steps that are each too short to show a link may still add up to one.
        findings = _findings(surface, response, name, [axis.move(steps[0].start, steps[-1].end)], moderator, settings)
    story = Story(axis, form, findings, {surface.axis(other).label: moderators[other] for other in moderators})
    shape: Literal["line", "curve"] = "line" if form in ("line", "switch") and response.scale == "linear" else "curve"
    return Effect(
        variable=name,
        shape="levels" if axis.column.kind == "text" else shape,
        moderator=moderator,
        grid=grid,
        levels=axis.column.levels,
        curves=tuple(_curve(fit, label.strip("“”"), rows) for label, rows in zip(settings, slices, strict=True)),
        contrasts=tuple(finding.contrast for finding in findings),
        sentence=tell(story, response, first=first, several=surface.has_others(name, moderator)),
    )


def _curve(fit: Fit, label: str, rows: Floats) -> Curve:
    value, reach = value_and_reach(fit, rows)
    if label:  # an empty cell of an interaction has no value of its own
        value[~fit.estimable(rows)] = np.nan
    own = np.array([fit.sample.undo(value), *fit.sample.undo_interval(value - reach, value + reach)])
    estimate, low, high = np.where(np.isfinite(own), own, np.nan)
    return Curve(label, estimate, low, high)


def _steps(axis: Axis, grid: Floats, slices: Floats, fit: Fit) -> tuple[Form, list[Step]]:
    """The design's own columns show whether one step speaks for all, however the formula spells the terms."""
    if len(grid) < 2:
        return "constant", []
    if axis.column.kind == "text":
        return "levels", axis.level_steps()
    if axis.two_valued:
        return "switch", [axis.switch_step()]
    columns = slices.transpose(0, 2, 1)
    if is_straight(grid, columns):
        return "line", [axis.unit_step()]
    if axis.column.kind == "number" and grid[0] > 0 and is_straight(np.log(grid), columns):
        return "ratio", [axis.ratio_step()]
    low, *middle, high = axis.landmarks
    if len(slices) == 1 and (turn := _turning_point(grid, slices[0] @ fit.beta, low, high)) is not None:
        middle = [axis.rounded(turn)]
    stops = sorted({low, *middle, high})
    return "curve", list(map(axis.move, stops, stops[1:]))


def _turning_point(grid: Floats, values: Floats, low: float, high: float) -> float | None:
    """The peak or trough between two values, if there is one. A step across it would hide both slopes."""
    inside = (grid >= low) & (grid <= high) & np.isfinite(values)
    grid, values = grid[inside], values[inside]
    if len(grid) < 3:
        return None
    beyond = np.maximum(values - values[[0, -1]].max(), values[[0, -1]].min() - values)
    return float(grid[beyond.argmax()]) if beyond.max() > 0.05 * np.ptp(values) else None


def _findings(
    surface: Surface, response: Response, name: str, steps: list[Step], moderator: str | None, settings: list[str]
) -> list[Finding]:
    fit = surface.fit
    ends = surface.slices(name, np.array([(step.start, step.end) for step in steps], float).ravel(), moderator)
    starts, differences = (rows.reshape(-1, ends.shape[2]) for rows in (ends[:, ::2], ends[:, 1::2] - ends[:, ::2]))
    value, reach = value_and_reach(fit, differences)
    if fit.perfect:
        value[np.abs(value) < 1e-10 * np.ptp(fit.sample.y)], reach[:] = 0, 0
    start = starts @ fit.beta
    changes = np.array([response.change(start, step) for step in (value, value - reach, value + reach)])
    changes[1:].sort(axis=0)  # a decreasing inverse swaps the limits

    # An effect that is not estimable still has a meaning if it moves no aliased column: it takes in theirs.
    exact = fit.estimable(differences)
    usable = np.isfinite(changes[0]) & (exact | (~differences[:, ~fit.kept].any(axis=1) & (moderator is None)))
    conditions = [f"where {surface.axis(moderator).label} is {text}" for text in settings] if moderator else [""]
    cases = [(condition, step) for condition in conditions for step in steps]
    relative = response.scale == "relative"
    return [
        Finding(Contrast(step.change, condition, estimate, low, high, relative), step, exact[k])
        for k, ((condition, step), (estimate, low, high)) in enumerate(zip(cases, changes.T.tolist(), strict=True))
        if usable[k]
    ]

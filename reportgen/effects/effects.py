"""What a model says about each predictor. Every effect is the difference between two design rows."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import listed
from reportgen.effects.average import average_change
from reportgen.effects.axis import Axis, Move
from reportgen.effects.questions import stretches
from reportgen.effects.reference_grid import (
    ReferenceGrid,
    chance_of_all_zero,
    covariances,
    value_and_half_width,
    without_rounding,
)
from reportgen.effects.response import Response, is_straight
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.effects.story import Finding, Form, tell
from reportgen.formula.sample import Sample
from reportgen.models.fit import Fit
from reportgen.results.estimates import Contrast, Curve, Effect
from reportgen.results.figures import is_clear


@np.errstate(all="ignore")
def effects(fit: Fit, names: Names, variables: Sequence[str], like: Sample | None = None) -> tuple[Effect, ...]:
    """With `like`, another model's sample, steps and settings are that model's, so that the two can be compared."""
    reference = ReferenceGrid(fit, names, like)
    return tuple(_effect(reference, reference.response, name) for name in reference.predictors(variables))


def _effect(reference: ReferenceGrid, response: Response, name: str) -> Effect:
    axis, fit = reference.axis(name), reference.fit
    moderators = reference.moderators(name)
    moderator = next(iter(moderators), None)
    by = reference.axis(moderator) if moderator else None
    settings = by.settings_shared_by(axis) if by else []
    labels = [by.text(setting) for setting in settings] if by else [""]
    conditions = [f"where {by.label} is {label}" for label in labels] if by else [""]
    grid = axis.grid()
    slices = reference.slices(name, grid, moderator, settings)
    form, steps = _steps(axis, by, slices, response, fit)

    def findings_for(steps: list[Move]) -> list[Finding]:
        ends = reference.slices(name, _ends(steps), moderator, settings)
        if response.scale != "chance":
            return _findings(fit, response, steps, ends, conditions)
        held = [{moderator: setting} for setting in settings] if moderator else [{}]
        found = [average_change(reference, name, step, "difference", each) for each in held for step in steps]
        return _findings(
            fit, response, steps, ends, conditions, np.hstack([[c.estimate, c.low, c.high] for c in found])
        )

    findings = findings_for(steps) if steps else []
    if form in ("curve", "stretches") and len(steps) > 1 and not _any_clear(findings):
        # Steps that are each too short to show a link may still add up to one.
        steps = [axis.move(steps[0].start, steps[-1].end)]
        findings = findings_for(steps)
    hidden = findings and not _any_clear(findings) and response.scale != "chance"
    others = reference.others_parts(filter(None, (name, moderator))) if response.scale == "chance" else np.zeros(1)
    aside = _aside(reference, response, axis, findings) if hidden else None
    told = [finding for finding in (*findings, aside) if finding]
    labelled = {reference.axis(each).label: moderators[each] for each in moderators}
    shape: Literal["line", "curve"] = "line" if form in ("line", "switch") and response.scale == "linear" else "curve"
    return Effect(
        variable=name,
        shape="levels" if axis.column.kind == "text" else shape,
        moderator=moderator,
        grid=grid,
        levels=axis.column.levels,
        curves=tuple(
            _curve(fit, label.strip("“”"), rows, others + reference.usual_offset)
            for label, rows in zip(labels, slices, strict=True)
        ),
        contrasts=tuple(finding.contrast for finding in told),
        sentence=tell(axis, form, told, labelled, response),
        columns=_columns(reference, name),
        settings=tuple(settings),
        varies=moderator is not None and moderators[moderator],
        values=reference.sample.variables[name] if name in reference.compounds else None,
        landmarks={axis.text(value): int(np.searchsorted(grid, value)) for value in axis.settings() if value in grid},
    )


def _columns(reference: ReferenceGrid, name: str) -> tuple[str, ...]:
    own = reference.compounds[name].variables if name in reference.compounds else (name,)
    return (*own, *(square for square, node in reference.fit.sample.squares.items() if name in node.variables))


def _any_clear(findings: Iterable[Finding]) -> bool:
    return any(is_clear(finding.contrast) for finding in findings)


def _ends(steps: list[Move]) -> Floats:
    return np.array([(step.start, step.end) for step in steps], float).ravel()


def _aside(reference: ReferenceGrid, response: Response, axis: Axis, findings: list[Finding]) -> Finding | None:
    """A link can hide in the average over the moderators, or between two levels other than the reference."""
    fit, steps, found = reference.fit, list(dict.fromkeys(finding.step for finding in findings)), []
    if findings[0].contrast.condition:
        if len(steps) == 1:
            over = listed([reference.axis(other).label for other in reference.partners(axis.name)], 3)
            rows = reference.averaged(axis.name, _ends(steps))
            found = _findings(fit, response, steps, rows[np.newaxis], [f"averaged over {over}"])
    elif axis.column.kind == "text" and len(steps) > 1:
        ranked = sorted(findings, key=lambda finding: finding.contrast.estimate)
        widest = [axis.level_step(ranked[0].step.end, ranked[-1].step.end)]
        rows = reference.rows({axis.name: _ends(widest)})
        # The widest of many gaps is wide by chance, so the bar rises with the pairs (Bonferroni).
        if chance_of_all_zero(fit, np.diff(rows, axis=0)) * math.comb(len(steps) + 1, 2) < SIGNIFICANCE:
            found = _findings(fit, response, widest, rows[np.newaxis], [""])
    return found[0] if _any_clear(found) else None


def _curve(fit: Fit, label: str, rows: Floats, others: Floats) -> Curve:
    """Averaged over what the other terms add."""
    value, half_width = value_and_half_width(fit, rows)
    if label:  # an empty cell of an interaction has no value of its own
        value[~fit.estimable(rows)] = np.nan
    linear = value + others[:, None]
    own = np.mean([fit.to_response(linear), *fit.range_of_response(linear, half_width)], axis=1)
    estimate, low, high = np.where(np.isfinite(own), own, np.nan)
    return Curve(label, estimate, low, high)


def _steps(axis: Axis, by: Axis | None, slices: Floats, response: Response, fit: Fit) -> tuple[Form, list[Move]]:
    """The design's own columns show whether one step speaks for all, however the formula spells the terms."""
    grid = axis.grid()
    if len(grid) < 2:
        return "constant", []
    if axis.column.kind == "text":
        return "levels", axis.level_steps()
    if axis.two_valued:
        return "switch", [axis.switch_step()]
    columns = slices.transpose(0, 2, 1)
    line = is_straight(grid, columns)
    if line and response.scale != "bent":
        return "line", [axis.unit_step]
    ratio = axis.column.kind == "number" and grid[0] > 0 and is_straight(np.log(grid), columns)
    if ratio and response.scale != "bent":
        return "ratio", [axis.ratio_step()]
    landmarks = axis.settings_shared_by(by) if by else axis.landmarks
    steps = stretches(axis, landmarks, slices[0] @ fit.beta if len(slices) == 1 else None)
    return "stretches" if line or ratio else "curve", steps


def _findings(
    fit: Fit, response: Response, steps: list[Move], ends: Floats, conditions: list[str], changes: Floats | None = None
) -> list[Finding]:
    """`ends` holds, for each condition, the design rows at which each step starts and ends."""
    starts, differences = (rows.reshape(-1, ends.shape[2]) for rows in (ends[:, ::2], ends[:, 1::2] - ends[:, ::2]))
    changes = _changes(fit, response, starts, differences) if changes is None else changes
    # An effect that is not estimable still has a meaning if it moves no aliased column: it takes in theirs.
    exact = fit.estimable(differences)
    usable = np.isfinite(changes[0]) & (exact | (~differences[:, ~fit.kept].any(axis=1) & (not conditions[0])))
    cases = [(condition, step) for condition in conditions for step in steps]
    relative = response.scale == "relative"
    return [
        Finding(Contrast(step.change, condition, estimate, low, high, relative), step, exact[k])
        for k, ((condition, step), (estimate, low, high)) in enumerate(zip(cases, changes.T.tolist(), strict=True))
        if usable[k]
    ]


def _changes(fit: Fit, response: Response, starts: Floats, differences: Floats) -> Floats:
    """Estimates, lower limits and upper limits on the response's own scale."""
    (start, start_half_width), (value, half_width) = (
        value_and_half_width(fit, starts),
        value_and_half_width(fit, differences),
    )
    value, half_width = without_rounding(fit, value), half_width * (not fit.exact)
    estimate = response.change(start, value)
    if response.scale != "bent":
        limits = [response.change(start, value + side * half_width) for side in (-1, 1)]
    else:
        # The change depends on the start too, which is uncertain partly with the step and partly by itself.
        shared = (
            np.nan_to_num(covariances(fit, starts, differences) / fit.standard_error(differences) ** 2) * half_width
        )
        alone, limits = np.sqrt((start_half_width**2 - shared**2).clip(0)), []
        rising = np.sign(response.change(fit.sample.y.min(keepdims=True), np.ptp(fit.sample.y, keepdims=True)))
        for side in (-1, 1):
            at, step = start + side * shared, value + side * half_width
            gap = response.change(at, step) - estimate
            blur = (response.change(at + alone, step) - response.change(at - alone, step)) / 2
            # Near a pole of the inverse, as for 1/y, the change has no limit.
            distance = np.nan_to_num(np.hypot(gap, blur), nan=np.inf, posinf=np.inf)
            distance = np.where(value * step <= 0, np.maximum(distance, np.abs(estimate)), distance)
            limits.append(estimate + side * rising * np.where(np.isnan(half_width), np.nan, distance))
    return np.array([estimate, *np.sort(limits, axis=0)])  # a decreasing inverse swaps the limits

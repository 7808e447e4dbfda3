"""The change that a step in one predictor makes, averaged over the rows, with its range by the delta method."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.cores import in_parts
from reportgen.data.table import Column
from reportgen.effects.axis import Move
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.levels import number_in
from reportgen.formula.syntax import quote
from reportgen.models.contrast import Contrasts
from reportgen.models.fit import Fit

Scale = Literal["link", "difference", "log_ratio"]


def average_change(
    reference: ReferenceGrid, name: str, step: Move, scale: Scale, held: Mapping[str, float] | None = None
) -> Contrasts:
    """On the coefficients' scale, or of the response's mean. `held` sets other predictors to one value on every row."""
    fit, stretch = reference.fit, _stretch(reference, name, step)
    row = stretch * mean_row_change(reference, name, step, held or {})
    if not np.isfinite(row).all() or not _has_meaning(fit, row):
        return Contrasts(np.array([np.nan]), np.array([np.nan]), fit.df)
    if scale == "link":
        return fit.profiled(row[None])
    if slope := reference.response.slope_on(scale):
        return fit.profiled(slope * row[None])
    key = scale, *_asked(reference, name, step, held or {})
    change, gradient = fit.estimate.memory.once(key, lambda: _change(reference, name, step, scale, held or {}))
    found = fit.contrast(stretch * gradient[None])
    # Under separation the chances have limits, and their errors vanish though nothing is certain.
    return replace(found, estimate=np.array([stretch * change]), se=np.where(fit.finite(row[None]), found.se, np.nan))


def _stretch(reference: ReferenceGrid, name: str, step: Move) -> float:
    """The step's size over the one that can be taken: the data's range may be narrower, or its values be levels."""
    column = reference.sample.variables[name]
    if step.kind == "fixed" or (step.kind == "ratio" and not column.levels):
        return 1.0
    if not column.levels:
        low, high = reference.axis(name).ends
        return max(step.size / (high - low), 1) if high > low else np.nan
    numbers = np.array([number_in(level) for level in column.levels])
    start, end = _neighbours(column)
    return step.size / float(np.mean(numbers[end] - numbers[start])) if step.kind == "shift" else np.nan


def _neighbours(column: Column) -> tuple[Ints, Ints]:
    """For a number that is fitted as a factor: the levels below and above each row's own, where there are any."""
    ranked = np.argsort([number_in(level) for level in column.levels])
    places = np.argsort(ranked)[column.values]
    return ranked[np.maximum(places - 1, 0)], ranked[np.minimum(places + 1, len(ranked) - 1)]


def _has_meaning(fit: Fit, row: Floats) -> bool:
    """A change that is not estimable still has one if it moves no aliased column: it takes in theirs."""
    return bool(fit.estimable(row[None])[0] or not row[~fit.kept].any())


def mean_row_change(reference: ReferenceGrid, name: str, step: Move, held: Mapping[str, float]) -> Floats:
    """Of the design rows."""
    key = _asked(reference, name, step, held)
    return reference.fit.estimate.memory.once(key, lambda: _row_change(reference, name, step, held))


def _asked(reference: ReferenceGrid, name: str, step: Move, held: Mapping[str, float]) -> tuple[Hashable, ...]:
    """Fits that differ only in their errors are asked the same."""
    return name, step, reference.axis(name).ends, *held.items()


def _row_change(reference: ReferenceGrid, name: str, step: Move, held: Mapping[str, float]) -> Floats:
    even = step.kind == "fixed" or reference.shapes(name) == {"plain" if step.kind == "shift" else "log"}
    alike = even and held.keys() >= set(reference.partners(name))

    def of_part(part: slice) -> tuple[Floats, float]:
        own, (start, end) = _moved(reference, name, step, held, part)
        weights, total = _weights(reference.fit, part, len(start)), np.zeros(len(reference.fit.beta))
        total[own] = weights @ (end - start)
        return total, float(weights.sum())

    return _averaged(reference, of_part, rows=1 if alike else len(reference.fit.leverage))


def _change(
    reference: ReferenceGrid, name: str, step: Move, scale: Scale, held: Mapping[str, float]
) -> tuple[float, Floats]:
    """In the mean response or its log, from where the step starts to where it ends, and its gradient."""
    fit = reference.fit
    # A difference can be taken row by row, which spares a pass over the design. A ratio is of the two means.
    mixes = np.array([[-1.0, 1.0]]) if scale == "difference" else np.eye(2)
    nudge = _nudge(fit)

    def of_part(part: slice) -> tuple[Floats, float]:
        own, ends = _moved(reference, name, step, held, part)
        x, beta = fit.sample.x[part], fit.beta[own]
        weights, rest = _weights(fit, part, len(x)), fit.linear_predictor[part] - np.dot(x[:, own], beta)
        values, slopes = _with_slopes(fit, np.array([rest + np.dot(end, beta) for end in ends]), nudge)
        slopes = slopes * weights
        gradients = np.array([np.einsum("i,ij->j", each, x) for each in mixes @ slopes])
        gradients[:, own] = mixes @ [slope @ end for slope, end in zip(slopes, ends, strict=True)]
        return np.column_stack([mixes @ (values @ weights), gradients]), float(weights.sum())

    found = _averaged(reference, of_part, len(fit.leverage))
    if scale == "difference":
        return float(found[0, 0]), found[0, 1:]
    return float(np.log(found[1, 0] / found[0, 0])), found[1, 1:] / found[1, 0] - found[0, 1:] / found[0, 0]


def _averaged(reference: ReferenceGrid, sums_of: Callable[[slice], tuple[Floats, float]], rows: int) -> Floats:
    """From each part's weighted sums and its weight."""
    sums, weights = zip(*in_parts(sums_of, rows, len(reference.fit.beta)), strict=True)
    return np.asarray(sum(sums) / sum(weights))


def _nudge(fit: Fit) -> float | None:
    """The step for the slope of a transformed response. None where the link gives the slope."""
    if not fit.sample.undoable or fit.sample.response.text == quote(fit.sample.response.variables[0]):
        return None
    return 1e-6 * float(np.ptp(fit.linear_predictor) or 1)


def _with_slopes(fit: Fit, linear: Floats, nudge: float | None) -> tuple[Floats, Floats]:
    values = fit.to_response(linear)
    if nudge is None:
        return values, fit.family.link.slope(linear, values)
    return values, (fit.to_response(linear + nudge) - fit.to_response(linear - nudge)) / (2 * nudge)


def _weights(fit: Fit, part: slice, size: int) -> Floats:
    """A generalised model's rows stand for so many cases. A linear model's weights only say how precise they are."""
    prior = None if fit.linear else fit.sample.prior_weights
    return np.ones(size) if prior is None else prior[part]


def _moved(
    reference: ReferenceGrid, name: str, step: Move, held: Mapping[str, float], part: slice
) -> tuple[list[int], list[Floats]]:
    """The design's columns that move, and their values on some rows where the step starts and where it ends."""
    sample, axis, moving = reference.sample, reference.axis(name), [name, *held]
    terms = sorted({term for each in moving for term in reference.terms[each]})
    own = [j for term in terms for j in sample.terms[term].columns]
    column = sample.variables[name].take(part)
    columns = {other: sample.variables[other].take(part) for each in moving for other in reference.partners(each)}
    ends = []
    for end in (
        _neighbours(column) if column.levels and step.kind != "fixed" else step.around(column.values, *axis.ends)
    ):
        columns |= {other: reference.axis(other).at(np.full(len(end), value)) for other, value in held.items()}
        evaluator = Evaluator(columns | {name: axis.at(np.asarray(end))}, len(end), sample.recipe.learned)
        ends.append(sample.recipe.matrix_of(evaluator, terms))
    return own, ends

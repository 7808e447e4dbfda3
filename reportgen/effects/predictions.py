"""Predictions for new cases, with their intervals and the reasons to doubt them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import number
from reportgen.data.table import Column, Table
from reportgen.effects.axis import Axis
from reportgen.effects.own_groups import own_groups
from reportgen.effects.response import describe_response
from reportgen.formula.levels import with_levels
from reportgen.formula.sample import Sample
from reportgen.models.basis import blocks, row_squares
from reportgen.models.fit import Fit
from reportgen.models.predictive import case_range
from reportgen.results.estimates import Predictions

FLAGS = ("extrapolation", "impossible", "unseen_level", "new_group")
ROUNDING = 1e-6  # a fitted row, given again as a new case, is no extrapolation


class Doubt(NamedTuple):
    cases: Mask
    flag: str  # empty if it only needs saying
    note: str


@np.errstate(all="ignore")
def predict(fit: Fit, cases: Table, names: Names) -> Predictions:
    sample, size = fit.sample, len(cases.rows)
    parts = [*sample.recipe.formula.factors[1:], *sample.recipe.formula.others]
    predictors = dict.fromkeys(name for part in parts for name in part.variables)
    inputs = {name: cases.values.get(name, Column("number", np.full(size, np.nan))) for name in predictors}
    rows = np.broadcast_to(sample.design(inputs), (size, len(fit.beta)))
    groups = own_groups(fit, inputs, rows)
    within = groups.rows if sample.absorbs else rows
    half_width, leverage, estimable = np.empty(size), np.empty(size), np.empty(size, bool)
    for block in blocks(rows):
        found = fit.contrast(groups.rows[block])
        half_width[block] = replace(found, se=np.hypot(found.se, groups.se[block])).half_width
        leverage[block], estimable[block] = fit.leverage_of(within[block]), fit.estimable(within[block])
    value = np.where(fit.finite(rows), rows @ fit.beta, np.nan) + sample.offset_of(cases.values) + groups.effect
    certain = ~fit.finite(np.nan_to_num(rows))
    defined = ~np.isnan(value) | certain
    value[~estimable] = np.nan

    weights = np.broadcast_to(sample.weigh(cases.values), size)
    unweighed = np.isnan(weights)
    if sample.weights is not None and unweighed.any():
        weights = np.where(unweighed, np.median(sample.weights), weights)
    if fit.linear:
        spread = special.stdtrit(fit.df, 0.975) * fit.sigma / np.sqrt(weights)
        case = fit.range_of_response(value, np.hypot(half_width, spread))
    else:
        case, unweighed = case_range(fit, value, half_width / special.stdtrit(fit.df, 0.975)), np.zeros(size, bool)
    own = np.array([fit.to_response(value), *fit.range_of_response(value, half_width), *case])
    estimate, mean_low, mean_high, low, high = np.where(np.isfinite(own), own, np.nan)

    grouping = {name for each in sample.groupings for name in each.variables}
    grouping -= {name for term in sample.terms for name in term.variables}
    doubts = [
        doubt for name in inputs if name not in grouping for doubt in _input_doubts(sample, name, inputs[name], names)
    ]
    for name, new in groups.new.items():
        told = "so this is the figure for an unknown one" if sample.mixed else "so there is no prediction"
        note = f"The rows used never have this {names.prose(name)}, {told}."
        doubts.append(Doubt(new, "new_group" if sample.mixed else "unseen_level", note))
    remote = ~_any(doubts, size, "extrapolation") & estimable & (leverage > _largest_leverage(fit) * (1 + ROUNDING))
    doubts += [
        Doubt(remote, "extrapolation", "Each value is within the data's range, but no row comes near this case."),
        Doubt(defined & ~estimable, "extrapolation", "The data hold nothing from which to predict this combination."),
        Doubt(~defined & ~_any(doubts, size, "", "unseen_level"), "", "The formula is undefined for this case."),
        Doubt(certain, "extrapolation", "All rows like this case have one outcome, so this fit has no figure for it."),
        *_result_doubts(fit, value, own, names),
        Doubt(np.isnan(half_width) & ~np.isnan(value), "", "This fit gives no range for a prediction."),
        Doubt(unweighed & ~np.isnan(low), "", "Its weight is unknown, so its range assumes the median weight."),
    ]
    typical = fit.linear and sample.undoable and describe_response(fit, names).scale != "linear"
    return Predictions(inputs, estimate, mean_low, mean_high, low, high, *_spell(doubts), typical)


def _any(doubts: list[Doubt], size: int, *flags: str) -> Mask:
    return reduce(np.logical_or, (doubt.cases for doubt in doubts if doubt.flag in flags), np.zeros(size, bool))


def _largest_leverage(fit: Fit) -> float:
    """Among the fitted rows, were each of weight 1."""
    weights = fit.sample.weights
    return float(np.max(row_squares(fit.data.basis.q) / (1 if weights is None else weights)))


def _input_doubts(sample: Sample, name: str, column: Column, names: Names) -> Iterator[Doubt]:
    fitted, label = sample.variables[name], names.prose(name)
    yield Doubt(column.missing, "", f"No value of {label} is given.")
    if levels := _levels(sample).get(name):
        unseen = with_levels(column, levels).missing & ~column.missing
        yield Doubt(unseen, "unseen_level", f"The rows used never have this {label}, so there is no prediction.")
    if fitted.kind != "text" and column.kind != "text":
        axis = Axis(sample, name, names)
        low, high = axis.ends
        slack = ROUNDING * (high - low)
        outside = (column.values < low - slack) | (column.values > high + slack)
        if outside.any():
            reach = f"{axis.text(low)} to {axis.text(high)}"
            yield Doubt(outside, "extrapolation", f"This is outside the data, which have {label} from {reach}.")
        yield from _beyond_bounds(name, column.values, f"The value of {label}", names)


def _levels(sample: Sample) -> Mapping[str, tuple[str, ...]]:
    """Of each column that is text, or a factor as it stands."""
    codings = (coding for term in sample.recipe.terms for coding in term if coding.levels)
    factors = {coding.node.within("I", "C").word: coding.levels for coding in codings}
    return {name: factors.get(name, column.levels) for name, column in sample.variables.items()}


def _result_doubts(fit: Fit, value: Floats, own: Floats, names: Names) -> Iterator[Doubt]:
    sample = fit.sample
    if describe_response(fit, names).units.chance:
        yield Doubt(
            np.abs(own[0] - 0.5) > 0.5, "impossible", "The prediction is impossible: a chance lies from 0 to 1."
        )
        return
    if not sample.undoable:
        return
    name = sample.response.variables[0]
    impossible = list(_beyond_bounds(name, own[0], "The prediction", names))
    yield from impossible
    possible = ~_any(impossible, len(value), "impossible")
    for limit in own[-2:]:
        for doubt in _beyond_bounds(name, limit, "Part of the range for a single case", names):
            yield Doubt(doubt.cases & possible, "", doubt.note)
    if names.spec(name).min is None and (own[0] < 0).any() and sample.variables[name].values.min() >= 0:
        yield Doubt(own[0] < 0, "", f"The prediction is below zero, which {names.prose(name)} never is in the data.")
    # Past the end of a root's or a reciprocal's range the inverse stops changing.
    stuck = np.isinf(own[0]) | ((own[0] == fit.to_response(value + np.ptp(sample.y) * ROUNDING)) & np.isfinite(value))
    yield Doubt(stuck, "impossible", f"No value of {names.prose(name)} gives what the model predicts here.")
    yield Doubt(np.isinf(own).any(axis=0) & ~stuck, "", "On this scale its range has no upper limit.")


def _beyond_bounds(name: str, values: Floats, subject: str, names: Names) -> Iterator[Doubt]:
    spec = names.spec(name)
    for bound, sign, side in ((spec.min, -1, "below"), (spec.max, 1, "above")):
        if bound is not None:
            limit = names.amount(name, number(bound, 7))
            note = f"{subject} is impossible: {names.prose(name)} cannot be {side} {limit}."
            yield Doubt(sign * (values - bound) > 0, "impossible", note)


def _spell(doubts: list[Doubt]) -> tuple[tuple[tuple[str, ...], ...], tuple[str, ...]]:
    """Each case's flags and note, worded once for each pattern of doubts."""
    raised = np.array([doubt.cases for doubt in doubts])
    packed = np.ascontiguousarray(np.packbits(raised, axis=0).T)
    _, examples, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    flags, notes = np.empty(len(examples), object), np.empty(len(examples), object)
    for position, case in enumerate(examples):
        own = [doubts[k] for k in np.flatnonzero(raised[:, case])]
        flags[position] = tuple(flag for flag in FLAGS if any(doubt.flag == flag for doubt in own))
        notes[position] = " ".join(doubt.note for doubt in own)
    return tuple(flags[pattern]), tuple(notes[pattern])

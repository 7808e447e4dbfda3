"""Each factor's adjusted means and their differences, as emmeans gives them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.data.table import Column
from reportgen.formula.design import Coding
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.levels import with_levels
from reportgen.formula.sample import MANY_LEVELS, Sample
from reportgen.models.fit import Fit
from reportgen.models.tukey import tukey_p, tukey_reach
from reportgen.results.terms import AdjustedMean, LevelPair, Levels


@np.errstate(all="ignore")
def compared_levels(fit: Fit) -> Levels:
    sample, means, pairs = fit.sample, list[AdjustedMean](), list[LevelPair]()
    codings = [coding for term in sample.recipe.terms for coding in term]
    factors = {coding.node: coding for coding in codings if 1 < len(coding.levels) <= MANY_LEVELS}
    if not factors:
        return Levels((), ())
    centre = {name: _centre(column) for name, column in sample.variables.items()}
    usual = {coding: _usual(coding, sample, centre) for coding in codings}
    for factor in factors.values():
        name, rows = factor.node.within("C").plain, _rows(sample, factor, usual)
        means += _means(fit, name, factor, rows, sample.offset_of(centre))
        pairs += _pairs(fit, name, factor.levels, rows)
    return Levels(tuple(means), tuple(pairs))


def _centre(column: Column) -> Column:
    return replace(column, values=column.values[:1] if column.levels else column.values.mean(keepdims=True))


def _usual(coding: Coding, sample: Sample, centre: Mapping[str, Column]) -> Floats:
    """A part's columns with its levels weighed equally, or its numbers at their means."""
    if coding.levels:
        return np.full(coding.width, 1 / len(coding.levels))
    of_text = any(sample.variables[name].levels for name in coding.node.variables)
    variables, size = (sample.variables, len(sample.y)) if of_text else (centre, 1)
    return np.asarray(coding.block(Evaluator(variables, size, sample.recipe.learned)).mean(axis=1))


def _rows(sample: Sample, factor: Coding, usual: Mapping[Coding, Floats]) -> Floats:
    """A design row for each level."""
    rows, picks = np.ones((len(factor.levels), sample.recipe.width)), np.eye(len(factor.levels))
    for term, span in zip(sample.recipe.terms, sample.recipe.spans, strict=True):
        parts = [picks[:, each.skipped :] if each.node == factor.node else usual[each][None] for each in term[::-1]]
        rows[:, span.start : span.stop] = reduce(np.kron, parts)
    return rows


def _means(fit: Fit, name: str, factor: Coding, rows: Floats, offset: Floats) -> Iterator[AdjustedMean]:
    sample, found = fit.sample, fit.contrast(rows)
    linear = np.where(fit.estimable(rows), found.estimate + offset, np.nan)
    figures = np.array([fit.to_response(linear), *fit.range_of_response(linear, found.half_width)]).T.tolist()
    column = Evaluator(sample.variables, len(sample.y), sample.recipe.learned).column(factor.node)
    counts = np.bincount(with_levels(column, factor.levels).values, minlength=len(rows)).tolist()
    for level, (estimate, low, high), count in zip(factor.levels, figures, counts, strict=True):
        yield AdjustedMean(name, level, estimate, low, high, count)


def _pairs(fit: Fit, name: str, levels: tuple[str, ...], rows: Floats) -> Iterator[LevelPair]:
    first, second = np.triu_indices(len(levels), 1)
    differences = rows[first] - rows[second]
    found = fit.contrast(differences)
    estimate = np.where(fit.estimable(differences), found.estimate, np.nan)
    df = np.broadcast_to(found.df, estimate.shape).astype(float)
    reach, p = found.se * tukey_reach(len(levels), df), tukey_p(estimate / found.se, len(levels), df)
    figures = np.array([estimate, estimate - reach, estimate + reach, np.nan * p if fit.exact else p]).T.tolist()
    for one, other, own in zip(first, second, figures, strict=True):
        yield LevelPair(name, levels[one], levels[other], *own)

"""The predictors that vary within a grouping's levels, and the steps that take a grouping as fixed."""

from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.step import Step
from reportgen.diagnosis.working import Working
from reportgen.formula.groups import Grouping

MOST_LEVELS = 6  # of a factor whose levels are each tried
MOST_DUMMIES = 100  # levels of a grouping that may become a factor
VARIES = 0.02  # the least share of a predictor's variance that counts, within the levels or between them


class Contrast(NamedTuple):
    """A predictor, or one level of it, in one grouping."""

    grouping: int
    predictor: str
    level: int = -1


class Split(NamedTuple):
    codes: Ints
    between: Floats
    within: Floats

    @property
    def within_share(self) -> float:
        return float(self.within.var() / ((self.within + self.between).var() or np.inf))


def contrasts(working: Working) -> list[Contrast]:
    return [
        Contrast(at, name, level)
        for at in range(len(working.sample.groupings))
        for name, predictor in working.predictors.items()
        if len(predictor.levels) <= MOST_LEVELS
        for level in (range(len(predictor.levels)) if predictor.levels[2:] else [-1])
    ]


def split(working: Working, contrast: Contrast) -> Split:
    def made() -> Split:
        assert working.sweep
        codes, values = working.sweep.groupings[contrast.grouping].codes, working.predictors[contrast.predictor].values
        values = (values if contrast.level < 0 else values == contrast.level).astype(float)
        between = (np.bincount(codes, values) / np.bincount(codes))[codes]
        return Split(codes, between, values - between)

    return working.memory.once(contrast, made)


def left_between(refit: Refit, grouping: int) -> float:
    """The errors' mean square between levels, over their variance.

    It is above one when another fault had swollen that variance, so that the fit took the groups to differ too little.
    """
    assert refit.working.sweep
    codes, root = refit.working.sweep.groupings[grouping].codes, refit.working.root_weights
    squares = np.bincount(codes, root * refit.errors_by_row) ** 2 / np.bincount(codes, root**2)
    return float(squares.mean() / refit.sigma**2)


def taken_as_fixed(evidence: Evidence, grouping: Grouping) -> list[Step]:
    """None if it has slopes, or if a predictor would be lost among its levels."""
    sample, x = evidence.fit.sample, evidence.fit.sample.x
    first = np.zeros(grouping.size, int)
    first[grouping.codes] = np.arange(len(x))
    lost = any((x[:, j] == x[first, j][grouping.codes]).all() for term in sample.terms for j in term.columns)
    if lost or grouping.effect_names != ("Intercept",):
        return []
    name, [term] = evidence.names.together(grouping.variables), grouping.terms
    if sample.terms and not sample.groupings[1:]:
        words = f"absorb the effect of each {name}, and so compare rows only within one"
        return [Step("absorb", words, terms={term.text: ()}, absorbs=(term.group_text,))]
    if grouping.size > MOST_DUMMIES or term.columns[1:]:
        return []
    return [Step("factor", f"treat {name} as a fixed factor", terms={term.text: (f"C({term.group_text})",)})]

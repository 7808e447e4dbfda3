"""What a fit concludes about each predictor, and whether a refit concludes otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.effects.axis import Step
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.formula.sample import MANY_LEVELS, Sample
from reportgen.models.fit import Fit
from reportgen.results.model import Shift

DECISIVE_T = 0.5  # a t statistic must cross the 5% line by moving this far, so that borderline terms do not count


@dataclass(frozen=True)
class Conclusion:
    t: float  # for several contrasts, the normal score of their joint test
    p: float
    signed: bool = True

    @property
    def words(self) -> str:
        if not self.p < SIGNIFICANCE:
            return "unclear"
        return "clear" if not self.signed else "clearly positive" if self.t > 0 else "clearly negative"


def conclusion_changed(about: tuple[str, ...], before: Conclusion, after: Conclusion) -> Shift | None:
    if np.isnan(before.p + after.p) or before.words == after.words:
        return None
    return Shift(about, before.words, after.words, decisive=abs(before.t - after.t) > DECISIVE_T)


def shifts(before: Mapping[tuple[str, ...], Conclusion], after: Mapping[tuple[str, ...], Conclusion]) -> list[Shift]:
    found = (conclusion_changed(about, before[about], after[about]) for about in before if about in after)
    return [shift for shift in found if shift]


@np.errstate(all="ignore")
def conclusions(fit: Fit, names: Names, typed: Sample) -> dict[tuple[str, ...], Conclusion]:
    """For each predictor of the model as typed, by its average effect; and for each of its interactions."""
    reference, found = ReferenceGrid(fit, names, typed), dict[tuple[str, ...], Conclusion]()
    rising = 1 if np.diff(fit.sample.undo(np.array([fit.sample.y.min(), fit.sample.y.max()]))) > 0 else -1
    for name in reference.predictors(name for term in typed.terms for name in term.variables):
        if reference.shares(name) and (steps := _steps(reference, name)):
            found[name,] = _concluded(fit, rising * np.array([reference.mean_change(name, step) for step in steps]))
    for variables in {frozenset(term.variables): term.variables for term in typed.terms if term.factors[1:]}.values():
        held = [
            j for term in fit.sample.terms if {*term.variables} == {*variables} for j in term.columns if fit.kept[j]
        ]
        if len(variables) > 1 and held:
            test = fit.joint_test(np.eye(len(fit.beta))[held])
            found[variables] = Conclusion(float(-special.ndtri(test.p / 2)), test.p, signed=False)
    return found


def _steps(reference: ReferenceGrid, name: str) -> list[Step]:
    axis = reference.axis(name)
    if axis.column.kind == "text":
        return axis.level_steps() if len(axis.column.levels) <= MANY_LEVELS else []
    if axis.ends[0] == axis.ends[1]:
        return []
    if axis.two_valued:
        return [axis.switch_step()]
    return [axis.ratio_step() if reference.shapes(name, axis.sample) == {"log"} else axis.unit_step()]


def _concluded(fit: Fit, rows: Floats) -> Conclusion:
    if fit.exact or not fit.estimable(rows).all():
        return Conclusion(np.nan, np.nan)
    if len(rows) > 1:
        p = fit.joint_test(rows).p
        return Conclusion(float(-special.ndtri(p / 2)), p, signed=False)
    found = fit.contrast(rows)
    return Conclusion(float(found.t[0]), float(found.p[0]))

"""What a fit concludes about each predictor, and whether a refit concludes otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.effects.average import mean_row_change
from reportgen.effects.questions import average_steps
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.models.fit import Fit
from reportgen.results.model import Shift

DECISIVE_T = 0.5  # a t statistic must cross the 5% line by moving this far, so that borderline terms do not count


MATERIAL_MOVE = 2.0  # standard errors: the mended estimate then lies outside the range that was reported


class Size(NamedTuple):
    estimate: float
    se: float
    scale: tuple[str, str]  # the response and the link


@dataclass(frozen=True)
class Conclusion:
    t: float  # for several contrasts, the normal score of their joint test
    p: float
    signed: bool = True
    size: Size | None = None  # only for a focus, whose answer must not move far either

    @property
    def words(self) -> str:
        if not self.p < SIGNIFICANCE:
            return "unclear"
        return "clear" if not self.signed else "clearly positive" if self.t > 0 else "clearly negative"


def conclusion_changed(about: tuple[str, ...], before: Conclusion, after: Conclusion) -> Shift | None:
    """Each fit is judged by its own standard errors."""
    if np.isnan(before.p + after.p):
        return None
    if before.words != after.words:
        return Shift(about, before.words, after.words, decisive=abs(before.t - after.t) > DECISIVE_T)
    old, new = before.size, after.size
    moved = (
        old
        and new
        and old.scale == new.scale
        and abs(new.estimate - old.estimate) > MATERIAL_MOVE * max(old.se, new.se)
    )
    if old and new and moved and before.p < SIGNIFICANCE:
        # Not "larger" or "smaller": on the answer's own scale the move may be the other way.
        return Shift(about, "one size", "a clearly different one", decisive=True)
    return None


def shifts(before: Mapping[tuple[str, ...], Conclusion], after: Mapping[tuple[str, ...], Conclusion]) -> list[Shift]:
    found = (conclusion_changed(about, before[about], after[about]) for about in before if about in after)
    return [shift for shift in found if shift]


@np.errstate(all="ignore")
def conclusions(fit: Fit, typed: ReferenceGrid) -> dict[tuple[str, ...], Conclusion]:
    """For each predictor that the model as typed asks about, by its average effect; and for their interactions."""
    reference, asked = typed.for_fit(fit), typed.focus
    found: dict[tuple[str, ...], Conclusion] = {}
    rising = np.sign(np.diff(fit.sample.undo(np.array([fit.sample.y.min(), fit.sample.y.max()])))) if fit.linear else 1
    for name in asked:
        if name in reference.terms and reference.shares(name) and (steps := average_steps(typed, name)):
            rows = np.array([mean_row_change(reference, name, step, {}) for step in steps])
            found[name,] = _concluded(fit, rising * rows)
    for variables in {
        frozenset(term.variables): term.variables for term in typed.sample.terms if term.factors[1:]
    }.values():
        held = [
            j
            for term in reference.sample.terms
            if {*term.variables} == {*variables}
            for j in term.columns
            if fit.kept[j]
        ]
        if len(variables) > 1 and held and not set(variables).isdisjoint(asked):
            test = fit.joint_test(np.eye(len(fit.beta))[held])
            found[variables] = Conclusion(float(-special.ndtri(test.p / 2)), test.p, signed=False)
    return found


def _concluded(fit: Fit, rows: Floats) -> Conclusion:
    if fit.exact or not np.isfinite(rows).all() or not fit.estimable(rows).all():
        return Conclusion(np.nan, np.nan)
    if len(rows) > 1:
        p = fit.joint_test(rows).p
        return Conclusion(float(-special.ndtri(p / 2)), p, signed=False)
    found = fit.profiled(rows)
    size = Size(float(found.estimate[0]), float(found.se[0]), (fit.sample.response.text, fit.family.link.name))
    return Conclusion(float(found.t[0]), float(found.p[0]), size=size if fit.sample.spec.focus else None)

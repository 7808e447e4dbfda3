"""The search for what the errors' spread follows."""

from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.diagnosis.fault import FaultSet, every
from reportgen.diagnosis.predictors import FITTED, WEIGHT, Predictor
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.spread.spread import FEWEST_FOR_SPREAD, TAIL, Spread, SpreadForm, spread_levels
from reportgen.models.columns import unit_rows

MOST_SPREADS = 3
MOST_LEVELS = 60
WORTH_TRYING = 0.15  # the screening test's p-value, after allowing for the number of drivers


class Suspect(NamedTuple):
    chance: float  # of the screening test
    along: str
    forms: list[SpreadForm]


def propose(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    refit, present = scorer.refit(fault_set), {spread.along: spread for spread in every(fault_set, Spread)}
    if refit.working.sample.binary or len(present) >= MOST_SPREADS:
        return []
    # Roots of the sizes are near normal whatever the errors' shape.
    roots = np.sqrt(np.abs(refit.errors))
    sizes = np.zeros(refit.working.n)
    sizes[refit.kept] = (roots - roots.mean()) / (roots.std() or 1)
    screened = sorted(_screened(refit, sizes), key=lambda lead: lead.chance)
    level = WORTH_TRYING / max(len(screened), 1) ** 0.5
    return [
        fault_set - {present.get(along)} | {Spread(form, along)}
        for chance, along, forms in screened[:2]
        if chance < level and chance <= max(screened[0].chance, 1e-300) ** 0.7
        for form in forms
    ]


def _screened(refit: Refit, sizes: Floats) -> list[Suspect]:
    working = refit.working
    names, straight, bowed = working.screen
    entries = [
        _numeric(name, working.drivers[name], slope, bow)
        for name, slope, bow in zip(names, straight @ sizes, bowed @ sizes, strict=True)
    ]
    if len(working.predictors) > 1 or len(refit.gram) > 2:
        fitted = Predictor("", (), (refit.layout.y - refit.residual) / working.root_weights)
        line = unit_rows(fitted.clipped(TAIL)[None])[0]
        entries.append(_numeric(FITTED, fitted, line @ sizes, 0))
    if weights := working.spread_drivers.get(WEIGHT):
        slope = unit_rows(np.log(weights.clipped(TAIL))[None])[0] @ sizes
        entries.append(Suspect(float(special.chdtrc(1, slope**2)), WEIGHT, ["log"]))
    for name, predictor in working.predictors.items():
        if 1 < len(predictor.levels) <= MOST_LEVELS and (levels := spread_levels(predictor)):
            counts = predictor.dummies.sum(axis=0)
            statistic = np.sum(((sizes @ predictor.dummies) ** 2 / np.maximum(counts, 1))[counts >= FEWEST_FOR_SPREAD])
            entries.append(Suspect(float(special.chdtrc(len(levels), statistic)), name, ["levels"]))
    return entries


def _numeric(name: str, driver: Predictor, slope: float, bow: float) -> Suspect:
    forms: list[SpreadForm] = ["linear"]
    if slope**2 > 2 and driver.distinct > 2 and 0 < 1.5 * driver.quantile(0.01) < driver.quantile(0.99):
        forms += ["log"] if name == FITTED or (driver.plain and driver.smallest > 0) else []
    if bow**2 > 4:
        forms.append("bulge")
    return Suspect(float(min(special.chdtrc(1, slope**2), 2 * special.chdtrc(2, slope**2 + bow**2))), name, forms)

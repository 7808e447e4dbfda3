"""The search for what the errors' spread follows."""

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.faults.columns import FEWEST_FOR_SPREAD, spread_levels
from reportgen.faults.kinds import FITTED, WEIGHT, Account, Spread, SpreadForm, every
from reportgen.faults.predictors import Predictor
from reportgen.faults.problem import unit_rows
from reportgen.faults.refit import TAIL, Refit, fitted_driver
from reportgen.faults.trials import Trials

MOST_SPREADS = 3
MOST_LEVELS = 60
WORTH_TRYING = 0.15  # the screening test's p-value, after allowing for the number of drivers


def propose(trials: Trials, account: Account) -> list[Account]:
    refit, present = trials.refit(account), {spread.along: spread for spread in every(account, Spread)}
    if refit.problem.sample.binary or len(present) >= MOST_SPREADS:
        return []
    # Roots of the sizes are near normal whatever the errors' shape.
    roots = np.sqrt(np.abs(refit.errors))
    sizes = np.zeros(refit.problem.n)
    sizes[refit.kept] = (roots - roots.mean()) / (roots.std() or 1)
    screened = sorted(_screened(refit, sizes), key=lambda entry: entry[0])
    level = WORTH_TRYING / max(len(screened), 1) ** 0.5
    return [
        account - {present.get(along)} | {Spread(form, along)}
        for chance, along, forms in screened[:2]
        if chance < level and chance <= max(screened[0][0], 1e-300) ** 0.7
        for form in forms
    ]


def _screened(refit: Refit, sizes: Floats) -> list[tuple[float, str, list[SpreadForm]]]:
    problem = refit.problem
    names, straight, bowed = problem.screen
    entries = [
        _numeric(name, problem.drivers[name], slope, bow)
        for name, slope, bow in zip(names, straight @ sizes, bowed @ sizes, strict=True)
    ]
    if len(problem.predictors) > 1 or len(refit.gram) > 2:
        fitted = fitted_driver(problem, refit.layout, refit.residual)
        line = unit_rows(fitted.clipped(TAIL)[None])[0]
        entries.append(_numeric(FITTED, fitted, line @ sizes, 0))
    if weights := problem.spread_drivers.get(WEIGHT):
        slope = unit_rows(np.log(weights.clipped(TAIL))[None])[0] @ sizes
        entries.append((float(special.chdtrc(1, slope**2)), WEIGHT, ["log"]))
    for name, predictor in problem.predictors.items():
        if 1 < len(predictor.levels) <= MOST_LEVELS and (levels := spread_levels(predictor)):
            counts = predictor.dummies.sum(axis=0)
            statistic = np.sum(((sizes @ predictor.dummies) ** 2 / np.maximum(counts, 1))[counts >= FEWEST_FOR_SPREAD])
            entries.append((float(special.chdtrc(len(levels), statistic)), name, ["levels"]))
    return entries


def _numeric(name: str, driver: Predictor, slope: float, bow: float) -> tuple[float, str, list[SpreadForm]]:
    forms: list[SpreadForm] = ["linear"]
    if slope**2 > 2 and driver.distinct > 2 and 0 < 1.5 * driver.quantile(0.01) < driver.quantile(0.99):
        forms += ["log"] if name == FITTED or (driver.plain and driver.smallest > 0) else []
    if bow**2 > 4:
        forms.append("bulge")
    return float(min(special.chdtrc(1, slope**2), 2 * special.chdtrc(2, slope**2 + bow**2))), name, forms

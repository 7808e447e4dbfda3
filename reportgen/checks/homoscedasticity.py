"""Is the scatter about the fit the same everywhere?"""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.finding import (
    UNSETTLED,
    Case,
    Finding,
    no_sign,
    skipped,
    times,
)
from reportgen.faults import spreads, thresholds
from reportgen.faults.columns import spread_levels
from reportgen.faults.kinds import NO_FAULT, WEIGHT, Spread, every
from reportgen.faults.refit import Refit
from reportgen.faults.score import chi_squared, spread_price
from reportgen.fit.basis import blocks, row_products, row_squares
from reportgen.fit.covariance import heteroscedastic
from reportgen.results import Check

BEYOND_MEASURE = 30  # a larger ratio of spreads comes from the form that was fitted, more than from the rows
NOTICEABLY_NARROW = 1.1  # a robust standard error over the classical one


def judge(case: Case) -> Finding:
    if case.fit.sample.binary:
        return skipped("The spread of a response with two values is fixed by its mean.")
    found = sorted(every(case.account, Spread), key=lambda spread: -case.refit.spread_ratios[spread])
    if not found:
        return _hint(case) or no_sign(
            case, "No sign of unequal spread", "There is no sign of a change in spread that would matter."
        )
    faults = frozenset(found)
    check = _described(case, case.refit, found[0], f"{case.subject} varies")
    if len(found) > 1:
        also = " and ".join(case.called(spread.along) for spread in found[1:])
        check = replace(check, summary=f"{check.summary} It also changes with {also}.")
    if case.spec.error_kind != "classical":
        covered = " The standard errors allow for this, but the range for a single new case does not."
        return Finding(replace(check, summary=check.summary + covered))
    # The figure is that of the model as it stands, since those are the ranges that the reader sees.
    widening = _widening(case, case.trials.refit(NO_FAULT))[int(case.fit.sample.intercept) :]
    narrow = float(np.nanmax(widening, initial=1))
    consequence = (
        f"The ranges should be up to {times(narrow)} as wide."
        if narrow > NOTICEABLY_NARROW
        else "The range for a single new case is too narrow where the spread is wide."
    )
    return Finding(replace(check, verdict="warn", consequence=consequence), faults)


def _described(case: Case, refit: Refit, spread: Spread, opening: str) -> Check:
    part, name = refit.parts[spread], case.called(spread.along)
    slope, bow = (*part.slopes, 0.0)[:2]
    if spread.form == "levels":
        by_level = np.zeros(len(part.driver.levels))
        by_level[spread_levels(part.driver)] = part.slopes
        common = int(np.bincount(part.driver.values.astype(int)).argmax())
        judged = sorted([common, *spread_levels(part.driver)], key=lambda level: float(by_level[level]))
        pattern, headline = "group_spread", f"The spread differs with {name}"
        where = f"where {name} is {part.driver.levels[judged[-1]]} as where it is {part.driver.levels[judged[0]]}"
    elif bow and part.driver.quantile(0.2) < part.driver.quantile(0.5) - slope / (2 * bow) < part.driver.quantile(0.8):
        wide, narrow = ("the ends", "the middle") if bow > 0 else ("the middle", "the ends")
        pattern, headline = "bulge", f"The spread is widest at {wide} of {name}"
        where = f"at {wide} of the range of {name} as at {narrow}"
    elif spread.along == WEIGHT:
        pattern, headline = "weights", f"The weights are too {'strong' if slope > 0 else 'weak'}"
        wide, narrow = ("large", "small") if slope > 0 else ("small", "large")
        where = f"where the weight is {wide} as where it is {narrow}"
    else:
        wide, narrow = ("high", "low") if slope > 0 else ("low", "high")
        pattern, headline = "fan", f"The spread {'grows' if slope > 0 else 'shrinks'} with {name}"
        where = f"where {name} is {wide} as where it is {narrow}"
    weighted = "" if case.fit.sample.weights is None else ", once the weights are allowed for"
    ratio = refit.spread_ratios[spread]
    size = f"about {times(ratio)}" if ratio < BEYOND_MEASURE else f"over {times(BEYOND_MEASURE)}"
    summary = f"{opening} {size} as much {where}{case.on_scale and ','}{case.on_scale}{weighted}."
    variables = case.variables(spread.along)
    return Check("pass", headline, summary, pattern=pattern, variables=variables, terms=variables)


def _widening(case: Case, refit: Refit) -> Floats:
    """Each coefficient's robust standard error over its classical one."""
    return case.trials.once(("widening", refit.account), lambda: _robust_errors(refit) / refit.standard_errors)


def _robust_errors(refit: Refit) -> Floats:
    root = refit.inverse_root
    columns, errors = (refit.white, refit.errors) if refit.noise.correlated else (refit.layout.q, refit.errors_by_row)
    leverage = refit.layout.leverage
    if len(refit.bad_rows) or refit.noise.correlated:
        leverage = np.concatenate([row_squares(columns[block] @ root) for block in blocks(columns)])
        leverage[errors == 0] = 0
    to_beta = refit.layout.to_beta @ root @ root.T
    variances = row_products(to_beta @ heteroscedastic(columns, errors, leverage, "HC3"), to_beta)
    return np.sqrt(np.maximum(variances, 1e-300))


def _hint(case: Case) -> Finding | None:
    if not case.may_hint or case.spec.error_kind != "classical":
        return None
    trials = case.trials
    best = min(spreads.propose(trials, case.account), key=trials.score, default=None)
    if best is None:
        return None
    refit = trials.refit(best)
    [(spread, part)] = refit.parts.items()
    gain = trials.score(case.account) - trials.score(best) + spread_price(refit.problem, part.slopes.size)
    level = thresholds.HINT_LEVEL / max(len(refit.problem.drivers), 1)
    if gain < chi_squared(part.slopes.size, level) or refit.spread_ratios[None] < thresholds.SPREAD_RATIO:
        return None
    check = _described(case, refit, spread, f"In the plot, {case.response} varies")
    headline = f"The spread may change with {case.called(spread.along)}"
    check = replace(check, headline=headline, summary=f"{check.summary[:-1]}, {UNSETTLED}", hint=True)
    return Finding(check, frozenset([spread]))

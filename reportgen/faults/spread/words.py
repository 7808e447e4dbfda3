"""Unequal spread in words, and what it does to the ranges."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import times
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import NO_FAULT, every
from reportgen.diagnosis.finding import UNSETTLED, Finding, skipped
from reportgen.diagnosis.predictors import WEIGHT
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import HINT_LEVEL, chi_squared
from reportgen.faults.spread.proposals import propose
from reportgen.faults.spread.spread import (
    SPREAD_RATIO,
    Spread,
    overall_ratio,
    spread_levels,
    spread_price,
    spread_ratio,
)
from reportgen.models.basis import blocks, row_products, row_squares, scaled_gram
from reportgen.models.covariance import own_spreads
from reportgen.results.checks import Check

BEYOND_MEASURE = 30  # a larger ratio of spreads comes from the form that was fitted, more than from the rows
NOTICEABLY_NARROW = 1.1  # a robust standard error over the classical one


def judge(evidence: Evidence) -> Finding:
    if evidence.fit.sample.binary:
        return skipped("homoscedasticity", "The spread of a response with two values is fixed by its mean.")
    found = sorted(every(evidence.fault_set, Spread), key=lambda spread: -spread_ratio(evidence.refit, spread))
    if not found:
        return _hint(evidence) or evidence.no_sign(
            "homoscedasticity", "No sign of unequal spread", "There is no sign of a change in spread that would matter."
        )
    faults = frozenset(found)
    plotted = evidence.scorer.refit(faults)
    if spread_ratio(plotted, found[0]) >= SPREAD_RATIO:
        check = _described(evidence, plotted, found[0], f"{evidence.subject} varies")
    else:
        check = _described(evidence, evidence.refit, found[0], f"{evidence.subject} varies")
        check = replace(check, summary=f"{check.summary[:-1]}{evidence.once_mended(faults)}.")
    if len(found) > 1:
        also = " and ".join(evidence.called(spread.along) for spread in found[1:])
        check = replace(check, summary=f"{check.summary} It also changes with {also}.")
    if evidence.spec.error_kind != "classical":
        covered = " The standard errors allow for this, but the range for a single new case does not."
        return Finding("homoscedasticity", replace(check, summary=check.summary + covered))
    # The figure is that of the model as it stands, since those are the ranges that the reader sees.
    widening = _widening(evidence, evidence.scorer.refit(NO_FAULT))[int(evidence.fit.sample.intercept) :]
    narrow = float(np.nanmax(widening, initial=1))
    consequence = (
        f"The ranges should be up to {times(narrow)} as wide."
        if narrow > NOTICEABLY_NARROW
        else "The range for a single new case is too narrow where the spread is wide."
    )
    return Finding("homoscedasticity", replace(check, verdict="warn", consequence=consequence), faults)


def _described(evidence: Evidence, refit: Refit, spread: Spread, opening: str) -> Check:
    part, name = refit.parts[spread], evidence.called(spread.along)
    slope, bow = (*part.slopes, 0.0)[:2]
    if spread.form == "levels":
        by_level = np.zeros(len(part.driver.levels))
        by_level[spread_levels(part.driver)] = part.slopes
        common = int(np.bincount(part.driver.values.astype(int)).argmax())
        judged = sorted([common, *spread_levels(part.driver)], key=lambda level: float(by_level[level]))
        pattern, headline = "group_spread", f"The spread differs with {name}"
        column = part.driver.variables[0] if part.driver.variables else ""
        widest, narrowest = (evidence.names.level(column, part.driver.levels[judged[end]]) for end in (-1, 0))
        where = f"where {name} is {widest} as where it is {narrowest}"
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
    weighted = "" if evidence.fit.sample.weights is None else ", once the weights are allowed for"
    ratio = spread_ratio(refit, spread)
    size = f"about {times(ratio)}" if ratio < BEYOND_MEASURE else f"over {times(BEYOND_MEASURE)}"
    summary = f"{opening} {size} as much {where}{evidence.on_scale and ','}{evidence.on_scale}{weighted}."
    variables = evidence.variables(spread.along)
    return Check("pass", headline, summary, pattern=pattern, variables=variables, terms=variables)


def _widening(evidence: Evidence, refit: Refit) -> Floats:
    """Each coefficient's robust standard error over its classical one."""
    return evidence.scorer.memory.once(
        ("widening", refit.fault_set), lambda: _robust_errors(refit) / refit.standard_errors
    )


def _robust_errors(refit: Refit) -> Floats:
    root = refit.inverse_root
    columns, errors = (refit.white, refit.errors) if refit.noise.correlated else (refit.layout.q, refit.errors_by_row)
    leverage = refit.layout.leverage
    if len(refit.bad_rows) or refit.noise.correlated:
        leverage = np.concatenate([row_squares(columns[block] @ root) for block in blocks(columns)])
        leverage[errors == 0] = 0
    to_beta = refit.layout.to_beta @ root @ root.T
    variances = row_products(to_beta @ scaled_gram(columns, own_spreads(errors, leverage, "HC3")), to_beta)
    return np.sqrt(np.maximum(variances, 1e-300))


def _hint(evidence: Evidence) -> Finding | None:
    if not evidence.may_hint or evidence.spec.error_kind != "classical":
        return None
    scorer = evidence.scorer
    best = min(propose(scorer, evidence.fault_set), key=scorer.score, default=None)
    if best is None:
        return None
    refit = scorer.refit(best)
    [spread] = every(best, Spread)
    part = refit.parts[spread]
    gain = scorer.score(evidence.fault_set) - scorer.score(best) + spread_price(refit.working, part.slopes.size)
    level = HINT_LEVEL / max(len(refit.working.drivers), 1)
    if gain < chi_squared(part.slopes.size, level) or overall_ratio(refit) < SPREAD_RATIO:
        return None
    check = _described(evidence, refit, spread, f"In the plot, {evidence.response} varies")
    headline = f"The spread may change with {evidence.called(spread.along)}"
    check = replace(check, headline=headline, summary=f"{check.summary[:-1]}, {UNSETTLED}", hint=True)
    return Finding("homoscedasticity", check, frozenset([spread]))

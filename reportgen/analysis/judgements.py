"""What may be concluded from a result. The pages ask here, and only put the answers into words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from reportgen.effects.sentences import SIGNIFICANCE, is_clear
from reportgen.results.checks import Check, Verdict
from reportgen.results.estimates import Coefficient, Effect, Predictions
from reportgen.results.model import Analysis, ModelResult, Remedy


def helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The best remedy that removes a cause."""
    return next((remedy for remedy in analysis.remedies if remedy.mends), None)


def in_the_same_units(analysis: Analysis, remedy: Remedy) -> bool:
    """A response that cannot be undone is fitted on the formula's scale, which a remedy may change."""
    return remedy.same_scale or analysis.response_variable is not None


def comparable_coefficients(analysis: Analysis, remedy: Remedy) -> dict[str, Coefficient]:
    """A coefficient changes its meaning with the response's scale, and with any other term in its columns."""
    if not remedy.same_scale:
        return {}
    old, new = ({c.term: c for c in each.coefficients} for each in (analysis, remedy))
    altered = {name for term, c in (old | new).items() if (term in old) != (term in new) for name in c.variables}
    return {term: new[term] for term, c in old.items() if term in new and c.parts and altered.isdisjoint(c.variables)}


def has_finding(check: Check) -> bool:
    """A fault of any size, or a hint of one."""
    return check.verdict in ("warn", "fail") or check.hint or bool(check.pattern)


def is_handled(check: Check) -> bool:
    """It found a fault, which the model's own settings allow for or which is too slight to matter."""
    return check.verdict == "pass" and bool(check.pattern) and not check.hint


def standing(verdict: Verdict, analysis: Analysis) -> str:
    """A pass says little if most checks could not run, or had too few rows to find anything."""
    checks = analysis.checks.values()
    skipped = sum(check.verdict == "skipped" for check in checks)
    weak = sum(check.low_power or check.hint for check in checks)
    if verdict != "pass" or skipped + weak <= len(checks) / 2:
        return verdict
    return "unchecked" if skipped > len(checks) / 2 else "thin"


def decisive_causes(model: ModelResult, analysis: Analysis) -> list[Check]:
    """The causes that set the verdict. That the conclusions survive a lesser one would contradict it."""
    return [check for name in analysis.causes if (check := analysis.checks[name]).verdict == model.verdict]


def shows_no_link(effect: Effect) -> bool:
    """One contrast speaks for the whole predictor, and cannot be told from zero."""
    return len(effect.contrasts) == 1 and not is_clear(effect.contrasts[0])


def finds_no_link(analysis: Analysis) -> bool:
    contrasts = (each for effect in analysis.effects for each in effect.contrasts)
    return analysis.fit.f_p > SIGNIFICANCE and not any(map(is_clear, contrasts))


def misleads_single_cases(analysis: Analysis) -> bool:
    """The range for one new case rests on even, bell-shaped errors, whatever the standard errors allow for."""
    checks = analysis.checks["homoscedasticity"], analysis.checks["normality"]
    return any(check.verdict in ("warn", "fail") or is_handled(check) for check in checks)


class PredictionBasis(NamedTuple):
    """The fit whose predictions are told, and which of its ranges no fault undermines."""

    predictions: Predictions
    mended: bool
    reliable: bool
    ranges: Literal["single", "average", "none"]


def prediction_basis(model: ModelResult, analysis: Analysis, own: Predictions) -> PredictionBasis:
    """The advised remedy, unless it needs a value that the cases lack."""
    remedy = helpful_remedy(analysis)
    mended = remedy.predictions if remedy and in_the_same_units(analysis, remedy) else None
    if remedy and mended and (np.isnan(mended.estimate) == np.isnan(own.estimate)).all():
        # Robust errors and robust fits allow for uneven or heavy-tailed errors, which still reach a single case.
        robust = model.spec.error_kind != "classical" or not analysis.method.plain
        rough = robust or "errors" in remedy.model or "method" in remedy.model or "normality" in remedy.causes_after
        return PredictionBasis(mended, True, remedy.verdict_after != "fail", _ranges(remedy.causes_after, rough))
    rough = misleads_single_cases(analysis)
    return PredictionBasis(own, False, model.verdict != "fail", _ranges(analysis.causes, rough))


def _ranges(causes: Sequence[str], rough: bool) -> Literal["single", "average", "none"]:
    if {"homoscedasticity", "independence"} & set(causes):
        return "none"
    return "average" if rough else "single"

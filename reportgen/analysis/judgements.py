"""What may be concluded from a result. The pages ask here, and only put the answers into words."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.results.answers import Answer
from reportgen.results.checks import Check, Verdict
from reportgen.results.estimates import Effect, Predictions
from reportgen.results.figures import is_clear
from reportgen.results.groups import RandomTerm
from reportgen.results.model import Analysis, ModelResult, Remedy
from reportgen.results.terms import LevelPair, Levels

NO_VARIANCE = 1e-4
NEAR_ZERO = 0.05  # of a range's width: a limit this near zero has a p between about 0.03 and 0.075
SMALLEST_LEG = 0.08  # of a curve's whole height
_OF_THE_MEAN = {"formula", "family", "link"}  # a model's keys
_OF_SINGLE_CASES = {"homoscedasticity", "normality", "dispersion", "zeros"}  # checks


def helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The one that is advised, if it removes a cause."""
    return next((remedy for remedy in analysis.remedies[:1] if remedy.mends), None)


def applied_remedy(model: ModelResult, analysis: Analysis) -> Remedy | None:
    """The remedy behind the answers. They may take it in part, as when they keep the rows that it would omit."""
    remedy, lead = helpful_remedy(analysis), analysis.lead
    if not (remedy and lead and analysis.answers and remedy.keeps_question and model.spec.answer == "mended"):
        return None
    if lead.carried_back and lead.family.linear:  # no link could stand in for the remedy's scale
        return None
    return remedy if _OF_THE_MEAN.isdisjoint(remedy.model) or not _OF_THE_MEAN.isdisjoint(lead.model) else None


def in_the_same_units(analysis: Analysis, remedy: Remedy) -> bool:
    """A response that cannot be undone is fitted on the formula's scale, which a remedy may change."""
    return remedy.same_scale or analysis.response_variable is not None


def has_finding(check: Check) -> bool:
    """A fault of any size, or a hint of one."""
    return check.verdict in ("warn", "fail") or check.hint or bool(check.pattern)


def is_handled(check: Check) -> bool:
    """It found a fault, which the model's own settings allow for or which is too slight to matter."""
    return check.verdict == "pass" and bool(check.pattern) and not check.hint


def singles_out_rows(check: Check) -> bool:
    """And does not merely list the most extreme, which every model has."""
    return bool(check.rows) and (has_finding(check) or check.names_rows)


def has_no_variance(term: RandomTerm, analysis: Analysis) -> bool:
    """The groups' effects, in the response's units, are next to nothing beside the errors."""
    column = analysis.observations.variables.get(term.term)
    reach = float(column.values.std()) if column and not column.levels else 1
    return term.sd * reach < NO_VARIANCE * analysis.fit.sigma


def standing(verdict: Verdict, analysis: Analysis) -> str:
    """A pass says little if most checks could not run, or had too few rows to find anything."""
    checks = [check for check in analysis.checks.values() if check.applies]
    skipped = sum(check.verdict == "skipped" for check in checks)
    weak = sum(check.low_power or check.hint for check in checks)
    if verdict != "pass" or skipped + weak <= len(checks) / 2:
        return verdict
    return "unchecked" if skipped > len(checks) / 2 else "thin"


def unmended(model: ModelResult, analysis: Analysis) -> Verdict:
    """The verdict on the fit that gives the answers. A remedy's own warning means that its conclusions stand."""
    if remedy := applied_remedy(model, analysis):
        return "fail" if remedy.verdict_after == "fail" else "pass"
    return "pass" if spares_answers(model, analysis) else model.verdict


def spares_answers(model: ModelResult, analysis: Analysis) -> bool:
    """The model has faults, and none of them reaches an effect."""
    return model.verdict == "warn" and all(analysis.checks[name].spares_effects for name in analysis.causes)


def ruling(model: ModelResult, analysis: Analysis, answer: Answer | None) -> str:
    """What is said of an answer. The model's own verdict comes in only where no remedy mends it."""
    own, left = standing(model.verdict, analysis), unmended(model, analysis)
    if answer is None:
        return own
    if answer.standing == "unanswerable" or (answer.standing == "fragile" and left != "fail"):
        return answer.standing
    if left == "pass" and agreement(answer).ways < 2 and (remedy := applied_remedy(model, analysis)):
        left = remedy.verdict_after  # nothing else bears the answer out
    return left if left != "pass" else own if own in ("thin", "unchecked") else "firm"


def headline_answers(model: ModelResult, analysis: Analysis) -> list[Answer]:
    """One for each focus, or else for the strongest predictor with a clear effect. Of a factor, its widest gap."""
    by_variable: dict[str, list[Answer]] = {}
    for answer in analysis.answers:
        if answer.average:
            by_variable.setdefault(answer.variable, []).append(answer)
    chosen = [max(own, key=lambda each: (_worth(each), _size(each))) for own in by_variable.values()]
    return chosen if model.spec.focus or not chosen else [max(chosen, key=_worth)]


def is_sure(answer: Answer) -> bool:
    """It has a range, and that leaves out zero."""
    return answer.standing != "unanswerable" and is_clear(answer)


def is_borderline(answer: Answer) -> bool:
    """Its range ends so near zero that "clear" and "not clear" say nearly the same."""
    low, high = (_on_even_scale(limit, answer) for limit in (answer.low, answer.high))
    return min(abs(low), abs(high)) < NEAR_ZERO * (high - low)


def _worth(answer: Answer) -> tuple[bool, bool, bool]:
    return is_sure(answer), answer.standing != "unanswerable", not math.isnan(answer.estimate)


def _on_even_scale(value: float, answer: Answer) -> float:
    """On which a halving is as large as a doubling."""
    return math.log1p(max(value / 100, 1e-12 - 1)) if answer.relative else value


def _size(answer: Answer) -> float:
    return 0 if math.isnan(answer.estimate) else abs(_on_even_scale(answer.estimate, answer))


class Agreement(NamedTuple):
    """Among the sound ways of answering one question."""

    ways: int
    higher: int  # that find a clear rise
    lower: int
    stray: tuple[float, float] | None  # their least and greatest estimate, if one lies outside the answer's range


def agreement(answer: Answer) -> Agreement:
    sound = [each for each in answer.alternatives if each.counted and not math.isnan(each.low + each.high)]
    estimates = [each.estimate for each in sound]
    strays = answer.low < answer.high and any(not answer.low <= each <= answer.high for each in estimates)
    higher, lower = sum(each.low > 0 for each in sound), sum(each.high < 0 for each in sound)
    return Agreement(len(sound), higher, lower, (min(estimates), max(estimates)) if strays else None)


def details_of(answer: Answer, analysis: Analysis) -> list[Answer]:
    """How an average effect varies: with a moderator, or along a curve."""
    own = (each for each in analysis.answers if each.variable == answer.variable and not each.average)
    return [each for each in own if each.change == answer.change or each.kind == "stretch"]


def changes_direction(details: Sequence[Answer]) -> bool:
    return len({each.estimate > 0 for each in details if is_sure(each)}) > 1


def ways_that_turn(details: Sequence[Answer]) -> int:
    """The sound ways of fitting, if all of them find both a clear rise and a clear fall; or else 0."""
    found = [agreement(each) for each in details if is_sure(each)]
    rises = [each.ways for each in found if each.higher == each.ways]
    falls = [each.ways for each in found if each.lower == each.ways]
    return min(max(rises, default=0), max(falls, default=0))


def legs(heights: Floats) -> list[bool]:
    """Whether each leg of a curve rises. A wiggle is no leg."""
    known = heights[np.isfinite(heights)].tolist()
    least, low, high, rising = SMALLEST_LEG * (max(known) - min(known)), known[0], known[0], list[bool]()
    for height in known:
        low, high = min(low, height), max(high, height)
        if high - low > least and height in (low, high):
            if rising[-1:] != [height == high]:
                rising.append(height == high)
            low = high = height
    return rising


def pairs_that_differ(variable: str, analysis: Analysis) -> list[LevelPair] | None:
    """Allowing for the number of pairs, the clearest first. None if they were not compared."""
    pairs = [pair for pair in leading_levels(analysis).pairs if pair.variable == variable and pair.p >= 0]
    return sorted((pair for pair in pairs if pair.p < SIGNIFICANCE), key=lambda pair: pair.p) if pairs else None


def is_causal(model: ModelResult, analysis: Analysis, variable: str) -> bool:
    """Even in an experiment, only what was assigned. Without a focus, a number may be a mere covariate."""
    if model.spec.design != "experiment":
        return False
    if model.spec.focus:
        return any(answer.variable == variable for answer in analysis.answers)
    return len(analysis.predictors) == 1


def leading_effects(analysis: Analysis) -> tuple[Effect, ...]:
    return (analysis.lead or analysis).effects


def leading_levels(analysis: Analysis) -> Levels:
    return (analysis.lead or analysis).levels


def effect_of(variable: str, analysis: Analysis) -> Effect | None:
    return next((effect for effect in leading_effects(analysis) if effect.variable == variable), None)


class PredictionBasis(NamedTuple):
    """The fit whose predictions are told, and which of its ranges no fault undermines."""

    predictions: Predictions
    mended: bool
    reliable: bool
    ranges: Literal["single", "average", "none"]


def prediction_basis(model: ModelResult, analysis: Analysis, own: Predictions) -> PredictionBasis:
    """The fit that gives the answers, unless it needs a value that the cases lack."""
    lead, remedy, causes = analysis.lead, applied_remedy(model, analysis), set(analysis.causes)
    faults = {name for name, check in analysis.checks.items() if is_handled(check)} | causes
    if not (lead and lead.predictions):
        narrow = bool(causes & {"homoscedasticity", "independence", "dispersion"})
        ranges: Literal["single", "average"] = "average" if faults & _OF_SINGLE_CASES else "single"
        return PredictionBasis(own, False, model.verdict != "fail", "none" if narrow else ranges)
    # Robust errors and resistant fits allow for uneven or heavy-tailed errors, which still reach a single case.
    if remedy and lead.follows_remedy and remedy.model.keys().isdisjoint({"errors", "method"}):
        reshaped = not lead.carried_back or (lead.model.get("family") == "gamma" and "weights" not in remedy.model)
        faults = faults - set(remedy.mends) | set(remedy.causes_after) if reshaped else _OF_SINGLE_CASES
    reliable = unmended(model, analysis) != "fail"
    return PredictionBasis(lead.predictions, True, reliable, "average" if faults & _OF_SINGLE_CASES else "single")

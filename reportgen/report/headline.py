"""The answer in a sentence: one estimate and its range, and then only what keeps that from misleading."""

import math

import numpy as np

from reportgen.analysis.judgements import (
    changes_direction,
    details_of,
    effect_of,
    is_causal,
    is_sure,
    legs,
    pairs_that_differ,
)
from reportgen.config.names import Names
from reportgen.core.wording import capitalized, count, is_code, listed
from reportgen.models.family import family_named
from reportgen.report import amounts
from reportgen.report.blocks import Paragraph, Span
from reportgen.report.cells import cell, places
from reportgen.report.labels import Outcome, allowed_for, are_no_and_yes, ends_of, expression
from reportgen.results.answers import Answer
from reportgen.results.model import Analysis, ModelResult

_MOST_CONTROLS, _LONGEST_CONTROLS = 5, 90  # that are named; and characters
_FEW_GAPS = 3  # that a reader takes in from the table
_GROUPS = {"female": "females", "male": "males"}
# Levels that say nothing without their column's name.
_VAGUE = {"yes", "true", "false", "none", "other", "low", "medium", "high", "poor", "fair", "good", "average", "met"}


def headline(model: ModelResult, analysis: Analysis, answer: Answer, outcome: Outcome) -> Paragraph:
    if math.isnan(answer.estimate):
        return _paragraph(f"The data cannot say how {outcome.words} differs with {_called(answer, model.names)}", ".")
    details, causal = details_of(answer, analysis), is_causal(model, analysis, answer.variable)
    figure, allowing = outcome.of(answer), "" if causal else _allowing_for(model, analysis, answer)
    gap = amounts.gap(figure)
    beside = _comparison(answer, model.names, "as" if gap == amounts.SAME else "than")
    best = f"{gap} {beside}{amounts.bracketed(figure)}"
    if changes_direction(details):
        rest = f"{allowing}. Averaged over all the rows, {outcome.words} {outcome.verb} {best}."
        return _paragraph(_reversal(model, analysis, details, outcome), rest)
    closing = "".join(
        f" {each}"
        for each in (_among_levels(answer, analysis, model.names), _variation(answer, analysis, model.names))
        if each
    )
    if amounts.is_unclear(figure):
        overall = "On average, there" if any(map(is_sure, details)) else "There"
        claim = f"{overall} is no clear {_no_link(answer, model.names, outcome, causal)}"
        return _paragraph(claim, f"{allowing}. At the best estimate, {outcome.words} {outcome.verb} {best}.{closing}")
    typical = analysis.transformed and analysis.response_variable and not answer.relative
    usually = "typically" if typical or analysis.method.resists_outliers else "on average"
    if causal and answer.estimate:
        does = f"{'raises' if answer.estimate > 0 else 'lowers'} {outcome.words} by {amounts.size(figure)}"
        claim, allowing = f"{capitalized(_action(answer, model.names))} {does}", f" {usually}{allowing}"
    else:
        claim = f"{capitalized(usually)}, {outcome.words} {outcome.verb} {gap} {beside}"
    return _paragraph(claim, f"{allowing}{amounts.bracketed(figure)}.{closing}")


def without_answer(model: ModelResult, analysis: Analysis, outcome: Outcome) -> Paragraph:
    """For a model that is only a level, or has only predictors that are there to be allowed for."""
    if analysis.predictors or len(analysis.coefficients) != 1 or analysis.coefficients[0].parts:
        why = "Each predictor is constant, or has too many levels to compare unless it is the focus."
        return _paragraph(f"The model has no single effect on {outcome.words} to report", f". {why}")
    (only,), fit = analysis.coefficients, analysis.fit
    mean = family_named(fit.family, fit.link).link.mean(np.array([only.estimate, only.low, only.high]))
    estimate, low, high = (mean * (100 if outcome.chance else 1)).tolist()
    column = None if analysis.transformed else analysis.response_variable

    def amount(value: float) -> str:
        digits = cell(value, places(estimate, (high - low) / 2))
        return f"{digits}%" if outcome.chance else model.names.amount(column or "", digits)

    level = "usual level" if analysis.method.resists_outliers else "average"
    subject = outcome.words if outcome.chance else f"the {level} of {outcome.words if column else expression(analysis)}"
    per = (
        ", where the offset is zero"
        if len(analysis.observations.variables) > 1 and "offset(" in model.spec.formula
        else ""
    )
    span = f" (95% range: {amount(low)} to {amount(high)})" if high > low else ""
    return _paragraph(f"{capitalized(subject)} is {amount(estimate)}", f"{per}{span}.")


def _paragraph(claim: str, rest: str) -> Paragraph:
    return Paragraph((Span(claim, bold=True), Span(rest)), "headline")


def _called(answer: Answer, names: Names) -> str:
    return names.prose(answer.variable)


def groups_of(answer: Answer, names: Names) -> tuple[str, str] | None:
    """The two sides of a comparison as nouns, the reference first, if they can stand as such."""
    start, end = ends = ends_of(answer)
    if set(ends) <= set(names.spec(answer.variable).levels.values()):
        return start, end
    if answer.kind != "level" or are_no_and_yes(*ends_of(answer)) or not _VAGUE.isdisjoint(map(str.lower, ends)):
        return None
    if any(map(is_code, ends)):
        return f"{_called(answer, names)} {start}", f"{_called(answer, names)} {end}"
    first, second = (_GROUPS.get(level.lower(), f"“{level}”") for level in ends)
    return first, second


def _comparison(answer: Answer, names: Names, than: str) -> str:
    """It follows "higher", "lower" or "the same"."""
    name, (start, end) = _called(answer, names), answer.ends
    if answer.kind in ("shift", "ratio"):
        return f"for {answer.change}"
    if groups := groups_of(answer, names):
        return f"for {groups[1]} {than} for {groups[0]}"
    if end == "met":
        return f"where {name} {than} elsewhere"
    if are_no_and_yes(*ends_of(answer)) and names.spec(answer.variable).label:
        return f"with {name} {than} without"
    return f"where {name} is {end} {than} where it is {start}"


def _action(answer: Answer, names: Names) -> str:
    if answer.kind in ("shift", "ratio"):
        return answer.change
    return f"changing {_called(answer, names)} from {answer.ends[0]} to {answer.ends[1]}"


def _no_link(answer: Answer, names: Names, outcome: Outcome, causal: bool) -> str:
    name = _called(answer, names)
    if answer.ends[1] == "met":
        return f"difference in {outcome.words} where {name}"
    if answer.kind != "level" or are_no_and_yes(*ends_of(answer)):
        return f"effect of {name} on {outcome.words}" if causal else f"link between {name} and {outcome.words}"
    start, end = groups_of(answer, names) or (answer.ends[0], f"{name} {answer.ends[1]}")
    return f"difference in {outcome.words} between {end} and {start}"


def _allowing_for(model: ModelResult, analysis: Analysis, answer: Answer) -> str:
    effect = effect_of(answer.variable, analysis)
    own = effect.columns if effect else (answer.variable,)
    named = [model.names.prose(name) for name in allowed_for(model, analysis) if name not in own]
    if len(named) > _MOST_CONTROLS or len(listed(named)) > _LONGEST_CONTROLS:
        return f", after allowing for {count(len(named), 'other factor')}"
    return f", after allowing for {listed(named)}" if named else ""


def _reversal(model: ModelResult, analysis: Analysis, details: list[Answer], outcome: Outcome) -> str:
    first = next(filter(is_sure, details))
    name, effect = _called(first, model.names), effect_of(first.variable, analysis)
    if first.kind == "stretch":
        heights = effect.curves[0].estimate if effect and not effect.moderator else np.zeros(1)
        waves = np.isfinite(heights).any() and len(legs(heights)) > 2
        course = ("rise", "fall") if first.estimate > 0 or waves else ("fall", "rise")
        does, then = (f"{verb}s" if outcome.verb == "is" else verb for verb in course)
        told = f"{does} and {then} more than once" if waves else f"first {does} and then {then}"
        return f"Across the range of {name}, {outcome.words} {told}"
    by = model.names.prose(effect.moderator) if effect and effect.moderator else "the other factors"
    return f"The link between {name} and {outcome.words} runs one way or the other, depending on {by}"


def _among_levels(answer: Answer, analysis: Analysis, names: Names) -> str:
    """The widest gap is wide partly by chance, and two levels may differ though neither does from a third."""
    gaps = sum(each.average and each.variable == answer.variable for each in analysis.answers)
    if gaps < 2:
        return ""
    differ, among = (
        pairs_that_differ(answer.variable, analysis),
        f"Of the {gaps} levels compared with {answer.ends[0]}",
    )
    if not is_sure(answer):
        two = [
            f"“{names.level(answer.variable, level)}”"
            for pair in (differ or ())[:1]
            for level in (pair.first, pair.second)
        ]
        but = f", but {listed(two)} differ clearly from each other" if two else ""
        return f"{among}, none differs clearly from it{but}."
    if differ == []:
        return f"{among}, that is the largest clear gap, and among several it could be chance."
    return f"{among}, that is the largest clear gap." if gaps > _FEW_GAPS else ""


def _variation(answer: Answer, analysis: Analysis, names: Names) -> str:
    details, effect = details_of(answer, analysis), effect_of(answer.variable, analysis)
    if not details:
        return ""
    if not is_sure(answer) and (clear := next(filter(is_sure, details), None)):
        where = clear.condition or f"as {names.prose(answer.variable)} goes from {clear.ends[0]} to {clear.ends[1]}"
        return f"There is a clear difference {where}, though."
    if effect and effect.moderator:
        return f"The size {'varies' if effect.varies else 'may vary'} with {names.prose(effect.moderator)}."
    return "In this model the link is not a straight line, and this is its average."

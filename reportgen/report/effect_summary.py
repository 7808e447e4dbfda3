"""What a model says, in as many of its effects' sentences as page 1 has room for."""

from collections.abc import Sequence
from itertools import accumulate

from reportgen.analysis.judgements import shows_no_link
from reportgen.config.names import Names
from reportgen.core.wording import count, fixed, listed
from reportgen.formula.sample import MANY_LEVELS
from reportgen.report.cells import places, share
from reportgen.report.labels import columns_of, expression, response_units, response_words
from reportgen.results.estimates import Effect
from reportgen.results.model import Analysis, ModelResult

_MOST_EFFECTS = 5
# Characters for the effects, with and without faults to share the page. The strongest is told however long it is.
_LENGTH, _SOUND_LENGTH = 700, 1000
_MOST_NAMED = 4  # predictors in one list


def effect_summary(model: ModelResult, analysis: Analysis) -> list[str]:
    if not analysis.predictors:
        return [_usual_level(model, analysis)]
    shown = _chosen(analysis)
    told = [name for each in shown for name in (each.variable, each.moderator) if name]
    unclear = [each.variable for each in analysis.effects if shows_no_link(each) and each.variable not in told]
    named = {column for name in told + unclear for column in columns_of(name, analysis)}
    closing = []
    if others := [name for name in analysis.predictors if name not in named]:
        closing.append(f"The model also allows for {_some(others, model.names)}.")
    if unclear:
        which = _some(unclear, model.names)
        closing.append(f"With the rest held fixed, {which} {'shows' if len(unclear) == 1 else 'show'} no clear link.")
    if not analysis.fit.centred:
        closing.append("The model has no intercept, and these figures rest on that assumption.")
    elif 0 <= analysis.fit.r2 <= 1:
        subject = "In all, the model" if closing else "The model"
        closing.append(f"{subject} accounts for {share(analysis.fit.r2)} of {_variation(model, analysis)}.")
    return [*(effect.sentence for effect in shown), " ".join(closing)]


def _chosen(analysis: Analysis) -> Sequence[Effect]:
    """The strongest first, but an interaction's second side only after the rest, and fixed effects only if alone."""
    few = len(analysis.predictors) < _MOST_NAMED
    telling = [
        each for each in analysis.effects if (few or not shows_no_link(each)) and len(each.levels) <= MANY_LEVELS
    ]
    pairs = [{each.variable, each.moderator} for each in telling]
    again = {each.variable for at, each in enumerate(telling) if pairs[at] in pairs[:at]}
    ranked = sorted(telling or analysis.effects[:1], key=lambda each: each.variable in again)[:_MOST_EFFECTS]
    room = _LENGTH if analysis.causes else _SOUND_LENGTH
    return ranked[: max(sum(length <= room for length in accumulate(len(each.sentence) for each in ranked)), 1)]


def _some(columns: list[str], names: Names) -> str:
    text = listed([names.prose(name) for name in columns], _MOST_NAMED)
    return text if len(text) < 100 else count(len(columns), "more predictor")


def _variation(model: ModelResult, analysis: Analysis) -> str:
    """What R² is a share of."""
    words = "the weighted variation" if model.spec.weights else "the variation"
    if analysis.method.allows_for_serial or response_units(analysis, model.names).chance:
        return words
    words += f" in {response_words(analysis, model.names)}"
    if not analysis.response_variable or not analysis.transformed or analysis.response.startswith(("scale", "center")):
        return words
    return f"{words}, {'on a log scale' if analysis.response.startswith('log') else f'taken as {expression(analysis)}'}"


def _usual_level(model: ModelResult, analysis: Analysis) -> str:
    (only,) = analysis.coefficients
    column = None if analysis.transformed else analysis.response_variable
    decimals = places(only.estimate, (only.high - only.low) / 2)
    estimate, low, high = (fixed(value, decimals) for value in (only.estimate, only.low, only.high))
    level = "usual level" if analysis.method.resists_outliers else "average"
    subject = model.names.prose(column) if column else expression(analysis)
    amount = model.names.amount(column or "", estimate)
    told = f"The model has no predictors. It puts the {level} of {subject} at {amount}"
    return f"{told} (between {low} and {high})." if only.high > only.low else f"{told}."

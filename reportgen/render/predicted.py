"""Predictions as page 1 tells them."""

import math

from reportgen.meaning.terms import response_units, response_words
from reportgen.render.cells import places, with_unit
from reportgen.render.verdicts import misleads_single_cases
from reportgen.results import Analysis, ModelResult, Predictions
from reportgen.wording import Names, decimals_for, fixed, listed

_MOST_CASES = 3  # more are left to their table
_MOST_INPUTS = 4
_DOUBTS = {
    "impossible": "an impossible value",
    "extrapolation": "a case unlike any in the data",
    "unseen_level": "a category that the data lack",
}


def predicted(model: ModelResult, analysis: Analysis) -> list[str]:
    """A few are told one by one, though no figure is given from a model that is not to be relied on."""
    predictions, names = analysis.predictions, model.names
    if predictions is None:
        return []
    told = ["Do not rely on the predictions until the model is mended."] * (model.verdict == "fail")
    if len(predictions.flags) > _MOST_CASES or not 0 < len(predictions.inputs) <= _MOST_INPUTS:
        return [*told, doubted(predictions)]
    for case, note in enumerate(predictions.notes):
        values = {name: column.text(case) for name, column in predictions.inputs.items()}
        where = listed(
            [f"{names.prose(name)} is {with_unit(text, name, names)}" for name, text in values.items() if text]
        )
        if predictions.flags[case]:
            told.append(f"Do not rely on the prediction where {where}. {note}")
        elif model.verdict == "fail":
            continue
        elif math.isnan(predictions.estimate[case]):
            told.append(f"There is no prediction for case {case + 1}. {note}")
        else:
            told.append(f"Where {where}, the model predicts {_figures(predictions, case, names, analysis)}. {note}")
    return told


def _figures(predictions: Predictions, case: int, names: Names, analysis: Analysis) -> str:
    """With the range for one case, else that for their average, else none: the first that no fault undermines."""
    chance = response_units(analysis, names).chance
    limits, of = (predictions.low, predictions.high), " for a single case"
    if misleads_single_cases(analysis):
        limits, of = (predictions.mean_low, predictions.mean_high), " for such cases taken together" * (not chance)
    estimate, low, high = (float(each[case]) * (100 if chance else 1) for each in (predictions.estimate, *limits))
    decimals = places(estimate, (high - low) / 2)
    decimals += decimals_for(estimate) > decimals  # a wide range must not round the prediction away

    def amount(value: float) -> str:
        digits = fixed(value, decimals)
        return f"{digits}%" if chance else names.amount(analysis.response_variable or "", digits)

    subject = response_words(analysis, names)
    middle = amount(estimate) + f" for {subject}" * (chance or not analysis.response_variable)
    middle += " as a typical value" * predictions.typical
    if {"homoscedasticity", "independence"} & set(analysis.causes):
        return f"{middle}, with no range that can be trusted yet"
    return f"{middle} (between {amount(low)} and {amount(high)}{of})" if high > low else middle


def doubted(predictions: Predictions | None) -> str:
    flags = predictions.flags if predictions else ()
    doubtful = [case for case in flags if case]
    if not doubtful:
        return ""
    which = "the prediction" if len(flags) == 1 else f"{len(doubtful):,} of the {len(flags):,} predictions"
    seen = set().union(*doubtful)
    why = listed([words for flag, words in _DOUBTS.items() if flag in seen])
    return f"Do not rely on {which}, because of {why}. The table of predictions has the details."

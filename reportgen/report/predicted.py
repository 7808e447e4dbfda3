"""Predictions as page 1 tells them."""

import math

from reportgen.analysis.judgements import PredictionBasis, prediction_basis
from reportgen.config.names import Names
from reportgen.core.wording import decimals_for, fixed, listed
from reportgen.report.cells import places, with_unit
from reportgen.report.labels import response_units, response_words
from reportgen.results.estimates import Predictions
from reportgen.results.model import Analysis, ModelResult

_MOST_CASES = 3  # more are left to their table
_MOST_INPUTS = 4
_NOT_YET = "Do not rely on the predictions until the model is mended."
_DOUBTS = {
    "impossible": "an impossible value",
    "extrapolation": "a case unlike any in the data",
    "unseen_level": "a category that the data lack",
}


def predicted(model: ModelResult, analysis: Analysis) -> list[str]:
    """A few are told one by one, though no figure is given from a model that is not to be relied on."""
    own, names = analysis.predictions, model.names
    if own is None:
        return []
    if len(own.flags) > _MOST_CASES or not 0 < len(own.inputs) <= _MOST_INPUTS:
        return [_NOT_YET, doubted(own)] if model.verdict == "fail" else [doubted(own)]
    basis = prediction_basis(model, analysis, own)
    subject = "the mended model" if basis.mended else "the model"
    told = [] if basis.reliable else [_NOT_YET]
    for case, note in enumerate(basis.predictions.notes):
        values = {name: column.text(case) for name, column in own.inputs.items()}
        where = listed([f"{names.prose(k)} is {with_unit(text, k, names)}" for k, text in values.items() if text])
        if flagged := next((each for each in (own, basis.predictions) if each.flags[case]), None):
            told.append(f"Do not rely on the prediction where {where}. {flagged.notes[case]}")
        elif math.isnan(basis.predictions.estimate[case]):
            told.append(f"There is no prediction for case {case + 1}. {note}")
        elif basis.reliable:
            told.append(f"Where {where}, {subject} predicts {_figures(basis, case, names, analysis)}. {note}")
    return told


def _figures(basis: PredictionBasis, case: int, names: Names, analysis: Analysis) -> str:
    predictions, chance = basis.predictions, response_units(analysis, names).chance
    limits, of = (predictions.low, predictions.high), " for a single case"
    if basis.ranges == "average":
        limits, of = (predictions.mean_low, predictions.mean_high), "" if chance else " for such cases taken together"
    estimate, low, high = (float(each[case]) * (100 if chance else 1) for each in (predictions.estimate, *limits))
    decimals = places(estimate, (high - low) / 2)
    if decimals_for(estimate) > decimals:  # a wide range must not round the prediction away
        decimals += 1

    def amount(value: float) -> str:
        digits = fixed(value, decimals)
        return f"{digits}%" if chance else names.amount(analysis.response_variable or "", digits)

    middle = amount(estimate)
    if chance or not analysis.response_variable:
        middle += f" for {response_words(analysis, names)}"
    if predictions.typical:
        middle += " as a typical value"
    if basis.ranges == "none":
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

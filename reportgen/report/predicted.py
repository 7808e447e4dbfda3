"""Predictions, from the fit that gives the answers, with only those ranges that no fault undermines."""

import math
from collections.abc import Sequence

from reportgen.analysis.judgements import PredictionBasis, prediction_basis
from reportgen.core.wording import decimals_for, listed
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import cell, described_values, places
from reportgen.report.labels import Outcome, expression
from reportgen.results.model import Analysis, ModelResult

_MOST_CASES = 60
_DOUBTS = {
    "impossible": "an impossible value",
    "extrapolation": "a case unlike any in the data",
    "unseen_level": "a category that the data lack",
}


def prediction_table(model: ModelResult, analysis: Analysis, outcome: Outcome) -> TextTable | None:
    """With too many cases to print, the flagged ones get the room first."""
    if analysis.predictions is None:
        return None
    basis = prediction_basis(model, analysis, analysis.predictions)
    found, column = basis.predictions, analysis.response_variable
    total, single = len(found.flags), basis.ranges == "single" and not outcome.chance
    shown = sorted(sorted(range(total), key=lambda case: not found.flags[case])[:_MOST_CASES])
    subject = outcome.words if outcome.chance or column else expression(analysis)
    unit = model.names.spec(column).unit if column and not outcome.chance else None
    centre = "typical" if found.typical else "average"
    ranges = [] if basis.ranges == "none" else ["95% range" if outcome.chance else f"For the {centre}"]
    if single:
        ranges.append("For one case")
    inputs = {name: [column.text(case) for case in shown] for name, column in found.inputs.items()}
    varying = [name for name, texts in inputs.items() if len(set(texts)) > 1]
    shared = {name: texts[0] for name, texts in inputs.items() if varying and name not in varying}
    cases = [
        described_values({name: inputs[name][at] for name in varying or inputs}, model.names)
        for at in range(len(shown))
    ]
    decimals = _decimals(basis, shown, chance=outcome.chance)
    rows = tuple(
        _row(basis, case, name, len(ranges), own, chance=outcome.chance)
        for case, name, own in zip(shown, cases, decimals, strict=True)
    )
    head = f"Predicted {subject.removeprefix('the ')}{f' ({unit})' if unit else ''}"
    caption = f"The cases are otherwise alike ({described_values(shared, model.names)}). " if shared else ""
    caption += _caption(basis, analysis, chance=outcome.chance)
    if total > len(shown):
        caption += f" These are {len(shown)} of {total:,} cases, flagged ones by preference; results.json has them all."
    return TextTable((head, "Prediction", *ranges), rows, caption.strip())


def _caption(basis: PredictionBasis, analysis: Analysis, *, chance: bool) -> str:
    centre = "typical (median) value" if basis.predictions.typical else "average"
    told = [] if basis.reliable else ["Do not rely on these until the model is mended."]
    if analysis.lead and not basis.mended:
        told.append("They come from the model as first fitted, since the refit cannot predict these cases.")
    if basis.ranges == "none":
        told.append("No range is given, as a fault would make it too narrow.")
    elif basis.ranges == "single" and not chance:
        told.append(f"The 95% ranges are for the {centre} of many such cases, and for a single one.")
    elif not chance:
        told.append(f"The 95% range is for the {centre} of many such cases. A single case can fall well outside it.")
    return " ".join(told)


def _decimals(basis: PredictionBasis, cases: Sequence[int], *, chance: bool) -> list[int]:
    """Digits follow each range, but a column does not mix figures that are only one decimal apart."""
    found, times = basis.predictions, 100 if chance else 1
    estimates = [times * float(found.estimate[case]) for case in cases]
    widths = [times * float(found.mean_high[case] - found.mean_low[case]) for case in cases]
    own = [places(estimate, width / 2) for estimate, width in zip(estimates, widths, strict=True)]
    fewest = max(min(own, default=0), 0)
    even = [fewest if each == fewest + 1 else each for each in own]
    # A wide range must not round the prediction away.
    return [each + (decimals_for(estimate) > each) for each, estimate in zip(even, estimates, strict=True)]


def _row(basis: PredictionBasis, case: int, name: str, ranges: int, decimals: int, *, chance: bool) -> Row:
    found = basis.predictions
    numbers = (found.estimate, found.mean_low, found.mean_high, found.low, found.high)
    estimate, *ends = (float(values[case]) * (100 if chance else 1) for values in numbers)

    def written(value: float) -> str:
        return cell(value, decimals) + ("%" if chance and math.isfinite(value) else "")

    spans = [
        "–" if math.isnan(low + high) else f"{written(low)} to {written(high)}" for low, high in (ends[:2], ends[2:])
    ]
    doubtful = not _DOUBTS.keys().isdisjoint(found.flags[case])
    cells = (written(estimate), *spans[:ranges])
    return Row(name or f"Case {case + 1}", cells, note=found.notes[case], mark="fail" if doubtful else "")


def doubted(model: ModelResult, analysis: Analysis) -> str:
    """A good verdict must not seem to cover a prediction that is flagged."""
    flags = prediction_basis(model, analysis, analysis.predictions).predictions.flags if analysis.predictions else ()
    doubtful = [case for case in flags if not _DOUBTS.keys().isdisjoint(case)]
    if not doubtful:
        return ""
    which = "the prediction" if len(flags) == 1 else f"{len(doubtful):,} of the {len(flags):,} predictions"
    seen = set().union(*doubtful)
    return f"Do not rely on {which}, because of {listed([words for flag, words in _DOUBTS.items() if flag in seen])}."

"""The coefficients that mean the same thing from one group, or one run, to the next."""

import math

from reportgen.results.estimates import Interval
from reportgen.results.model import Analysis, ModelResult

_MOST = 24


def main_coefficients(result: ModelResult) -> dict[str, Interval]:
    """The focus's answers, or else by label in the formula's order.

    A level's label names its reference, which samples need not share.
    """
    assert result.analysis
    if result.spec.focus:
        return answer_intervals(result.analysis)
    variables, coefficients = result.analysis.observations.variables, result.analysis.coefficients
    references = {name: column.levels[0] for name, column in variables.items() if column.kind == "text"}
    found = [c for c in coefficients if math.isfinite(c.estimate) and not any(part.own_basis for part in c.parts)]
    slopes = sorted((c for c in found if c.parts), key=lambda c: any(part.level is not None for part in c.parts))
    has_intercept = len(slopes) < len(found)
    labelled = {}
    for c in slopes[:_MOST] if len(coefficients) > 1 else found:
        factors = {part.name for part in c.parts if part.level is not None}
        bases = [level for name, level in references.items() if name in factors]
        against = f" against {', '.join(bases)}" if bases and has_intercept else ""
        labelled[result.names.label(c.term) + against] = Interval(c.estimate, c.low, c.high)
    return labelled


def answer_intervals(analysis: Analysis) -> dict[str, Interval]:
    averages = [each for each in analysis.answers if each.average and math.isfinite(each.estimate)][:_MOST]
    found = {}
    for each in averages:
        in_points = analysis.family.response == "chance" and not each.relative
        unit, scale = (" (percentage points)", 100) if in_points else (" (%)" * each.relative, 1)
        found[each.change + unit] = Interval(scale * each.estimate, scale * each.low, scale * each.high)
    return found

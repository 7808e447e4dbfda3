"""The coefficients that mean the same thing from one group, or one run, to the next."""

import math
import re

from reportgen.results.model import ModelResult
from reportgen.runner.outcome import Interval

_MOST = 24
# The columns of these terms are built anew from each sample, so their coefficients cannot be set side by side.
_OWN_BASIS = re.compile(r"\b(poly|bs)\(")


def main_coefficients(result: ModelResult) -> dict[str, Interval]:
    """By label, in the formula's order. A level's label names its reference, which samples need not share."""
    assert result.analysis
    variables = result.analysis.observations.variables
    references = {name: column.levels[0] for name, column in variables.items() if column.kind == "text"}
    found = [c for c in result.analysis.coefficients if math.isfinite(c.estimate) and not _OWN_BASIS.search(c.term)]
    slopes = [c for c in found if c.term != "Intercept"]
    against_reference = len(slopes) < len(found)
    chosen = sorted(slopes, key=lambda c: "[" in c.term)[:_MOST] if len(result.analysis.coefficients) > 1 else found
    labelled = {}
    for c in chosen:
        bases = [level for name, level in references.items() if re.search(rf"(^|[:(]){re.escape(name)}\)?\[", c.term)]
        against = f" against {', '.join(bases)}" if bases and against_reference else ""
        labelled[result.names.label(c.term) + against] = (c.estimate, c.low, c.high)
    return labelled

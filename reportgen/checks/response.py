"""Plain statements about a response that a linear model does not suit, or explains too well."""

import numpy as np

from reportgen.fit.result import Fit
from reportgen.wording import Names, capitalized, listed

# Whole numbers with a median above this are near enough to continuous.
SMALL_COUNT = 10
SKETCH_ROWS = 10_000


def response_notes(fit: Fit, names: Names) -> list[str]:
    sample, notes = fit.sample, []
    name = capitalized(listed([names.prose(variable) for variable in sample.response.variables]))
    y = sample.y
    if fit.perfect:
        notes.append(
            f"The fit is perfect. {name} may be computed from the predictors, and then there is nothing to infer."
        )
    elif ((y == y.min()) | (y == y.max())).all():
        notes.append(f"{name} has only two values, so a logistic model suits it better.")
    elif _is_count(fit):
        notes.append(f"{name} looks like a count, so a Poisson model may suit it better.")
    return notes


def _is_count(fit: Fit) -> bool:
    """Small whole numbers from zero or one up, with the lean to the right that a rating scale lacks."""
    y = fit.sample.y[:: max(len(fit.sample.y) // SKETCH_ROWS, 1)]
    median = float(np.median(y))
    whole = 0 <= y.min() <= max(1, median / 2) and median <= SMALL_COUNT and bool((y == y.round()).all())
    return whole and y.max() - median > median - y.min() - (y.min() == 0)

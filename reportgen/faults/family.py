"""Would another family suit a response that least squares was asked to fit?"""

from collections.abc import Sequence

import numpy as np

from reportgen.core.arrays import Floats, sketch
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.fault import NewScale, only
from reportgen.diagnosis.kind import FaultKind, Kinds, Plan, Rivals
from reportgen.diagnosis.step import Step, typed
from reportgen.formula.syntax import quote
from reportgen.models.fit import Fit

SMALL_COUNT = 10  # whole numbers with a median above this are near enough to continuous
SKEWED_RESPONSE = 0.7  # the skewness from which a positive response is taken for an amount
SKETCH_ROWS = 10_000
SIGNS = ("linearity", "homoscedasticity", "normality", "outliers", "influence")  # that a wrong family gives


class WrongFamily(FaultKind):
    def applies_to(self, fit: Fit) -> bool:
        return fit.least_squares and fit.sample.weights is None and fit.sample.offset is None

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        """It comes first where there is no log to take."""
        addressed, sample = tuple(name for name in causes if name in SIGNS), diagnosis.fit.sample
        if not addressed or not (step := fitting_family(diagnosis)):
            return Rivals()
        if sample.binary:
            return Rivals(before=[Plan((step,), addressed)])
        return Rivals(before=[Plan((step,), addressed, speculative=True)] if sample.y.min() == 0 else [])

    def further_plans(self, diagnosis: Diagnosis) -> list[Plan]:
        addressed, y = tuple(name for name in diagnosis.causes if name in SIGNS), diagnosis.fit.sample.y
        step = fitting_family(diagnosis)
        small_count = is_count(y) and np.median(y[sketch(len(y), SKETCH_ROWS)]) <= SMALL_COUNT
        spread_or_shape = {"homoscedasticity", "normality"} & set(addressed) or any(
            only(diagnosis.findings[name].faults, NewScale) for name in addressed
        )
        return [Plan((step,), addressed)] if step and (spread_or_shape or small_count) else []


def is_count(y: Floats) -> bool:
    """Whole numbers from about zero up, with the lean to the right that a rating scale lacks."""
    y = y[sketch(len(y), SKETCH_ROWS)]
    low, middle, high = y.min(), np.median(y), y.max()
    starts_low = low == 0 or (0 < low <= middle / 2 and low <= SMALL_COUNT < high)
    return bool(starts_low and not (y % 1).any() and high - middle > middle - low)


def fitting_family(diagnosis: Diagnosis) -> Step | None:
    fit, sample = diagnosis.fit, diagnosis.fit.sample
    y, text = sample.y, sample.response.text
    if sample.binary:
        coded = None if (y.min(), y.max()) == (0, 1) else f"I({text} == {typed(y.max(), 15)})"
        return Step("binomial", "use a logistic model, which suits a yes or no", {"family": "binomial"}, coded)
    if y.min() < 0 or sample.rating or text != quote(sample.response.variables[0]):
        return None
    if sample.absorbs:
        keys = {"family": "poisson"} | ({"errors": "HC1"} if sample.spec.error_kind == "classical" else {})
        return Step("poisson", "use a Poisson model, which suits counts and amounts", keys) if is_count(y) else None
    if is_count(y) and not (y % 1).any():
        ratio = float(fit.residual @ fit.residual / y.sum())
        name = "negative_binomial" if ratio > 1.3 else "poisson" if ratio > 0.6 else "quasipoisson"
        return Step(
            name, f"use a model for counts ({name.replace('_', ' ').replace('pois', 'Pois')})", {"family": name}
        )
    some = y[sketch(len(y), SKETCH_ROWS)]
    if np.mean((some - some.mean()) ** 3) < SKEWED_RESPONSE * some.std() ** 3:
        return None
    if y.min() > 0:
        return Step("gamma", "use a model for positive amounts (gamma, with a log link)", {"family": "gamma"})
    keys = {"family": "quasipoisson"}
    return Step("quasipoisson", "use a model for amounts that may be zero (quasi-Poisson, with a log link)", keys)

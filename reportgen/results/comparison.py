"""Models side by side."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class NestedTest:
    smaller: str
    larger: str
    f: float  # NaN where the dispersion is fixed, and the test is by the likelihood ratio
    df: tuple[int, int]
    p: float
    chi_squared: float = math.nan
    adds_variance: bool = False  # which cannot fall below zero, so that p errs on the large side


@dataclass(frozen=True)
class Comparison:
    """Models of one response on the same rows."""

    response_variable: str
    models: tuple[str, ...]  # lowest cross-validated error first; none if each has rows of its own
    same_scale: bool  # only then can R² be set side by side
    nested: tuple[NestedTest, ...]
    summary: str
    untested: tuple[str, ...] = ()  # for a model with more terms than another, why the two have no test
    same_likelihood: tuple[str, ...] = ()  # the models whose AIC can be compared
    same_absorbed: bool = True  # or else their within R² are shares of different things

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


@dataclass(frozen=True)
class Comparison:
    """Models of one response on the same rows."""

    response_variable: str
    models: tuple[str, ...]  # lowest cross-validated error first
    same_scale: bool  # only then can R² and AIC be set side by side
    nested: tuple[NestedTest, ...]
    summary: str
    untested: tuple[str, ...] = ()  # for a model with more terms than another, why the two have no test

"""Tests of whole terms, and each factor's adjusted means with their differences."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TermTest:
    """Of type II: a term is tested beside all the others that do not contain it."""

    term: str
    variables: tuple[str, ...]
    df: int  # 0 if it is aliased
    statistic: float
    p: float
    test: Literal["F", "likelihood ratio", "Wald"]  # the last two are chi-squared
    df_error: float = math.inf
    sum_of_squares: float = math.nan  # this and the next, for classical least squares only
    partial_eta_squared: float = math.nan


@dataclass(frozen=True)
class AdjustedMean:
    """On the response's own scale."""

    variable: str
    level: str
    estimate: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True)
class LevelPair:
    """The first level less the second, on the coefficients' scale, with Tukey's adjustment."""

    variable: str
    first: str
    second: str
    estimate: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Levels:
    """For the factors that have few enough levels to compare."""

    means: tuple[AdjustedMean, ...]
    pairs: tuple[LevelPair, ...]

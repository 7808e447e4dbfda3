"""What a fit says: its coefficients, measures, effects and predictions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reportgen.core.arrays import Floats
from reportgen.data.table import Column


@dataclass(frozen=True)
class MethodTraits:
    """All that is asked of a method outside the models."""

    plain: bool = False  # the usual fit of its family, which a remedy may replace
    resists_outliers: bool = False  # and so describes the bulk of the rows
    resists_remote_rows: bool = False
    has_errors: bool = True
    allows_for_serial: bool = False  # its errors are decorrelated
    blends_predictors: bool = False
    always_finite: bool = False  # also under separation


@dataclass(frozen=True)
class FamilyTraits:
    """All that is asked of a family outside the models."""

    response: Literal["measure", "chance", "count", "amount"]
    fixed_dispersion: bool = False  # the mean alone sets the spread
    ratio: str = ""  # what a coefficient's exponential is called under the usual link

    @property
    def linear(self) -> bool:
        return self.response == "measure"


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class TermPart(NamedTuple):
    """What a coefficient takes from one part of its term. An interaction has several."""

    name: str  # a column or an expression, without backticks or the C() around a factor
    level: str | None  # of a factor, or the number of a column in a basis
    own_basis: bool  # built anew from each sample, as poly() and bs() are


@dataclass(frozen=True)
class Coefficient:
    term: str  # its label, such as "region[South]:spend"
    estimate: float
    se: float
    t: float
    p: float
    low: float
    high: float
    variables: tuple[str, ...]  # the data's columns that its term reads
    parts: tuple[TermPart, ...]  # none for the intercept
    df: float = field(default=math.nan, compare=False)  # of its t, in a mixed model

    def published(self) -> dict[str, object]:
        """As results.json and the API's table give it."""
        keys = ("term", "estimate", "se", "t", "p", "low", "high", *([] if math.isnan(self.df) else ["df"]))
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True, kw_only=True)
class FitSummary:
    n: int
    df_resid: int
    sse: float = math.nan
    sst: float = math.nan
    r2: float = math.nan
    adj_r2: float = math.nan
    sigma: float = math.nan
    f: float = math.nan
    f_p: float = math.nan
    loglik: float = math.nan
    aic: float = math.nan
    bic: float = math.nan
    press: float = math.nan
    cv_rmse: float = math.nan  # leave-one-out error on the response's own scale
    centred: bool  # whether sst and R² are measured about the mean
    family: str = "gaussian"
    link: str = "identity"
    deviance: float = math.nan
    null_deviance: float = math.nan
    dispersion: float = math.nan  # Pearson's
    theta: float = math.nan
    auc: float = math.nan
    brier: float = math.nan
    within_r2: float = math.nan
    absorbed: Mapping[str, int] | None = None  # the levels used of each
    icc: float = math.nan
    r2_marginal: float = math.nan
    r2_conditional: float = math.nan


@dataclass(frozen=True)
class Contrast:
    """The change in the response that goes with one change in a predictor, the others held still."""

    change: str  # "each extra $1,000 of ad spend", "South against North"
    condition: str  # with an interaction: "where type is wc"
    estimate: float
    low: float
    high: float
    relative: bool  # a percentage of the response, and not its units


@dataclass(frozen=True)
class Curve:
    label: str  # the moderator's value, or empty
    estimate: Floats  # at Effect.grid, on the response's own scale
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Effect:
    """What the model says about one predictor, with all the terms that hold it taken together."""

    variable: str
    shape: Literal["line", "curve", "levels"]
    moderator: str | None
    grid: Floats  # the predictor's values, or positions in `levels`
    levels: tuple[str, ...]
    curves: tuple[Curve, ...]
    contrasts: tuple[Contrast, ...]
    sentence: str  # the contrasts in words, for results.json
    columns: tuple[str, ...] = ()  # of the data, that move with it
    settings: tuple[float, ...] = ()  # the moderator's value on each curve
    varies: bool = False  # the data clearly show that the moderator alters it
    values: Column | None = None  # for each row, if `variable` is an expression such as students/teachers
    landmarks: Mapping[str, int] = field(default_factory=dict)  # low, middling and high, and their places in `grid`


@dataclass(frozen=True)
class Predictions:
    """One entry for each new case, on the response's own scale."""

    inputs: Mapping[str, Column]
    estimate: Floats
    mean_low: Floats
    mean_high: Floats
    low: Floats
    high: Floats
    flags: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]  # the flags in words
    typical: bool  # the response is transformed, so these are medians

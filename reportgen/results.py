"""What is known about a model once it is fitted. One frozen result feeds the JSON, the figures, the pages and the mail.

An undefined number is NaN here; it becomes null in JSON and a dash on a page.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from reportgen.arrays import Floats, Ints
from reportgen.config.settings import ModelSpec
from reportgen.data.table import Column, Source
from reportgen.formula.sample import LeftOut
from reportgen.wording import Names

Verdict = Literal["pass", "warn", "fail", "error"]
CheckVerdict = Literal["pass", "warn", "fail", "skipped"]
CheckName = Literal[
    "linearity", "outliers", "influence", "homoscedasticity", "independence", "normality", "collinearity"
]
SEVERITY = {"skipped": 0, "pass": 0, "warn": 1, "fail": 2, "error": 3}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=SEVERITY.__getitem__, default="pass")


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float
    se: float
    t: float
    p: float
    low: float
    high: float


@dataclass(frozen=True)
class FitSummary:
    n: int
    df_resid: int
    sse: float
    sst: float
    r2: float
    adj_r2: float
    sigma: float
    f: float
    f_p: float
    loglik: float
    aic: float
    bic: float
    press: float
    cv_rmse: float  # leave-one-out error on the response's own scale
    centred: bool  # whether sst and R² are measured about the mean


@dataclass(frozen=True)
class Test:
    statistic: float
    p: float


@dataclass(frozen=True)
class NamedRow:
    """A row worth looking up."""

    row: int
    label: str | None
    position: int  # in Observations
    values: Mapping[str, str]  # the formula's columns, as typed
    expected: float  # what the other rows predict, on the response's own scale
    distance: float  # from that prediction, in standard deviations of the other rows
    shift: float  # the most that leaving it out moves a coefficient, in standard errors


@dataclass(frozen=True)
class Check:
    verdict: CheckVerdict
    headline: str  # the finding in a few words, fit to title a plot
    summary: str  # the finding and its size, for a client: no test's name and no p-value
    consequence: str = ""  # for a cause: what it does to this model's conclusions
    pattern: str = ""  # for a fault or hint: its kind within the check, such as "fan", which picks its plot
    variables: tuple[str, ...] = ()  # the columns along which it shows; none means the fitted values
    tests: Mapping[str, Test] = field(default_factory=dict)
    rows: tuple[NamedRow, ...] = ()  # worst first
    terms: tuple[str, ...] = ()
    vif: Mapping[str, float] = field(default_factory=dict)
    explained_by: CheckName | None = None
    hint: bool = False
    low_power: bool = False  # a pass that the few rows cannot vouch for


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
    sentence: str  # for a client
    values: Column | None = None  # for each row, if `variable` is an expression such as students/teachers
    landmarks: Mapping[str, int] = field(default_factory=dict)  # low, middling and high, and their places in `grid`


@dataclass(frozen=True)
class Shift:
    """A conclusion that a refit does not share."""

    about: tuple[str, ...]  # a predictor, or those of an interaction
    before: str  # such as "clearly positive"
    after: str
    decisive: bool  # or else it only just crosses the line


@dataclass(frozen=True)
class Remedy:
    """A change to the model's keys, refitted and rechecked."""

    kind: str
    description: str  # an instruction in plain words, with no last full stop: "Use robust standard errors"
    addresses: tuple[CheckName, ...]
    model: Mapping[str, object]  # plain data, ready for YAML
    causes_after: tuple[CheckName, ...]
    verdict_after: Verdict
    fit: FitSummary
    coefficients: tuple[Coefficient, ...]
    same_scale: bool  # coefficients of the same name can be compared with the model's own
    cv_rmse_before: float  # the model's own error on the rows that the remedy keeps
    shifts: tuple[Shift, ...] = ()
    effects: tuple[Effect, ...] = ()  # on the same steps as the model's own where it can
    predictions: "Predictions | None" = None  # if the cases are few enough for page 1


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


@dataclass(frozen=True)
class Observations:
    """One entry for each row used, in the file's order."""

    rows: Ints
    labels: Column | None
    variables: Mapping[str, Column]  # the formula's columns
    observed: Floats  # this and the next two are on the formula's scale
    fitted: Floats
    residual: Floats
    standardized: Floats  # what the checks judge: weighted, decorrelated, and scaled to unit spread
    studentized: Floats
    leverage: Floats
    cooks_distance: Floats
    weights: Floats | None
    order: Column | None
    cluster: Column | None
    fitted_without: Floats | None  # from the fit that leaves out the rows at fault


@dataclass(frozen=True)
class Analysis:
    """Everything about a model that could be fitted."""

    response: str  # as in the formula
    response_variable: str | None  # its one column, if the scale can be undone
    transformed: bool
    predictors: tuple[str, ...]  # columns, the strongest first
    method_note: str  # how it was fitted and what its standard errors are
    notes: tuple[str, ...]  # for the client: a 0/1 response, a perfect fit, a level seen once
    rows_read: int
    left_out: tuple[LeftOut, ...]
    fit: FitSummary
    coefficients: tuple[Coefficient, ...]
    column_spread: tuple[float, ...]  # each design column's standard deviation, to put coefficients on one axis
    correlations: tuple[tuple[str, ...], Floats]  # of the few design columns most worth showing
    checks: Mapping[CheckName, Check]
    causes: tuple[CheckName, ...]
    remedies: tuple[Remedy, ...]
    effects: tuple[Effect, ...]  # of the strongest predictors, in that order
    predictions: Predictions | None
    observations: Observations


@dataclass(frozen=True)
class Change:
    kind: str
    summary: str


@dataclass(frozen=True)
class Trend:
    """One coefficient over the recorded runs, this one last."""

    term: str
    dates: tuple[datetime, ...]
    estimate: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class History:
    last_run: datetime | None = None
    changes: tuple[Change, ...] = ()
    forecast: str = ""  # how well the last model predicts today's rows
    trends: tuple[Trend, ...] = ()


@dataclass(frozen=True)
class ModelResult:
    spec: ModelSpec
    source: Source
    names: Names
    verdict: Verdict
    analysis: Analysis | None = None  # None when the verdict is "error"
    error: str | None = None
    history: History | None = None


@dataclass(frozen=True)
class NestedTest:
    smaller: str
    larger: str
    f: float
    df: tuple[int, int]
    p: float


@dataclass(frozen=True)
class Comparison:
    """Models of one response on the same rows."""

    response_variable: str
    models: tuple[str, ...]  # lowest cross-validated error first
    same_scale: bool  # only then can R² and AIC be set side by side
    nested: tuple[NestedTest, ...]
    summary: str

"""What is known about a model once it is fitted. One frozen result feeds the JSON, the figures, the pages and the mail.

An undefined number is NaN here; it becomes null in JSON and a dash on a page.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, Ints
from reportgen.data.table import Column, Source
from reportgen.formula.sample import LeftOut
from reportgen.results.answers import Answer, Lead
from reportgen.results.checks import Check, Verdict
from reportgen.results.estimates import Coefficient, Effect, FamilyTraits, FitSummary, MethodTraits, Predictions
from reportgen.results.groups import GroupEffects, RandomTerm
from reportgen.results.history import History
from reportgen.results.terms import Levels, TermTest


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
    addresses: tuple[str, ...]
    model: Mapping[str, object]  # plain data, ready for YAML
    mends: tuple[str, ...]  # the causes that it removes, or nearly so
    causes_after: tuple[str, ...]
    leaves: tuple[str, ...]  # those causes, as they stand in a sentence
    verdict_after: Verdict
    fit: FitSummary
    keeps_question: bool  # it neither drops nor blends a term
    same_scale: bool  # it has the model's own response and link
    cv_rmse_before: float  # the model's own error on the rows that the remedy keeps
    shifts: tuple[Shift, ...] = ()


@dataclass(frozen=True)
class Observations:
    """One entry for each row used, in the file's order."""

    rows: Ints
    labels: Column | None
    variables: Mapping[str, Column]  # the formula's columns
    observed: Floats  # this and the next two are on the formula's scale
    fitted: Floats
    residual: Floats
    standardized: Floats  # what the checks judge: weighted, decorrelated, and of unit spread; or quantile residuals
    studentized: Floats
    leverage: Floats
    cooks_distance: Floats
    weights: Floats | None
    order: Column | None
    cluster: Column | None
    fitted_without: Floats | None  # from the fit that leaves out the rows at fault
    expected: Floats  # by the fit that gives the answers, on the response's own scale; NaN for a row that it omits
    fixed_part: Floats  # the linear predictor without any random effects
    score: Floats  # the likelihood's slope along the linear predictor, up to a factor
    unit: Column | None = None  # each row's level of the grouping that is most like the units of a panel
    trials: Floats | None = None  # if given, `observed` and `fitted` are shares of them
    frequencies: Floats | None = None  # of a count: how many rows the model expects at 0, 1, 2 and so on


@dataclass(frozen=True)
class Analysis:
    """Everything about a model that could be fitted."""

    response: str  # as in the formula
    response_variable: str | None  # its one column, if the scale can be undone
    transformed: bool
    predictors: tuple[str, ...]  # columns, the strongest first
    logged: frozenset[str]  # the columns and expressions of which the formula takes a logarithm
    method: MethodTraits
    family: FamilyTraits  # its `ratio` is empty if the link gives none
    log_slope: float  # of the response's log along the coefficients' scale; NaN unless a coefficient is a percentage
    event: str | None  # the level of a text response whose chance is modelled
    method_note: str  # how it was fitted and what its standard errors are
    notes: tuple[str, ...]  # for the client: a 0/1 response, a perfect fit, a level seen once
    rows_read: int
    left_out: tuple[LeftOut, ...]
    gaps: Mapping[str, int]  # for each of the formula's columns, the rows read that lack it
    fit: FitSummary
    exact: bool  # the residuals are only rounding
    coefficients: tuple[Coefficient, ...]
    terms: tuple[TermTest, ...]
    levels: Levels
    column_spread: tuple[float, ...]  # each design column's standard deviation, to put coefficients on one axis
    correlations: tuple[tuple[str, ...], Floats]  # of the few design columns most worth showing
    checks: Mapping[str, Check]
    causes: tuple[str, ...]
    remedies: tuple[Remedy, ...]  # the first is the one advised, if it mends anything
    answers: tuple[Answer, ...]  # the focus in its order, or else the strongest predictor first
    controls: tuple[Answer, ...]  # beside a focus: the strongest other predictors' average effects, from the same fit
    lead: Lead | None
    effects: tuple[Effect, ...]  # of the strongest predictors, in that order
    predictions: Predictions | None
    observations: Observations
    random: tuple[RandomTerm, ...] = ()
    group_effects: tuple[GroupEffects, ...] = ()
    variance_parameters: int = 0  # of its random effects or its serial correlation


@dataclass(frozen=True)
class ModelResult:
    spec: ModelSpec
    source: Source
    names: Names
    verdict: Verdict
    analysis: Analysis | None = None  # None when the verdict is "error"
    error: str | None = None
    history: History | None = None

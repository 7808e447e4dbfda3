"""The answer to each question, and how far it can be relied on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from reportgen.results.estimates import Effect, FamilyTraits, Predictions
from reportgen.results.terms import Levels

Standing = Literal["firm", "fragile", "unanswerable"]


@dataclass(frozen=True)
class Alternative:
    """The same question, put to another fit."""

    description: str  # a short label: "As typed"
    model: Mapping[str, object]  # its keys, over the model's own
    estimate: float
    low: float
    high: float
    counted: bool  # it is sound and asks the same thing, so it has a say in the standing
    leads: bool = False  # the answer is taken from it


@dataclass(frozen=True)
class Benchmark:
    """What the strongest control explains of the variation that the other terms leave."""

    control: str
    of_response: float
    of_variable: float


@dataclass(frozen=True)
class Answer:
    variable: str  # a column, or a compound of columns
    change: str  # "each extra $1,000 of ad spend"
    condition: str  # "where region is north"; empty for an average over all the rows
    step: float  # the change in the column's own units; NaN for a level, a ratio or a stretch of a curve
    relative: bool  # a percentage of the response. A chance is a share from 0 to 1
    estimate: float
    low: float
    high: float
    basis: Literal["fitted", "mended"]
    standing: Standing
    alternatives: tuple[Alternative, ...]  # the model as typed first
    robustness_value: float
    benchmark: Benchmark | None
    kind: Literal["level", "switch", "shift", "ratio", "stretch"]
    ends: tuple[str, str]  # of a level, switch or stretch: from what to what, as a reader knows them
    ratio: float  # of a change that is a ratio
    average: bool  # the predictor's main figure, and not a detail of how it varies


@dataclass(frozen=True)
class Lead:
    """The fit that the answers come from, where that is not the model as typed."""

    description: str  # an instruction in plain words, as a remedy's is
    done: str  # what this fit really changes, to complete "We chose to ..."
    model: Mapping[str, object]
    follows_remedy: bool  # or else it only has other standard errors, or is the remedy without a step
    carried_back: bool  # the remedy is on another scale, and this is its counterpart for the mean
    left_out: tuple[str, ...]  # the rows that it omits or resists, by name
    family: FamilyTraits  # this and the next, as in Analysis
    log_slope: float
    effects: tuple[
        Effect, ...
    ]  # none, and no levels or predictions, if its response cannot be put in the model's units
    levels: Levels  # the same as the model's own, from this fit
    predictions: Predictions | None

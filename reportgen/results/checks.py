"""Verdicts, and what each check found."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from reportgen.core.arrays import Floats

Verdict = Literal["pass", "warn", "fail", "error"]
CheckVerdict = Literal["pass", "warn", "fail", "skipped"]
SEVERITY = {"skipped": 0, "pass": 0, "warn": 1, "fail": 2, "error": 3}
# Every model has these, in this order. Its kind may add others.
STANDARD_CHECKS = (
    "linearity",
    "outliers",
    "influence",
    "homoscedasticity",
    "independence",
    "normality",
    "collinearity",
)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=SEVERITY.__getitem__, default="pass")


@dataclass(frozen=True)
class Test:
    """A textbook test. Readers look for them, so they are reported; they decide no verdict."""

    statistic: float = math.nan
    p: float = math.nan
    name: str = ""

    def named(self, name: str) -> "Test":
        return replace(self, name=name)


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
    explained_by: str | None = None
    hint: bool = False
    low_power: bool = False  # a pass that the few rows cannot vouch for
    fitted_without: Floats | None = None  # for each row, from the fit that leaves out the rows at fault
    names_rows: bool = False  # its summary singles out its rows, though it blames none
    spares_effects: bool = False  # its fault reaches only the range for a single new case
    applies: bool = True  # to this kind of model; if not, it is skipped and the pages leave it out
    title: str = ""  # the check's own name, for the scorecard
    fault: str = ""  # what it looks for, inside a sentence

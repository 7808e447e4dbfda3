"""What a check is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from reportgen.arrays import Floats, Ints, sketch, sketch_without
from reportgen.config.settings import ModelSpec
from reportgen.faults import thresholds
from reportgen.faults.kinds import FITTED, NO_FAULT, WEIGHT, Account, Rescale, only
from reportgen.faults.refit import Refit
from reportgen.faults.trials import Trials
from reportgen.fit.result import Fit
from reportgen.formula.sample import Sample
from reportgen.results import Check
from reportgen.wording import Names, bare, count, number

SKETCH_ROWS = 20_000
UNSETTLED = "but these rows are not enough to rule out chance."


@dataclass(frozen=True)
class Finding:
    check: Check
    faults: Account = NO_FAULT  # what a remedy has to mend, also for a hint
    weight: float = 0.0  # how much of the misfit it accounts for, beyond what its faults do
    rows: Ints = field(default_factory=lambda: np.zeros(0, int))  # in the problem, worst first


@dataclass(frozen=True)
class Case:
    """A fit and the account that explains its residuals best."""

    fit: Fit
    names: Names
    trials: Trials  # on every row
    account: Account
    searched: Trials  # the same, or on a sample of many rows

    @property
    def spec(self) -> ModelSpec:
        return self.fit.sample.spec

    @property
    def refit(self) -> Refit:
        return self.trials.refit(self.account)

    @property
    def few_rows(self) -> bool:
        return self.fit.df_resid < thresholds.FEW_ROWS

    @property
    def may_hint(self) -> bool:
        """With more rows than one search takes, all that the eye sees is settled. Another scale it cannot see."""
        return self.trials is self.searched and not only(self.account, Rescale)

    @property
    def subject(self) -> str:
        """The response, to open a sentence."""
        return response_subject(self.fit.sample, self.names)

    @property
    def response(self) -> str:
        response = self.fit.sample.response
        return self.names.prose(response.variables[0]) if len(response.variables) == 1 else bare(response.text)

    @property
    def on_scale(self) -> str:
        """For what is true of the transformed response, and may not be of the column itself."""
        response = self.fit.sample.response
        if response.shape == "plain" or len(response.variables) > 1:
            return ""
        return " on the log scale" if response.shape in ("log", "log1p") else " on the model’s scale"

    def variables(self, *drivers: str) -> tuple[str, ...]:
        known = self.trials.problem.drivers
        return tuple(name for driver in drivers if driver in known for name in known[driver].variables)

    def called(self, driver: str) -> str:
        if driver == FITTED:
            return f"expected {self.response}"
        if driver == WEIGHT:
            return "the weight"
        variables = self.variables(driver)
        return self.names.prose(variables[0]) if len(variables) == 1 else driver

    def lacking(self, faults: Account) -> Refit:
        return self.trials.refit(self.account - faults)

    def weight(self, finding: Finding) -> float:
        """The mean of what its faults explain when allowed for last and when allowed for first."""
        score, faults = self.trials.score, finding.faults & self.account
        return (
            finding.weight + (score(self.account - faults) - score(self.account) + score(NO_FAULT) - score(faults)) / 2
        )

    def typical_gap(self, first: Floats, second: Floats) -> str:
        """The median difference between two sets of fitted values, in the response's own units."""
        sample, some = self.fit.sample, sketch(len(first), SKETCH_ROWS)
        size = number(float(np.nanmedian(np.abs(sample.undo(first[some]) - sample.undo(second[some])))), 2)
        return self.names.amount(sample.response.variables[0], size) if sample.undoable else size

    def visible(self, before: Refit) -> bool:
        """Whether mending moves the fit by a share of the response's own spread that anyone would notice."""
        some = sketch_without(self.refit.bad_rows, self.trials.problem.n, SKETCH_ROWS)
        gaps = before.expected[some] - self.refit.expected[some]
        return bool(np.sqrt(np.mean(gaps**2)) >= thresholds.VISIBLE_SHARE * self.trials.problem.y[some].std())

    def value_of(self, driver: str, value: float) -> str:
        """As a reader knows it."""
        sample, predictor = self.fit.sample, self.trials.problem.drivers[driver]
        name = predictor.variables[0]
        column = sample.variables.get(name, sample.order)
        if column is None or len(predictor.variables) > 1:
            return number(value)
        last = np.where(predictor.values <= value, predictor.values, -np.inf).argmax()
        text = column.text(at := int(self.trials.problem.in_sample(np.array([last]))[0]))
        computed = column.kind == "number" and len(text.partition(".")[2]) > 3
        return self.names.amount(name, number(float(column.values[at]), 4) if computed else text)


def response_subject(sample: Sample, names: Names) -> str:
    variables = sample.response.variables
    return names.subject(variables[0]) if len(variables) == 1 else f"The value of {bare(sample.response.text)}"


def t_statistics(refit: Refit) -> Floats:
    return refit.beta / refit.standard_errors


def graded(material: bool) -> Literal["warn", "fail"]:
    """Before the remedy is refitted, which may yet turn a warning into a failure."""
    return "fail" if material else "warn"


def no_sign(case: Case, headline: str, summary: str) -> Finding:
    if case.few_rows:
        summary += f" With {count(case.trials.problem.n, 'row')}, only a strong one would show."
    return Finding(Check("pass", headline, summary, low_power=case.few_rows))


def skipped(reason: str) -> Finding:
    return Finding(Check("skipped", "Not checked", reason))


def times(ratio: float) -> str:
    return f"{number(ratio, 2)} times"


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"

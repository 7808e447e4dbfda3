"""A fit with the faults that explain its residuals best: what a kind of fault judges, and puts into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, sketch, sketch_without
from reportgen.core.wording import bare, capitalized, count, number
from reportgen.data.table import ModelInput
from reportgen.diagnosis.fault import NO_FAULT, FaultSet, NewScale, only
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.predictors import FITTED, WEIGHT
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.search import Search
from reportgen.effects.conclusions import Conclusion, conclusions, shifts
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.effects.response import describe_response
from reportgen.formula.sample import Sample
from reportgen.models.fit import Fit
from reportgen.results.checks import SEVERITY, Check, Verdict
from reportgen.results.model import Shift

SKETCH_ROWS = 20_000
# Below this many residual degrees of freedom, a fault twice the size above is missed more often than not.
FEW_ROWS = 30
MATERIAL_DEPARTURE = 0.5  # residual standard deviations by which mending a fault moves the predictions
VISIBLE_SHARE = 0.03  # of the response's spread: in a nearly exact fit, a smaller move is not material at any size


@dataclass(frozen=True)
class Evidence:
    fit: Fit
    model: ModelInput
    search: Search
    scorer: Scorer  # on every row
    fault_set: FaultSet  # as they hold there

    @property
    def names(self) -> Names:
        return self.model.names

    @property
    def searched(self) -> Scorer:
        """On every row too, or on a sample of many."""
        return self.search.scorer

    def under(self, fault_set: FaultSet) -> "Evidence":
        """As if the search had chosen this set."""
        return replace(self, fault_set=self.search.on_every_row(fault_set, self.scorer))

    def no_sign(self, name: str, headline: str, summary: str) -> Finding:
        if self.few_rows:
            summary += f" With {count(self.scorer.working.n, 'row')}, only a strong one would show."
        return Finding(name, Check("pass", headline, summary, low_power=self.few_rows))

    @property
    def spec(self) -> ModelSpec:
        return self.fit.sample.spec

    @property
    def refit(self) -> Refit:
        return self.scorer.refit(self.fault_set)

    @property
    def few_rows(self) -> bool:
        return self.fit.df_resid < FEW_ROWS

    @property
    def may_hint(self) -> bool:
        """With more rows than one search takes, all that the eye sees is settled. Another scale it cannot see."""
        return self.scorer is self.searched and not only(self.fault_set, NewScale)

    @property
    def subject(self) -> str:
        """The response, to open a sentence."""
        if self.fit.family.traits.response == "chance":
            return capitalized(self.response)
        return response_subject(self.fit.sample, self.names)

    @property
    def response(self) -> str:
        response = self.fit.sample.response
        if self.fit.family.traits.response == "chance":
            return describe_response(self.fit, self.names).label
        return self.names.prose(response.variables[0]) if len(response.variables) == 1 else bare(response.text)

    @property
    def on_scale(self) -> str:
        """For what is true of the transformed response, and may not be of the column itself."""
        response = self.fit.sample.response
        if response.shape == "plain" or len(response.variables) > 1:
            return ""
        return " on the log scale" if response.shape in ("log", "log1p") else " on the model’s scale"

    def once_mended(self, own: FaultSet = NO_FAULT) -> str:
        """For a figure that holds only with the other faults allowed for, and so is not what the plots show."""
        return ", once the other faults are allowed for" if self.fault_set - own else ""

    def variables(self, *drivers: str) -> tuple[str, ...]:
        known = self.scorer.working.drivers
        return tuple(name for driver in drivers if driver in known for name in known[driver].variables)

    def called(self, driver: str) -> str:
        if driver == FITTED:
            return f"expected {self.response}"
        if driver == WEIGHT:
            return "the weight"
        variables = self.variables(driver)
        return self.names.prose(variables[0]) if len(variables) == 1 else driver

    def lacking(self, faults: FaultSet) -> Refit:
        return self.scorer.refit(self.fault_set - faults)

    def weight(self, finding: Finding) -> float:
        """The mean of what its faults explain when allowed for last and when allowed for first."""
        score, faults = self.scorer.score, finding.faults & self.fault_set
        return (
            finding.weight
            + (score(self.fault_set - faults) - score(self.fault_set) + score(NO_FAULT) - score(faults)) / 2
        )

    def typical_gap(self, first: Floats, second: Floats) -> str:
        """The median difference between two sets of fitted values, in the response's own units."""
        sample, some = self.fit.sample, sketch(len(first), SKETCH_ROWS)
        gap = float(np.nanmedian(np.abs(sample.undo(first[some]) - sample.undo(second[some]))))
        if self.fit.family.traits.response == "chance":
            return f"{number(100 * gap, 2)} percentage points"
        size = number(gap, 2)
        return self.names.amount(sample.response.variables[0], size) if sample.undoable else size

    def visible(self, before: Refit) -> bool:
        """Whether mending moves the fit by a share of the response's own spread that anyone would notice."""
        some = sketch_without(self.refit.bad_rows, self.scorer.working.n, SKETCH_ROWS)
        gaps = before.expected[some] - self.refit.expected[some]
        varying = self.scorer.working.y if self.fit.linear else self.refit.expected  # rare events hide any move
        return bool(np.sqrt(np.mean(gaps**2)) >= VISIBLE_SHARE * varying[some].std())

    def value_of(self, driver: str, value: float) -> str:
        """As a reader knows it."""
        sample, predictor = self.fit.sample, self.scorer.working.drivers[driver]
        name = predictor.variables[0]
        column = sample.variables.get(name, sample.order)
        if column is None or len(predictor.variables) > 1:
            return number(value)
        last = np.where(predictor.values <= value, predictor.values, -np.inf).argmax()
        text = column.text(at := int(self.scorer.working.in_sample(np.array([last]))[0]))
        computed = column.kind == "number" and len(text.partition(".")[2]) > 3
        return self.names.amount(name, number(float(column.values[at]), 4) if computed else text)


def response_subject(sample: Sample, names: Names) -> str:
    variables = sample.response.variables
    return names.subject(variables[0]) if len(variables) == 1 else f"The value of {bare(sample.response.text)}"


@dataclass(frozen=True)
class Diagnosis:
    fit: Fit
    model: ModelInput
    findings: dict[str, Finding]
    evidence: Evidence | None = None  # None if the residuals could not be judged

    @cached_property
    def causes(self) -> tuple[str, ...]:
        """The worst first; among equals, the one that accounts for most."""
        severity = {name: level for name, each in self.findings.items() if (level := SEVERITY[each.check.verdict])}

        def rank(name: str) -> tuple[int, bool, float]:
            tied = list(severity.values()).count(severity[name]) > 1
            finding = self.findings[name]
            return severity[name], not finding.minor, self.evidence.weight(finding) if self.evidence and tied else 0

        return tuple(sorted(severity, key=rank, reverse=True))

    @cached_property
    def reference(self) -> ReferenceGrid:
        return ReferenceGrid(self.fit, self.model.names, None)

    @cached_property
    def _conclusions(self) -> dict[tuple[str, ...], Conclusion]:
        return conclusions(self.fit, self.reference)

    def shifts(self, refit: Fit) -> list[Shift]:
        """The conclusions that a refit does not share."""
        return shifts(self._conclusions, conclusions(refit, self.reference))

    @property
    def has_wild_rows(self) -> bool:
        return any(self.findings[name].wild for name in self.causes)

    def open_to_another_shape(self, causes: Sequence[str]) -> tuple[str, ...]:
        """Those of the causes that another scale or a curve might mend: the ones blamed on the scale, if any are."""
        if self.has_wild_rows:
            return ()
        causes = [name for name in causes if name not in ("collinearity", "independence")]
        return tuple([name for name in causes if only(self.findings[name].faults, NewScale)] or causes)

    def free_memory(self) -> None:
        """Of the refits on every row, where those are many."""
        if self.evidence and self.evidence.scorer is not self.evidence.searched:
            self.evidence.scorer.forget()

    @property
    def hints(self) -> tuple[str, ...]:
        return tuple(name for name, each in self.findings.items() if each.check.hint)

    @property
    def verdict(self) -> Verdict:
        worst = self.findings[self.causes[0]].check.verdict if self.causes else "pass"
        return "pass" if worst == "skipped" else worst

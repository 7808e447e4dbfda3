"""A model's rows as every chart sees them: variables with their axes, and the rows that must be shown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.analysis.judgements import has_finding, has_no_variance, leading_effects, singles_out_rows
from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, Ints
from reportgen.data.table import Column
from reportgen.formula.parser import parse_expression
from reportgen.models.family import family_named
from reportgen.models.links import Link
from reportgen.report.charts.chart import Axis
from reportgen.report.labels import Outcome, expression, fixed_effects
from reportgen.results.checks import Check
from reportgen.results.estimates import Coefficient
from reportgen.results.groups import GroupEffects
from reportgen.results.model import Analysis

_SAMPLE = 8_000  # rows that a smoother reads; more would hardly move it


class Range(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Variable:
    """One number for each row, as it lies along an axis."""

    axis: Axis
    values: Floats

    @cached_property
    def ends(self) -> tuple[int, int]:
        """The positions of the lowest and the highest value."""
        return int(self.values.argmin()), int(self.values.argmax())

    @property
    def range(self) -> Range:
        return Range(*(float(self.values[end]) for end in self.ends))

    def along(self, values: Floats) -> Floats:
        """Where other values of the same quantity lie on this axis."""
        return np.log10(np.where(values > 0, values, np.nan)) if self.axis.kind == "log" else values


@dataclass(frozen=True)
class View:
    spec: ModelSpec
    names: Names
    analysis: Analysis
    outcome: Outcome

    @property
    def size(self) -> int:
        return len(self.analysis.observations.rows)

    @property
    def response(self) -> str:
        """On the formula's scale."""
        column = self.analysis.response_variable
        return self.names.axis(column) if column and not self.analysis.transformed else expression(self.analysis)

    @property
    def has_label(self) -> bool:
        return bool(self.names.spec(self.analysis.response_variable or "").label)

    @property
    def response_columns(self) -> set[str]:
        return {*parse_expression(self.analysis.response).variables, self.spec.trials or ""}

    @property
    def grouped(self) -> bool:
        return bool(self.analysis.random or self.analysis.fit.absorbed)

    @property
    def group_effects(self) -> list[GroupEffects]:
        """Less those whose variance is zero, which are only rounding."""
        flat = {(each.group, each.term) for each in self.analysis.random if has_no_variance(each, self.analysis)}
        return [each for each in self.analysis.group_effects if (each.group, each.term) not in flat]

    @property
    def link(self) -> Link:
        return family_named(self.analysis.fit.family, self.analysis.fit.link).link

    @property
    def observed(self) -> Floats:
        """On the response's own scale, as the effects are."""
        rows, column = self.analysis.observations, self.analysis.response_variable
        return rows.variables[column].values if column else rows.observed

    @property
    def own_response(self) -> Variable:
        if (column := self.analysis.response_variable) is None:
            return Variable(Axis(self.response), self.observed)
        y = self.variable(column)
        return Variable(replace(y.axis, kind="number"), y.values) if y.axis.kind == "count" else y

    @cached_property
    def cases(self) -> Floats:
        """How many each row of a yes or no stands for."""
        rows = self.analysis.observations
        return (
            np.ones(self.size)
            * (1 if rows.trials is None else rows.trials)
            * (1 if rows.weights is None else rows.weights)
        )

    def on_linear_scale(self, quantity: str, *, unit: bool) -> str:
        if not self.analysis.family.linear:
            return f"{quantity}, {self.analysis.fit.link} scale"
        return self.in_response_units(quantity).label if unit else quantity

    def in_response_units(self, quantity: str, *, difference: bool = True) -> Axis:
        column = self.analysis.response_variable
        if self.analysis.transformed or not column:
            return Axis(f"{quantity}, {expression(self.analysis)}")
        unit = self.names.spec(column).unit
        unit = "percentage points" if unit == "%" and difference else unit
        return Axis(f"{quantity} ({unit})" if unit else quantity)

    @cached_property
    def fitted(self) -> Variable:
        fitted = self.analysis.observations.fitted
        if self.analysis.family.response == "chance":
            return Variable(Axis("Fitted chance (%)"), 100 * fitted)
        axis = self.in_response_units("Fitted value", difference=False)
        if self.analysis.family.linear or not fitted.min() > 1e-6 * fitted.max() > 0:
            return Variable(axis, fitted)
        return Variable(replace(axis, kind="log"), np.log10(fitted))

    @cached_property
    def standardized(self) -> Variable:
        # A row that fits itself exactly has no spread to be scaled by.
        values = self.analysis.observations.standardized
        return Variable(
            Axis("Standardized residual" if self.analysis.family.linear else "Quantile residual"),
            np.where(np.isfinite(values), values, 0),
        )

    @cached_property
    def residual(self) -> Variable:
        """In the response's units, unless the model expects those to vary in spread or to run together."""
        if self.analysis.exact:
            return Variable(self.in_response_units("Residual"), np.zeros(self.size))
        if self.spec.weights or self.analysis.method.allows_for_serial or not self.analysis.family.linear:
            return self.standardized
        return Variable(self.in_response_units("Residual"), self.analysis.observations.residual)

    @cached_property
    def compounds(self) -> dict[str, Column]:
        """Predictors that are not columns, with a value for each row."""
        found = (each for each in (*leading_effects(self.analysis), *self.analysis.effects))
        return {each.variable: each.values for each in found if each.values and len(each.values.values) == self.size}

    def variable(self, name: str) -> Variable:
        """A column or compound of the formula, else the order or cluster column. A logged one gets a log axis."""
        column = self.analysis.observations.variables.get(name) or self.compounds.get(name)
        if column is None:
            return self.order if name == self.spec.order else self.cluster
        variable = self._as_variable(name, column)
        if column.kind == "number" and name in self.analysis.logged and variable.range.low > 0:
            return Variable(replace(variable.axis, kind="log"), np.log10(column.values))
        return variable

    @cached_property
    def order(self) -> Variable:
        return self._as_variable(self.spec.order, self.analysis.observations.order)

    @cached_property
    def cluster(self) -> Variable:
        return self._as_variable(self.spec.cluster, self.analysis.observations.cluster)

    def _as_variable(self, name: str | None, column: Column | None) -> Variable:
        assert name is not None and column is not None
        label = self.names.axis(name)
        if column.kind == "text":
            return Variable(
                Axis(label, "levels", tuple(self.names.level(name, each) for each in column.levels)),
                column.values.astype(float),
            )
        whole = column.kind == "number" and not (column.values[:1000] % 1).any()
        return Variable(Axis(label, "count" if whole else column.kind), column.values)

    @cached_property
    def correlated(self) -> list[Coefficient]:
        """Those whose columns' correlations are known, less fixed effects."""
        terms, _ = self.analysis.correlations
        background = fixed_effects(self.analysis.coefficients)
        return [each for each in self.analysis.coefficients if each.term in terms and each.term not in background]

    @cached_property
    def flagged(self) -> Ints:
        """The rows at fault."""
        return np.array(_positions(filter(singles_out_rows, self.analysis.checks.values())), dtype=np.intp)

    @cached_property
    def notable(self) -> list[int]:
        """The rows that any check names. They are labelled if none is flagged."""
        return _positions(self.analysis.checks.values())

    @cached_property
    def sample(self) -> Ints:
        """The rows that set a smoother's course: never those that are a cause, which would drag it."""
        blamed = [self.analysis.checks[name] for name in ("outliers", "influence")]
        at_fault = [
            row.position for check in blamed if has_finding(check) and not check.explained_by for row in check.rows
        ]
        if self.size <= _SAMPLE:
            return np.delete(np.arange(self.size), at_fault)
        drawn = np.sort(np.random.default_rng(0).choice(self.size, _SAMPLE, replace=False, shuffle=False))
        return drawn[~np.isin(drawn, at_fault)]

    def row_name(self, position: int) -> str:
        rows = self.analysis.observations
        return (rows.labels.text(position) if rows.labels else "") or f"row {rows.rows[position]}"


def _positions(checks: Iterable[Check]) -> list[int]:
    return list(dict.fromkeys(row.position for check in checks for row in check.rows))

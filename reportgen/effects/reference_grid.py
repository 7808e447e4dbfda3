"""A fitted model's values as a few predictors move and the rest stay put."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.effects.axis import QUANTILE_ROWS, Axis, Step
from reportgen.effects.compounds import compounds, is_condition, joined
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample
from reportgen.formula.tree import Node
from reportgen.models.basis import blocks
from reportgen.models.fit import Fit


def value_and_half_width(fit: Fit, rows: Floats) -> tuple[Floats, Floats]:
    """The model's value at design rows, or differences of them, and half its 95% interval. NaN rows give NaN."""
    found = fit.contrast(rows)
    return found.estimate, found.half_width


def without_rounding(fit: Fit, values: Floats) -> Floats:
    """A fit that is exact, for all rows or for most, leaves specks where it means zero."""
    return np.where(np.abs(values) < 1e-10 * np.ptp(fit.sample.y), 0, values)


def covariances(fit: Fit, rows: Floats, others: Floats) -> Floats:
    """Of the model's values at each row and at its counterpart."""
    return (fit.standard_error(rows + others) ** 2 - fit.standard_error(rows - others) ** 2) / 4


def chance_of_all_zero(fit: Fit, rows: Floats) -> float:
    """Wald's p-value that the model's value is zero at all of a few rows, some of which may repeat others."""
    return float(np.nan_to_num(fit.joint_test(rows).p, nan=1))


@dataclass(frozen=True)
class ReferenceGrid:
    fit: Fit
    names: Names
    like: Sample | None  # whose values set the steps
    _axes: dict[str, Axis] = field(default_factory=dict)

    @cached_property
    def compounds(self) -> dict[str, Node]:
        return compounds(self.fit.sample)

    @cached_property
    def sample(self) -> Sample:
        return joined(self.fit.sample, self.compounds)

    @cached_property
    def _like(self) -> Sample:
        return self.sample if self.like is None else joined(self.like, compounds(self.like))

    def predictors(self, columns: Iterable[str]) -> list[str]:
        """The columns that the model holds, each replaced by the compound that it is part of."""
        inside = {column: name for name, node in self.compounds.items() for column in node.variables}
        return [name for name in dict.fromkeys(inside.get(each, each) for each in columns) if name in self._terms]

    def shares(self, name: str) -> bool:
        """Whether the other model has this column, as the same kind of thing."""
        own, other = self.sample.variables[name], self._like.variables.get(name)
        return other is not None and (other.kind, other.levels) == (own.kind, own.levels)

    def shapes(self, name: str, sample: Sample) -> set[str]:
        return {factor.shape for term in sample.terms for factor in term.factors if name in factor.variables}

    def mean_change(self, name: str, step: Step) -> Floats:
        """The difference that a step makes to the design rows, averaged over the rows."""
        sample, axis, partners = self.sample, self.axis(name), self.partners(name)
        even = step.kind == "fixed" or self.shapes(name, sample) == {"plain" if step.kind == "shift" else "log"}
        parts = [slice(1)] if even and not partners else list(blocks(sample.x))
        total = np.zeros(sample.x.shape[1])
        for part in parts:
            columns = {
                other: replace(sample.variables[other], values=sample.variables[other].values[part])
                for other in partners
            }
            for sign, values in zip((-1, 1), step.around(sample.variables[name].values[part], *axis.ends), strict=True):
                evaluator = Evaluator({**columns, name: axis.at(values)}, len(values), sample.recipe.learned)
                rows = np.zeros((len(values), len(total)), order="F")
                sample.recipe.fill(rows, evaluator, self._terms[name])
                total += sign * rows.sum(axis=0)
        return total if parts == [slice(1)] else total / len(sample.y)

    def axis(self, name: str) -> Axis:
        if name not in self._axes:
            condition = name in self.compounds and is_condition(self.compounds[name])
            self._axes[name] = Axis(self._like if self.shares(name) else self.sample, name, self.names, condition)
        return self._axes[name]

    @cached_property
    def _mean_row(self) -> Floats:
        row: Floats = self.fit.sample.x.mean(axis=0)
        return row

    @cached_property
    def _terms(self) -> dict[str, list[int]]:
        holding: dict[str, list[int]] = {}
        for position, term in enumerate(self.sample.terms):
            for name in term.variables:
                holding.setdefault(name, []).append(position)
        return holding

    def has_others(self, *named: str | None) -> bool:
        return bool(self._terms.keys() - set(named))

    def partners(self, name: str) -> list[str]:
        """The other columns in the terms that hold this one."""
        together = (other for term in self._terms[name] for other in self.sample.terms[term].variables)
        return [other for other in dict.fromkeys(together) if other != name]

    def rows(self, moving: Mapping[str, Floats]) -> Floats:
        """Design rows. Terms that hold a moving column take typical values for its partners; the rest, their means."""
        sample, size = self.sample, len(next(iter(moving.values())))
        held = {other for name in moving for other in self.partners(name)} - moving.keys()
        values = {**{name: np.full(size, self.axis(name).typical) for name in held}, **moving}
        evaluator = Evaluator({name: self.axis(name).at(values[name]) for name in values}, size, sample.recipe.learned)
        rows = np.tile(self._mean_row, (size, 1))
        sample.recipe.fill(rows, evaluator, {term for name in moving for term in self._terms[name]})
        rows[~np.isfinite(rows).all(axis=1)] = np.nan
        return rows

    def averaged(self, name: str, values: Floats) -> Floats:
        """Design rows at these values, averaged over the partners' own values in the data, or in an even part of it."""
        every = slice(None, None, len(self.axis(name).column.values) // QUANTILE_ROWS + 1)
        partners = {other: self.axis(other).column.values[every] for other in self.partners(name)}
        size = min(map(len, partners.values()))
        rows = [
            self.rows({name: np.full(size, value)} | {k: v[:size] for k, v in partners.items()}) for value in values
        ]
        return np.array([each.mean(axis=0) for each in rows])

    def slices(self, name: str, values: Floats, moderator: str | None, settings: list[float]) -> Floats:
        """Design rows at these values, for each setting of the moderator: settings by values by columns."""
        if moderator is None:
            return self.rows({name: values})[np.newaxis]
        rows = self.rows({name: np.tile(values, len(settings)), moderator: np.repeat(settings, len(values))})
        return rows.reshape(len(settings), len(values), -1)

    def moderators(self, name: str) -> dict[str, bool]:
        """The partners that alter this column's effect, the surest first, and whether the data clearly show it."""
        partners = self.partners(name)
        if not partners:
            return {}
        own = self.axis(name).settings()
        cases = [(other, setting) for other in partners for setting in self.axis(other).settings()]
        moving = {
            other: np.repeat([value if at == other else self.axis(other).typical for at, value in cases], len(own))
            for other in partners
        }
        rows = self.rows({name: np.tile(own, len(cases)), **moving}).reshape(len(cases), len(own), -1)
        steps, rounding = rows[:, 1:] - rows[:, :1], 1e-9 * np.nan_to_num(np.abs(rows)).max(axis=(0, 1))
        found = {}
        for other in partners:
            block = steps[[at == other for at, _ in cases]]
            altered = (block[1:] - block[:1]).reshape(-1, rows.shape[2])
            altered = altered[(np.abs(altered) > rounding).any(axis=1)]
            if len(altered):
                told = altered[self.fit.estimable(altered)]
                found[other] = chance_of_all_zero(self.fit, told) if len(told) else 1.0
        return {other: found[other] < SIGNIFICANCE for other in sorted(found, key=found.__getitem__)}

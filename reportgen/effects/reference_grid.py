"""A fitted model's values as a few predictors move and the rest stay put."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, sketch
from reportgen.effects.axis import QUANTILE_ROWS, Axis
from reportgen.effects.compounds import compounds, is_condition, joined
from reportgen.effects.response import Response, describe_response
from reportgen.effects.sentences import SIGNIFICANCE
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample
from reportgen.formula.tree import CALENDAR, Node
from reportgen.models.fit import Fit


def value_and_half_width(fit: Fit, rows: Floats) -> tuple[Floats, Floats]:
    """The model's value at design rows, or differences of them, and half its 95% interval. NaN rows give NaN."""
    found = fit.contrast(rows)
    return found.estimate, found.half_width


def without_rounding(fit: Fit, values: Floats) -> Floats:
    """A fit that is exact, for all rows or for most, leaves specks where it means zero."""
    return np.where(np.abs(values) < 1e-10 * (np.ptp(fit.sample.y) if fit.linear else 1), 0, values)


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
        """Those of the other model stay as they are, even if this one uses their columns elsewhere too."""
        nodes = {node for part in self.fit.sample.recipe.formula.factors[1:] for node in part.walk()}
        shared = {name: node for name, node in compounds(self.like).items() if node in nodes} if self.like else {}
        return compounds(self.fit.sample) | shared

    @cached_property
    def sample(self) -> Sample:
        return joined(self.fit.sample, self.compounds)

    @cached_property
    def _like(self) -> Sample:
        return self.sample if self.like is None else joined(self.like, compounds(self.like))

    def for_fit(self, fit: Fit) -> "ReferenceGrid":
        """Another fit, with this one's steps and settings."""
        if fit is self.fit:
            return self
        other = ReferenceGrid(fit, self.names, self.fit.sample)
        other._axes.update(
            {name: axis for name, axis in self._axes.items() if name in other.terms and other.shares(name)}
        )
        return other

    def predictors(self, columns: Iterable[str]) -> list[str]:
        """Those of the columns that the model holds, and the compounds that they are part of."""
        found: dict[str, None] = {}
        for column in columns:
            holding = [name for name, node in self.compounds.items() if column in node.variables]
            found |= {name: None for name in (column, *holding) if name in self.terms}
        return list(found)

    @cached_property
    def focus(self) -> list[str]:
        """The predictors that the question is about: all of them, if it names none."""
        named = self.sample.spec.focus or [name for term in self.fit.sample.terms for name in term.variables]
        found = self.predictors(named)
        # A season is a control beside the time itself.
        return [name for name in found if not (self.sample.spec.focus and self._is_season(name))] or found

    def _is_season(self, name: str) -> bool:
        return name in self.compounds and self.compounds[name].operator in CALENDAR

    def shares(self, name: str) -> bool:
        """Whether the other model has this column, as the same kind of thing."""
        own, other = self.sample.variables[name], self._like.variables.get(name)
        return other is not None and (other.kind, other.levels) == (own.kind, own.levels)

    def shapes(self, name: str, sample: Sample | None = None) -> set[str]:
        terms = [term for term in (sample or self.sample).terms if name in term.variables]
        return {factor.shape for term in terms for factor in term.factors if name in factor.variables}

    @cached_property
    def response(self) -> Response:
        return describe_response(self.fit, self.names)

    @cached_property
    def usual_offset(self) -> float:
        offset = self.fit.sample.offset
        return 0.0 if offset is None else float(offset.mean())

    def others_parts(self, moving: Iterable[str]) -> Floats:
        """Evenly spaced quantiles of what the other terms add to a row's linear predictor, about their mean."""
        fit, some = self.fit, sketch(len(self.fit.leverage), QUANTILE_ROWS)
        own = sorted({j for name in moving for term in self.terms[name] for j in self.sample.terms[term].columns})
        rest = fit.linear_predictor[some] - fit.sample.x[some][:, own] @ fit.beta[own]
        return np.asarray(np.quantile(rest - rest.mean(), (np.arange(40) + 0.5) / 40))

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
    def terms(self) -> dict[str, list[int]]:
        """The positions of those that hold each column."""
        holding: dict[str, list[int]] = {}
        for position, term in enumerate(self.sample.terms):
            for name in term.variables:
                holding.setdefault(name, []).append(position)
        return holding

    def has_others(self, *named: str | None) -> bool:
        return bool(self.terms.keys() - set(named))

    def partners(self, name: str) -> list[str]:
        """The other columns in the terms that hold this one."""
        together = (other for term in self.terms[name] for other in self.sample.terms[term].variables)
        return [other for other in dict.fromkeys(together) if other != name]

    def rows(self, moving: Mapping[str, Floats]) -> Floats:
        """Design rows. Terms that hold a moving column take typical values for its partners; the rest, their means."""
        sample, size = self.sample, len(next(iter(moving.values())))
        held = {other for name in moving for other in self.partners(name)} - moving.keys()
        values = {**{name: np.full(size, self.axis(name).typical) for name in held}, **moving}
        evaluator = Evaluator({name: self.axis(name).at(values[name]) for name in values}, size, sample.recipe.learned)
        rows = np.tile(self._mean_row, (size, 1))
        sample.recipe.fill(rows, evaluator, {term for name in moving for term in self.terms[name]})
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

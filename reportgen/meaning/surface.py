"""A fitted model's values as a few predictors move and the rest stay put."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.fit.result import Fit
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample
from reportgen.meaning.axis import Axis
from reportgen.wording import Names


def value_and_reach(fit: Fit, rows: Floats) -> tuple[Floats, Floats]:
    """The model's value at design rows, or differences of them, and half its 95% interval. NaN rows give NaN."""
    return rows @ fit.beta, special.stdtrit(fit.df, 0.975) * fit.standard_error(rows)


@dataclass(frozen=True)
class Surface:
    fit: Fit
    names: Names
    like: Sample  # whose values set the steps
    _axes: dict[str, Axis] = field(default_factory=dict)

    def axis(self, name: str) -> Axis:
        if name not in self._axes:
            own, other = self.fit.sample.variables[name], self.like.variables.get(name)
            shared = other is not None and (other.kind, other.levels) == (own.kind, own.levels)
            self._axes[name] = Axis(self.like if shared else self.fit.sample, name, self.names)
        return self._axes[name]

    @cached_property
    def _mean_row(self) -> Floats:
        row: Floats = self.fit.sample.x.mean(axis=0)
        return row

    @cached_property
    def _terms(self) -> dict[str, list[int]]:
        holding: dict[str, list[int]] = {}
        for position, term in enumerate(self.fit.sample.terms):
            for name in term.variables:
                holding.setdefault(name, []).append(position)
        return holding

    def has_others(self, *named: str | None) -> bool:
        return bool(self._terms.keys() - set(named))

    def partners(self, name: str) -> list[str]:
        """The other columns in the terms that hold this one."""
        together = (other for term in self._terms[name] for other in self.fit.sample.terms[term].variables)
        return [other for other in dict.fromkeys(together) if other != name]

    def rows(self, moving: Mapping[str, Floats]) -> Floats:
        """Design rows. Terms that hold a moving column take typical values for its partners; the rest, their means."""
        sample, size = self.fit.sample, len(next(iter(moving.values())))
        held = {other for name in moving for other in self.partners(name)} - moving.keys()
        values = {**{name: np.full(size, self.axis(name).typical) for name in held}, **moving}
        evaluator = Evaluator({name: self.axis(name).at(values[name]) for name in values}, size, sample.recipe.learned)
        rows = np.tile(self._mean_row, (size, 1))
        sample.recipe.fill(rows, evaluator, {term for name in moving for term in self._terms[name]})
        rows[~np.isfinite(rows).all(axis=1)] = np.nan
        return rows

    def slices(self, name: str, values: Floats, moderator: str | None) -> Floats:
        """Design rows at these values, for each setting of the moderator: settings by values by columns."""
        if moderator is None:
            return self.rows({name: values})[np.newaxis]
        settings = self.axis(moderator).settings()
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
        found, tested = {}, np.zeros(rows.shape[2], bool)
        for other in partners:
            block = steps[[at == other for at, _ in cases]]
            altered = (block[1:] - block[:1]).reshape(-1, rows.shape[2])
            moved = np.abs(altered) > rounding
            if moved.any():
                altered, tested = altered[moved.any(axis=1)], tested | moved.any(axis=0)
                found[other] = np.nan_to_num(np.abs(altered @ self.fit.beta) / self.fit.standard_error(altered)).max()
        # The largest of many ratios is large by chance, so the bar rises with the coefficients involved (Bonferroni).
        bar = special.stdtrit(self.fit.df, 1 - 0.025 / max(tested.sum(), 1))
        return {other: bool(found[other] > bar) for other in sorted(found, key=lambda other: -found[other])}

"""How strong an unseen confounder must be to erase an effect (Cinelli and Hazlett, 2020). For least squares only."""

import math
from functools import cached_property

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.effects.average import mean_row_change
from reportgen.effects.questions import Question
from reportgen.effects.reference_grid import ReferenceGrid
from reportgen.effects.strength import strongest
from reportgen.results.answers import Benchmark


class Robustness:
    def __init__(self, reference: ReferenceGrid) -> None:
        self._reference, self._fit = reference, reference.fit
        self._applies = self._fit.least_squares and not self._fit.exact

    def value(self, question: Question) -> float:
        """The share of what is left of both the predictor and the response that it would have to explain."""
        direction = self._direction(question)
        if direction is None:
            return math.nan
        f = float((direction @ self._coordinates) ** 2 / self._sse)
        return (math.sqrt(f * f + 4 * f) - f) / 2

    def benchmark(self, question: Question) -> Benchmark | None:
        sample, direction = self._reference.sample, self._direction(question)
        if direction is None:
            return None
        near = {*self._reference.focus, *self._reference.partners(question.variable)}
        controls = [name for name in self._reference.predictors(strongest(self._fit)) if name not in near]
        if not controls:
            return None
        columns = [
            j for term in self._reference.terms[controls[0]] for j in sample.terms[term].columns if self._fit.kept[j]
        ]
        block = np.linalg.qr(self._fit.data.basis.coordinates(np.eye(len(self._fit.beta))[columns]).T)[0]
        explained = float(np.sum((self._coordinates @ block) ** 2))
        return Benchmark(controls[0], explained / (explained + self._sse), float(np.sum((direction @ block) ** 2)))

    @cached_property
    def _coordinates(self) -> Floats:
        return self._fit.data.basis.q.T @ self._fit.data.y

    @cached_property
    def _sse(self) -> float:
        return self._fit.sigma**2 * self._fit.df_resid

    def _direction(self, question: Question) -> Floats | None:
        """Of the effect among the orthonormal columns."""
        names = [question.variable, *question.held]
        if not self._applies or not all(
            name in self._reference.terms and self._reference.shares(name) for name in names
        ):
            return None
        row = mean_row_change(self._reference, question.variable, question.step, question.held)
        direction = self._fit.data.basis.coordinates(row[None])[0]
        length = float(np.linalg.norm(direction))
        return direction / length if length > 0 else None

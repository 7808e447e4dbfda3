"""Something that the mean does and the formula lacks: its columns, its price and its size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.diagnosis.fault import AddedColumns
from reportgen.diagnosis.predictors import ORDER, Predictor
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import PARSIMONY, critical_gain
from reportgen.diagnosis.working import Working
from reportgen.formula.bases import spline_basis, spline_knots
from reportgen.models.basis import row_products

BendForm = Literal[
    "log",
    "sqrt",
    "reciprocal",
    "square",
    "cubic",
    "spline",
    "levels",
    "step",
    "interaction",
    "bows",
    "trend",
    "intercept",
]

# The chance that each search raises a fault in a sound model.
CURVE_LEVEL = 0.005  # shared among the predictors and the shapes tried
INTERACTION_LEVEL = 0.004  # shared among the pairs of predictors
TREND_LEVEL = 0.002
CURVE_DEPARTURE = 0.2  # root mean square, in residual standard deviations: 4% more error variance
MOST_SWING = 4.0  # the variance of a spline between the rows, over its largest at any of them
SWING_POINTS = 200
FEWEST_PAST_STEP = 8  # rows on each side of a jump; fewer are a cluster
STEP_COLUMNS = 8  # that a jump counts as, since lumpy real data reward jumps that mean nothing
# Forms that an analyst would publish less readily must earn their place.
ODD_FORM = {"sqrt": 1.5, "reciprocal": 2.0, "spline": 1.0, "levels": 1.0, "step": 8.0}


@dataclass(frozen=True)
class Bend(AddedColumns):
    form: BendForm
    predictors: tuple[str, ...]
    df: int = 1  # of a spline or a trend
    at: float = 0.0  # of a step

    @property
    def over_time(self) -> bool:
        """Whether it follows an order that the formula does not hold."""
        return ORDER in self.predictors

    @property
    def checks(self) -> tuple[str, ...]:
        return ("independence",) if self.over_time else ("linearity",)

    @property
    def drivers(self) -> tuple[str, ...]:
        return self.predictors

    @property
    def patches(self) -> float:
        return 2 if self.form in ("spline", "cubic", "levels") else 1

    def columns(self, working: Working) -> Floats:
        if not self.predictors:
            return np.ones((working.n, 1))
        return _columns(self, working.drivers, centred=working.data.has_constant)


INTERCEPT = Bend("intercept", ())


def _columns(bend: Bend, drivers: Mapping[str, Predictor], *, centred: bool) -> Floats:
    """They span what the remedy's formula would add. Centring them would slip a constant into a model with none."""
    first, *others = (drivers[name] for name in bend.predictors)
    if bend.form == "bows":
        line, groups = _contrasts(first, centred), _contrasts(others[0], centred)
        return np.hstack([line**2, line * groups, line**2 * groups])
    if bend.form == "interaction":
        return (_contrasts(first, centred)[:, :, None] * _contrasts(others[0], centred)[:, None, :]).reshape(
            len(first.values), -1
        )
    x = first.values
    if bend.form == "spline":
        columns = spline_basis(x, spline_knots(x, bend.df, 3), 3).T
    elif bend.form in ("trend", "square", "cubic"):
        line = _contrasts(first, centred)[:, 0]
        columns = np.vander(line, {"trend": bend.df, "square": 2, "cubic": 3}[bend.form] + 1, increasing=True)[:, 1:]
    elif bend.form == "levels":
        columns = (x[:, None] > first.common_values[:-1]).astype(float)
    elif bend.form == "step":
        columns = (x > bend.at).astype(float)[:, None]
    else:
        columns = {"log": np.log, "sqrt": np.sqrt, "reciprocal": np.reciprocal}[bend.form](x)[:, None]
    return columns


def _contrasts(predictor: Predictor, centred: bool) -> Floats:
    if predictor.levels:
        return predictor.dummies[:, 1:]
    return (predictor.values - centred * predictor.quantile(0.5))[:, None]


def swings(spline: Bend, working: Working) -> bool:
    """Whether the rows leave a spline free to run wild in the gaps between them, where effects are read off it."""

    def judged() -> bool:
        x = working.drivers[spline.predictors[0]].values
        points = np.r_[x, np.linspace(x.min(), x.max(), SWING_POINTS)]
        columns = np.vstack([np.ones(len(points)), spline_basis(points, spline_knots(x, spline.df, 3), 3)]).T
        own = columns[: len(x)]
        variances = row_products(columns @ np.linalg.pinv(own.T @ own, hermitian=True), columns)
        return bool(variances[len(x) :].max() > MOST_SWING * variances[: len(x)].max())

    return working.memory.once((swings, spline), judged)


def bend_price(working: Working, bend: Bend, columns: int, df: int) -> float:
    how_many = len(working.predictors)
    if len(bend.predictors) == 2:
        level = INTERACTION_LEVEL / (math.comb(how_many, 2) * (4 if bend.form == "bows" else 1))
    elif bend.over_time or not bend.predictors:
        level = TREND_LEVEL
    else:
        level = CURVE_LEVEL / (how_many * (1.5 if columns == 1 else 4))
    intricacy = columns - 1 + (STEP_COLUMNS if bend.form == "step" else 0)
    return critical_gain(columns, df, level) + ODD_FORM.get(bend.form, 0) + PARSIMONY * df * intricacy


def new_columns(to_bend: Floats) -> int:
    """How many columns a bend adds beyond what the formula already spans."""
    scaled = to_bend / (np.linalg.norm(to_bend, axis=1, keepdims=True) + 1e-300)
    return max(int(np.linalg.matrix_rank(scaled, tol=1e-6)), 1) if len(to_bend) > 1 else 1


def bend_matters(refit: Refit, bend: Bend) -> bool:
    if bend.form == "step":  # once bad rows are gone, what is left on one side may be the cluster
        past = np.count_nonzero(refit.working.drivers[bend.predictors[0]].values[refit.kept] > bend.at)
        if min(past, len(refit.errors) - past) < FEWEST_PAST_STEP:
            return False
    return refit.departure([bend]) >= CURVE_DEPARTURE

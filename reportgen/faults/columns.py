"""The columns that stand for a bend in the mean or a change in the spread."""

from collections.abc import Mapping

import numpy as np

from reportgen.arrays import Floats
from reportgen.faults.kinds import Bend, Spread
from reportgen.faults.predictors import Predictor
from reportgen.formula.bases import spline_basis, spline_knots

# A level with fewer rows says too little about its own spread.
FEWEST_FOR_SPREAD = 5


def bend_columns(bend: Bend, drivers: Mapping[str, Predictor], *, centred: bool) -> Floats:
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


def spread_columns(spread: Spread, driver: Predictor) -> Floats:
    """The log of the errors' standard deviation is taken to be linear in these."""
    if spread.form == "levels":
        return driver.dummies[:, spread_levels(driver)]
    x = driver.clipped(0.01)
    if spread.form == "log":
        return np.log(x)[:, None]
    x = x - driver.quantile(0.5)
    return np.column_stack([x, x * x]) if spread.form == "bulge" else x[:, None]


def spread_levels(driver: Predictor) -> list[int]:
    """The levels that get a spread of their own. Rare ones share that of the commonest."""
    counts = np.bincount(driver.values.astype(int), minlength=len(driver.levels))
    return [level for level, rows in enumerate(counts) if rows >= FEWEST_FOR_SPREAD and level != counts.argmax()]

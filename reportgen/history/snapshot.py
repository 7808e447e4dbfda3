"""What the history keeps of a fitted model. Its fields are the stored format: see `store.FORMAT`."""

from dataclasses import dataclass
from typing import Any

Estimate = tuple[float, float | None]  # and its standard error, if there is one


@dataclass(frozen=True)
class Snapshot:
    formula: str
    settings: dict[str, str]  # the model's other keys that bear on the fit
    rows: int
    df: float
    error: float  # the residuals' root mean square, corrected for the coefficients fitted
    error_noise: float  # the standard error of its logarithm
    design: dict[str, Any]  # from `formula.replay.remember`
    beta: list[float]  # 0 where aliased
    coefficients: dict[str, Estimate]  # those that the rows determine
    centre: list[float]  # the mean design row
    level: Estimate  # the prediction there
    deciles: dict[str, list[float]]  # of each numeric predictor, from its minimum to its maximum
    levels: dict[str, dict[str, int]]  # of each factor, with their rows

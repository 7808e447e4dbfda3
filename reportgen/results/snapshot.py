"""What the history keeps of a fitted model.

Its fields are the stored format. A further one needs no new format number if it has a default: older records are
read with that, and keys that are not known here are skipped. Give it `compare=False`, as equal snapshots are one fit.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Measured(NamedTuple):
    value: float
    se: float | None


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
    coefficients: dict[str, Measured]  # those that the rows determine
    centre: list[float]  # the mean design row
    level: Measured  # the prediction there
    deciles: dict[str, list[float]]  # of each numeric predictor, from its minimum to its maximum
    levels: dict[str, dict[str, int]]  # of each factor, with their rows
    news: tuple[str, ...] = field(default=(), compare=False)  # the changes that its report told
    # For each subject that its report did not tell, the id of the run that last did. None in the oldest records.
    told: dict[str, int] | None = field(default=None, compare=False)

    @property
    def subjects(self) -> list[str]:
        """All that can change by steps too small to tell."""
        named = {"coefficient": [*self.coefficients], "range": [*self.deciles], "levels": [*self.levels]}
        return ["rows", "scatter", "level", *(f"{kind} {name}" for kind, names in named.items() for name in names)]


def same_formula(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())

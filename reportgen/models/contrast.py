"""Estimates with their errors and degrees of freedom."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats


@dataclass(frozen=True)
class Contrasts:
    """One entry for each design row, or difference of rows. An error that cannot be estimated is NaN."""

    estimate: Floats
    se: Floats
    df: Floats | float
    profiles: Floats | None = None  # columns of low, high and p, which take the place of Wald's

    @property
    def low(self) -> Floats:
        return self.estimate - self.half_width if self.profiles is None else self.profiles[:, 0]

    @property
    def high(self) -> Floats:
        return self.estimate + self.half_width if self.profiles is None else self.profiles[:, 1]

    @property
    def half_width(self) -> Floats:
        """Of the 95% range."""
        width: Floats = special.stdtrit(self.df, 0.975) * self.se
        return width

    @property
    def t(self) -> Floats:
        return self.estimate / np.where(self.se > 0, self.se, np.nan)

    @property
    def p(self) -> Floats:
        p: Floats = 2 * special.stdtr(self.df, -np.abs(self.t))
        return p if self.profiles is None else self.profiles[:, 2]


@dataclass(frozen=True)
class JointTest:
    """Wald's F test that several contrasts are all zero."""

    f: float = np.nan
    df: int = 0
    df_error: float = np.nan

    @property
    def p(self) -> float:
        if np.isinf(self.df_error):
            return float(special.chdtrc(self.df, self.f * self.df))
        return float(special.fdtrc(self.df, self.df_error, self.f))

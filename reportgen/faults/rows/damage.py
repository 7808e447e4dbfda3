"""What a set of bad rows does to the fit."""

from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.diagnosis.fault import LinkedErrors, without
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import refitted
from reportgen.faults.rows.price import REMOTE_LEVERAGE

GROSS_DISTANCE = 5.0  # standard deviations: a row this far out is a mistake or a different kind of case
ROWS_VARIANCE_SHARE = 0.005  # of the error variance, which gross rows must add to matter
ROWS_SHIFT = 1.0  # standard errors by which milder rows must move a coefficient
ROWS_INFLATION = 1.1  # or the factor by which they must widen the residual spread
MATERIAL_SHIFT = 2.0  # standard errors: the mended coefficient lies outside the reported interval
MATERIAL_INFLATION = 2.0  # times the residual spread


@dataclass(frozen=True)
class Damage:
    """What the bad rows do when they are left in."""

    rows: Ints  # furthest first
    distance: float  # of the furthest, in standard deviations of the other rows' prediction for it
    nearest: float  # and of the nearest
    miss: float  # the same in standard deviations of the other rows, however unsure that prediction is
    inflation: float  # of the residual spread
    shift: float  # of the coefficient that moves most, in its standard errors
    drift: float  # of the other rows' fitted values, in their standard deviations
    remote: bool  # whether they act mostly through their unusual predictors
    all_remote: bool

    @property
    def matters(self) -> bool:
        gross = self.distance >= GROSS_DISTANCE and self.inflation**2 > 1 + ROWS_VARIANCE_SHARE
        return gross or self.shift >= ROWS_SHIFT or self.inflation >= ROWS_INFLATION


def damage(clean: Refit, spoilt: Refit) -> Damage:
    rows = clean.bad_rows
    # Correlation changes how much each row counts, but not how unusual its predictors are.
    plain = refitted(clean.working, without(clean.fault_set, LinkedErrors)) if clean.noise.correlated else clean
    distance, leverage = np.abs(clean.distance_of(rows)), plain.leverage_of(rows)
    remote = leverage * len(clean.errors) > REMOTE_LEVERAGE * len(clean.gram)
    remote |= clean.working.sample.binary  # a yes or no is only ever odd for where it lies
    step = spoilt.coordinates - clean.coordinates
    shifts = np.abs(spoilt.beta - clean.beta) / np.fmin(clean.standard_errors, spoilt.standard_errors)
    slopes = shifts[1:] if clean.working.sample.intercept and len(shifts) > 1 else shifts
    pull = distance**2 * leverage
    return Damage(
        rows=rows[np.argsort(-distance, kind="stable")],
        distance=float(distance.max()),
        nearest=float(distance.min()),
        miss=float(np.abs(clean.miss_of(rows)).max()),
        inflation=spoilt.scatter / clean.scatter,
        shift=float(np.nanmax(slopes, initial=0)),
        drift=float(np.sqrt(step @ clean.gram @ step / len(clean.errors)) / clean.sigma),
        remote=bool(pull[remote].sum() > pull.sum() / 2),
        all_remote=bool(remote.all()),
    )

"""The search for bad rows, and what a set of them does to the fit."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Ints
from reportgen.faults import thresholds
from reportgen.faults.kinds import Account, BadRows, Bend, Clustered, Rescale, Serial, every, only, without
from reportgen.faults.masking import Masking
from reportgen.faults.refit import Refit, refit
from reportgen.faults.trials import Trials

MOST_GROUPS = 4


def propose(trials: Trials, account: Account) -> list[Account]:
    """The quick candidates: rows far beyond the rest, and those already named, judged again."""
    if trials.problem.sample.binary:
        return []
    masking = Masking(trials.refit(account))
    sets = [masking.confirmed(masking.beyond_gap())]
    if len(bad := masking.refit.bad_rows):
        sets.append(masking.around(np.delete(np.arange(masking.n), bad)))
    return with_rows(masking, sets + _detached_groups(masking))


def _detached_groups(masking: Masking) -> list[Ints]:
    """Rows that stand apart in a predictor, if they stand apart in the response too. A curve is no excuse for them."""
    refit = masking.refit
    groups = _distinct([predictor.detached for predictor in refit.problem.predictors.values()])[:MOST_GROUPS]
    bent = {name for bend in every(refit.account, Bend) for name in bend.predictors}
    unjudged = [refit.problem.drivers[name].detached for name in sorted(bent)]
    together = [np.unique(np.concatenate(groups))] if groups else []
    both = [np.union1d(rows, refit.bad_rows) for rows in _distinct([*groups, *together, *unjudged])]
    return [*map(masking.confirmed, both), *(np.union1d(rows, refit.bad_rows) for rows in unjudged)]


def propose_masked(trials: Trials, account: Account) -> list[Account]:
    """The costly candidates, searched once for each shape of the mean."""
    if trials.problem.sample.binary:
        return []
    masking = Masking(trials.refit(account))
    mean = only(account, Rescale), *every(account, Bend)
    sets = trials.once(("masked", mean), lambda: masking.searched() + masking.most_influential())
    sets = _distinct([masking.confirmed(rows) for rows in _distinct(sets)])
    return with_rows(masking, sets + [masking.gross_part(rows) for rows in sets if len(rows) > 1])


def with_rows(masking: Masking, sets: list[Ints]) -> list[Account]:
    base = without(masking.refit.account, BadRows)
    return [base | {BadRows(tuple(rows.tolist()))} for rows in _distinct(sets) if masking.plausible(rows)]


def _distinct(sets: list[Ints]) -> list[Ints]:
    return list({rows.tobytes(): rows for rows in sets if len(rows)}.values())


@dataclass(frozen=True)
class Damage:
    """What the bad rows do when they are left in."""

    rows: Ints  # furthest first
    distance: float  # of the furthest, in standard deviations of the other rows' prediction for it
    miss: float  # the same in standard deviations of the other rows, however unsure that prediction is
    inflation: float  # of the residual spread
    shift: float  # of the coefficient that moves most, in its standard errors
    drift: float  # of the other rows' fitted values, in their standard deviations
    remote: bool  # whether they act mostly through their unusual predictors
    all_remote: bool

    @property
    def matters(self) -> bool:
        gross = self.distance >= thresholds.GROSS_DISTANCE and self.inflation**2 > 1 + thresholds.ROWS_VARIANCE_SHARE
        return gross or self.shift >= thresholds.ROWS_SHIFT or self.inflation >= thresholds.ROWS_INFLATION


def damage(clean: Refit, spoilt: Refit) -> Damage:
    rows = clean.bad_rows
    # Correlation changes how much each row counts, but not how unusual its predictors are.
    plain = refit(clean.problem, without(clean.account, Serial, Clustered)) if clean.noise.correlated else clean
    distance, leverage = np.abs(clean.distance_of(rows)), plain.leverage_of(rows)
    remote = leverage * len(clean.errors) > thresholds.REMOTE_LEVERAGE * len(clean.gram)
    step = spoilt.coordinates - clean.coordinates
    shifts = np.abs(spoilt.beta - clean.beta) / np.fmin(clean.standard_errors, spoilt.standard_errors)
    slopes = shifts[1:] if clean.problem.sample.intercept and len(shifts) > 1 else shifts
    pull = distance**2 * leverage
    return Damage(
        rows=rows[np.argsort(-distance, kind="stable")],
        distance=float(distance.max()),
        miss=float(np.abs(clean.miss_of(rows)).max()),
        inflation=_scatter(spoilt) / _scatter(clean),
        shift=float(np.nanmax(slopes, initial=0)),
        drift=float(np.sqrt(step @ clean.gram @ step / len(clean.errors)) / clean.sigma),
        remote=bool(pull[remote].sum() > pull.sum() / 2),
        all_remote=bool(remote.all()),
    )


def _scatter(refit: Refit) -> float:
    residual = refit.residual[refit.kept]
    return float(np.sqrt(max(float(residual @ residual) / refit.df, refit.layout.floor)))

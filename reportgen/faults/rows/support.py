"""Whether a fault shows in the bulk of the rows, or only through a few odd ones.

A curve can pass through any one remote group, a wide enough spread excuses any row, and a line through a bad cluster
condemns the good remote rows. None may win that way.
"""

import math
import weakref

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.diagnosis.fault import (
    NO_FAULT,
    AddedColumns,
    Fault,
    FaultSet,
    NewScale,
    VaryingSpread,
    every,
    only,
    without,
)
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.price import OFF_THE_LINE, log_choices_by_place, log_choices_by_run

FEW_ODD_ROWS, MOST_RIVALS = 3, 4
LEAST_SUPPORT = 5.0  # the deviance that a fault must still explain without the odd rows, plus two for each column
UNSUPPORTED = 15.0  # added to the score of one that does not
NEAR_BEST = 3.0  # sets of rows that score this near the best are as much in doubt
# A curve from the bulk foretells detached rows if it removes this much of their miss, or leaves only this many sigmas.
FORETOLD_SHARE, FORETOLD_DISTANCE = 0.67, 3.0


class Support:
    def __init__(self, scorer: Scorer, row_sets: list[FaultSet]) -> None:
        self.scorer: Scorer = weakref.proxy(scorer)  # which holds this, and a cycle would keep its design in memory
        scores = [scorer.score(fault_set) for fault_set in row_sets]
        line = min(min(scores, default=0) + NEAR_BEST, scorer.score(NO_FAULT))
        best = [fault_set for fault_set, score in zip(row_sets, scores, strict=True) if score < line]
        self._odd = np.unique(np.concatenate([np.zeros(0, int), *(scorer.refit(each).bad_rows for each in best)]))
        self._apart = any(log_choices_by_place(scorer.refit(each)) < math.inf for each in best)
        better = [
            fault_set for fault_set, score in zip(row_sets, scores, strict=True) if score < scorer.score(NO_FAULT)
        ]
        self._rivals = [scorer.refit(each).bad_rows for each in sorted(better, key=scorer.score)[:MOST_RIVALS]]
        self._in_a_run = any(log_choices_by_run(scorer.refit(each)) < math.inf for each in best)

    def cost(self, fault_set: FaultSet, score: float) -> float:
        """The score, made worse where a fault leans on odd rows."""
        faults: list[Fault] = [*every(fault_set, AddedColumns), *every(fault_set, VaryingSpread)]
        if overruled := self._overruled(fault_set):
            score = max(score, self.scorer.score(overruled) + 1)
        if not faults:
            return score
        for fault in faults:
            # Detached rows that it cannot vouch for are paid for as if they were named.
            aside = self._set_aside(fault_set, self._detached(fault))
            if aside and not (self._shows(aside, fault) and self._foretells(aside, fault_set, fault)):
                score = max(score, self.scorer.score(aside) + 1)
        unnamed = np.setdiff1d(self._odd, self.scorer.refit(fault_set).bad_rows, assume_unique=True)
        few = self._apart or len(unnamed) <= FEW_ODD_ROWS
        if few and (self._in_a_run or not only(fault_set, NewScale)) and (aside := self._set_aside(fault_set, unnamed)):
            score += UNSUPPORTED * sum(not self._shows(aside, fault) for fault in faults)
        return score

    def _overruled(self, fault_set: FaultSet) -> FaultSet | None:
        """The account with a rival set left out too, if the other rows then side with its own rows against that set."""
        own = self.scorer.refit(fault_set).bad_rows
        for rival in self._rivals if len(own) else ():
            if not np.isin(rival, own).any() and (aside := self._set_aside(fault_set, rival)):
                ours, theirs = (np.median(np.abs(self.scorer.refit(aside).distance_of(each))) for each in (own, rival))
                if ours < min(OFF_THE_LINE, theirs - 1):
                    return aside
        return None

    def _detached(self, fault: Fault) -> Ints:
        drivers = self.scorer.working.drivers
        groups = [drivers[name].detached for name in fault.drivers if name in drivers]
        return np.concatenate([np.zeros(0, int), *groups])

    def _set_aside(self, fault_set: FaultSet, rows: Ints) -> FaultSet | None:
        """The account with these rows left out too; None if they already are, or too few would remain."""
        if not len(rows):
            return None
        refit = self.scorer.refit(fault_set)
        both = np.union1d(rows, refit.bad_rows)
        if not 0 < len(both) - len(refit.bad_rows) < refit.df - 1:
            return None
        return without(fault_set, BadRows) | {BadRows(tuple(both.tolist()))}

    def _shows(self, aside: FaultSet, fault: Fault) -> bool:
        full, lacking = self.scorer.refit(aside), self.scorer.refit(aside - {fault})
        columns = len(full.gram) - len(lacking.gram) or 1
        return lacking.deviance - full.deviance > LEAST_SUPPORT + 2 * columns

    def _foretells(self, aside: FaultSet, fault_set: FaultSet, fault: Fault) -> bool:
        if isinstance(fault, VaryingSpread):
            return True
        bent, straight = self.scorer.refit(aside), self.scorer.refit(aside - {fault})
        rows = np.setdiff1d(bent.bad_rows, self.scorer.refit(fault_set).bad_rows, assume_unique=True)
        spread = np.minimum(bent.spread[rows], np.quantile(bent.spread[bent.kept], 0.9))
        misses = [each.residual[rows] / spread for each in (bent, straight)]
        left, before = (float(np.sqrt(np.mean(each**2))) for each in misses)
        near = FORETOLD_DISTANCE * bent.sigma
        if before <= near or left <= max((1 - FORETOLD_SHARE) * before, near):
            return True
        if not bent.working.fit.linear:
            return False
        level = _misses_if_level(bent, straight, fault, rows) / spread
        return bool(np.mean((level * misses[1] <= 0) | (np.abs(level) <= near)) > 0.5)


def _misses_if_level(bent: Refit, straight: Refit, bend: Fault, rows: Ints) -> Floats:
    """The rows' residuals if the curve levelled off where the bulk ends. Between that and the line is plausible."""
    if len(bend.drivers) != 1 or (predictor := bent.working.drivers[bend.drivers[0]]).column is None:
        return straight.residual[rows]
    x, bulk = predictor.values, np.arange(bent.working.n)[bent.kept]
    edges = np.where(x[rows] > predictor.quantile(0.5), bulk[x[bulk].argmax()], bulk[x[bulk].argmin()])
    root = bent.working.root_weights
    rise = straight.beta[predictor.column] * (x[rows] - x[edges])
    lift = (straight.residual[edges] - bent.residual[edges]) / root[edges]
    misses: Floats = straight.residual[rows] + (rise - lift) * root[rows]
    return misses

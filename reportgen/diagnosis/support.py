"""Whether a fault shows in the bulk of the rows, or only through a few odd ones.

A curve can pass through any one remote group, a wide enough spread excuses any row, and a line through a bad cluster
condemns the good remote rows. None may win that way.
"""

import math

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.faults.bad_rows import OFF_THE_LINE, log_choices_by_place, log_choices_by_run
from reportgen.faults.kinds import NO_FAULT, Account, BadRows, Bend, Rescale, Spread, every, only, without
from reportgen.faults.refit import Refit
from reportgen.faults.score import deviance
from reportgen.faults.trials import Trials

FEW_ROWS, MOST_RIVALS = 3, 4
LEAST_SUPPORT = 5.0  # the deviance that a fault must still explain without the odd rows, plus two for each column
UNSUPPORTED = 15.0  # added to the score of one that does not
NEAR_BEST = 3.0  # sets of rows that score this near the best are as much in doubt
# A curve from the bulk foretells detached rows if it removes this much of their miss, or leaves only this many sigmas.
FORETOLD_SHARE, FORETOLD_DISTANCE = 0.67, 3.0


class Support:
    def __init__(self, trials: Trials, row_accounts: list[Account]) -> None:
        self.trials = trials
        scores = [trials.score(account) for account in row_accounts]
        line = min(min(scores, default=0) + NEAR_BEST, trials.score(NO_FAULT))
        best = [account for account, score in zip(row_accounts, scores, strict=True) if score < line]
        self._odd = np.unique(np.concatenate([np.zeros(0, int), *(trials.refit(each).bad_rows for each in best)]))
        self._apart = any(log_choices_by_place(trials.refit(each)) < math.inf for each in best)
        better = [
            account for account, score in zip(row_accounts, scores, strict=True) if score < trials.score(NO_FAULT)
        ]
        self._rivals = [trials.refit(each).bad_rows for each in sorted(better, key=trials.score)[:MOST_RIVALS]]
        self._in_a_run = any(log_choices_by_run(trials.refit(each)) < math.inf for each in best)

    def cost(self, account: Account) -> float:
        """The score, made worse where a fault leans on odd rows."""
        return self.trials.once(("cost", account), lambda: self._cost(account))

    def _cost(self, account: Account) -> float:
        score = self.trials.score(account)
        faults: list[Bend | Spread] = [*every(account, Bend), *every(account, Spread)]
        if overruled := self._overruled(account):
            score = max(score, self.trials.score(overruled) + 1)
        if not faults:
            return score
        for fault in faults:
            # Detached rows that it cannot vouch for are paid for as if they were named.
            aside = self._set_aside(account, self._detached(fault))
            if aside and not (self._shows(aside, fault) and self._foretells(aside, account, fault)):
                score = max(score, self.trials.score(aside) + 1)
        unnamed = np.setdiff1d(self._odd, self.trials.refit(account).bad_rows, assume_unique=True)
        few = self._apart or len(unnamed) <= FEW_ROWS
        if few and (self._in_a_run or not only(account, Rescale)) and (aside := self._set_aside(account, unnamed)):
            score += UNSUPPORTED * sum(not self._shows(aside, fault) for fault in faults)
        return score

    def _overruled(self, account: Account) -> Account | None:
        """The account with a rival set left out too, if the other rows then side with its own rows against that set."""
        own = self.trials.refit(account).bad_rows
        for rival in self._rivals if len(own) else ():
            if not np.isin(rival, own).any() and (aside := self._set_aside(account, rival)):
                ours, theirs = (np.median(np.abs(self.trials.refit(aside).distance_of(each))) for each in (own, rival))
                if ours < min(OFF_THE_LINE, theirs - 1):
                    return aside
        return None

    def _detached(self, fault: Bend | Spread) -> Ints:
        drivers = self.trials.problem.drivers
        names = fault.predictors if isinstance(fault, Bend) else (fault.along,)
        groups = [drivers[name].detached for name in names if name in drivers]
        return np.concatenate([np.zeros(0, int), *groups])

    def _set_aside(self, account: Account, rows: Ints) -> Account | None:
        """The account with these rows left out too; None if they already are, or too few would remain."""
        if not len(rows):
            return None
        refit = self.trials.refit(account)
        both = np.union1d(rows, refit.bad_rows)
        if not 0 < len(both) - len(refit.bad_rows) < refit.df - 1:
            return None
        return without(account, BadRows) | {BadRows(tuple(both.tolist()))}

    def _shows(self, aside: Account, fault: Bend | Spread) -> bool:
        full, lacking = self.trials.refit(aside), self.trials.refit(aside - {fault})
        columns = len(full.gram) - len(lacking.gram) or 1
        return deviance(lacking) - deviance(full) > LEAST_SUPPORT + 2 * columns

    def _foretells(self, aside: Account, account: Account, fault: Bend | Spread) -> bool:
        if isinstance(fault, Spread):
            return True
        bent, straight = self.trials.refit(aside), self.trials.refit(aside - {fault})
        rows = np.setdiff1d(bent.bad_rows, self.trials.refit(account).bad_rows, assume_unique=True)
        spread = np.minimum(bent.spread[rows], np.quantile(bent.spread[bent.kept], 0.9))
        misses = [each.residual[rows] / spread for each in (bent, straight)]
        left, before = (float(np.sqrt(np.mean(each**2))) for each in misses)
        near = FORETOLD_DISTANCE * bent.sigma
        if before <= near or left <= max((1 - FORETOLD_SHARE) * before, near):
            return True
        level = _misses_if_level(bent, straight, fault, rows) / spread
        return bool(np.mean((level * misses[1] <= 0) | (np.abs(level) <= near)) > 0.5)


def _misses_if_level(bent: Refit, straight: Refit, bend: Bend, rows: Ints) -> Floats:
    """The rows' residuals if the curve levelled off where the bulk ends. Between that and the line is plausible."""
    if len(bend.predictors) != 1 or (predictor := bent.problem.drivers[bend.predictors[0]]).column is None:
        return straight.residual[rows]
    x, bulk = predictor.values, np.arange(bent.problem.n)[bent.kept]
    edges = np.where(x[rows] > predictor.quantile(0.5), bulk[x[bulk].argmax()], bulk[x[bulk].argmin()])
    root = bent.problem.root_weights
    rise = straight.beta[predictor.column] * (x[rows] - x[edges])
    lift = (straight.residual[edges] - bent.residual[edges]) / root[edges]
    misses: Floats = straight.residual[rows] + (rise - lift) * root[rows]
    return misses

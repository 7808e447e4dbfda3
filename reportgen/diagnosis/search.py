"""Finds the account that explains the residuals best.

One greedy path lets its first step swallow the other faults, so each kind of fault gets a start of its own, every step
is tested again after each new one, and the ends compete.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from reportgen.checks.normality import misshapen
from reportgen.diagnosis.support import Support
from reportgen.faults import bends, correlation, rescaling, spreads, suspects, thresholds
from reportgen.faults.kinds import (
    NO_FAULT,
    Account,
    BadRows,
    Bend,
    Clustered,
    Fault,
    Rescale,
    Serial,
    Spread,
    every,
    in_order,
    only,
    without,
)
from reportgen.faults.masking import Masking
from reportgen.faults.refit import Refit
from reportgen.faults.score import shape_credit
from reportgen.faults.trials import Trials

Proposer = Callable[[Trials, Account], list[Account]]
PROPOSERS: tuple[Proposer, ...] = (bends.propose, spreads.propose, correlation.propose, suspects.propose)

# What a shape gains hangs on the sharp edge of skewed errors, which any change to the fit blurs or sharpens by chance.
SHAPE_NOISE = 1.5  # the margin that a fault must then win by, times the root of that gain
DECISIVE = 8.0  # in units of the score: odds of about 50 to 1
MOST_STEPS = 10
NEAR_MISS = 10.0  # a start that scores this much worse than no fault at all is still followed: another may mask it


def matters(refit: Refit, fault: Fault) -> bool:
    """Bad rows stay in an account even when harmless, so that they cannot pass for something else."""
    match fault:
        case Bend():
            return bends.bend_matters(refit, fault)
        case Spread():
            return (
                refit.spread_ratios[None] >= thresholds.SPREAD_RATIO
                and refit.spread_ratios[fault] >= thresholds.SPREAD_PART_RATIO
            )
        case Serial():
            return correlation.serial_matters(refit)
        case Clustered():
            return correlation.design_effect(refit) >= thresholds.DESIGN_EFFECT
    return True


def _explains(account: Account) -> bool:
    """An odd power that still needs a curve is a fit to the noise, and no account of it."""
    rescale = only(account, Rescale)
    return rescale is not None and (rescale.power in (0, 0.5) or not every(account, Bend))


class Search:
    def __init__(self, trials: Trials, *, robust_errors: bool) -> None:
        self.trials = trials
        offers = suspects.propose(trials, NO_FAULT) + suspects.propose_masked(trials, NO_FAULT)
        rows = min(offers, key=trials.score, default=NO_FAULT)
        self.cost = Support(trials, offers).cost
        starts = self.improvements(NO_FAULT)
        if rows and trials.score(rows) < trials.score(NO_FAULT) + NEAR_MISS:
            starts = [rows, *starts]
        self.ends = sorted({self._descend(start): None for start in starts or [NO_FAULT]}, key=self.cost)
        # What the standard errors already answer is no reason to leave the scale.
        unanswered = without(self.best, Spread, Serial, Clustered) if robust_errors else self.best
        if unanswered or misshapen(trials.refit(self.best)):
            ends = dict.fromkeys([*self.ends, *self._on_other_scales(self.best)])
            self.ends = sorted(ends, key=lambda end: (self.cost(end), len(end)))

    @property
    def best(self) -> Account:
        return self.ends[0]

    @property
    def plain(self) -> Account:
        """The best on the model's own scale."""
        return next(end for end in self.ends if not only(end, Rescale))

    def improvements(self, account: Account, proposers: tuple[Proposer, ...] = PROPOSERS) -> list[Account]:
        """For each kind of fault, the best way to add or change one that is both real and material."""
        offers = (self.trials.once((each, account), partial(self._offers, each, account)) for each in proposers)
        return [offer for kind in offers for offer in kind]

    def _offers(self, propose: Proposer, account: Account) -> list[Account]:
        better = [
            offer
            for offer in propose(self.trials, account)
            if self.trials.score(offer) < self.cost(account) - 1e-6
            and all(matters(self.trials.refit(offer), fault) for fault in offer - account)
            and self._earns(offer, account)
        ]
        return sorted(better, key=self.cost)[: 2 if propose in (bends.propose, correlation.propose) else 1]

    def _earns(self, richer: Account, plainer: Account) -> bool:
        shape = min(shape_credit(self.trials.refit(each)) for each in (richer, plainer))
        margin = SHAPE_NOISE * math.sqrt(shape) + 1e-6
        if any(isinstance(fault, Bend | Spread) for fault in richer - plainer):  # bad rows are no evidence of either
            margin += max(self.trials.rows_price(plainer) - self.trials.rows_price(richer), 0)
        return self.cost(richer) < self.cost(plainer) - margin

    def _descend(self, account: Account) -> Account:
        seen = {account}
        for _ in range(MOST_STEPS):
            better = self.improvements(account) or self.improvements(account, (suspects.propose_masked,))
            account = self._pruned(min(better, key=self.cost, default=account))
            if account in seen:
                break
            seen.add(account)
        return account

    def _pruned(self, account: Account) -> Account:
        refit = self.trials.refit(account)
        for fault in in_order(account):
            rest = account - {fault}
            if not matters(refit, fault) or not self._earns(account, rest):
                return self._pruned(rest)
        return account

    def _on_other_scales(self, best: Account) -> list[Account]:
        trials, ends = self.trials, []
        starts = rescaling.rescalings(trials, NO_FAULT)[:2]
        if rows := only(best, BadRows):
            starts += rescaling.rescalings(trials, frozenset([rows]))[:1]
        for start in starts:
            if trials.score(start) < trials.score(without(start, Rescale)):
                end = self._descend(start)
                # If bad rows are the one fault here, a scale that needs them too must be far better to add a second.
                needless = (
                    only(end, BadRows) and not without(best, BadRows) and self.cost(end) > self.cost(best) - DECISIVE
                )
                if _explains(end) and not needless and self.symptoms(without(end, Rescale)):
                    ends.append(end)
        return ends

    def symptoms(self, account: Account) -> list[Account]:
        """Each further fault that shows, best first. Errors of the wrong shape show as the account itself."""
        found = sorted(self.improvements(account), key=self.cost)
        return [*found, account] if misshapen(self.trials.refit(account)) else found


def on_every_row(account: Account, searched: Trials, whole: Trials) -> Account:
    """An account found on a sample, with its bad rows sought again and its sizes measured among all the rows."""
    if searched is whole:
        return account
    base = without(account, BadRows)
    if not whole.problem.sample.binary:
        good = np.delete(searched.problem.in_sample(np.arange(searched.problem.n)), searched.refit(account).bad_rows)
        masking = Masking(whole.refit(base))
        sets = [masking.beyond_gap()]
        # Among heavy tails only a row far beyond the others is a mistake.
        if every(account, BadRows) or not misshapen(searched.refit(account)):
            sets.append(masking.around(whole.problem.place_of(good)))
        offers = suspects.with_rows(masking, [masking.confirmed(rows) for rows in sets])
        account = min([base, *offers], key=whole.score) if offers else base
    return frozenset(fault for fault in account if matters(whole.refit(account), fault))

"""The search for errors that move together: along the order, or within clusters."""

import numpy as np

from reportgen.faults import thresholds
from reportgen.faults.kinds import Account, Clustered, Serial
from reportgen.faults.noise import autocorrelation
from reportgen.faults.refit import Refit
from reportgen.faults.score import chi_squared
from reportgen.faults.trials import Trials

# The first few, and the usual seasons: quarters, weeks of five to seven days, months, hours and weeks of the year.
LAGS = (1, 2, 3, 4, 5, 6, 7, 12, 24, 52)
FEWEST_CLUSTERS = 3


def propose(trials: Trials, account: Account) -> list[Account]:
    problem, found = trials.problem, []
    if problem.time is not None and Serial() not in account:
        found.append(account | {Serial()})
    if problem.clusters is not None and FEWEST_CLUSTERS <= problem.clusters[-1] + 1 < problem.n:
        found.append(account | {Clustered()})
    return found


def serial_matters(refit: Refit) -> bool:
    # Fixed effects for short series make the residuals of a panel alternate, so there only positive correlation counts.
    rho = abs(refit.noise.rho) if refit.problem.clusters is None else refit.noise.rho
    return rho >= thresholds.SERIAL_CORRELATION


def within_cluster_correlation(refit: Refit) -> float:
    return refit.noise.shared / (1 + refit.noise.shared)


def design_effect(refit: Refit) -> float:
    assert refit.noise.clusters is not None
    sizes = np.bincount(refit.noise.clusters)
    return 1 + (float(sizes @ sizes / sizes.sum()) - 1) * within_cluster_correlation(refit)


def echo(refit: Refit) -> tuple[int, float] | None:
    """The lag and the size of any correlation that is left once the account's own is allowed for."""
    time = refit.noise.time
    if time is None:
        return None
    lags = [lag for lag in LAGS if lag <= len(time) // 4]
    found = []
    for lag in lags:
        correlation, pairs = autocorrelation(refit.errors, time, lag)
        size = abs(correlation) if refit.problem.clusters is None else correlation
        if size >= thresholds.ECHO_CORRELATION and pairs * size**2 > chi_squared(1, thresholds.ECHO_LEVEL / len(lags)):
            found.append((lag, correlation))
    return max(found, key=lambda each: abs(each[1]), default=None)

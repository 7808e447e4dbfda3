"""Bad rows of a generalised model: those whose outcome the likelihood can hardly allow."""

import math

import numpy as np

from reportgen.core.arrays import Ints, Mask
from reportgen.diagnosis.fault import FaultSet, without
from reportgen.diagnosis.generalised import GeneralisedRefit
from reportgen.diagnosis.predictors import MOST_BAD_ROWS
from reportgen.diagnosis.working import Working
from reportgen.faults.rows.bad_rows import BadRows

SURPRISING = 3.0  # a deviance residual, past which a row may be wrong
APART = 1.3  # times the next largest: rows that the others lead up to are a long tail, and no mistakes
MOST_BEYOND_GAP = 50
MISTAKE_SPREAD = 1.5  # on a log scale: a slip often multiplies by ten, or puts in another row's value


def propose_unlikely(refit: GeneralisedRefit, *, costly: bool) -> list[FaultSet]:
    """A single yes or no is never impossible, so there only rows that are remote can be at fault."""
    working, bad = refit.working, refit.bad_rows
    if working.sample.binary and working.sample.weights is not None:  # a row then stands for many cases
        return []
    if costly:
        groups = [predictor.detached for predictor in working.predictors.values()]
        sets = [np.union1d(rows, bad) for rows in (*_most_influential(refit), *groups)]
    else:
        sets = [np.union1d(_beyond_gap(refit), bad), bad[np.abs(refit.surprises[bad]) > SURPRISING]]
    if working.sample.binary:
        sets = [rows[_remote(working, rows)] for rows in sets]
    most = min(MOST_BAD_ROWS * working.n, refit.df + len(bad) - 3)
    distinct = {tuple(rows.tolist()): None for rows in sets if 0 < len(rows) <= most}
    return [without(refit.fault_set, BadRows) | {BadRows(rows)} for rows in distinct]


def _remote(working: Working, rows: Ints) -> Mask:
    """Far outside the range of the other rows in some predictor."""
    return np.isin(rows, np.concatenate([rows[:0], *(each.detached for each in working.predictors.values())]))


def _beyond_gap(refit: GeneralisedRefit) -> Ints:
    sizes = np.abs(refit.surprises)
    sizes[refit.bad_rows] = 0
    most = max(1, min(len(sizes) // 10, MOST_BEYOND_GAP))
    top = np.argpartition(-sizes, most)[: most + 1]
    top = top[np.argsort(-sizes[top], kind="stable")]
    gaps = np.log(sizes[top][:-1] / (sizes[top][1:] + 1e-9)) * (sizes[top][:-1] > SURPRISING)
    return top[: gaps.argmax() + 1] if gaps.max() > math.log(APART) else top[:0]


def _most_influential(refit: GeneralisedRefit) -> list[Ints]:
    """The one, two and three rows with the largest Cook's distance, if that is large."""
    leverage = np.minimum(refit.leverage_of(np.arange(refit.working.n)), 0.999)
    pull = (refit.errors_by_row / refit.sigma) ** 2 * leverage / (1 - leverage) ** 2
    ranked = np.argsort(-pull, kind="stable")[:3]
    return [ranked[: k + 1] for k in range(len(ranked)) if pull[ranked[k]] > 0.5]


def description_of_mistakes(refit: GeneralisedRefit) -> float:
    """Minus twice the log chance of the rows' outcomes, if a mistake can give almost any."""
    working, bad = refit.working, refit.bad_rows
    outcomes = working.outcomes.take(bad)
    if refit.family.traits.response == "chance":
        return float(2 * np.sum(np.log(outcomes.trials + np.ones(len(bad))) * outcomes.weights))
    shift = 0.5 if refit.family.traits.response == "count" else 0
    y, typical = outcomes.y + shift, np.median(refit.mean[refit.kept]) + shift
    gaps = np.minimum(np.abs(np.log(y / (refit.mean[bad] + shift))), np.abs(np.log(y / typical))) / MISTAKE_SPREAD
    return float(2 * np.sum(np.log(2 * np.pi * MISTAKE_SPREAD * (1 + gaps**2) * y) * outcomes.weights))

"""Responses so far beyond all the others that no scale, curve or spread may excuse them."""

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.diagnosis.score import Scorer
from reportgen.faults.rows.bad_rows import BadRows

MOST_WILD, FEWEST_ROWS = 3, 15
WILD_GAP = 3.4  # on a log scale: thirty times as far from the median as the next row
OF_THE_REST = 0.75  # of the next row's own distance on that scale, so that a long tail is not cut
OFF_THE_FIT = 10.0  # standard deviations; a huge response that its predictors foretell is not wild


def wild_rows(scorer: Scorer) -> Ints:
    return scorer.memory.once(wild_rows, lambda: _wild_rows(scorer))


def _wild_rows(scorer: Scorer) -> Ints:
    working, none = scorer.working, np.zeros(0, int)
    if not working.fit.linear or working.n < FEWEST_ROWS:
        return none
    distance = np.abs(working.y - np.median(working.y))
    furthest = np.argsort(-distance, kind="stable")[: MOST_WILD + 1]
    sizes = np.arcsinh(distance[furthest] / np.median(distance[distance > 0]))
    wide = np.flatnonzero(-np.diff(sizes) > np.maximum(WILD_GAP, OF_THE_REST * sizes[1:]))
    if not len(wide) or not sizes[wide[-1] + 1]:
        return none
    rows = np.sort(furthest[: wide[-1] + 1])
    clean = scorer.refit(frozenset([BadRows(tuple(rows.tolist()))]))
    return rows if clean.df > 1 and np.abs(clean.distance_of(rows)).min() > OFF_THE_FIT else none

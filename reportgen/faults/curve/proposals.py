"""The search for what the mean does and the formula lacks: curves, interactions and a trend."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.diagnosis.fault import FaultSet, NewScale, every, only
from reportgen.diagnosis.predictors import MOST_BAD_ROWS, ORDER
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.curve.bend import FEWEST_PAST_STEP, INTERCEPT, Bend, BendForm, bend_price, swings

MOST_BENDS = 5
MOST_PREDICTORS, MOST_PAIRS = 4, 5  # tested exactly after the quick look, however many there are
MOST_LEVELS, MOST_CELLS = 30, 40  # of a factor in an interaction, and of the columns that the interaction adds
SPLINE_DFS = (5, 8, 13, 20)
ROWS_PER_SPLINE_DF = 5
BINS = 12
MOST_BOWS = 5  # levels of a factor, each with a curve of its own
# Screening is by least squares and the score is not, so a bend that falls short of its price here is still tried.
BENEFIT_OF_DOUBT = 0.6


class Offer(NamedTuple):
    surplus: float  # of its gain over its price
    fault_set: FaultSet


def propose(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    """The best curve, the best interaction and a trend, each if it shows any promise."""
    refit = scorer.refit(fault_set)
    if not refit.working.data.has_constant and INTERCEPT not in fault_set:
        # A curve is measured from its own level, so the line must be let off zero first.
        freed = fault_set | {INTERCEPT}
        return [freed, *propose(scorer, freed)]
    room = len(every(fault_set, Bend)) < MOST_BENDS
    rivals = [_curves(scorer, fault_set, room)]
    if room:
        rivals.append([Offer(_surplus(refit, bend), fault_set | {bend}) for bend in (*_pairs(refit), *_bows(refit))])
    if room and ORDER in refit.working.drivers:
        rest = scorer.refit(fault_set - {bend for bend in every(fault_set, Bend) if bend.over_time})
        rivals.append([Offer(_surplus(rest, trend), rest.fault_set | {trend}) for trend in _trends(rest)])
    fresh = ([offer for offer in offers if offer.surplus > 0 and offer.fault_set != fault_set] for offers in rivals)
    return [max(offers, key=lambda offer: offer.surplus).fault_set for offers in fresh if offers]


def _curves(scorer: Scorer, fault_set: FaultSet, room: bool) -> list[Offer]:
    """A curve that the set already has is sought afresh, and must beat what it gains now."""
    present = {bend.predictors[0]: bend for bend in every(fault_set, Bend) if len(bend.predictors) == 1}
    present.pop(ORDER, None)
    offers = []
    for name in dict.fromkeys([*(promising(scorer.refit(fault_set)) if room else ()), *list(present)[:1]]):
        base = fault_set - {present[name]} if name in present else fault_set
        surpluses = _forms(scorer.refit(base), name)
        best = max(surpluses, key=surpluses.__getitem__)
        if surpluses[best] > 0:
            offers.append(Offer(surpluses[best] - (scorer.score(base) - scorer.score(fault_set)), base | {best}))
    return offers


def _surplus(refit: Refit, bend: Bend) -> float:
    gain, columns = refit.gain_from(bend)
    price = bend_price(refit.working, bend, columns, refit.df)
    return gain - price + (1 - BENEFIT_OF_DOUBT) * bend_price(refit.working, bend, 1, refit.df)


def promising(refit: Refit) -> list[str]:
    """The predictors most likely to curve, by a bow in the residuals or by their means in bins."""
    working = refit.working
    names, straight, bowed = working.screen
    errors = refit.errors_by_row / refit.sigma
    chance = np.minimum(special.chdtrc(1, (bowed @ errors) ** 2), special.chdtrc(BINS - 2, _binned(straight, errors)))
    ranked = [
        j for j in np.argsort(chance, kind="stable") if names[j] != ORDER and working.drivers[names[j]].distinct > 2
    ]
    # With few rows the quick look is rough, and exact tests are cheap.
    doubt = 0.5 if working.n < 200 else 0.05
    return [names[j] for place, j in enumerate(ranked[:MOST_PREDICTORS]) if place == 0 or chance[j] < doubt]


def _binned(straight: Floats, errors: Floats) -> Floats:
    """For each row of `straight`, a chi-squared for the errors' means in bins of equal width."""
    low, width = straight.min(axis=1, keepdims=True), np.ptp(straight, axis=1, keepdims=True) + 1e-300
    bins = ((straight - low) * ((BINS - 1e-6) / width)).astype(np.intp)
    sums = [np.bincount(row, errors) ** 2 / np.maximum(np.bincount(row), 1) for row in bins]
    return np.array([each.sum() for each in sums])


def _forms(refit: Refit, name: str) -> dict[Bend, float]:
    """The surplus of each curve that is tried in one predictor."""
    predictor, scale = refit.working.predictors[name], only(refit.fault_set, NewScale)
    forms: list[BendForm] = ["square"] if predictor.distinct < 4 else ["square", "cubic"]
    if predictor.plain and predictor.smallest >= 0 and not (scale and name in scale.drivers):
        forms += ["log", "sqrt", "reciprocal"] if predictor.smallest > 0 else ["sqrt"]
    if predictor.like_codes:
        forms.append("levels")
    surpluses = {bend: _surplus(refit, bend) for bend in (Bend(form, (name,)) for form in forms)}
    screen = refit.working.screen
    in_bins = _binned(screen.straight[[screen.names.index(name)]], refit.errors_by_row / refit.sigma)[0]
    if max(surpluses.values()) > 0 or special.chdtrc(BINS - 2, in_bins) < 0.05:
        surpluses |= {bend: _surplus(refit, bend) for bend in _step(refit, name)}
        most, last = min(predictor.distinct - 1, refit.df // ROWS_PER_SPLINE_DF + 2), 0.0
        for spline in (Bend("spline", (name,), df) for df in SPLINE_DFS if df <= most):
            if swings(spline, refit.working):
                break
            surpluses[spline] = _surplus(refit, spline)
            if spline.df > SPLINE_DFS[1] and surpluses[spline] < last:
                break
            last = surpluses[spline]
    return surpluses


def _trends(refit: Refit) -> list[Bend]:
    """Straight, curved, or a lasting change of level."""
    return [*(Bend("trend", (ORDER,), df) for df in (1, 2)), *_step(refit, ORDER)]


def _step(refit: Refit, name: str) -> list[Bend]:
    """At the value where a jump explains most. Each side keeps a tenth of the rows, but in time it may be recent."""
    values, errors = refit.working.drivers[name].values[refit.kept], (refit.residual / refit.spread)[refit.kept]
    ranked, n = np.argsort(values, kind="stable"), len(errors)
    x, below = values[ranked], np.arange(1, n)
    centred = x - x.mean()
    # A predictor's own slope has already taken up part of any jump.
    room = below * (n - below) / n - (name != ORDER) * np.cumsum(centred)[:-1] ** 2 / (centred @ centred)
    gaps, fewer = np.diff(x), np.minimum(below, n - below)
    if not gaps.any():
        return []
    # A jump across an empty stretch would only be a name for a remote cluster.
    empty = (gaps > max(0.05 * np.ptp(x), 10 * np.median(gaps[gaps > 0]))) & (fewer <= MOST_BAD_ROWS * n)
    allowed = (gaps > 0) & ~empty & (fewer >= max(FEWEST_PAST_STEP, n // (100 if name == ORDER else 10)))
    if not allowed.any():
        return []
    split = np.argmax(allowed * np.cumsum(errors[ranked])[:-1] ** 2 / np.maximum(room, 1e-9))
    low, high = x[split], x[split + 1]
    rounded = (float(f"{at:.{digits}g}") for digits in range(1, 18) for at in ((low + high) / 2, low))
    return [Bend("step", (name,), at=next((at for at in rounded if low <= at < high), float(low)))]


def _bows(refit: Refit) -> list[Bend]:
    """The predictor whose curve differs most between the levels of a small factor."""
    working, errors = refit.working, refit.errors_by_row / refit.sigma
    names, _, bowed = working.screen
    curvable = [j for j, name in enumerate(names) if name != ORDER and working.drivers[name].distinct > 3]
    chances = {}
    for factor, (codes, sizes) in working.groupings.items():
        if 1 < len(sizes) <= MOST_BOWS and sizes.min() >= FEWEST_PAST_STEP and curvable:
            members = np.eye(len(sizes))[codes]
            sums, weights = (bowed @ (members * errors[:, None]))[curvable], (bowed**2 @ members)[curvable] + 1e-300
            differences = (sums**2 / weights).sum(axis=1) - sums.sum(axis=1) ** 2
            bend = Bend("bows", (names[curvable[differences.argmax()]], factor))
            chances[bend] = float(special.chdtrc(len(sizes) - 1, differences.max()))
    return [bend for bend in sorted(chances, key=chances.__getitem__)[:1] if chances[bend] < 0.01]


def _pairs(refit: Refit) -> list[Bend]:
    """The pairs whose product goes most with the residuals. All are screened in one matrix product."""
    working = refit.working
    names, straight, _ = working.screen
    owners, parts = list(names), [straight]
    for name, predictor in working.predictors.items():
        if 1 < len(predictor.levels) <= MOST_LEVELS:
            centred = (predictor.dummies - predictor.dummies.mean(axis=0)).T
            owners += [name] * len(centred)
            parts.append(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))
    columns = np.vstack(parts) if len(parts) > 1 else straight
    strength = np.triu(((columns * (refit.errors_by_row / refit.sigma)) @ columns.T) ** 2, 1) * working.n
    present = [set(term.variables) for term in working.sample.terms if len(term.variables) > 1]
    found: dict[Bend, None] = {}
    strong = np.flatnonzero(strength > (1 if working.n < 200 else 3))
    for flat in strong[np.argsort(-strength.flat[strong], kind="stable")[: 20 * MOST_PAIRS]]:
        first, second = (owners[j] for j in divmod(int(flat), len(owners)))
        if len(found) == MOST_PAIRS:
            break
        if first == second or ORDER in (first, second):
            continue
        pair = [working.predictors[first], working.predictors[second]]
        together = {name for predictor in pair for name in predictor.variables}
        cells = math.prod(max(len(predictor.levels) - 1, 1) for predictor in pair)
        if cells <= MOST_CELLS and not any(together <= variables for variables in present):
            found[Bend("interaction", (first, second))] = None
    return [bend for bend in found if bend not in refit.fault_set]

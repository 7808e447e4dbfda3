"""The search for what the mean does and the formula lacks: curves, interactions and a trend."""

import math

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.faults import thresholds
from reportgen.faults.kinds import INTERCEPT, ORDER, Account, Bend, BendForm, Rescale, every, only
from reportgen.faults.problem import independent_part
from reportgen.faults.refit import Refit
from reportgen.faults.score import bend_price
from reportgen.faults.trials import Trials

MOST_BENDS = 5
MOST_PREDICTORS, MOST_PAIRS = 4, 5  # tested exactly after the quick look, however many there are
MOST_LEVELS, MOST_CELLS = 30, 40  # of a factor in an interaction, and of the columns that the interaction adds
SPLINE_DFS = (5, 8, 13, 20)
ROWS_PER_SPLINE_DF = 5
BINS = 12
MOST_BOWS = 5  # levels of a factor, each with a curve of its own
FEWEST_PAST_STEP = 8
# Screening is by least squares and the score is not, so a bend that falls short of its price here is still tried.
BENEFIT_OF_DOUBT = 0.6


def propose(trials: Trials, account: Account) -> list[Account]:
    """The best curve, the best interaction and a trend, each if it shows any promise."""
    refit, bends = trials.refit(account), every(account, Bend)
    if not refit.problem.data.has_constant and INTERCEPT not in account:
        # A curve is measured from its own level, so the line must be let off zero first.
        freed = account | {INTERCEPT}
        return [freed, *propose(trials, freed)]
    curves = {bend.predictors[0]: bend for bend in bends if len(bend.predictors) == 1 and not bend.over_time}
    room = len(bends) < MOST_BENDS
    offers: list[list[tuple[float, Account]]] = [[], [], []]
    for name in dict.fromkeys([*(promising(refit) if room else ()), *list(curves)[:1]]):
        base = account - {curves[name]} if name in curves else account
        if best := _best_curve(trials.refit(base), name):
            offers[0].append((best[0] - (trials.score(base) - trials.score(account)), base | {best[1]}))
    if room:
        offers[1] = [(_surplus(refit, bend), account | {bend}) for bend in (*_pairs(refit), *_bows(refit))]
        if ORDER in refit.problem.drivers:
            rest = account - {bend for bend in bends if bend.over_time}
            offers[2] = [(_surplus(trials.refit(rest), each), rest | {each}) for each in _trends(trials.refit(rest))]
    fresh = ([offer for offer in kind if offer[0] > 0 and offer[1] != account] for kind in offers)
    return [max(kind, key=lambda offer: offer[0])[1] for kind in fresh if kind]


def departure(refit: Refit, bends: list[Bend]) -> float:
    """How far these bends move the mean, in residual standard deviations, less chance's share."""
    maps = dict(zip(every(refit.account, Bend), refit.layout.to_bends, strict=True))
    to_bends = np.vstack([maps[bend] for bend in bends])
    spanning = (to_bends @ refit.inverse_root).T
    directions, _ = independent_part(spanning, spanning)
    whitened = np.linalg.solve(refit.inverse_root, refit.coordinates)
    explained = float(np.sum((whitened @ directions) ** 2)) / refit.sigma**2
    return math.sqrt(max(explained - directions.shape[1], 0) / len(refit.errors))


def bend_matters(refit: Refit, bend: Bend) -> bool:
    if bend.form == "step":  # once bad rows are gone, what is left on one side may be the cluster
        past = np.count_nonzero(refit.problem.drivers[bend.predictors[0]].values[refit.kept] > bend.at)
        if min(past, len(refit.errors) - past) < FEWEST_PAST_STEP:
            return False
    return departure(refit, [bend]) >= thresholds.CURVE_DEPARTURE


def added_gain(refit: Refit, bend: Bend) -> tuple[float, int]:
    """The fall in deviance from adding a bend's columns, and how many of them are new."""
    columns, root = refit.noise.whitened(refit.problem.weighted_columns(bend)[refit.kept]), refit.inverse_root
    extra, _ = independent_part(columns, columns - refit.white @ (root @ (root.T @ (refit.white.T @ columns))))
    sse, added = refit.sigma**2 * refit.df, extra.shape[1]
    if not 0 < added < refit.df - 1:
        return 0.0, 1
    left = max(sse - float(np.sum((refit.errors @ extra) ** 2)), refit.layout.floor * (refit.df - added), sse * 1e-12)
    return refit.df * math.log(sse / left), added


def _surplus(refit: Refit, bend: Bend) -> float:
    gain, columns = added_gain(refit, bend)
    price = bend_price(refit.problem, bend, columns, refit.df)
    return gain - price + (1 - BENEFIT_OF_DOUBT) * bend_price(refit.problem, bend, 1, refit.df)


def promising(refit: Refit) -> list[str]:
    """The predictors most likely to curve, by a bow in the residuals or by their means in bins."""
    problem = refit.problem
    names, straight, bowed = problem.screen
    errors = refit.errors_by_row / refit.sigma
    chance = np.minimum(special.chdtrc(1, (bowed @ errors) ** 2), special.chdtrc(BINS - 2, _binned(straight, errors)))
    ranked = [
        j for j in np.argsort(chance, kind="stable") if names[j] != ORDER and problem.drivers[names[j]].distinct > 2
    ]
    # With few rows the quick look is rough, and exact tests are cheap.
    doubt = 0.5 if problem.n < 200 else 0.05
    return [names[j] for place, j in enumerate(ranked[:MOST_PREDICTORS]) if place == 0 or chance[j] < doubt]


def _binned(straight: Floats, errors: Floats) -> Floats:
    """For each row of `straight`, a chi-squared for the errors' means in bins of equal width."""
    low, width = straight.min(axis=1, keepdims=True), np.ptp(straight, axis=1, keepdims=True) + 1e-300
    bins = ((straight - low) * ((BINS - 1e-6) / width)).astype(np.intp)
    sums = [np.bincount(row, errors) ** 2 / np.maximum(np.bincount(row), 1) for row in bins]
    return np.array([each.sum() for each in sums])


def _best_curve(refit: Refit, name: str) -> tuple[float, Bend] | None:
    predictor, rescale = refit.problem.predictors[name], only(refit.account, Rescale)
    forms: list[BendForm] = ["square"] if predictor.distinct < 4 else ["square", "cubic"]
    if predictor.plain and predictor.smallest >= 0 and not (rescale and name in rescale.logged):
        forms += ["log", "sqrt", "reciprocal"] if predictor.smallest > 0 else ["sqrt"]
    if predictor.like_codes:
        forms.append("levels")
    offers = [(_surplus(refit, bend), bend) for bend in (Bend(form, (name,)) for form in forms)]
    straight = refit.problem.screen[1][refit.problem.screen[0].index(name)]
    errors = refit.errors_by_row / refit.sigma
    if max(offer[0] for offer in offers) > 0 or special.chdtrc(BINS - 2, _binned(straight[None], errors)[0]) < 0.05:
        most = min(predictor.distinct - 1, refit.df // ROWS_PER_SPLINE_DF + 2)
        richer = [Bend("spline", (name,), df) for df in SPLINE_DFS if df <= most]
        for bend in [*_step(refit, name), *richer]:
            offers.append((_surplus(refit, bend), bend))
            if bend.df > SPLINE_DFS[1] and offers[-1][0] < offers[-2][0]:
                break
    best = max(offers, key=lambda offer: offer[0])
    return best if best[0] > 0 else None


def _trends(refit: Refit) -> list[Bend]:
    """Straight, curved, or a lasting change of level."""
    return [*(Bend("trend", (ORDER,), df) for df in (1, 2)), *_step(refit, ORDER)]


def _step(refit: Refit, name: str) -> list[Bend]:
    """At the value where a jump explains most. Each side keeps a tenth of the rows, but in time it may be recent."""
    values, errors = refit.problem.drivers[name].values[refit.kept], (refit.residual / refit.spread)[refit.kept]
    ranked, n = np.argsort(values, kind="stable"), len(errors)
    x, below = values[ranked], np.arange(1, n)
    centred = x - x.mean()
    # A predictor's own slope has already taken up part of any jump.
    room = below * (n - below) / n - (name != ORDER) * np.cumsum(centred)[:-1] ** 2 / (centred @ centred)
    gaps, fewer = np.diff(x), np.minimum(below, n - below)
    if not gaps.any():
        return []
    # A jump across an empty stretch would only be a name for a remote cluster.
    empty = (gaps > max(0.05 * np.ptp(x), 10 * np.median(gaps[gaps > 0]))) & (fewer <= thresholds.MOST_BAD_ROWS * n)
    allowed = (gaps > 0) & ~empty & (fewer >= max(FEWEST_PAST_STEP, n // (100 if name == ORDER else 10)))
    if not allowed.any():
        return []
    split = np.argmax(allowed * np.cumsum(errors[ranked])[:-1] ** 2 / np.maximum(room, 1e-9))
    low, high = x[split], x[split + 1]
    rounded = (float(f"{at:.{digits}g}") for digits in range(1, 18) for at in ((low + high) / 2, low))
    return [Bend("step", (name,), at=next((at for at in rounded if low <= at < high), float(low)))]


def _bows(refit: Refit) -> list[Bend]:
    """The predictor whose curve differs most between the levels of a small factor."""
    problem, errors = refit.problem, refit.errors_by_row / refit.sigma
    names, _, bowed = problem.screen
    curvable = [j for j, name in enumerate(names) if name != ORDER and problem.drivers[name].distinct > 3]
    found = []
    for factor, (codes, sizes) in problem.groupings.items():
        if 1 < len(sizes) <= MOST_BOWS and sizes.min() >= FEWEST_PAST_STEP and curvable:
            members = np.eye(len(sizes))[codes]
            sums, weights = (bowed @ (members * errors[:, None]))[curvable], (bowed**2 @ members)[curvable] + 1e-300
            differences = (sums**2 / weights).sum(axis=1) - sums.sum(axis=1) ** 2
            chance = float(special.chdtrc(len(sizes) - 1, differences.max()))
            found.append((chance, Bend("bows", (names[curvable[differences.argmax()]], factor))))
    return [bend for chance, bend in sorted(found, key=lambda each: each[0])[:1] if chance < 0.01]


def _pairs(refit: Refit) -> list[Bend]:
    """The pairs whose product goes most with the residuals. All are screened in one matrix product."""
    problem = refit.problem
    names, straight, _ = problem.screen
    owners, parts = list(names), [straight]
    for name, predictor in problem.predictors.items():
        if 1 < len(predictor.levels) <= MOST_LEVELS:
            centred = (predictor.dummies - predictor.dummies.mean(axis=0)).T
            owners += [name] * len(centred)
            parts.append(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))
    columns = np.vstack(parts) if len(parts) > 1 else straight
    strength = np.triu(((columns * (refit.errors_by_row / refit.sigma)) @ columns.T) ** 2, 1) * problem.n
    present = [set(term.variables) for term in problem.sample.terms if len(term.variables) > 1]
    found: dict[Bend, None] = {}
    strong = np.flatnonzero(strength > (1 if problem.n < 200 else 3))
    for flat in strong[np.argsort(-strength.flat[strong], kind="stable")[: 20 * MOST_PAIRS]]:
        first, second = (owners[j] for j in divmod(int(flat), len(owners)))
        if len(found) == MOST_PAIRS:
            break
        if first == second or ORDER in (first, second):
            continue
        pair = [problem.predictors[first], problem.predictors[second]]
        together = {name for predictor in pair for name in predictor.variables}
        cells = math.prod(max(len(predictor.levels) - 1, 1) for predictor in pair)
        if cells <= MOST_CELLS and not any(together <= variables for variables in present):
            found[Bend("interaction", (first, second))] = None
    return [bend for bend in found if bend not in refit.account]

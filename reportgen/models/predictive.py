"""What a generalised model expects of single rows: residuals on a normal scale, ranges for new cases, frequencies."""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, by_rows, part_of
from reportgen.models.family import Family, outcomes_of
from reportgen.models.fit import Fit

TAIL = 0.025
# The linear predictor of a new case is itself uncertain. These normal scores, of equal weight, stand for that.
DOUBT = special.ndtri((np.arange(7) + 0.5) / 7) / 0.9109
MOST_FREQUENCIES = 60
SKETCH_ROWS = 5000


def _as_estimated(fit: Fit) -> Family:
    """With the dispersion that the standard errors use."""
    rank = len(fit.leverage) - fit.df_resid
    if not fit.family.uses_t or fit.sample.binary:
        return fit.family
    return replace(fit.family, dispersion=max(fit.family.pearson(outcomes_of(fit.sample), fit.fitted, rank), 1e-12))


def _discrete(fit: Fit) -> bool:
    y = fit.sample.y
    return fit.family.traits.response == "chance" or (fit.family.traits.response == "count" and not (y % 1).any())


def quantile_residuals(fit: Fit) -> Floats:
    """Dunn and Smyth's: normal if the model is right. Those of a whole number are spread over its step, with a seed."""
    family, outcomes = _as_estimated(fit), outcomes_of(fit.sample)
    counts = outcomes.y if fit.sample.trials is None else (outcomes.y * outcomes.trials).round()
    shares = np.random.default_rng(0).random(len(counts)) if _discrete(fit) else None

    def of_part(part: slice) -> Floats:
        y, mean, trials = counts[part], fit.fitted[part], part_of(outcomes.trials, part)
        chance = family.cdf(y, mean, trials)
        if shares is not None:
            chance = chance - shares[part] * (chance - family.cdf(y - 1, mean, trials))
        return np.asarray(special.ndtri(chance.clip(1e-15, 1 - 1e-15)))

    return by_rows(of_part, len(counts))


def expected_frequencies(fit: Fit) -> Floats | None:
    """How many rows the model expects at each count from zero, as far as nearly all the rows reach."""
    if fit.family.traits.response != "count" or not _discrete(fit):
        return None
    mean = np.sort(fit.fitted)[np.linspace(0, len(fit.fitted) - 1, min(len(fit.fitted), SKETCH_ROWS)).astype(int)]
    counts = np.arange(min(float(np.quantile(fit.sample.y, 0.995)), MOST_FREQUENCIES - 1) + 1.0)
    family = _as_estimated(fit)
    below = [family.cdf(np.full_like(mean, count), mean).mean() for count in counts]
    return np.diff(below, prepend=0) * len(fit.fitted)


def case_range(fit: Fit, linear: Floats, se: Floats) -> tuple[Floats, Floats]:
    """Limits that hold 95% of new cases or a little more, by bisection. A yes-or-no outcome has none."""
    if fit.family.traits.response == "chance":
        return np.full_like(linear, np.nan), np.full_like(linear, np.nan)
    family, known = _as_estimated(fit), np.isfinite(linear + se)
    means = family.link.mean(linear[known] + DOUBT[:, None] * se[known])
    limits, whole = np.full((2, len(linear)), np.nan), _discrete(fit)

    def value(log: Floats) -> Floats:
        return np.floor(np.exp(log)) if whole else np.exp(log)

    for side, level in enumerate((TAIL, 1 - TAIL)):
        low, high = np.log(means[0]) - 25, np.log(means[-1] + 1) + 10
        for _ in range(32):
            middle = (low + high) / 2
            enough = family.cdf(np.broadcast_to(value(middle), means.shape), means).mean(axis=0) >= level
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        limits[side, known] = value(high)
    return fit.sample.undo(limits[0]), fit.sample.undo(limits[1])

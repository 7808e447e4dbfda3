"""What a fit says of its groups: measures, the spread of random effects, and each level's own effect."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.models.basis import row_products
from reportgen.models.fit import Fit
from reportgen.results.estimates import FitSummary
from reportgen.results.groups import GroupEffects, RandomTerm

MOST_LEVELS_SHOWN, EXTREMES = 200, 10


def with_group_measures(summary: FitSummary, fit: Fit) -> FitSummary:
    groups, sample = fit.estimate.groups, fit.sample
    assert groups
    if sample.absorbs:
        # The first coordinate is the intercept's.
        explained = float(np.sum((fit.data.y @ fit.data.basis.q[:, 1:]) ** 2)) if fit.linear else math.nan
        levels = {each.name: each.size for each in sample.groupings}
        return replace(summary, absorbed=levels, within_r2=explained / ((explained + summary.sse) or math.nan))
    # Nakagawa's, with Johnson's average for random slopes.
    columns = [each.z for each in sample.groupings if each.z is not None]
    between = sum(float(row_products(z @ own, z).mean()) for z, own in zip(columns, groups.covariances, strict=True))
    fixed, within = float((sample.x @ fit.beta).var(ddof=1)), fit.sigma**2
    parameters = fit.rank + 1 + fit.estimate.extra_parameters
    return replace(
        summary,
        r2=math.nan,
        adj_r2=math.nan,
        loglik=-groups.ml_deviance / 2,
        aic=groups.ml_deviance + 2 * parameters,
        bic=groups.ml_deviance + math.log(summary.n) * parameters,
        deviance=groups.ml_deviance,
        null_deviance=math.nan,
        dispersion=within,
        icc=between / (between + within),
        r2_marginal=fixed / (fixed + between + within),
        r2_conditional=(fixed + between) / (fixed + between + within),
    )


def random_terms(fit: Fit) -> Iterator[RandomTerm]:
    groups = fit.estimate.groups
    for grouping, covariance in zip(fit.sample.groupings, groups.covariances if groups else (), strict=False):
        sds, names, first = np.sqrt(np.diag(covariance)), grouping.effect_names, 0
        for design in grouping.designs:
            for at in range(first, first + design.width):
                correlation = covariance[first, at] / (sds[first] * sds[at]) if at > first else math.nan
                yield RandomTerm(grouping.name, names[at], float(sds[at]), grouping.size, float(correlation))
            first += design.width


def group_effects(fit: Fit) -> Iterator[GroupEffects]:
    if not (groups := fit.estimate.groups):
        return
    for grouping, effects, doubts in zip(fit.sample.groupings, groups.effects, groups.sweep.doubts(), strict=True):
        size, ends = grouping.size, np.arange(min(EXTREMES, grouping.size))
        ranks = np.unique(np.r_[ends, size - 1 - ends, np.linspace(0, size - 1, min(size, MOST_LEVELS_SHOWN)).round()])
        for at, term in enumerate(grouping.effect_names):
            shown = np.argsort(effects[:, at], kind="stable")[ranks.astype(int)]
            reach = special.ndtri(0.975) * fit.sigma * np.sqrt(doubts[shown, at, at]) if fit.sample.mixed else np.nan
            levels, own = tuple(grouping.column.levels[code] for code in shown.tolist()), effects[shown, at]
            yield GroupEffects(
                grouping.name, term, fit.sample.mixed, size, ranks, levels, own, own - reach, own + reach
            )

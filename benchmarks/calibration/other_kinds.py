"""Simulated generalised, absorbed and mixed models whose faults are known."""

import numpy as np
from scipy.special import expit

from benchmarks.calibration.families import ROWS, Draft, family


def on_link(draft, level, size=0.5):
    """The draft's mean, at a size that suits a logit or a log."""
    return level + size * (draft.mean - draft.mean.mean()) / draft.mean.std()


def events(draft, link, *faults, **keys):
    return draft.model(*faults, y=draft.rng.binomial(1, expit(link)), family="binomial", **keys)


def counts(draft, link, *faults, **keys):
    return draft.model(*faults, y=draft.rng.poisson(np.exp(link)), **{"family": "poisson"} | keys)


def in_groups(rng, n, size):
    draft = Draft(rng, n)
    draft.extra["unit"] = unit = np.arange(n) // size
    draft.mean = draft.mean + rng.normal(0, 1.5, n)[unit]
    return draft, unit


MIXED, ABSORBED = "y ~ {} + (1 | unit)", "y ~ {} | unit"


@family(120, 2000)
def sound_events(rng, n):
    return events(draft := Draft(rng, n), on_link(draft, -0.3, 1))


@family(3000)
def sound_rare_events(rng, n):
    return events(draft := Draft(rng, n), on_link(draft, -4))


@family(60, 1000)
def sound_small_counts(rng, n):
    return counts(draft := Draft(rng, n), on_link(draft, -0.3))


@family(60, 600)
def sound_amounts(rng, n):
    return (draft := Draft(rng, n)).model(y=rng.gamma(2.5, np.exp(on_link(draft, 3))), family="gamma")


@family(120, 900)
def sound_mixed(rng, n):
    return in_groups(rng, n, 6)[0].model(formula=MIXED)


@family(120, 900)
def sound_short_panel(rng, n):
    draft, _ = in_groups(rng, n, 3)
    draft.extra["t"] = np.arange(n) % 3
    return draft.model(formula=f"{ABSORBED} + t", order="t")


@family(200, 1200)
def sound_absorbed_counts(rng, n):
    draft, _ = in_groups(rng, n, 4)
    return counts(draft, on_link(draft, 1.5), formula=ABSORBED)


@family(600, 3000)
def events_on_a_curve(rng, n):
    return events(draft := Draft(rng, n), on_link(draft, -1) + 0.1 * (draft.a - 5) ** 2, "linearity")


@family(150, 1000)
def counts_with_a_kink(rng, n):
    return counts(draft := Draft(rng, n), on_link(draft, 1.5) + 0.3 * np.abs(draft.a - 5), "linearity")


@family(150, 1000)
def counts_that_vary_more(rng, n):
    return counts(draft := Draft(rng, n), on_link(draft, 2) + np.log(rng.gamma(3, 1 / 3, n)), "dispersion")


@family(80, 500)
def one_count_mistyped(rng, n):
    draft = Draft(rng, n)
    y, [row] = rng.poisson(np.exp(on_link(draft, 2))), draft.pick(1)
    y[row] = 10 * y[row] + 60
    return draft.model(ROWS, y=y, rows=[row], family="poisson")


@family(200, 1000)
def slopes_that_differ(rng, n):
    draft, unit = in_groups(rng, n, 8)
    y = draft.mean + rng.normal(0, 0.4, n)[unit] * (draft.a - 5) + draft.noise
    return draft.model("groups", y=y, formula=MIXED)


@family(150, 900)
def curve_within_groups(rng, n):
    draft, _ = in_groups(rng, n, 5)
    return draft.model("linearity", y=draft.mean + 0.15 * (draft.a - 5) ** 2 + draft.noise, formula=ABSORBED)


def slips_in_groups(rng, n, size, slip, formula):
    draft, _ = in_groups(rng, n, size)
    rows = size * rng.choice(n // size, 2, replace=False)
    draft.noise[rows] += slip
    return draft.model(ROWS, rows=rows, formula=formula)


@family(120, 600)
def slips_in_a_panel(rng, n):
    return slips_in_groups(rng, n, size=4, slip=30, formula=ABSORBED)


@family(120, 600)
def slips_in_a_mixed_model(rng, n):
    return slips_in_groups(rng, n, size=6, slip=20, formula=MIXED)


@family(300, 1200)
def fan_within_groups(rng, n):
    draft, _ = in_groups(rng, n, 10)
    draft.noise *= 0.3 + 0.25 * draft.a
    return draft.model("homoscedasticity", formula=MIXED)

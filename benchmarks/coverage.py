"""How often the range that a report leads with holds the true effect, in studies whose model is typed with a flaw.

usage: python -m benchmarks.coverage [REPEATS] [SEED] [STUDY...]
"""

import sys
import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import reportgen

SLOPE = 0.3  # of x in every study: on the mean, or on its log where the model has a log link
STUDIES = {}


class Study(NamedTuple):
    formula: str
    columns: dict
    keys: dict


def study(make):
    STUDIES[make.__name__] = make
    return make


def line(x, rest, terms="", keys=None, **others):
    return Study(f"y ~ x {terms}", {"x": x, "y": 50 + SLOPE * x + rest, **others}, keys or {})


def wandering(rng, rho, *shape):
    """Of unit spread, along the last axis."""
    draws = rng.normal(size=(*shape[:-1], shape[-1] + 100))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], draws)[..., 100:]


@study
def sound(rng):
    x, z = rng.normal(size=(2, 50))
    return line(x, z + rng.normal(size=50), "+ z", z=z)


@study
def fan_in_a_skewed_predictor(rng):
    x = rng.gamma(2, 1, 250)
    return line(x, rng.normal(0, 0.3 + 0.6 * x))


@study
def confounder_on_a_log_scale(rng):
    z = rng.lognormal(0, 1, 300)
    return line(np.log(z) + rng.normal(size=300), 2 * np.log(z) + rng.normal(size=300), "+ z", z=z)


@study
def confounders_that_interact(rng):
    a, b = rng.normal(size=(2, 400))
    return line(0.6 * a * b + rng.normal(size=400), a + b + a * b + rng.normal(size=400), "+ a + b", a=a, b=b)


@study
def misplaced_decimal(rng):
    found = line(rng.normal(size=70), rng.normal(size=70))
    found.columns["y"][found.columns["x"].argmax()] *= 10
    return found


@study
def heavy_tails(rng):
    return line(rng.normal(size=150), rng.standard_t(3, 150))


@study
def skewed_errors(rng):
    return line(rng.integers(2, size=200) * 1.0, rng.lognormal(0, 0.9, 200))


@study
def resistant_fit_on_few_rows(rng):
    return line(rng.normal(size=20), rng.normal(size=20), keys={"method": "mm"})


@study
def eight_clusters(rng):
    site = np.arange(160) // 20
    keys = {"cluster": "site", "errors": "cluster"}
    return line((site < 3) * 1.0, rng.normal(size=8)[site] + rng.normal(size=160), keys=keys, site=site)


@study
def two_short_series(rng):
    return line(*wandering(rng, 0.8, 2, 40), keys={"order": "t"}, t=np.arange(40))


@study
def two_long_series(rng):
    return line(*wandering(rng, 0.45, 2, 500), keys={"order": "t"}, t=np.arange(500))


@study
def shared_weekly_cycle(rng):
    day = pd.date_range("2024-01-01", periods=120)
    weekend = np.asarray(day.day_of_week >= 5)
    return line(2 * weekend + rng.normal(size=120), 4 * weekend + rng.normal(size=120), day=day)


@study
def difference_in_differences(rng):
    firm, year = np.divmod(np.arange(40 * 12), 12)
    rest = wandering(rng, 0.8, 40, 12).ravel() + rng.normal(size=40)[firm] + year / 5
    return line((firm < 15) * (year >= 6) * 1.0, rest, "| firm + year", firm=firm, year=2010 + year)


@study
def slopes_that_differ(rng):
    person, x = np.arange(25 * 10) // 10, rng.normal(size=250)
    rest = rng.normal(size=25)[person] + rng.normal(0, 0.6, 25)[person] * x + rng.normal(size=250)
    return line(x, rest, "+ (1 | person)", person=person)


@study
def groups_that_go_with_the_predictor(rng):
    school, own = np.arange(60 * 5) // 5, rng.normal(size=60)
    rest = own[school] + rng.normal(0, 0.5, 60)[school] + rng.normal(size=300)
    return line(own[school] + rng.normal(size=300), rest, "+ (1 | school)", school=school)


@study
def counts_that_vary_more(rng):
    x = rng.normal(size=200)
    counts = rng.poisson(np.exp(2 + SLOPE * x + rng.normal(0, 0.7, 200)))
    return Study("y ~ x", {"x": x, "y": counts}, {"family": "poisson"})


@study
def counts_with_a_curved_confounder(rng):
    z = rng.uniform(-1.5, 1.5, 400)
    x = z**2 + rng.normal(0, 0.7, 400)
    return Study(
        "y ~ x + z", {"x": x, "z": z, "y": rng.poisson(np.exp(1 + SLOPE * x + z**2 / 2))}, {"family": "poisson"}
    )


def outcome(made: Study) -> dict:
    frame, step = pd.DataFrame(made.columns), {"x": {"step": 1}}
    answer = reportgen.diagnose(made.formula, frame, focus="x", columns=step, **made.keys).to_dict()["answers"][0]
    truth, typed = 100 * np.expm1(SLOPE) if answer["relative"] else SLOPE, answer["alternatives"][0]
    return {
        "as_typed": typed["low"] <= truth <= typed["high"],
        "covered": answer["low"] <= truth <= answer["high"],
        "reach": (answer["high"] - answer["low"]) / 2,
        "squared_error": (answer["estimate"] - truth) ** 2,
    }


def outcomes(names, repeats: int, seed: int) -> pd.DataFrame:
    return pd.DataFrame(
        {"study": name, **outcome(STUDIES[name](np.random.default_rng([seed, zlib.crc32(name.encode()), repeat])))}
        for name in names
        for repeat in range(repeats)
    )


def main(repeats: str = "200", seed: str = "0", *names: str) -> None:
    studies = outcomes(names or STUDIES, int(repeats), int(seed)).groupby("study", sort=False)
    table = studies[["as_typed", "covered"]].mean()
    table["width"] = studies.reach.median() / (1.96 * studies.squared_error.mean() ** 0.5)
    print(table.round(2).to_string())
    print(
        f"seed {seed}: answers cover {table.covered.mean():.1%}, worst study {table.covered.min():.0%}; "
        f"as typed {table.as_typed.mean():.0%}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

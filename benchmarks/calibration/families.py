"""Families of simulated models whose faults are known. Each takes a generator and a number of rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

ROWS = "outliers|influence"


@dataclass
class Model:
    frame: pd.DataFrame
    formula: str
    faults: tuple[str, ...] = ()  # for each, the checks that may name it, joined by |
    bad_rows: tuple[int, ...] = ()  # counted from 1
    keys: dict = field(default_factory=dict)


FAMILIES: dict[str, tuple[Callable[[np.random.Generator, int], Model], tuple[int, ...]]] = {}


def family(*sizes):
    def register(make):
        FAMILIES[make.__name__] = make, sizes
        return make

    return register


class Draft:
    """A sound model with errors of unit spread, for a family to spoil. Predictor `a` runs from 0 to 10."""

    def __init__(self, rng, n, predictors=None):
        self.rng, self.n = rng, n
        draws = [rng.normal(50, 8, n), rng.gamma(3, 2, n), rng.integers(1, 20, n), rng.beta(2, 2, n)]
        others = rng.permutation(4)[: predictors - 1 if predictors else rng.integers(3 if n < 100 else 5)]
        self.x = pd.DataFrame({"a": rng.uniform(0, 10, n)} | {f"b{k}": draws[k].astype(float) for k in others})
        slopes = rng.uniform(1, 3, self.x.shape[1]) * rng.choice([-1, 1], self.x.shape[1])
        self.mean = 60 + ((self.x - self.x.mean()) / self.x.std()).to_numpy() @ slopes
        self.a, self.noise, self.extra = self.x["a"].to_numpy().copy(), rng.normal(size=n), {}

    def pick(self, how_many):
        return self.rng.choice(self.n, how_many, replace=False)

    def in_time(self, rho):
        self.extra["t"] = np.arange(self.n)
        for i in range(1, self.n):
            self.noise[i] = rho * self.noise[i - 1] + np.sqrt(1 - rho**2) * self.noise[i]
        return self

    def in_clusters(self, size, shared):
        unit = np.arange(self.n) // size
        self.extra["unit"] = [f"u{k}" for k in unit]
        self.noise = self.noise + shared * self.rng.normal(size=unit[-1] + 1)[unit]
        return self

    def model(self, *faults, y=None, rows=(), formula="y ~ {}", **keys):
        frame = self.x.assign(y=self.mean + self.noise if y is None else y, **self.extra)
        return Model(frame, formula.format(" + ".join(self.x)), faults, tuple(sorted(int(r) + 1 for r in rows)), keys)


# Sound models, some with a flaw too small to matter or one that their keys already handle.


@family(15, 40, 150, 1500)
def plain(rng, n):
    return Draft(rng, n).model()


@family(40, 300)
def skewed_predictor(rng, n):
    draft = Draft(rng, n)
    draft.x["size"] = rng.lognormal(0, 1, n)
    return draft.model(y=draft.mean + 2 * draft.x["size"] + draft.noise)


@family(60, 600)
def heavy_tailed_predictors(rng, n):
    x = pd.DataFrame(rng.standard_t(2, (n, 3))).add_prefix("v")
    return Model(x.assign(y=x.sum(axis=1) + rng.normal(size=n)), "y ~ .")


@family(30, 300)
def line_through_zero(rng, n):
    a = rng.uniform(0, 10, n)
    return Model(pd.DataFrame({"a": a, "y": 3 * a + rng.normal(size=n)}), "y ~ 0 + a")


@family(60, 300)
def many_predictors(rng, n):
    x = pd.DataFrame(rng.normal(size=(n, 15))).add_prefix("v")
    return Model(x.assign(y=x.sum(axis=1) + rng.normal(size=n)), "y ~ .")


@family(36, 240)
def experiment(rng, n):
    dose, site = np.arange(n) % 3, np.arange(n) // 3 % 4
    frame = pd.DataFrame({"dose": dose, "site": site, "y": 20 + dose**2 + site % 2 + rng.normal(size=n)})
    return Model(frame, "y ~ C(dose) + C(site)")


@family(40, 400)
def good_remote_rows(rng, n):
    a = np.r_[rng.normal(0, 1, n - n // 10), rng.normal(12, 1, n // 10)]
    return Model(pd.DataFrame({"a": a, "y": 2 * a + rng.normal(size=n)}), "y ~ a")


@family(50, 500)
def rounded_response(rng, n):
    draft = Draft(rng, n)
    return draft.model(y=np.round(draft.mean + draft.noise))


@family(50, 500)
def bounded_errors(rng, n):
    draft = Draft(rng, n)
    return draft.model(y=draft.mean + rng.uniform(-2, 2, n))


@family(50, 500)
def right_weights(rng, n):
    draft = Draft(rng, n)
    draft.extra["w"] = rng.integers(1, 40, n)
    return draft.model(y=draft.mean + 3 * draft.noise / np.sqrt(draft.extra["w"]), weights="w")


@family(100, 1000)
def spread_with_hc3(rng, n):
    draft = Draft(rng, n)
    return draft.model(y=draft.mean + draft.noise * (0.5 + 0.25 * draft.a), errors="HC3")


@family(40, 400)
def independent_series(rng, n):
    return Draft(rng, n).in_time(0).model(order="t")


@family(100, 600)
def serial_with_gls(rng, n):
    return Draft(rng, n).in_time(0.7).model(order="t", method="gls_reml")


@family(200, 1000)
def panel_with_cluster_errors(rng, n):
    return Draft(rng, n).in_time(0.4).in_clusters(8, 1).model(order="t", cluster="unit")


@family(60, 400)
def slips_with_mm(rng, n):
    draft = Draft(rng, n)
    draft.noise[draft.pick(n // 15)] += 14
    return draft.model(method="mm")


@family(20_000)
def slight_flaws(rng, n):
    draft = Draft(rng, n).in_time(0.1)
    return draft.model(y=draft.mean + 0.015 * (draft.a - 5) ** 2 + draft.noise * (1 + 0.04 * draft.a), order="t")


# One fault.


@family(60, 600)
def kink(rng, n):
    draft = Draft(rng, n)
    return draft.model("linearity", y=draft.mean + 1.8 * np.maximum(draft.a - rng.uniform(3, 7), 0) + draft.noise)


@family(100, 1000)
def wave(rng, n):
    draft = Draft(rng, n)
    return draft.model("linearity", y=draft.mean + 2 * np.sin(rng.uniform(1, 2) * draft.a) + draft.noise)


@family(60, 600)
def plateau(rng, n):
    draft = Draft(rng, n)
    return draft.model("linearity", y=draft.mean + 14 * draft.a / (1.5 + draft.a) + draft.noise)


@family(50, 400)
def plateau_in_a_skewed_predictor(rng, n):
    draft = Draft(rng, n)
    draft.x["dose"] = rng.lognormal(0, 1.2, n)
    return draft.model("linearity", y=draft.mean + 12 * (1 - np.exp(-draft.x["dose"])) + draft.noise)


@family(20_000)
def curve_in_a_long_tail(rng, n):
    size = rng.lognormal(0, 1, n)
    return Model(
        pd.DataFrame({"size": size, "y": size - 0.015 * size**2 + rng.normal(size=n)}), "y ~ size", ("linearity",)
    )


@family(50, 400)
def growth_in_a_skewed_predictor(rng, n):
    draft = Draft(rng, n)
    draft.x["size"] = rng.lognormal(0, 0.7, n)
    return draft.model("linearity", y=draft.mean + 1.2 * draft.x["size"] ** 2 + draft.noise)


@family(100, 600)
def jump(rng, n):
    draft = Draft(rng, n)
    return draft.model("linearity", y=draft.mean + 5 * (draft.a > rng.uniform(3, 7)) + draft.noise)


@family(80, 800)
def slope_by_group(rng, n):
    draft, group = Draft(rng, n), rng.integers(3, size=n)
    draft.x["g"] = np.array(["east", "north", "west"])[group]
    return draft.model("linearity", y=draft.mean + 0.45 * group * draft.a + draft.noise)


@family(150, 800)
def curve_in_one_group(rng, n):
    draft, group = Draft(rng, n), rng.integers(2, size=n)
    draft.x["g"] = np.array(["new", "old"])[group]
    return draft.model("linearity", y=draft.mean + 0.35 * group * (draft.a - 5) ** 2 + draft.noise)


@family(100, 600)
def codes_taken_as_amounts(rng, n):
    draft = Draft(rng, n)
    draft.x["region"] = rng.integers(6, size=n)
    return draft.model("linearity", y=draft.mean + np.array([0, 3, -1, 2, -2, 1])[draft.x.region] + draft.noise)


@family(40, 400)
def missing_intercept(rng, n):
    a = rng.uniform(0, 10, n)
    return Model(pd.DataFrame({"a": a, "y": 3 + 2 * a + rng.normal(size=n)}), "y ~ 0 + a", ("linearity",))


@family(200, 2000)
def one_interaction_among_many(rng, n):
    x = pd.DataFrame(rng.normal(size=(n, 25))).add_prefix("v")
    return Model(x.assign(y=x.sum(axis=1) + 0.9 * x.v7 * x.v19 + rng.normal(size=n)), "y ~ .", ("linearity",))


@family(50, 500)
def power_law(rng, n):
    mass = rng.lognormal(2, 1.2, n)
    y = 3 * mass ** rng.choice([0.5, 0.7, 1.6]) * np.exp(rng.normal(0, 0.25, n))
    return Model(pd.DataFrame({"mass": mass, "y": y}), "y ~ mass", ("linearity|homoscedasticity",))


@family(150, 1000)
def growth_with_zeros(rng, n):
    draft = Draft(rng, n)
    y = np.floor(np.exp(2.2 + 1.1 * (draft.mean - 60) / draft.mean.std() + 0.3 * draft.noise))
    return draft.model("linearity|homoscedasticity", y=y)


@family(150, 1500)
def shrinking_spread(rng, n):
    draft = Draft(rng, n)
    return draft.model("homoscedasticity", y=draft.mean + draft.noise * (3 - 0.25 * draft.a))


@family(250, 1500)
def bulge(rng, n):
    draft = Draft(rng, n)
    return draft.model("homoscedasticity", y=draft.mean + draft.noise * (0.5 + 2 * np.sin(np.pi * draft.a / 10) ** 2))


@family(150, 1000)
def wrong_weights(rng, n):
    draft = Draft(rng, n)
    return draft.model("homoscedasticity", weights="(1 + a)^2")


@family(100, 600)
def needless_weights(rng, n):
    draft = Draft(rng, n)
    draft.extra["w"] = rng.lognormal(0, 1.2, n)
    return draft.model("homoscedasticity", weights="w")


@family(400, 3000)
def heavy_tails(rng, n):
    draft = Draft(rng, n)
    return draft.model("normality|outliers", y=draft.mean + rng.standard_t(3, n))


@family(200, 2000)
def left_skew(rng, n):
    draft = Draft(rng, n)
    return draft.model("normality", y=draft.mean - rng.gamma(1.5, 1, n))


@family(150, 1000)
def two_kinds_of_row(rng, n):
    draft = Draft(rng, n)
    return draft.model("normality", y=draft.mean + 6 * (np.arange(n) % 2) + draft.noise)


@family(60, 600)
def missing_value_codes(rng, n):
    draft = Draft(rng, n)
    y, rows = draft.mean + draft.noise, draft.pick(n // 15)
    y[rows] = -999
    return draft.model(ROWS, y=y, rows=rows)


@family(20, 200, 20_000)
def misplaced_decimal(rng, n):
    draft = Draft(rng, n)
    y, rows = draft.mean + draft.noise, draft.pick(1 + (n > 100))
    y[rows] *= rng.choice([0.1, 10])
    return draft.model(ROWS, y=y, rows=rows)


@family(25, 250)
def slip_in_a_predictor(rng, n):
    draft = Draft(rng, n)
    rows = np.argsort(draft.a)[-n // 3 :][:1]
    draft.x.loc[rows, "a"] *= 10
    return draft.model(ROWS, rows=rows)


@family(40, 400)
def shifted_fifth(rng, n):
    draft = Draft(rng, n)
    rows = draft.pick(n // 5)
    draft.noise[rows] += 10
    return draft.model(ROWS, rows=rows)


@family(40, 120, 600)
def remote_cluster(rng, n):
    """Up to three tenths of the rows, remote in every predictor at once."""
    draft = Draft(rng, n, predictors=rng.integers(1, 6))
    rows = draft.pick(int(n * rng.uniform(0.1, 0.3)))
    remoteness = rng.normal(5, 0.3, (len(rows), draft.x.shape[1]))
    draft.x.loc[rows] = draft.x.mean().to_numpy() + draft.x.std().to_numpy() * remoteness
    kept = np.delete(np.arange(n), rows)
    slopes = np.linalg.lstsq(draft.x.assign(one=1).iloc[kept], draft.mean[kept])[0]
    draft.mean[rows] = draft.x.assign(one=1).iloc[rows] @ slopes - rng.choice([-20, 20])
    return draft.model(ROWS, rows=rows)


@family(60, 300)
def bad_and_good_clusters(rng, n):
    bad, good = n // 8, n // 15
    a = np.r_[rng.normal(14, 0.4, bad), rng.normal(20, 1, good), rng.normal(0, 1.5, n - bad - good)]
    y = a + rng.normal(size=n) + 15 * (np.arange(n) < bad)
    return Model(pd.DataFrame({"a": a, "y": y}), "y ~ a", (ROWS,), tuple(range(1, bad + 1)))


@family(100, 400)
def tight_cluster(rng, n):
    """Three tenths of the rows, nearly at one point."""
    x, bad = rng.normal(size=(n, 5)), 3 * n // 10
    y = x.sum(axis=1) + rng.normal(size=n)
    x[:bad], y[:bad] = rng.normal(4, 0.1, (bad, 5)), rng.normal(rng.choice([0, 40]), 0.2, bad)
    return Model(pd.DataFrame(x).add_prefix("v").assign(y=y), "y ~ .", (ROWS,), tuple(range(1, bad + 1)))


@family(100, 400)
def clusters_in_two_predictors(rng, n):
    x, each = rng.normal(size=(n, 8)), n // 10
    y = 1.5 * x.sum(axis=1) + rng.normal(size=n)
    x[:each, 0] += 12
    x[each : 2 * each, 1] -= 12
    return Model(pd.DataFrame(x).add_prefix("v").assign(y=y), "y ~ .", (ROWS,), tuple(range(1, 2 * each + 1)))


@family(75, 300)
def bad_cluster_nearer_than_good_rows(rng, n):
    """The fit passes through the cluster, so the good remote rows have the largest residuals."""
    x, bad, good = rng.uniform(0, 3, (n, 3)), n // 8, n // 20
    x[:bad] = rng.normal([10, 20, 30], 0.5, (bad, 3))
    x[bad : bad + good] = rng.normal([11, 27, 38], [0.5, 4, 3], (good, 3))
    y = 0.1 * x[:, 0] + rng.normal(0, 0.5, n) + 12 * (np.arange(n) < bad)
    return Model(pd.DataFrame(x).add_prefix("v").assign(y=y), "y ~ .", (ROWS,), tuple(range(1, bad + 1)))


@family(80, 800)
def serial(rng, n):
    return Draft(rng, n).in_time(0.65).model("independence", order="t")


@family(80, 800)
def missing_trend(rng, n):
    draft = Draft(rng, n).in_time(0)
    return draft.model("independence", y=draft.mean + np.linspace(0, 4, n) + draft.noise, order="t")


@family(80, 800)
def shift_in_time(rng, n):
    draft = Draft(rng, n).in_time(0)
    later = np.arange(n) > rng.uniform(0.3 * n, n - 15)
    return draft.model("independence", y=draft.mean + 3 * later + draft.noise, order="t")


@family(140, 700)
def weekends(rng, n):
    draft = Draft(rng, n).in_time(0)
    return draft.model("independence", y=draft.mean + 3 * (np.arange(n) % 7 > 4) + draft.noise, order="t")


@family(150, 900)
def shared_within_clusters(rng, n):
    return Draft(rng, n).in_clusters(10, 1).model("independence", cluster="unit", errors="classical")


@family(30, 300)
def parts_and_their_total(rng, n):
    draft = Draft(rng, n, predictors=3)
    draft.x["total"] = (draft.x / draft.x.std()).sum(axis=1) + rng.choice([0, 0.15]) * rng.normal(size=n)
    return draft.model("collinearity")


# Just past each threshold, with rows enough to show it.


@family(3000)
def faint_curve(rng, n):
    draft = Draft(rng, n)
    return draft.model("linearity", y=draft.mean + 0.037 * (draft.a - 5) ** 2 + draft.noise)


@family(2000)
def mild_fan(rng, n):
    draft = Draft(rng, n)
    return draft.model("homoscedasticity", y=draft.mean + draft.noise * 2.4 ** (draft.a / 10))


@family(1500)
def mild_serial(rng, n):
    return Draft(rng, n).in_time(0.28).model("independence", order="t")


# Several faults at once.


@family(200, 1000)
def fan_and_slip(rng, n):
    draft = Draft(rng, n)
    noise, rows = draft.noise * (0.4 + 0.25 * draft.a), draft.pick(2)
    noise[rows] = 35
    return draft.model("homoscedasticity", ROWS, y=draft.mean + noise, rows=rows)


@family(100, 600)
def curve_and_remote_cluster(rng, n):
    draft = Draft(rng, n)
    y, rows = draft.mean + 0.25 * (draft.a - 5) ** 2 + draft.noise, draft.pick(n // 15)
    draft.x.loc[rows, "a"] = rng.normal(25, 0.5, len(rows))
    y[rows] -= 30
    return draft.model("linearity", ROWS, y=y, rows=rows)


@family(150, 800)
def curve_slip_and_serial(rng, n):
    draft = Draft(rng, n).in_time(0.6)
    rows = draft.pick(1)
    draft.noise[rows] += 18
    y = draft.mean + 0.2 * (draft.a - 5) ** 2 + draft.noise
    return draft.model("linearity", ROWS, "independence", y=y, rows=rows, order="t")


@family(300, 1500)
def fan_and_serial(rng, n):
    draft = Draft(rng, n).in_time(0.7)
    y = draft.mean + draft.noise * (0.4 + 0.25 * draft.a)
    return draft.model("homoscedasticity", "independence", y=y, order="t")


@family(200, 1000)
def overlap_and_fan(rng, n):
    draft = Draft(rng, n)
    draft.x["copy"] = draft.a + rng.normal(0, 0.3, n)
    return draft.model("collinearity", "homoscedasticity", y=draft.mean + draft.noise * (0.4 + 0.25 * draft.a))

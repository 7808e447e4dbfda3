"""Remedies run as pasted, do what they say, and come in the order that an analyst would want."""

import numpy as np
import pandas as pd
import pytest
from statsmodels import datasets

import reportgen
from benchmarks.calibration.run import FAMILIES, models


def pasted(formula, frame, remedy, **keys):
    return reportgen.diagnose(frame=frame, **{"formula": formula} | keys | remedy["model"])


INCURABLE = ("two_kinds_of_row",)


@pytest.mark.parametrize(
    "name", [name for name in FAMILIES if next(models(name, 1, 2)).faults and name not in INCURABLE]
)
def test_every_remedy_gives_the_causes_that_it_promises(name):
    model = next(models(name, 1, seed=2))
    result = reportgen.diagnose(model.formula, model.frame, **model.keys)
    assert result.causes and result.remedies
    for remedy in result.remedies:
        assert list(pasted(model.formula, model.frame, remedy, **model.keys).causes) == remedy["causes_after"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def first(formula, frame, **keys):
    remedy = reportgen.diagnose(formula, pd.DataFrame(frame), **keys).remedies[0]
    assert remedy["causes_after"] == []
    return remedy["model"]


def test_a_power_law_gets_logs_and_loses_no_row(rng):
    x = rng.lognormal(2, 2, 60)
    assert first("y ~ x", {"x": x, "y": x**0.7 * rng.lognormal(0, 0.4, 60)}) == {"formula": "log(y) ~ log(x)"}


def test_logs_reach_inside_an_interaction(rng):
    x, group = rng.lognormal(2, 1, 200), rng.choice(["a", "b"], 200)
    frame = {"x": x, "g": group, "y": x ** np.where(group == "a", 0.5, 1.2) * rng.lognormal(0, 0.2, 200)}
    assert first("y ~ x * g", frame) == {"formula": "log(y) ~ log(x) + g + log(x):g"}


def test_engels_households_get_logs():
    frame = datasets.engel.load_pandas().data
    result = reportgen.diagnose("foodexp ~ income", frame)
    assert result.causes[0] == "homoscedasticity"
    assert result.remedies[0]["model"]["formula"] == "log(foodexp) ~ log(income)"


def test_the_nile_gets_its_drop_after_1898():
    frame = datasets.nile.load_pandas().data
    assert first("volume ~ 1", frame, order="year") == {"formula": "volume ~ I(year > 1898)"}


def test_a_line_forced_through_zero_gets_its_intercept(rng):
    x = rng.uniform(0, 10, 80)
    assert first("y ~ 0 + x", {"x": x, "y": 8 + x + rng.normal(size=80)}) == {"formula": "y ~ x"}


def test_a_long_formula_keeps_its_dot(rng):
    x = pd.DataFrame(rng.uniform(-2, 2, (400, 20))).add_prefix("v")
    frame = x.assign(y=x.sum(axis=1) + x.v3**2 + rng.normal(size=400))
    assert first("y ~ . - v9", frame.assign(y=frame.y - x.v9)) == {"formula": "y ~ . - v9 + I(v3^2)"}


def test_a_groups_remedy_omits_by_number_since_other_groups_share_its_labels(project):
    frame = project.shops("a", "b").assign(week=[f"w{k % 60}" for k in range(120)], y=lambda d: d.y - 30)
    frame.iloc[4, frame.columns.get_loc("y")] += 30
    project.run(frame, by="shop", label="week")
    assert project.results("a")["models"][0]["remedies"][0]["model"] == {"omit": [5]}


def test_needless_weights_are_dropped(rng):
    x = rng.uniform(0, 10, 2000)
    frame = {"x": x, "w": rng.lognormal(0, 1, 2000), "y": x + rng.normal(size=2000)}
    assert first("y ~ x", frame, weights="w") == {"weights": "1"}


def test_codes_become_a_factor(rng):
    code = rng.integers(5, size=200)
    frame = {"code": code, "y": np.array([0, 3, -2, 2, -1])[code] + rng.normal(size=200)}
    assert first("y ~ code", frame) == {"formula": "y ~ C(code)"}


def test_a_stiff_spline_gives_way_to_a_suppler_one(rng):
    x = rng.uniform(0, 10, 600)
    formula = first("y ~ bs(x, df=5)", {"x": x, "y": 3 * np.sin(2 * x) + rng.normal(size=600)})["formula"]
    assert formula in ("y ~ bs(x, df=13)", "y ~ bs(x, df=20)")


@pytest.mark.parametrize(("twin", "omit"), [("s8", [2, "s5"]), ("s5", [2, 6])])
def test_omit_repeats_the_models_own_and_uses_a_label_that_no_other_row_has(rng, twin, omit):
    frame = pd.DataFrame({"x": np.arange(40.0), "shop": [f"s{k}" for k in range(40)]})
    frame["y"] = frame.x - 20 + rng.normal(size=40) + 15 * (frame.x == 5)
    frame.loc[8, "shop"] = twin
    assert first("y ~ x", frame, label="shop", omit=[2]) == {"omit": omit}

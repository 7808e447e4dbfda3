"""Changes to the data that must change no result, on one model of each simulated family."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from benchmarks.calibration.run import FAMILIES, models

MODELS = {name: model for name in FAMILIES if (model := next(models(name, 1, seed=1, most_rows=500), None))}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def diagnosed(model, frame):
    return reportgen.diagnose(model.formula, frame, **model.keys).to_dict()


def verdicts(result):
    return result["causes"], {name: (check["verdict"], check["hint"]) for name, check in result["checks"].items()}


def t_statistics(result):
    return pytest.approx([each["t"] for each in result["coefficients"][1:]], rel=1e-4)


def named(result):
    return {row["row"] for check in ("outliers", "influence") for row in result["checks"][check]["rows"]}


@each_model
def test_a_change_of_units(model):
    factors = {"y": 1e6, "b0": 1e-5, "b1": 3e4, "size": 0.01, "mass": 1000}
    scaled = model.frame.assign(**{name: model.frame[name] * by for name, by in factors.items() if name in model.frame})
    if model.frame.y.min() == 0 or model.keys.get("family") == "poisson":  # a count has no other units
        scaled["y"] = model.frame.y
    before, after = diagnosed(model, model.frame), diagnosed(model, scaled)
    assert verdicts(after) == verdicts(before) and named(after) == named(before)
    assert [each["t"] for each in after["coefficients"][1:]] == t_statistics(before)


@each_model
def test_shuffled_rows(model):
    places = np.random.default_rng(0).permutation(len(model.frame))
    before, after = diagnosed(model, model.frame), diagnosed(model, model.frame.iloc[places].reset_index(drop=True))
    assert verdicts(after) == verdicts(before)
    assert {places[row - 1] + 1 for row in named(after)} == named(before)
    assert [each["t"] for each in after["coefficients"][1:]] == t_statistics(before)


@each_model
def test_incomplete_rows_are_counted_and_change_nothing_else(model):
    longer = pd.concat([model.frame, model.frame.head(7).assign(y=np.nan)], ignore_index=True)
    untouched = longer.copy()
    before, after = diagnosed(model, model.frame), diagnosed(model, longer)
    assert (after["rows"]["read"], after["rows"]["used"]) == (len(longer), len(model.frame))
    assert after | {"rows": before["rows"]} == before
    assert longer.equals(untouched)

"""Predictions against R, and their flags."""

import numpy as np
import pytest

from reportgen.effects.predictions import predict
from reportgen.models.fitting import fit_model
from tests.formula.tables import DATA, names, sample, table


def predicted(formula, cases, data=DATA, columns=None, **keys):
    return predict(fit_model(sample(formula, data, **keys)), table(cases), columns or names())


def test_a_weighted_log_model_equals_r():
    # m <- lm(log(y) ~ x + a, d, weights = 1/z); exp(predict(m, new, interval = ..., weights = 1/4))
    found = predicted("log(y) ~ x + a", {"x": [9], "a": ["b"], "z": [4]}, weights="1/z")
    figures = np.ravel([found.estimate, found.mean_low, found.mean_high, found.low, found.high])
    assert figures == pytest.approx([4.673369263, 2.517517095, 8.67536523, 0.7688850641, 28.40526015])
    assert found.typical and found.flags == ((),) and found.notes == ("",)


def test_an_unknown_weight_is_assumed_and_said():
    found = predicted("y ~ x", {"x": [9]}, weights="1/z")
    known = predicted("y ~ x", {"x": [9], "z": [1 / np.median(1 / DATA["z"])]}, weights="1/z")
    assert found.high == pytest.approx(known.high) and "median weight" in found.notes[0] and not found.typical


def test_a_value_outside_the_data_is_an_extrapolation_and_one_outside_the_bounds_impossible():
    data = DATA | {"y": 50 - 2 * DATA["x"] + DATA["z"] / 9}
    columns = names(y={"label": "Smokers", "unit": "%", "min": 0}, x={"min": 0})
    found = predicted("y ~ x", {"x": [9, 24, 99, -1]}, data, columns)
    assert found.flags == ((), ("extrapolation",), *[("extrapolation", "impossible")] * 2)
    assert "smokers cannot be below 0%" in found.notes[2] and "x cannot be below 0" in found.notes[3]


@pytest.mark.parametrize("keys", [{}, {"weights": "x^2"}, {"method": "pcr", "components": 1}])
def test_a_new_combination_of_ordinary_values_is_an_extrapolation(keys):
    data = DATA | {"w": DATA["x"] + DATA["z"] / 9}
    assert predicted("y ~ x + w", {"x": [9, 3], "w": [10, 18]}, data, **keys).flags == ((), ("extrapolation",))


def test_a_case_that_depends_on_which_aliased_term_was_dropped_gets_no_number():
    found = predicted("y ~ x + w", {"x": [5, 5], "w": [10, 11]}, DATA | {"w": 2 * DATA["x"]})
    assert np.isnan(found.estimate).tolist() == [False, True] and found.flags == ((), ("extrapolation",))


@pytest.mark.parametrize(
    "formula, cases, flags, note",
    [
        ("y ~ a", {"a": ["new"]}, ("unseen_level",), "never have this a"),
        ('y ~ I(a == "b")', {"a": ["B"]}, ("unseen_level",), "never have this a"),
        ("y ~ C(z)", {"z": [2.5]}, ("unseen_level",), "never have this z"),
        ("y ~ x + z", {"x": [5]}, (), "No value of z"),
        ("y ~ log(x)", {"x": [-1]}, ("extrapolation",), "undefined"),
        ("I(-1/x) ~ t", {"t": [1e4]}, ("extrapolation", "impossible"), "No value of x gives"),
    ],
)
def test_a_case_that_cannot_be_computed_gets_a_note(formula, cases, flags, note):
    found = predicted(formula, cases)
    assert np.isnan(found.estimate[0]) and found.flags == (flags,) and note in found.notes[0]


def test_a_negative_root_is_not_squared_back_into_a_plausible_value():
    found = predicted("sqrt(x) ~ t", {"t": [-1e4]})
    assert found.estimate[0] == 0 and "impossible" in found.flags[0]


@pytest.mark.parametrize("size", [0, 3])
def test_an_intercept_alone_predicts_the_mean_for_every_case(size):
    assert predicted("y ~ 1", {"x": np.ones(size)}).estimate == pytest.approx([DATA["y"].mean()] * size)


def test_a_chance_outside_zero_to_one_is_impossible():
    found = predicted(
        "yes ~ x", {"x": [DATA["x"].mean(), DATA["x"].max()]}, DATA | {"yes": 1.0 * (DATA["x"] > DATA["x"].mean())}
    )
    assert found.estimate[1] > 1 and found.flags == ((), ("impossible",))


def test_a_range_or_a_prediction_below_zero_is_noted_without_a_flag():
    data = DATA | {"y": np.exp(DATA["x"] / 3)}
    middle, lowest = np.quantile(DATA["x"], [0.45, 0])
    bounded = predicted("y ~ x", {"x": [middle]}, data, names(y={"min": 0}))
    assert (
        bounded.low[0] < 0 < bounded.estimate[0] and bounded.flags == ((),) and "Part of the range" in bounded.notes[0]
    )
    assert "below zero" in predicted("y ~ x", {"x": [lowest]}, data).notes[0]

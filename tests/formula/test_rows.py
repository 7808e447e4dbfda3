"""Filters, weights and missing cells, and the faults that only the rows show."""

import numpy as np
import pytest

from reportgen.config.settings import ModelSpec
from reportgen.core.errors import ModelError
from reportgen.formula.prepare import prepare
from tests.formula.tables import DATA, names, sample, table

X, Z, A = DATA["x"], DATA["z"], DATA["a"]
DAYS = np.datetime64("2024-01-01") + np.arange(36)
WIDER = DATA | {"day": DAYS, "open": np.where(Z > 6, "True", "False"), "code": np.where(Z > 6, "007", "010")}
ROWS = np.arange(1, 37)


def with_cell(name, row, value):
    return DATA | {name: np.where(row == ROWS, value, DATA[name])}


@pytest.mark.parametrize(
    "where, kept",
    [
        ('x >= 5 and a != "b"', (X >= 5) & (A != "b")),
        ("x < 5 or z > 6 and not a == 'a'", (X < 5) | ((Z > 6) & (A != "a"))),
        ("!(x < 5 | z > 6) & TRUE", ~((X < 5) | (Z > 6))),
        ("4 < z <= 9", (Z > 4) & (Z <= 9)),
        ("-z^2 < -2^3^1 * 5", Z**2 > 40),
        ("z - 2 - 1 > 24 / 4 / 2", Z > 6),
        ('a in ("a", "c", "gone")', A != "b"),
        ('a %in% c("a")', A == "a"),
        ("z not in [2, 3, -4]", Z > 3),
        ('day >= "2024-01-11"', ROWS >= 11),
        ('day - "2024-01-01" < 10', ROWS <= 10),
        ("open", Z > 6),
        ("open == false", Z <= 6),
        ("code == 7", Z > 6),
        ('z != "7"', Z != 7),
        ("t > 0 and log(t) > 1", DATA["t"] > np.e),
    ],
)
def test_where(where, kept):
    np.testing.assert_array_equal(sample("y ~ x", WIDER, where=where).rows, ROWS[kept])


def test_a_missing_cell_meets_neither_a_filter_nor_its_opposite():
    data = with_cell("a", 5, "")
    assert all(5 not in sample("y ~ x", data, where=where).rows for where in ('a != "a"', 'not a == "a"'))
    assert all(5 in sample("y ~ x", data, where=where).rows for where in ('a == "a" or x > 0', 'is.na(a) or a == "a"'))


def test_rows_left_out_are_counted_once_under_their_first_reason():
    data = DATA | {"id": [f"r{row}" for row in ROWS], "x": np.where(ROWS < 5, np.nan, X), "unused": np.nan * X}
    made = sample("y ~ x", data | {"n": ROWS}, where="n > 1", omit=(1, 2, "r9", 999), label="id", weights="n != 36")
    found = [(item.kind, item.rows) for item in made.left_out]
    assert found == [("where", (1,)), ("omit", (2, 9)), ("missing", (3, 4)), ("zero_weight", (36,))]
    assert len(made.y) == len(made.weights) == len(made.labels.levels) == 30 and made.rows_read == 36


def test_incomplete_rows_do_not_reach_what_a_term_learns():
    formula = "y ~ poly(x, 2) + scale(z)"
    longer = {name: np.append(DATA[name], cell) for name, cell in {"y": np.nan, "x": 1e6, "z": 1e6}.items()}
    np.testing.assert_array_equal(sample(formula, longer).x, sample(formula).x)


def test_weights_are_expressions_and_new_cases_are_weighed_alike():
    made = sample("y ~ x + a", weights='1 / (30.1 + 2.3 * x - 0.5 * (a == "b"))^2')
    np.testing.assert_allclose(made.weights, 1 / (30.1 + 2.3 * X - 0.5 * (A == "b")) ** 2)
    np.testing.assert_allclose(made.weigh(made.variables), made.weights)


def test_a_date_is_a_predictor_in_days():
    assert (np.diff(sample("y ~ day", WIDER).x[:, 1]) == 1).all()


def test_degenerate_terms_stay_with_a_note():
    made = sample("y ~ x + a + k", DATA | {"k": [3] * 36}, where='a == "b"')
    assert made.column_names == ("Intercept", "x", "a[b]", "k") and made.variables["a"].levels == ("b",)
    assert [note.split(",")[0] for note in made.notes] == ["a is b in every row used", "k is 3 in every row used"]
    assert "a is z in only one row" in sample("y ~ a", with_cell("a", 1, "z")).notes[0]


def test_an_absent_reference_level_is_replaced_and_not_named():
    (note,) = sample("y ~ a", columns=names(a={"reference": "elsewhere"})).notes
    assert "a takes its place" in note and "elsewhere" not in note


@pytest.mark.parametrize(
    "formula, data, keys, message",
    [
        ("y ~ log(x)", with_cell("x", 17, 0), {"omit": (1,)}, "log(x) is undefined in row 17, where x is 0"),
        ("y ~ scale(log(x))", with_cell("x", 17, -2), {}, "row 17, where x is -2"),
        ("sqrt(y) ~ x", with_cell("y", 3, -1), {}, "row 3, where y is -1"),
        ("y ~ I(x / t)", DATA, {}, "and in 17 more rows"),
        ("y ~ x", with_cell("z", 17, -5), {"weights": "z"}, "weight z is negative in row 17"),
        ("y ~ x", DATA, {"weights": "1 / t"}, "undefined in row 1, where t is 0"),
        ("y ~ x", DATA, {"weights": "0"}, "weight 0 is zero"),
        ("a ~ x", DATA, {}, "response a is text with 3"),
        ("y ~ log(a)", DATA, {}, "a is text"),
        ("y ~ x", DATA | {"y": [5] * 36}, {}, "response y is 5 in every row"),
        ("y ~ x", DATA, {"where": "x < 0"}, "x < 0"),
        ("y ~ x", DATA, {"where": "x"}, "not true or false"),
        ("y ~ x", DATA, {"where": 'a != "B"'}, 'Did you mean "b"?'),
        ("y ~ x", WIDER, {"where": "day > 2024-01-11"}, "Write a date in quotes"),
        ("y ~ x", WIDER, {"where": 'day > "11/01/2024"'}, "2024-01-31"),
        ("y ~ x + z", DATA, {"where": "t > 15"}, "3 coefficients and only 3 rows"),
        ("y ~ z + C(x)", DATA, {"where": "t > 0"}, "The term C(x) takes"),
        ("y ~ poly(k, 2)", DATA | {"k": ROWS % 2}, {}, "at least 3 different values of k"),
        ("y ~ C(i) * C(j)", dict.fromkeys("yij", np.arange(100)), {}, "10,000 coefficients, and the limit is 2,000"),
        ("y ~ C(i)", {"y": np.arange(300_000), "i": np.arange(300_000) % 1900}, {}, "cells"),
    ],
)
def test_refused(formula, data, keys, message):
    with pytest.raises(ModelError) as error:
        sample(formula, data, **keys)
    assert message in str(error.value)


@pytest.mark.parametrize("weights, shared", [("1 / x", True), ("x > 5", False)])
def test_a_design_is_shared_only_for_the_same_rows(weights, shared):
    first, alone = sample("y ~ poly(x, 2)"), sample("y ~ poly(x, 2)", weights=weights)
    again = prepare(ModelSpec("y ~ poly(x, 2)", weights=weights), table(DATA), names(), like=first)
    assert (again.x is first.x) == shared
    assert np.array_equal(again.x, alone.x) and np.array_equal(again.weights, alone.weights)


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_values_whose_squares_are_out_of_range_are_refused(factor):
    with pytest.raises(ModelError, match=r"x reaches .* other units"):
        sample("y ~ x", DATA | {"x": X * factor})

"""Designs against R 4.6.1, and the coding of new cases."""

import json
import tracemalloc

import numpy as np
import pytest

from reportgen.config.settings import ModelSpec
from reportgen.core.errors import ModelError
from reportgen.formula.prepare import prepare
from reportgen.formula.replay import remember, replay
from tests.formula.tables import DATA, names, sample, table

# colnames(model.matrix(formula, d)), with levels put in brackets
R_COLUMNS = {
    "y ~ a*b": "Intercept | a[b] | a[c] | b[q] | a[b]:b[q] | a[c]:b[q]",
    "y ~ b:a + a + b": "Intercept | a[b] | a[c] | b[q] | b[q]:a[b] | b[q]:a[c]",
    "y ~ a:b": "Intercept | a[a]:b[p] | a[b]:b[p] | a[c]:b[p] | a[a]:b[q] | a[b]:b[q] | a[c]:b[q]",
    "y ~ 0 + a:b": "a[a]:b[p] | a[b]:b[p] | a[c]:b[p] | a[a]:b[q] | a[b]:b[q] | a[c]:b[q]",
    "y ~ a + a:b": "Intercept | a[b] | a[c] | a[a]:b[q] | a[b]:b[q] | a[c]:b[q]",
    "y ~ x:a": "Intercept | x:a[a] | x:a[b] | x:a[c]",
    "y ~ x + x:a": "Intercept | x | x:a[b] | x:a[c]",
    "y ~ a + x:a": "Intercept | a[b] | a[c] | a[a]:x | a[b]:x | a[c]:x",
    "y ~ 0 + x + a + b": "x | a[a] | a[b] | a[c] | b[q]",
    "y ~ a*x - 1": "a[a] | a[b] | a[c] | x | a[b]:x | a[c]:x",
    "y ~ 0 + x:a + b": "b[p] | b[q] | x:a[a] | x:a[b] | x:a[c]",
    "y ~ 0 + x + x:a": "x | x:a[a] | x:a[b] | x:a[c]",
    "y ~ x:z + a:x": "Intercept | x:z | x:a[b] | x:a[c]",
    "y ~ (x + z + b)^2 - x:z": "Intercept | x | z | b[q] | x:b[q] | z:b[q]",
    "y ~ (x + z):(a + b)": "Intercept | x:a[a] | x:a[b] | x:a[c] | x:b[q] | z:a[a] | z:a[b] | z:a[c] | z:b[q]",
    "y ~ x*z*b": "Intercept | x | z | b[q] | x:z | x:b[q] | z:b[q] | x:z:b[q]",
    "y ~ -1 + a + c + 1": "Intercept | a[b] | a[c] | c[v] | c[w]",
    "y ~ x + z - x": "Intercept | z",
    "y ~ x*b:z": "Intercept | x | b[p]:z | b[q]:z | x:b[p]:z | x:b[q]:z",
    "y ~ .": "Intercept | x | z | a[b] | a[c] | b[q] | c[v] | c[w] | t",
    "y ~ a*c - a": "Intercept | c[v] | c[w] | a[b]:c[u] | a[c]:c[u] | a[b]:c[v] | a[c]:c[v] | a[b]:c[w] | a[c]:c[w]",
    "y ~ x + (z - 1)": "x | z",
}
# model.matrix(delete.response(terms(lm(y ~ term, d))), data.frame(x = c(7.5, 30), t = c(7.5, 30)))
R_NEW_ROWS = {
    "poly(x, 3)": [[-0.1298987082, -0.1163495634, 0.2172177041], [0.5328915511, 1.844759725, 5.819522861]],
    "bs(x, df=5)": [
        [0.3481152199, 0.5201616612, 0.121634165, 0, 0],
        [0, -0.6442859441, 8.005034523, -24.56121911, 18.20047054],
    ],
    "bs(x, df=4, degree=1)": [[0.8921568627, 0.1078431373, 0, 0], [0, 0, -2.097902098, 3.097902098]],
    "bs(x)": [[0.4444308925, 0.2200991087, 0.03633382112], [1.011655878, -3.129388849, 3.226747613]],
    "bs(t, df=6)": [
        [0, 0.007207207207, 0.4066371598, 0.458155633, 0.128, 0],
        [0, 0, -0.6291232312, 5.384901657, -17.09191837, 13.33613994],
    ],
    "scale(x)": [[-0.7684911216], [3.152628932]],
}


@pytest.mark.parametrize("formula", R_COLUMNS)
def test_columns_are_those_of_r(formula):
    assert " | ".join(sample(formula).column_names) == R_COLUMNS[formula]


@pytest.mark.parametrize("term", R_NEW_ROWS)
def test_new_cases_are_coded_as_in_r_also_past_the_range(term):
    rows = sample(f"y ~ {term}").design(table({"x": [7.5, 30], "t": [7.5, 30]}).values)
    np.testing.assert_allclose(rows[:, 1:], R_NEW_ROWS[term], rtol=1e-8, atol=1e-12)


def test_each_column_holds_what_its_name_says():
    made = sample("y ~ a * c * x - a:c:x + b:z")
    for name, values in zip(made.column_names[1:], made.x.T[1:], strict=True):
        parts = [DATA[part[0]] == part[2] if "[" in part else DATA[part] for part in name.split(":")]
        np.testing.assert_array_equal(values, np.prod(parts, axis=0))


@pytest.mark.parametrize("formula", R_COLUMNS)
def test_the_terms_text_parses_back_to_the_same_model(formula):
    first = sample(formula)
    again = sample(f"{first.response.text} ~ {int(first.intercept)} + {' + '.join(t.text for t in first.terms)}")
    assert sorted(map(bytes, again.x.T.copy())) == sorted(map(bytes, first.x.T.copy()))


@pytest.mark.parametrize(
    "term, shape",
    [
        ("scale(x)", "plain"),
        ("C(z)", "levels"),
        ("log2(x)", "log"),
        ("log(x + 1)", "log1p"),
        ("log(x + 2)", "other"),
        ("I(x^2)", "power"),
        ("I(1/x)", "power"),
        ("poly(log(x), 2)", "other"),
        ("bs(x, 4)", "spline"),
        ("factor(x > 9)", "other"),
    ],
)
def test_shapes(term, shape):
    assert sample(f"y ~ {term}").terms[0].factors[0].shape == shape


def test_a_number_used_only_as_a_factor_becomes_levels_in_order_of_value_with_the_reference_first():
    made = sample("y ~ C(k)", DATA | {"k": [10, 9, 100] * 12}, names(k={"reference": "10.0"}))
    assert made.variables["k"].levels == ("10", "9", "100")
    assert made.design(table({"k": ["100.0", "9"]}).values).tolist() == [[1, 0, 1], [1, 1, 0]]


def test_unseen_missing_and_undefined_cases_get_no_row():
    rows = sample("y ~ log(x) + a").design(table({"x": [1, 1, 0, np.nan], "a": ["c", "new", "a", "a"]}).values)
    assert rows[0].tolist() == [1, 0, 0, 1] and np.isnan(rows[1:]).all()


def test_columns_named_like_terms_stay_apart():
    data = DATA | {"log(x)": DATA["z"], "Intercept": DATA["t"]}
    assert sample("y ~ `log(x)` + log(x) + Intercept", data).column_names[1:] == ("`log(x)`", "log(x)", "`Intercept`")


@pytest.mark.parametrize(
    "response",
    [
        *("y", "log(y)", "log10(y + 1)", "log1p(y)", "sqrt(y)", "I(y^0.25)", "I(-1/y)", "1/y", "I(y^-0.5)"),
        *("I((y^0.3 - 1)/0.3)", "scale(log2(y))", "log(30 - y)", "I(2^y)", "exp(-y / 9)", "I((y - 9)^3)", "abs(y)"),
    ],
)
def test_undo_inverts_the_response(response):
    made = sample(f"{response} ~ x")
    np.testing.assert_allclose(made.undo(made.y), DATA["y"], rtol=1e-9)


@pytest.mark.parametrize("response", ["I(y - z)", "I((y - 9)^2)", "I(y > 9)", "abs(y - 9)", "I(y * y)"])
def test_a_response_with_no_inverse_stays_as_it_is(response):
    made = sample(f"{response} ~ x")
    assert not made.undoable and made.undo(made.y) is made.y


@pytest.mark.parametrize("response, value, end", [("sqrt(y)", -1, 0), ("I(-1/y)", 1, np.inf), ("1/y", 0, np.inf)])
def test_a_value_past_the_inverse_goes_to_the_end_of_the_range(response, value, end):
    assert sample(f"{response} ~ x").undo(np.array([float(value)])) == end


def test_replay_codes_later_rows_on_the_remembered_basis():
    formula = "scale(y) ~ poly(x, 2) + bs(z, df=4) + a"
    earlier = sample(formula, where='a != "a"')
    later = replay(json.loads(json.dumps(remember(earlier))), sample(formula))
    np.testing.assert_array_equal(later.rows, earlier.rows)
    np.testing.assert_allclose(np.c_[later.x, later.y], np.c_[earlier.x, earlier.y])
    with pytest.raises(ModelError):
        replay(remember(earlier), sample("y ~ x"))


def test_several_hundred_fixed_effects():
    made = sample("y ~ C(firm)", {"y": np.arange(1500), "firm": np.arange(1500) % 500})
    assert made.x.shape == (1500, 500) and (made.x[:, 1:].sum(axis=0) == 3).all()


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_identifier_is_refused_before_its_columns_are_made():
    def attempt():
        with pytest.raises(ModelError, match="id has 25,000 different values"):
            sample("y ~ C(id)", {"y": np.arange(50_000), "id": np.arange(50_000) // 2})

    assert peak_bytes(attempt) < 10e6


def test_complete_rows_are_copied_once():
    columns = table({f"x{k}": values for k, values in enumerate(np.random.default_rng(0).normal(size=(20, 50_000)))})
    assert peak_bytes(lambda: prepare(ModelSpec("x0 ~ ."), columns, names())) < 1.1 * 20 * 50_000 * 8

"""Which models are compared, in what order, and the tests of nested ones against R's anova()."""

import pickle

import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.analyse import analyse
from reportgen.analysis.comparison import compare, entry
from reportgen.config.settings import ModelSpec
from reportgen.data.table import ModelInput
from reportgen.report.comparison import comparison_content
from tests.formula.tables import DATA, names, table

FAMILIES_OF_COUNTS = ("poisson", "quasipoisson", "negative_binomial")
_GROUP = np.arange(36) // 4
KINDS = DATA | {
    "yes": DATA["y"] > 11,
    "n": np.full(36, 25),
    "k": 1 + DATA["y"] % 7,
    "g": np.array(list("abcdefghi"))[_GROUP],
    "u": DATA["y"] + 9 * (_GROUP % 4) + _GROUP % 3 * DATA["z"],
}


def compared(*models, data=KINDS):
    specs = [
        ModelSpec(**{"name": f"m{k}"} | ({"formula": m} if isinstance(m, str) else m)) for k, m in enumerate(models)
    ]
    entries = [entry(analyse(ModelInput(spec, table(data), names(), None))) for spec in specs]
    return compare(pickle.loads(pickle.dumps(entries)))


@pytest.mark.parametrize(
    "larger, weights, f, df, p",
    [
        ("y ~ poly(x, 2) + a", None, 0.58248, (3, 31), 0.63097),  # anova(lm(y ~ x, d), lm(y ~ poly(x, 2) + a, d))
        ("y ~ x + a", "1/z", 0.89747, (2, 32), 0.41761),  # likewise, with weights = 1/z
    ],
)
def test_the_f_test_equals_r(larger, weights, f, df, p):
    (comparison,) = compared({"formula": larger, "weights": weights}, {"formula": "y ~ x", "weights": weights})
    (test,) = comparison.nested
    assert (test.smaller, test.larger, test.df) == ("m1", "m0", df)
    assert (test.f, test.p) == pytest.approx((f, p), abs=1e-5)
    assert comparison.same_scale and "no more than chance" in comparison.summary


@pytest.mark.parametrize(
    "other",
    [
        "y ~ log(x) + z",
        "y ~ z + a",
        "log(y) ~ x + z",
        {"formula": "y ~ x + z", "weights": "z"},
        {"formula": "y ~ x + z", "errors": "HC3"},
        {"formula": "y ~ x + z", "method": "huber"},
    ],
)
def test_no_f_test_unless_truly_nested_with_classical_errors(other):
    (comparison,) = compared("y ~ x", other)
    assert comparison.nested == ()
    assert len(comparison.untested) == (other != "y ~ z + a")  # which nobody would take to contain x


def test_only_models_of_one_response_on_the_same_rows_are_compared():
    found = compared("y ~ x", "z ~ x", {"formula": "y ~ z", "omit": (1,)}, "a ~ x", "sqrt(y) ~ z")
    assert [sorted(comparison.models) for comparison in found] == [["m0", "m4"]]


def test_models_are_ranked_on_the_responses_own_scale_and_never_by_an_uncentred_r2():
    data = DATA | {"y": 100 + 30 * DATA["x"] + DATA["z"]}
    (comparison,) = compared("log(y) ~ x", "y ~ 0 + x", "y ~ x", data=data)
    assert comparison.models[0] == "m2" and comparison.summary.startswith("“m2” predicts y best")
    assert not comparison.same_scale and not compared("y ~ x", "y ~ 0 + x")[0].same_scale


def test_a_tie_is_called_a_tie():
    data = DATA | {"y": DATA["y"] + np.log(DATA["x"])}
    assert "about equally well" in compared("y ~ x", "y ~ scale(x)", data=data)[0].summary


# anova(glm(response ~ x, family), glm(response ~ poly(x, 2) + a, family), test = "Chisq" or "F"), and with glm.nb
@pytest.mark.parametrize(
    "response, keys, test, statistic, p",
    [
        ("yes", {"family": "binomial"}, "chi_squared", 2.36704772, 0.499798153),
        ("yes", {"family": "binomial", "link": "probit"}, "chi_squared", 2.37405293, 0.498482937),
        ("y", {"family": "quasibinomial", "trials": "n"}, "f", 0.653130266, 0.587052874),
        ("k", {"family": "poisson"}, "chi_squared", 0.209470999, 0.976046065),
        ("y", {"family": "quasipoisson"}, "f", 0.749640505, 0.530877835),
        ("y", {"family": "negative_binomial"}, "chi_squared", 2.79243252, 0.424747174),
        ("y", {"family": "gamma"}, "f", 0.978270243, 0.415599645),
    ],
)
def test_a_familys_test_equals_r_however_the_terms_are_spelt(response, keys, test, statistic, p):
    (comparison,) = compared(*(keys | {"formula": f"{response} ~ {terms}"} for terms in ("x", "poly(x, 2) + a")))
    (found,) = comparison.nested
    assert (getattr(found, test), found.p, found.df[0]) == pytest.approx((statistic, p, 3), rel=1e-6)
    assert comparison.same_likelihood == (() if "quasi" in keys["family"] else ("m0", "m1"))


# anova() of lm and glm with dummies, and of lmer, which it refits by maximum likelihood
@pytest.mark.parametrize(
    "smaller, larger, family, df, p, adds_variance",
    [
        ("y ~ x | b", "y ~ poly(x, 2) | a + b", None, 3, 0.6201104, False),
        ("y ~ x + b", "y ~ poly(x, 2) | a + b", None, 3, 0.6201104, False),
        ("k ~ x | b", "k ~ poly(x, 2) | a + b", "poisson", 3, 0.984308638, False),
        ("u ~ x + (1 | g)", "u ~ poly(x, 2) + a + (1 | g)", None, 3, 0.94889, False),
        ("u ~ z + (1 | g)", "u ~ z + (1 + z | g)", None, 2, 0.19435, True),
        ("u ~ x", "u ~ x + (1 | g)", None, 1, 0.0024799, True),
    ],
)
def test_a_test_with_groups_equals_r(smaller, larger, family, df, p, adds_variance):
    (comparison,) = compared(*({"formula": formula, "family": family} for formula in (smaller, larger)))
    (test,) = comparison.nested
    assert (test.df[0], test.adds_variance) == (df, adds_variance)
    assert test.p == pytest.approx(p, rel=1e-4)


def test_poisson_is_nested_in_the_negative_binomial_and_a_quasi_family_has_no_aic():
    (comparison,) = compared(*({"formula": "y ~ x", "family": family} for family in FAMILIES_OF_COUNTS))
    (test,) = comparison.nested
    assert (test.smaller, test.larger, test.df[0], test.adds_variance) == ("m0", "m2", 1, True)
    assert test.chi_squared == pytest.approx(68.3121928)  # 2 * (logLik(glm.nb(y ~ x)) - logLik(glm(y ~ x, poisson)))
    assert comparison.same_likelihood == ("m0", "m2")
    assert comparison.untested == ("“m2” is not tested against “m1”, as they differ in their family.",)


@pytest.mark.parametrize(
    "other, comparable",
    [
        ({"formula": "y ~ x", "family": "gamma"}, True),
        ("y ~ x + (1 | g)", True),
        ("y ~ 0 + x", True),
        ({"formula": "y ~ x", "family": "poisson"}, False),
        ({"formula": "y ~ x", "weights": "z"}, False),
        ({"formula": "y ~ x", "method": "huber"}, False),
        ("log(y) ~ x", False),
    ],
)
def test_aic_is_compared_only_between_likelihoods_of_one_thing(other, comparable):
    assert compared("y ~ x", other)[0].same_likelihood == (("m0", "m1") if comparable else ())


@pytest.mark.parametrize(
    "smaller, larger, family, reason",
    [
        ("y ~ x", "y ~ x + a", "poisson", "the test would be wrong with"),
        ("k ~ x", "k ~ log(x) + a", "poisson", "lacks some of the smaller model’s terms"),
        ("k ~ x", "k ~ x + a + offset(log(z))", "poisson", "differ in their offset"),
        ("u ~ x + (1 | g)", "u ~ log(x) + a + (1 | g)", None, "lacks some of the smaller model’s terms"),
        ("u ~ x + (1 | g)", "u ~ x | g", None, "lacks some of the smaller model’s terms"),
    ],
)
def test_a_test_that_is_not_made_has_its_reason(smaller, larger, family, reason):
    (comparison,) = compared(*({"formula": formula, "family": family} for formula in (smaller, larger)))
    (told,) = comparison.untested
    assert comparison.nested == () and told.startswith("“m1” is not tested against “m0”") and reason in told


def test_a_model_is_tested_against_each_next_smaller_one():
    (comparison,) = compared("y ~ x + z", "y ~ z", "y ~ x", "y ~ 1")
    pairs = [(test.larger, test.smaller) for test in comparison.nested]
    assert pairs == [("m0", "m1"), ("m0", "m2"), ("m1", "m3"), ("m2", "m3")] and not comparison.untested


@pytest.mark.parametrize("formulas", [("y ~ x", "y ~ x + z"), ("y ~ 1", "y ~ x", "y ~ x + z")])
def test_a_gap_in_the_larger_models_column_is_named_on_the_page(build, formulas):
    frame = pd.DataFrame(DATA).assign(z=lambda rows: rows.z.where(rows.y > 2))
    html = build(frame, [{"formula": formula} for formula in formulas]).html
    assert f"their rows differ ({(DATA['y'] > 2).sum()} against 36)" in html


def test_the_page_keeps_the_users_order_and_shows_an_aic_only_where_it_compares(build):
    models = [{"name": name, "formula": "y ~ x", "family": name} for name in FAMILIES_OF_COUNTS]
    document = build(pd.DataFrame(DATA), models).document
    table = comparison_content(document.comparisons[0], document.models).tables[0]
    assert table.head == ("Model", "CV error", "AIC")
    # AIC(glm(y ~ x, poisson), glm.nb(y ~ x))
    expected = [("1. poisson", "302.6"), ("2. quasipoisson", "–"), ("3. negative_binomial", "236.2")]
    assert [(row.name, row.cells[1]) for row in table.rows] == expected

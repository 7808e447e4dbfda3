"""Which models are compared, in what order, and when an F test is given."""

import pickle

import numpy as np
import pytest

from reportgen.analysis.analyse import analyse
from reportgen.analysis.comparison import compare, entry
from reportgen.config.settings import ModelSpec
from reportgen.data.table import ModelInput
from tests.formula.tables import DATA, names, table


def compared(*models, data=DATA):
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

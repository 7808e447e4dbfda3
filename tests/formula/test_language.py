"""What the text alone shows, and that no text gets anything but our own errors."""

import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.config.settings import ModelSpec
from reportgen.core.errors import ConfigError, ReportgenError
from reportgen.formula import limits
from reportgen.formula.needs import needs
from reportgen.formula.parser import parse
from reportgen.formula.syntax import literal, quote
from tests.formula.tables import DATA, sample

QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)
MANY = " + ".join(f"v{k}" for k in range(400))


@pytest.mark.parametrize(
    "formula, message",
    [
        ("y ~ x + x^2", "I(x^2)"),
        ("y ~ x ** 2", "I(x^2)"),
        ("y ~ (x - 1)^2", "I((x - 1)^2)"),
        ("y ~ x * x", "I(x^2)"),
        ("y ~ x / z", "I(x / z)"),
        ("y ~ 2:x", "2:x is not a term"),
        ("y ~ -x + z", "I(-x)"),
        ("y ~ x + 2", "2 is not a term"),
        ("y ~ x * (1 | a)", "added on its own"),
        ("y + z ~ x", "one response"),
        ("y ~ y + x", "y is the response"),
        ("log(y) ~ y", "cannot predict it"),
        ("y ~ 0", "neither a term nor an intercept"),
        ("y = x", "needs a response"),
        ("y ~ x ~ z", "exactly one"),
        ("y ~ x +", "missing at the end"),
        ("y ~ unit price", "backticks"),
        ("y ~ `x", "never closed"),
        ("y ~ sqr(x)", 'Did you mean "sqrt"?'),
        ("y ~ log(x, 2)", "use log2 or log10"),
        ("y ~ poly(x, 2, raw=TRUE)", "poly(x, 2)"),
        ("y ~ poly(x, 21)", "from 1 to 20"),
        ("y ~ bs(x, df=2)", "bs(x, df=5)"),
        ("y ~ log(poly(x, 2))", "only among a formula's terms"),
        ("y ~ xx", 'no column "xx". Did you mean "x"?'),
        ("y ~ . - typo", 'no column "typo"'),
        ("y ~ I(__import__('os').getcwd())", 'no function "__import__"'),
        ("y ~ I(x.to_csv('f'))", 'no function "x.to_csv"'),
    ],
)
def test_refused(formula, message):
    with pytest.raises(ConfigError) as error:
        sample(formula)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "right",
    [
        "x + " * 30_000 + "x",
        "(" * 5000 + "x" + ")" * 5000,
        "I(" + "-" * 5000 + "x)",
        "I(x" + "^x" * 5000 + ")",
        f"({MANY})^400",
        MANY.replace("+", "*"),
        " + ".join(["(a + b + c + d + e + f + g + h + i + j)^10"] * 2000),
        ":".join(f"v{k}" for k in range(10_000)),
    ],
    ids=["length", "brackets", "signs", "powers", "power", "product", "repeats", "order"],
)
def test_past_a_limit_the_refusal_is_quick(right):
    start = time.process_time()
    with pytest.raises(ConfigError, match="limit") as error:
        needs(ModelSpec(f"y ~ {right}"))
    assert time.process_time() - start < 3 and len(str(error.value)) < 400


def test_a_sum_of_a_thousand_terms_needs_no_deep_recursion():
    total = " + ".join(["x"] * 1000)
    np.testing.assert_allclose(sample(f"y ~ I({total})").x[:, 1], 1000 * DATA["x"])


def test_the_deepest_nesting_that_is_allowed_can_be_evaluated():
    text = "x"
    for _ in range(limits.MAX_DEPTH - 3):
        text = f"abs({text})^1 * 1 + 0 > 0 and 1 or 0"
    assert sample("y ~ x", where=text).x.shape == (36, 2)


def test_needs():
    spec = ModelSpec("log(y) ~ . - z + C(k) + factor(j)", where="j > 0 and C(m) == 1", weights="1 / w", order="day")
    found = needs(spec, ("y", "x", "z"))
    assert found.values == ("y", "x", "k", "j", "m", "w", "day") and found.factor_only == {"k", "m"}
    assert (found.response, found.predictors, found.removed, found.dot) == (("y",), ("x", "k", "j"), ("z",), True)


def test_the_manual_states_the_limits_in_force_and_its_formulas_parse():
    manual = (Path(__file__).parents[2] / "docs/formulas.md").read_text("utf-8")
    assert all(f"| {value:,} " in manual for name, value in vars(limits).items() if name.startswith("MAX_"))
    formulas = re.findall(r"^\| `(y ~ [^`]+)`", manual.split("## Factors")[0], re.MULTILINE)
    assert len(formulas) > 5 and all(
        sample(formula.replace("\\", "")).terms or formula == "y ~ 1" for formula in formulas
    )


@QUICK
@given(
    st.text(min_size=1) | st.text("`\\\"'. e1", min_size=1) | st.sampled_from(["and", "TRUE", "ราคา", "a.b", "2020"])
)
def test_any_name_and_any_level_can_be_written(text):
    assert [(node.kind, node.word) for node in parse(f"{quote(text)} == {literal(text)}").args] == [
        ("name", text),
        ("string", text),
    ]


ATOMS = st.sampled_from(["x", "z", "t", "a", "b", "`c`", "0", "1", "2", "0.5", "1e300", '"a"', '"2024-01-01"', "."])
OPERATORS = st.sampled_from(["+", "-", "*", "/", "^", ":", "==", "<", "and", "or"])
WRAPPERS = st.sampled_from(
    ["({})", "-{}", "not {}", "{} in (1, 2)", "poly({}, 2)", "bs({}, df=4)"]
    + [f"{function}({{}})" for function in ("I", "C", "log", "sqrt", "exp", "scale", "center", "is.na")]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.builds("{} {} {}".format, inner, OPERATORS, inner) | st.builds(str.format, WRAPPERS, inner),
    max_leaves=5,
)
SOUP = st.lists(ATOMS | OPERATORS | st.sampled_from([*'()[],~=`"\\', "in", "not", "poly(", "df"]) | st.text(max_size=2))


@QUICK
@given(EXPRESSIONS | SOUP.map(" ".join))
@pytest.mark.filterwarnings("error")
def test_any_text_gives_a_finite_design_or_our_own_error(text):
    models = [{"formula": formula} for formula in (f"y ~ {text}", f"y ~ I({text})", f"I({text}) ~ y")]
    for keys in [*models, {"formula": "y ~ x", "where": text}, {"formula": "y ~ x", "weights": text}]:
        made = None
        with suppress(ReportgenError):
            made = sample(**keys)
        if made:
            assert np.isfinite(made.x).all() and made.x.shape == (len(made.y), len(made.column_names))
            assert made.undo(made.y).shape == made.y.shape
            np.testing.assert_array_equal(made.design(made.variables), made.x)

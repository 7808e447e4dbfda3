"""What `init` suggests, and that it runs as it stands."""

import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen
from reportgen.cli.starter import starter_config
from reportgen.cli.starter.labels import label_and_unit

rng = np.random.default_rng(0)
X = rng.uniform(0, 2, 200)
EVENT = rng.random(200) < X / 2


@pytest.fixture
def start(project):
    """The config that `init` prints for these columns, and the model that running it gives."""

    def start(columns, formula=None, name="d.csv"):
        frame, path = pd.DataFrame(columns), project.folder / name
        if name.endswith(".csv"):
            frame.to_csv(path, index=False)
        else:
            frame.to_stata(path, write_index=False, variable_labels={"x": "Years of school, in all"})
        project.config.write_text(starter_config(path, formula), encoding="utf-8")
        done = reportgen.run(project.config, formats=["json"])
        assert done.status == 0
        return yaml.safe_load(project.config.read_text(encoding="utf-8")), done.to_dict()["models"][0]

    return start


@pytest.mark.parametrize("typed", [None, "last ~ x"])
@pytest.mark.parametrize(
    ("response", "family", "formula"),
    [
        (np.where(EVENT, "Yes", "No"), "binomial", "last ~ x"),
        (EVENT, "binomial", "last ~ x"),
        (EVENT + 0, "binomial", "last ~ x"),
        (EVENT + 1, "binomial", "I(last == 2) ~ x"),
        (rng.poisson(np.exp(X / 2)), "poisson", "last ~ x"),
        (rng.negative_binomial(1, 1 / (1 + np.exp(1 + X))), "negative_binomial", "last ~ x"),
        (rng.gamma(2, np.exp(X)), "gamma", "last ~ x"),
        (rng.gamma(2, np.exp(X)) * EVENT, "quasipoisson", "last ~ x"),
        (rng.integers(1, 6, 200), None, "last ~ x"),
        (50 + X + rng.normal(size=200), None, "last ~ x"),
    ],
    ids=["text", "truth", "0 or 1", "1 or 2", "count", "spread count", "amount", "with zeros", "rating", "measure"],
)
def test_the_family_suits_the_response(start, response, family, formula, typed):
    config, fitted = start({"x": X, "last": response}, typed)
    [model] = config["models"]
    assert (model.get("family"), model["formula"], model["focus"]) == (family, formula, "x")
    assert fitted["fit"]["family"] == (family or "gaussian")


@pytest.mark.parametrize(
    ("formula", "keys"), [("y ~ x | shop", {"family": "poisson", "errors": "HC1"}), ("y ~ x + (1 | shop)", {})]
)
def test_a_grouped_model_gets_only_a_family_that_it_can_have(start, formula, keys):
    counts = np.random.default_rng(1).poisson(np.exp(X))
    config, _ = start({"x": X, "shop": [*"abcdefgh"] * 25, "y": counts}, formula)
    assert config["models"] == [{"formula": formula, "focus": "x"} | keys]


def test_a_response_that_was_transformed_keeps_least_squares(start):
    assert "family" not in start({"x": X, "y": rng.gamma(2, np.exp(X))}, "log(y) ~ x")[0]["models"][0]


@pytest.mark.parametrize(
    ("names", "typed", "formula", "focus"),
    [
        (["age", "treatment", "score", "sex"], None, "score ~ treatment + age + sex", "treatment"),
        (["outcome", "price", "size"], None, "outcome ~ price + size", "price"),
        (["year", "price", "sales"], None, "sales ~ year + price", "price"),
        (["size", "price", "sales"], "sales ~ log(price) + size", "sales ~ log(price) + size", "price"),
        (["size", "price", "sales"], "sales ~ .", "sales ~ .", "size"),
        (["a, b", "no", "yes: {1}"], "`yes: {1}` ~ `a, b` + no", "`yes: {1}` ~ `a, b` + no", "a, b"),
    ],
)
def test_the_response_and_the_focus_follow_the_names(start, names, typed, formula, focus):
    rng = np.random.default_rng(1)
    columns = {
        name: rng.choice(["a", "b"], 90) if name in ("treatment", "sex") else rng.uniform(1, 9, 90) for name in names
    }
    config, fitted = start(columns, typed)
    assert (config["models"][0]["formula"], config["models"][0]["focus"]) == (formula, focus)
    assert {answer["variable"] for answer in fitted["answers"]} == {focus}


@pytest.mark.parametrize(
    ("name", "label", "unit"),
    [
        ("body_mass_g", "Body mass", "g"),
        ("Ad spend ($)", "Ad spend", "$"),
        ("wait [min]", "Wait", "min"),
        ("temp_min", "Temp min", None),
        ("churnRatePct", "Churn rate", "%"),
        ("Sepal.Length", "Sepal length", None),
        ("GDP_per_head", "GDP per head", None),
        ("Sales in New York (2020)", "Sales in New York (2020)", None),
        ("pH", "pH", None),
        ("PM2.5", "PM2.5", None),
        ("kg", "Kg", None),
        ("_", "_", None),
    ],
)
def test_a_name_gives_a_label_and_a_unit(name, label, unit):
    assert label_and_unit(name) == (label, unit)


def test_labels_reach_the_answer_and_a_files_own_come_first(start):
    config, fitted = start({"x": X, "pay_usd": 50 + X + rng.normal(size=200)}, name="d.dta")
    assert config["columns"] == {"pay_usd": {"label": "Pay", "unit": "$"}, "x": {"label": "Years of school, in all"}}
    assert "years of school" in fitted["answers"][0]["change"]


def test_a_guess_that_cannot_be_fitted_loses_predictors(start):
    rng = np.random.default_rng(2)
    twelve_levels = {name: rng.permutation([f"{name}{k % 12}" for k in range(40)]) for name in "abcd"}
    assert start(twelve_levels | {"y": rng.normal(size=40)})[0]["models"][0]["formula"] == "y ~ a + b + c"


def test_a_typed_formula_that_cannot_be_fitted_is_printed_with_a_warning(project):
    project.write(project.line().assign(y=lambda frame: frame.y - 20))
    done = project.command("init", "data.csv", "--formula", "log(y) ~ x")
    assert done.returncode == 0 and "formula: log(y) ~ x" in done.stdout and "will not run" in done.stderr

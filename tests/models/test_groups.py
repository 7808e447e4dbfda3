"""Absorbed effects against dummies and fixest 0.14, and mixed models against lmerTest."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse
from scipy.sparse.linalg import spsolve

import reportgen
from reportgen.analysis.inputs import frame_input
from reportgen.formula.prepare import prepare
from reportgen.models.fitting import fit_model

FIRMS = sm.datasets.grunfeld.load_pandas().data.iloc[3:]  # which leaves it unbalanced
BY_FIRM = {"cluster": "firm", "errors": "cluster"}


@pytest.mark.parametrize(
    ("formula", "keys", "errors"),
    [
        ("invest ~ value + capital | firm + year", {}, [0.0133491945, 0.0216506728]),
        ("invest ~ value + capital | firm + year", {"errors": "HC1"}, [0.0164299258, 0.0532037174]),
        ("invest ~ value + capital | firm + year", BY_FIRM, [0.0220733228, 0.0432313171]),
        ("invest ~ value + capital | firm", {"cluster": ["firm", "year"]}, [0.0219852702, 0.0382787688]),
        ("invest ~ log(value) | firm + year", {"family": "poisson"}, [0.0464145731]),
        ("invest ~ log(value) | firm + year", {"family": "poisson"} | BY_FIRM, [0.232801673]),
    ],
)
def test_absorbed_errors_equal_fixest(formula, keys, errors):
    assert reportgen.diagnose(formula, FIRMS, **keys).coefficients.se.tolist() == pytest.approx(errors)


@pytest.mark.parametrize("keys", [{}, {"weights": "value"}, {"cluster": "firm", "errors": "cluster_jackknife"}])
def test_absorbing_equals_dummies(keys):
    keys = keys | {"predict": [{"value": 900, "firm": "IBM", "year": 1950}]}
    absorbed, dummies = (
        reportgen.diagnose(f"invest ~ value {rest}", FIRMS, **keys) for rest in ("| firm + year", "+ firm + C(year)")
    )
    figures = ["estimate", "se", "low"]
    assert absorbed.coefficients.loc[0, figures].tolist() == pytest.approx(
        dummies.coefficients.loc[1, figures].tolist()
    )
    assert absorbed.predictions.estimate[0] == pytest.approx(dummies.predictions.estimate[0])
    assert absorbed.to_dict()["fit"]["r2"] == pytest.approx(dummies.to_dict()["fit"]["r2"])


def test_one_treated_firm_has_no_range_though_years_are_absorbed():
    frame = FIRMS.assign(treated=(FIRMS.firm == "IBM") * (FIRMS.year > 1945) * 1)
    result = reportgen.diagnose("invest ~ treated | firm + year", frame, cluster="firm")
    assert result.answers.standing[0] == "unanswerable" or result.answers.high[0] - result.answers.low[0] > 200


def test_singletons_go_until_none_is_left():
    tail = pd.DataFrame({"firm": ["new", "new"], "year": [1950, 1990], "invest": [1.0, 2.0], "value": [5.0, 9.0]})
    rows = reportgen.diagnose("invest ~ value | firm + year", pd.concat([FIRMS, tail])).to_dict()["rows"]
    assert (rows["used"], rows["left_out"][0]["count"]) == (len(FIRMS), 2)


@pytest.mark.parametrize("third", ["", " + c"])
def test_poorly_connected_levels_converge(third):
    rng, n = np.random.default_rng(0), 30_000
    frame = pd.DataFrame({"a": np.arange(n) // 6, "b": (np.arange(n) + 3) // 6, "c": rng.integers(4, size=n)})
    frame = frame.assign(x=rng.normal(size=n) + frame.b / 500, y=rng.normal(size=n) + np.sin(frame.b / 300))
    dummies = [sparse.csr_array((np.ones(n), (np.arange(n), frame[name])))[:, 1:] for name in "abc"[: 2 + bool(third)]]
    design = sparse.hstack([frame[["x"]].assign(one=1).to_numpy(), *dummies], format="csc")
    expected = spsolve(design.T @ design, design.T @ frame.y.to_numpy())[0]
    assert reportgen.diagnose(f"y ~ x | a + b{third}", frame).coefficients.estimate[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("random", "slope", "sds", "aic"),
    [
        ("(1 | firm) + (1 | year)", [0.6109525, 0.0777410, 163.7097], [0.2729133, 0.8632557], 148.246911),
        ("(1 + log(value) | firm)", [0.9418548, 0.1112556, 7.508348], [1.8714864, 0.2655643], 235.555721),
        ("(1 + I(year - 1945) || firm)", [0.6838819, 0.0785216, 142.9617], [0.7963903, 0.0471413], 122.392784),
    ],
)
def test_mixed_models_equal_lmer(random, slope, sds, aic):
    found = reportgen.diagnose(f"log(invest) ~ log(value) + {random}", FIRMS).to_dict()
    assert [found["coefficients"][1][key] for key in ("estimate", "se", "df")] == pytest.approx(slope, rel=3e-3)
    assert [each["sd"] for each in found["random"]] == pytest.approx(sds, rel=1e-3)
    assert found["fit"]["aic"] == pytest.approx(aic, abs=1e-2)


def test_a_slopes_units_and_origin_change_nothing():
    plain, odd = (
        reportgen.diagnose("log(invest) ~ t + (1 + t | firm)", FIRMS.assign(t=t))
        .coefficients.loc[1, ["t", "df"]]
        .tolist()
        for t in (FIRMS.year - 1945, FIRMS.year * 1e6)
    )
    assert odd == pytest.approx(plain, rel=1e-3)


@pytest.mark.parametrize("random", ["(1 + x | a) + (1 | b)", "(1 | c/a)", "(1 | a) + (1 + x | b) + (1 | c)"])
def test_the_block_solution_equals_the_dense_one(random):
    rng, n = np.random.default_rng(1), 1500
    frame = pd.DataFrame({"a": np.arange(n) // 3, "b": rng.integers(7, size=n), "c": np.arange(n) // 6})
    frame = frame.assign(x=rng.normal(size=n), w=rng.uniform(0.5, 2, n))
    frame["y"] = sum(rng.normal(size=n)[frame[name]] * (1 + frame.x / 2) for name in "abc") + rng.normal(size=n)
    model = frame_input(f"y ~ x + {random}", frame, weights="w")
    fit = fit_model(prepare(model.spec, model.table, model.names))
    covariance = np.diag(fit.sigma**2 / frame.w)
    for each, own in zip(fit.sample.groupings, fit.estimate.groups.covariances, strict=True):
        covariance += each.z @ own @ each.z.T * (each.codes[:, None] == each.codes)
    weighed = np.linalg.solve(covariance, fit.sample.x)
    variance = np.linalg.inv(fit.sample.x.T @ weighed)
    assert fit.beta == pytest.approx(variance @ weighed.T @ frame.y)
    assert fit.standard_error(np.eye(2)) ** 2 == pytest.approx(np.diag(variance))
    assert fit.residual == pytest.approx(
        np.linalg.solve(covariance, frame.y - fit.sample.x @ fit.beta) * fit.sigma**2 / frame.w
    )


def test_a_new_group_gets_the_populations_prediction():
    cases = [{"value": 900, "firm": name} for name in ("IBM", "Other")]
    result = reportgen.diagnose("invest ~ value + (1 | firm)", FIRMS, predict=cases)
    known, new = result.predictions.itertuples()
    assert new.estimate == pytest.approx(result.coefficients.estimate @ [1, 900]) and new.flags == ["new_group"]
    assert new.high - new.low > known.high - known.low and known.flags == []


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        ("invest ~ value + (1 | firm)", {"family": "gamma"}, "name it under `cluster`"),
        ("invest ~ value | firm", {"family": "negative_binomial"}, "family: poisson"),
        ("invest ~ value | firm", {"method": "mm"}, "no absorbed or random"),
        ("invest ~ value + (1 | year) | firm", {}, "absorbed and random"),
        ("invest ~ value | log(year)", {}, "is no group"),
        ("invest ~ firm + (1 | firm)", {}, "fixed or as random"),
        ("invest ~ value + (1 | firm:year)", {}, "more rows than"),
        ("invest ~ value", {"cluster": ["firm", "year", "value"]}, "two different"),
    ],
)
def test_what_is_not_built_is_refused(formula, keys, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.diagnose(formula, FIRMS, **keys)


@pytest.mark.parametrize(
    ("groups", "told"),
    [("+ (1 | firm)", "is the same on all the rows of each firm"), ("| firm", "follows from firm alone")],
)
def test_a_response_that_belongs_to_the_group_is_refused_as_such(groups, told):
    frame = FIRMS.assign(size=FIRMS.groupby("firm").capital.transform("mean"))
    with pytest.raises(reportgen.ModelError, match=f"size {told}"):
        reportgen.diagnose(f"size ~ value {groups}", frame)

"""Every reported number against statsmodels and scipy, on seeded data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.multivariate.pca import PCA
from statsmodels.stats.outliers_influence import variance_inflation_factor

import reportgen
from reportgen.faults.shape.tests import normality_tests


def drawn(n, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(50, 9, n), "w": rng.uniform(0.2, 5, n), "g": rng.choice(list("pqr"), n)})
    frame["b"] = 0.1 * frame.a + rng.gamma(3, size=n)
    frame["y"] = 4 + 0.3 * frame.a - frame.b + (frame.g == "q") + rng.normal(size=n) * (0.5 + frame.b / 8)
    return frame


def design(frame):
    return np.column_stack([np.ones(len(frame)), frame.a, frame.b, frame.g == "q", frame.g == "r"])


def close(expected):
    return pytest.approx(np.asarray(expected), rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("n", [25, 400, 30_000])
@pytest.mark.parametrize("errors", ["classical", "HC0", "HC1", "HC2", "HC3"])
@pytest.mark.parametrize("weighted", [False, True])
def test_coefficients_and_measures_of_fit(n, errors, weighted):
    frame = drawn(n)
    model = sm.WLS(frame.y, design(frame), frame.w if weighted else 1)
    theirs = model.fit(cov_type=errors.replace("classical", "nonrobust"), use_t=True)
    ours = reportgen.diagnose("y ~ a + b + g", frame, errors=errors, **({"weights": "w"} if weighted else {}))
    expected = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, theirs.conf_int()])
    assert ours.coefficients.drop(columns="term").to_numpy(float) == close(expected)
    fit = ours.to_dict()["fit"]
    assert [fit[key] for key in ("sse", "sst", "r2", "adj_r2", "f", "loglik")] == close(
        [theirs.ssr, theirs.centered_tss, theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.llf]
    )


def test_each_row():
    frame = drawn(60)
    theirs = sm.OLS(frame.y, design(frame)).fit()
    influence, ours = theirs.get_influence(), reportgen.diagnose("y ~ a + b + g", frame)
    columns = [theirs.fittedvalues, influence.resid_studentized_external, influence.hat_matrix_diag]
    assert ours.rows[["fitted", "studentized", "leverage"]].to_numpy(float) == close(np.column_stack(columns))
    assert list(ours.rows.cooks_distance) == close(influence.cooks_distance[0])
    assert ours.to_dict()["fit"]["press"] == close(influence.ess_press)
    worst = theirs.outlier_test().sort_values("unadj_p").iloc[0]
    found = ours.to_dict()["checks"]["outliers"]["tests"]["bonferroni"]
    assert [found["statistic"], found["p"]] == close([abs(worst["student_resid"]), worst["bonf(p)"]])


def test_variance_inflation_is_one_figure_for_each_term():
    frame = drawn(80)
    x, ours = design(frame), reportgen.diagnose("y ~ a + b + g", frame).to_dict()["checks"]["collinearity"]["vif"]
    correlation = np.corrcoef(x[:, 1:].T)
    of_factor = np.linalg.det(correlation[2:, 2:]) * np.linalg.det(correlation[:2, :2]) / np.linalg.det(correlation)
    assert list(ours) == ["a", "b", "g"]
    assert list(ours.values()) == close([variance_inflation_factor(x, 1), variance_inflation_factor(x, 2), of_factor])


@pytest.mark.parametrize(("formula", "centred"), [("y ~ 0 + a", False), ("y ~ 0 + g + a", True)])
def test_r_squared_is_uncentred_unless_a_factor_spans_the_constant(formula, centred):
    frame = drawn(50)
    x = np.column_stack([pd.get_dummies(frame.g), frame.a]).astype(float) if centred else frame[["a"]]
    theirs = sm.OLS(frame.y, x, hasconst=centred).fit()
    assert reportgen.diagnose(formula, frame).to_dict()["fit"]["r2"] == close(theirs.rsquared)


def test_principal_components_predict_as_a_fit_to_their_scores():
    frame = drawn(70)
    scores = PCA(frame[["a", "b", "w"]], ncomp=2).factors
    theirs = sm.OLS(frame.y, sm.add_constant(scores)).fit()
    ours = reportgen.diagnose("y ~ a + b + w", frame, method="pcr", components=2, predict=frame.head(3))
    assert list(ours.rows.fitted) == close(theirs.fittedvalues)
    assert list(ours.predictions.estimate) == close(theirs.fittedvalues[:3])
    assert (ours.predictions.high > theirs.get_prediction().conf_int(obs=True)[:3, 1]).all()  # theirs omit the bias


@pytest.mark.filterwarnings("ignore:.*kurtosistest")
@pytest.mark.parametrize("n", [3, 4, 5, 6, 8, 11, 12, 40, 5000])
@pytest.mark.parametrize("shape", ["normal", "exponential", "uniform"])
def test_normality_tests_equal_scipy(n, shape):
    errors = getattr(np.random.default_rng(n), shape)(size=n)
    theirs = {"shapiro_wilk": stats.shapiro, "jarque_bera": stats.jarque_bera}
    theirs |= {"dagostino": stats.normaltest} if n >= 8 else {}
    ours = normality_tests(errors)
    for name, test in theirs.items():
        assert (ours[name].statistic, ours[name].p) == pytest.approx(tuple(test(errors)), rel=1e-4, abs=0)

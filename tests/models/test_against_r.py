"""Values from R 4.2.2, on public data sets that statsmodels ships. Each call stands beside its result."""

import pytest
from statsmodels import datasets

import reportgen

PLANT = datasets.stackloss.load_pandas().data, "STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC"
FIRMS = datasets.grunfeld.load_pandas().data, "invest ~ value + capital"
PRICES = datasets.macrodata.load_pandas().data.assign(t=range(203)), "infl ~ unemp + tbilrate"


def fitted(model, **keys):
    frame, formula = model
    return reportgen.diagnose(formula, frame, **keys)


def equal(expected, rel=1e-8):
    return pytest.approx(expected, rel=rel, abs=0)


def test_least_squares():
    # m <- lm(formula); coef(m); sqrt(diag(vcov(m))); AIC(m); BIC(m); logLik(m)
    result = fitted(PLANT)
    assert list(result.coefficients.estimate) == equal([-39.91967442, 0.7156402005, 1.295286124, -0.1521225191])
    assert list(result.coefficients.se) == equal([11.89599685, 0.1348581854, 0.3680242653, 0.1562940432])
    fit = result.to_dict()["fit"]
    assert [fit["aic"], fit["bic"], fit["loglik"]] == equal([114.575591, 119.7982032, -52.2877955])


@pytest.mark.parametrize(
    ("check", "test", "statistic", "p"),
    [
        ("linearity", "reset", 1.17286484, 0.3363102766),  # lmtest::resettest(m)
        ("homoscedasticity", "breusch_pagan", 4.890367744, 0.1800032435),  # lmtest::bptest(m)
        ("normality", "shapiro_wilk", 0.9739857077, 0.8186459146),  # shapiro.test(resid(m))
    ],
)
def test_textbook_tests(check, test, statistic, p):
    assert fitted(PLANT).to_dict()["checks"][check]["tests"][test] == equal({"statistic": statistic, "p": p}, 1e-6)


def test_serial_tests_follow_the_order_and_not_the_file():
    # lmtest::dwtest(m); lmtest::bgtest(m)
    frame, formula = PRICES
    tests = fitted((frame.sample(frac=1, random_state=0), formula), order="t").to_dict()["checks"]["independence"][
        "tests"
    ]
    assert tests["durbin_watson"]["statistic"] == equal(1.046349009)
    assert tests["breusch_godfrey"] == equal({"statistic": 45.21479485, "p": 1.765661647e-11})


def test_cluster_errors():
    # sandwich::vcovCL(m, cluster = ~firm, type = "HC1")
    assert list(fitted(FIRMS, cluster="firm", errors="cluster").coefficients.se) == equal(
        [18.13627999, 0.01620044544, 0.08547781688]
    )


def test_newey_west_errors():
    # sandwich::NeweyWest(m, lag = 5, prewhite = FALSE, adjust = TRUE)
    table = fitted(PRICES, order="t", errors="HAC", lags=5).coefficients
    assert list(table.se) == equal([1.316865539, 0.2167937036, 0.1317827419])


def test_huber():
    # MASS::rlm(formula, acc = 1e-12, maxit = 500)
    table = fitted(PLANT, method="huber").coefficients
    assert list(table.estimate) == equal([-41.02648537, 0.8293857703, 0.9260594155, -0.127846318], 1e-5)
    assert list(table.se) == equal([9.806872294, 0.1111749623, 0.3033934033, 0.1288463457], 1e-5)


def test_mm():
    # robustbase::lmrob(formula). Both searches are random, so they agree to fewer digits.
    result = fitted(PLANT, method="mm")
    assert list(result.coefficients.estimate) == equal([-41.52461651, 0.9388453435, 0.5795532267, -0.1129218254], 1e-4)
    assert list(result.coefficients.se) == equal([5.297797524, 0.1174291925, 0.2629634965, 0.06988985706], 1e-3)
    assert result.to_dict()["fit"]["sigma"] == equal(1.912354651, 1e-4)


def test_gls():
    # nlme::gls(formula, correlation = corAR1(), method = "ML")
    result = fitted(PRICES, order="t", method="gls")
    assert list(result.coefficients.estimate) == equal([0.9468798641, -0.1813287663, 0.7702352287], 1e-5)
    assert list(result.coefficients.se) == equal([1.242819014, 0.1967501303, 0.09975119479], 1e-5)
    fit = result.to_dict()["fit"]
    assert [fit["loglik"], fit["aic"]] == equal([-451.0534243, 912.1068487])


def test_gls_in_a_panel_starts_afresh_in_each_cluster():
    # nlme::gls(formula, correlation = corAR1(form = ~1 | firm), method = "ML")
    table = fitted(FIRMS, order="year", cluster="firm", method="gls").coefficients
    assert list(table.estimate) == equal([-36.03309877, 0.09429390438, 0.3043239849], 1e-5)

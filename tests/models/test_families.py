"""Generalised models against statsmodels, and against R where only R has them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import reportgen

LINKS = sm.families.links


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 2, 300), "g": rng.choice(list("abc"), 300), "n": rng.integers(3, 9, 300)})
    link = frame.x - 0.5 * (frame.g == "b") - 0.5
    frame = frame.assign(event=rng.binomial(1, expit(link)), hits=rng.binomial(frame.n, expit(link)))
    return frame.assign(count=rng.poisson(frame.n * np.exp(link)), amount=rng.gamma(3, np.exp(link)))


@pytest.mark.parametrize("errors", ["classical", "HC0"])
@pytest.mark.parametrize(
    ("response", "keys", "family"),
    [
        ("event", {"family": "binomial"}, sm.families.Binomial()),
        ("count", {"family": "poisson"}, sm.families.Poisson()),
    ],
)
def test_estimates_and_errors(frame, response, keys, family, errors):
    known = smf.glm(f"{response} ~ x + g", frame, family=family).fit(cov_type=errors.replace("classical", "nonrobust"))
    found = reportgen.diagnose(f"{response} ~ g + x", frame, errors=errors, **keys)
    assert found.coefficients.estimate.tolist() == pytest.approx(known.params.tolist())
    assert found.coefficients.se.tolist() == pytest.approx(known.bse.tolist(), rel=1e-5)
    assert [found.to_dict()["fit"][key] for key in ("deviance", "aic")] == pytest.approx([known.deviance, known.aic])


@pytest.mark.parametrize(
    ("formula", "keys", "theirs", "family", "scale"),
    [
        ("event", {"family": "binomial", "link": "probit"}, "event", sm.families.Binomial(LINKS.Probit()), None),
        ("event", {"family": "binomial", "link": "cloglog"}, "event", sm.families.Binomial(LINKS.CLogLog()), None),
        ("hits", {"family": "binomial", "trials": "n"}, "hits + I(n - hits)", sm.families.Binomial(), None),
        ("count", {"family": "quasipoisson"}, "count", sm.families.Poisson(), "X2"),
        ("amount", {"family": "gamma"}, "amount", sm.families.Gamma(LINKS.Log()), "X2"),
    ],
)
def test_other_links_and_families(frame, formula, keys, theirs, family, scale):
    known = smf.glm(f"{theirs} ~ x", frame, family=family).fit(scale=scale, tol=1e-13)
    found = reportgen.diagnose(f"{formula} ~ x", frame, **keys).coefficients
    assert [*found.estimate, *found.se] == pytest.approx([*known.params, *known.bse], rel=1e-5)


def test_an_offset_reaches_the_fit_and_the_predictions(frame):
    known = smf.glm("count ~ x", frame, family=sm.families.Poisson(), exposure=frame.n).fit()
    found = reportgen.diagnose("count ~ x + offset(log(n))", frame, family="poisson", predict=[{"x": 1, "n": 10}])
    assert found.predictions.estimate[0] == pytest.approx(10 * np.exp(known.params.sum()))


def test_the_negative_binomial_equals_glm_nb():
    firms = sm.datasets.grunfeld.load_pandas().data.iloc[3:].round({"invest": 0})
    found = reportgen.diagnose("invest ~ log(value)", firms, family="negative_binomial").to_dict()
    slope = found["coefficients"][1]
    assert [found["fit"]["theta"], slope["estimate"], slope["se"]] == pytest.approx(
        [2.581982, 0.935337, 0.033426], 1e-4
    )


def test_firth_equals_logistf():
    pupils = sm.datasets.spector.load_pandas().data
    found = reportgen.diagnose("GRADE ~ GPA + TUCE + PSI", pupils, family="binomial", method="firth").coefficients
    expected = [2.2844646, 1.0390012, 0.3785461, 4.7650644, 0.0169720]
    assert found.loc[1, ["estimate", "se", "low", "high", "p"]].tolist() == pytest.approx(expected, rel=1e-5)


def test_a_chance_is_answered_as_the_average_change(frame):
    known = smf.logit("event ~ x + g", frame).fit(disp=False)
    expected = (known.predict(frame.assign(g="b")) - known.predict(frame.assign(g="a"))).mean()
    words = frame.assign(event=frame.event.map({0: "no", 1: "yes"}))
    assert reportgen.diagnose("event ~ x + g", words, focus="g").answers.estimate[0] == pytest.approx(expected)


def test_separation_prints_no_huge_estimate_and_gets_firth(frame):
    found = reportgen.diagnose("event ~ x + g", frame.assign(event=frame.event * (frame.g != "c")), family="binomial")
    assert (found.verdict, found.causes[0]) == ("fail", "separation")
    assert found.coefficients.estimate.abs().max() < 5 and found.coefficients.estimate.isna().sum() == 1
    assert found.remedies[0]["model"] == {"method": "firth"}


@pytest.mark.parametrize(
    ("response", "value", "keys"),
    [
        ("count", -1, {"family": "poisson"}),
        ("count", 1.5, {"family": "negative_binomial"}),
        ("amount", 0, {"family": "gamma"}),
        ("event", 2, {"family": "binomial"}),
        ("hits", 99, {"family": "binomial", "trials": "n"}),
    ],
)
def test_an_impossible_response_is_refused_with_its_row(frame, response, value, keys):
    spoilt = frame.assign(**{response: frame[response].astype(float).mask(frame.index == 6, value)})
    with pytest.raises(reportgen.ModelError, match=rf"{response}.*row 7\b"):
        reportgen.diagnose(f"{response} ~ x", spoilt, **keys)


def test_large_weights_do_not_turn_separation_into_a_failure(frame):
    frame = frame.assign(event=frame.event * (frame.g != "c"), weight=frame.n * 25_000)
    assert "separation" in reportgen.diagnose("event ~ x + g", frame, family="binomial", weights="weight").causes

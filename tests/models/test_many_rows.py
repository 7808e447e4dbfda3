"""Enough rows for the work to be split into parts and shared among threads."""

import gc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import reportgen
from reportgen.core import cores
from reportgen.formula.sample import Sample

ROWS = cores.FEWEST_ROWS_TO_SHARE + 1234


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=ROWS), "z": rng.uniform(0, 3, ROWS), "w": rng.integers(1, 4, ROWS)})
    frame = frame.assign(a=rng.integers(3000, size=ROWS), b=rng.integers(40, size=ROWS), d=rng.integers(2, size=ROWS))
    link = 1.5 * frame.x + 0.02 * frame.z + 0.3 * frame.d - 1
    frame = frame.assign(
        event=rng.binomial(1, expit(link)), count=rng.poisson(np.exp(link / 3) * rng.gamma(2, 1, ROWS))
    )
    return frame.assign(y=link + frame.x**2 + np.sin(frame.a) + rng.normal(size=ROWS))


@pytest.mark.parametrize(("response", "family"), [("event", "binomial"), ("count", "poisson")])
def test_each_terms_likelihood_ratio_is_that_of_a_refit(frame, response, family):
    def fitted(columns):
        theirs = getattr(sm.families, family.title())()
        return sm.GLM(frame[response], sm.add_constant(frame[columns]), theirs, freq_weights=frame.w).fit(tol=1e-12)

    names = ["x", "z", "d"]
    found = reportgen.diagnose(f"{response} ~ x + z + d", frame, family=family, weights="w").to_dict()
    full = fitted(names)
    rises = [fitted([each for each in names if each != name]).deviance - full.deviance for name in names]
    assert [each["estimate"] for each in found["coefficients"]] == pytest.approx(full.params.tolist())
    assert [term["statistic"] for term in found["terms"]] == pytest.approx(rises, rel=1e-6)


def test_the_average_change_in_a_chance_takes_every_row(frame):
    known = sm.Logit(frame.event, sm.add_constant(frame[["x", "d"]])).fit(disp=0).get_margeff(dummy=True)
    (answer,) = reportgen.diagnose("event ~ x + d", frame, family="binomial", focus="d").to_dict()["answers"]
    typed = answer["alternatives"][0]
    assert [typed[key] for key in ("estimate", "low", "high")] == pytest.approx(
        [known.margeff[1], *known.conf_int()[1]]
    )


@pytest.mark.parametrize(
    ("formula", "keys"), [("count ~ x + z", {"family": "poisson"}), ("y ~ x + z | a + b", {"cluster": "a"})]
)
def test_the_number_of_cores_changes_no_digit(frame, monkeypatch, formula, keys):
    def with_cores(number):
        monkeypatch.setattr(cores, "usable_cores", lambda: number)
        found = reportgen.diagnose(formula, frame, **keys).to_dict()
        return [found[key] for key in ("coefficients", "terms", "answers", "remedies")]

    assert with_cores(1) == with_cores(3)


def test_no_design_waits_for_the_garbage_collector(frame):
    def designs():
        return sum(isinstance(each, Sample) for each in gc.get_objects())

    gc.collect()
    before = designs()
    gc.disable()
    try:
        assert reportgen.diagnose("y ~ x + z + d + I(z / w)", frame[:500], focus="d").to_dict()["remedies"]
        assert designs() == before
    finally:
        gc.enable()

"""Tests of whole terms, adjusted means and Tukey's pairs, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import reportgen
from reportgen.models.tukey import tukey_p, tukey_reach


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.choice(list("pqr"), 150), "b": rng.choice(list("uv"), 150, p=[0.3, 0.7])})
    frame["x"] = rng.uniform(1, 5, 150)
    mean = 1 + 0.3 * (frame.a == "q") + 0.2 * frame.x * (frame.b == "v")
    return frame.assign(y=mean + rng.normal(0, 0.5, 150), count=rng.poisson(np.exp(mean)))


def by_term(result):
    return {row["term"]: row for row in result.to_dict()["terms"]}


def test_unbalanced_terms_get_type_two_tests(frame):
    expected = sm.stats.anova_lm(smf.ols("y ~ a * b + x", frame).fit(), typ=2).drop("Residual")
    found = by_term(reportgen.diagnose("y ~ a * b + x", frame))
    for term, row in expected.iterrows():
        assert [found[term][key] for key in ("df", "statistic", "p")] == pytest.approx([row.df, row.F, row["PR(>F)"]])


def test_a_count_gets_likelihood_ratios_without_the_terms_that_contain_it(frame):
    def deviance(terms):
        return smf.glm(f"count ~ {terms}", frame, family=sm.families.Poisson()).fit(tol=1e-12).deviance

    found = by_term(reportgen.diagnose("count ~ a + b * x", frame, family="poisson"))
    assert found["x"]["statistic"] == pytest.approx(deviance("a + b") - deviance("a + b + x"))
    assert found["a"]["statistic"] == pytest.approx(deviance("b * x") - deviance("a + b * x"))


def test_robust_errors_are_not_undone_by_a_likelihood_ratio(frame):
    result = reportgen.diagnose("count ~ x", frame, family="poisson", errors="HC3")
    assert by_term(result)["x"]["p"] == pytest.approx(result.coefficients.p[1])


def test_means_weigh_levels_equally_and_hold_numbers_at_their_mean(frame):
    fit = smf.ols("y ~ a * b + np.log(x)", frame).fit()
    expected = [fit.predict(pd.DataFrame({"a": a, "b": ["u", "v"], "x": frame.x.mean()})).mean() for a in "pqr"]
    means = reportgen.diagnose("y ~ a * b + log(x)", frame).to_dict()["means"]
    assert [row["estimate"] for row in means if row["variable"] == "a"] == pytest.approx(expected)


def test_pairs_are_tukeys(frame):
    expected = stats.tukey_hsd(*(frame.y[frame.a == level] for level in "pqr"))
    pair = reportgen.diagnose("y ~ a", frame).to_dict()["pairs"][2]
    assert (pair["first"], pair["second"]) == ("q", "r")
    assert [pair["p"], pair["low"]] == pytest.approx([expected.pvalue[1, 2], expected.confidence_interval().low[1, 2]])


@pytest.mark.parametrize(("levels", "df"), [(2, 1), (3, 2), (12, 1), (12, 300)])
def test_the_studentized_range(levels, df):
    known, dfs = stats.studentized_range(levels, df), np.array([float(df)])
    assert tukey_p(np.array([3.0]), levels, dfs)[0] == pytest.approx(known.sf(3 * 2**0.5))
    assert known.sf(tukey_reach(levels, dfs)[0] * 2**0.5) == pytest.approx(0.05)

"""The pages of experiments, and of logistic, count, absorbed and mixed models, against statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from reportgen.report.charts.marks import Band
from reportgen.report.charts.selection import charts
from reportgen.report.content import model_content


@pytest.fixture(scope="module")
def frame():
    rng, rows = np.random.default_rng(2), np.arange(360)
    x, site, arm = rng.uniform(0, 4, 360), rows % 12, rows // 12 % 3
    own = {"x": x, "site": [f"site {k}" for k in site], "arm": np.take(["low", "mid", "top"], arm)}
    own |= {"year": 2000 + rows // 60, "hours": rng.uniform(1, 5, 360)}
    return pd.DataFrame(own).assign(
        y=10 + 2 * arm + rng.normal(size=360),
        level=50 + 2 * x + arm + rng.normal(0, 5, 12)[site] + rng.normal(size=360),
        left=np.where(rng.random(360) < expit(x - 2), "yes", "no"),
        claims=rng.poisson(own["hours"] * np.exp(0.3 * x)),
    )


@pytest.fixture
def pages_of(build, frame, written):
    """A model's headline, its further pages and its charts, once all of those are known to draw."""

    def pages_of(formula, columns=None, **keys):
        [result] = build(frame, [{"formula": formula, **keys}], columns=columns or {}).results
        content, drawn = model_content(result), {chart.key: chart for chart in charts(result)}
        assert result.verdict == "pass" and all(map(written, drawn.values()))
        return content.answer.headlines[0].sentence.text, content.details, drawn

    return pages_of


def numbers(text):
    return [float(each.replace("−", "-").replace(",", "")) for each in re.findall(r"−?\d[\d,]*\.?\d*", text)]


def column(table, head):
    return {row.name: numbers(row.cells[table.head.index(head) - 1]) for row in table.rows}


def test_an_experiment_has_its_anova_table_means_and_pairs(pages_of, frame):
    headline, details, _ = pages_of("y ~ arm", focus="arm", design="experiment")
    anova = sm.stats.anova_lm(smf.ols("y ~ arm", frame).fit(), typ=2)
    assert headline.startswith("Changing arm from “low” to “top” raises y by")
    assert [*column(details.terms, "Sum of sq.").values()] == pytest.approx(anova[["sum_sq"]].to_numpy(), rel=1e-3)
    assert column(details.terms, "Partial η²")["arm"] == pytest.approx(
        [anova.sum_sq.arm / anova.sum_sq.sum()], abs=1e-3
    )
    [means], [pairs], tukey = details.means, details.pairs, pairwise_tukeyhsd(frame.y, frame.arm)
    expected = frame.groupby("arm")[["y"]].mean().to_numpy()
    assert [*column(means, "Estimate").values()] == pytest.approx(expected, abs=0.005)
    assert [row.name for row in pairs.rows] == ["mid, against low", "top, against low", "top, against mid"]
    assert [*column(pairs, "95% range").values()] == pytest.approx(tukey.confint, abs=0.005)


def test_the_data_are_described_by_the_focus(build, frame):
    holed = frame.assign(x=frame.x.mask(frame.index < 7))
    table = model_content(build(holed, [{"formula": "y ~ arm + x", "focus": "arm"}]).results[0]).details.described
    used = holed.dropna()
    top = used[used.arm == "top"]
    assert table.head == ("By arm", "low", "mid", "top", "Range", "Gaps") and column(table, "Gaps")["x"] == [7]
    assert column(table, "top")["Rows used"] == [len(top)]
    assert column(table, "top")["y"] == pytest.approx([top.y.mean(), top.y.std()], abs=0.05)
    assert column(table, "Range")["y"] == pytest.approx([used.y.min(), used.y.max()], abs=0.05)


def test_a_long_level_is_never_clipped_in_a_head(pages_of):
    long = "people who were given the largest dose"
    _, details, _ = pages_of("y ~ arm", {"arm": {"levels": {"top": long}}}, focus="arm")
    assert details.described.head[1:4] == ("(1)", "(2)", "(3)") and f"(3) {long}." in details.described.caption


def test_a_logistic_model_is_told_in_points_and_tabled_in_odds_ratios(pages_of, frame):
    headline, details, drawn = pages_of(
        "left ~ x", {"left": {"label": "Leaving"}, "x": {"step": 0.1}}, predict=[{"x": 3}]
    )
    fit = smf.logit("yes ~ x", frame.assign(yes=1 * (frame.left == "yes"))).fit(disp=False)
    points = re.match(r"On average, the chance of leaving is (\S+) percentage points higher", headline)[1]
    assert float(points) == pytest.approx(10 * fit.get_margeff().margeff[0], rel=0.01)
    assert column(details.coefficients, "Odds ratio")["x"] == pytest.approx([np.exp(fit.params.x)], abs=0.005)
    [case] = details.predictions.rows
    assert numbers(case.cells[0]) == pytest.approx(100 * fit.predict(frame[:1].assign(x=3)).to_numpy(), abs=0.05)
    assert {"calibration", "roc"} <= drawn.keys() and "scale-location" not in drawn


def test_a_count_is_told_in_percent_for_the_same_exposure(pages_of, frame):
    headline, details, drawn = pages_of("claims ~ x + offset(log(hours))", family="poisson")
    ratio = np.exp(smf.poisson("claims ~ x", frame, exposure=frame.hours).fit(disp=False).params.x)
    assert numbers(headline)[0] == pytest.approx(100 * (ratio - 1), abs=0.5) and "allowing for hours" in headline
    assert column(details.coefficients, "Rate ratio")["x"] == pytest.approx([ratio], abs=0.0005)
    assert "rootogram" in drawn


def test_absorbed_effects_take_one_line_and_years_keep_their_order(pages_of, frame):
    headline, details, drawn = pages_of("level ~ x + arm | site + year", focus="x", cluster="site")
    fits = [smf.ols(f"level ~ {terms} site + C(year)", frame).fit() for terms in ("x + arm +", "")]
    assert numbers(headline)[0] == pytest.approx(fits[0].params.x, abs=0.005) and "arm, site and year" in headline
    assert [row.name for row in details.coefficients.rows] == ["x", "arm: mid", "arm: top"]
    assert "absorbed for site (12 levels) and year (6 levels)" in details.coefficients.caption
    assert column(details.measures, "Within R²")["Fit"] == pytest.approx([1 - fits[0].ssr / fits[1].ssr], abs=1e-3)
    assert drawn["groups-2"].plot.x.levels == tuple(map(str, range(2000, 2006)))
    assert "own group’s average" in drawn["fitted"].caption


def test_a_mixed_model_names_its_groups_and_their_doubt_hides_no_gap(pages_of, frame):
    headline, details, drawn = pages_of("level ~ arm + x + (1 | site)", focus="arm")
    fit = smf.mixedlm("level ~ arm + x", frame, groups="site").fit()
    assert numbers(headline)[0] == pytest.approx(fit.params["arm[T.top]"], abs=0.005) and "x and site" in headline
    spreads = np.sqrt([[fit.cov_re.iloc[0, 0]], [fit.scale]])
    assert [*column(details.groups, "SD").values()] == pytest.approx(spreads, rel=0.01)
    assert len(drawn["groups-1"].plot.x.levels) == 12 and "band" not in drawn["fitted"].caption
    assert not any((mark.high > mark.low).any() for mark in drawn["fitted"].plot.marks if isinstance(mark, Band))

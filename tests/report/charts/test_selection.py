"""The charts of real analyses: what they hold, what they say, and that each can be drawn."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter

from reportgen.analysis.analyse import analyse
from reportgen.analysis.inputs import frame_input
from reportgen.analysis.main_coefficients import main_coefficients
from reportgen.formats.png import draw
from reportgen.models.sequence import autocorrelation
from reportgen.report.charts.marks import FLAGGED, Band, Grid, Line, Points
from reportgen.report.charts.selection import charts
from reportgen.report.content import model_content

pytestmark = pytest.mark.filterwarnings("error")
STANDARD = {"residuals", "scale-location", "leverage", "qq"}


def data(rows=120):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(1, 9, (2, rows))
    e = rng.normal(size=rows)
    frame = pd.DataFrame({"x": x, "z": z, "e": e, "y": 5 + 2 * x - z + e, "t": np.arange(rows)})
    return frame.assign(g=np.resize(["north", "south", "west"], rows), name=[f"shop {k}" for k in range(rows)])


def model_of(formula, frame, **keys):
    model = analyse(frame_input(formula, frame, **keys))
    assert model.error is None
    return model


def charts_of(formula, frame, **keys):
    found = charts(model_of(formula, frame, **keys))
    by_key = {chart.key: chart for chart in found}
    assert len(by_key) == len(found)
    return by_key


def marks(chart, kind):
    return [mark for mark in chart.plot.marks if isinstance(mark, kind)]


def test_the_fitted_line_and_band_match_statsmodels(written):
    columns = {"x": {"label": "Ad spend", "unit": "$"}, "y": {"label": "Orders"}}
    found = charts_of("y ~ x", data(), columns=columns)
    (band,), (line,) = marks(found["fitted"], Band), marks(found["fitted"], Line)
    truth = smf.ols("y ~ x", data()).fit().get_prediction(pd.DataFrame({"x": line.x}))
    assert line.y == pytest.approx(truth.predicted_mean)
    assert np.column_stack([band.low, band.high]) == pytest.approx(truth.conf_int())
    assert {"Ad spend ($)", "Orders", "Orders by ad spend"} <= set(written(found["fitted"]))
    assert set(found) == {"fitted", "holds-1", *STANDARD}


def crowd(predictors, rows=300):
    """Columns of all sizes, each with a clear effect."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, predictors))).add_prefix("x").assign(x0=np.arange(rows) % 2)
    return frame.assign(y=frame.sum(axis=1) + rng.normal(size=rows), x1=frame.x1 * 1e6)


def test_the_forest_is_in_the_units_of_the_table():
    model = model_of("y ~ .", crowd(10))
    forest = next(chart for chart in charts(model) if chart.key == "forest")
    drawn = dict(zip(forest.plot.x.levels, marks(forest, Points)[-1].y, strict=True))
    truth = smf.ols("y ~ " + "+".join(f"x{k}" for k in range(10)), crowd(10)).fit().params
    assert drawn["x0: 1, against 0"] == pytest.approx(truth.x0)
    assert drawn["Each extra 1,000,000 units of x1"] == pytest.approx(1e6 * truth.x1)
    table = {row.name: row.cells[0] for row in model_content(model).answer.effects.rows}
    assert len(table) > 5 and table.items() <= set(zip(forest.plot.x.levels, forest.plot.notes, strict=True))


def test_does_it_hold_draws_every_alternative_and_rings_those_that_do_not_count():
    model = model_of("y ~ x + z", data().assign(y=lambda d: d.y + d.e * (d.x - 1)), focus="x")
    [answer], chart = model.analysis.answers, next(each for each in charts(model) if each.section == "holds")
    rings, dots, _ = marks(chart, Points)
    assert rings.y.tolist() == [each.estimate for each in answer.alternatives if not each.counted]
    assert dots.y.tolist() == [each.estimate for each in answer.alternatives if each.counted]
    assert chart.plot.x.levels[0] == "As first fitted" and "Without z" in chart.plot.x.levels


def test_cooks_contours_lie_where_statsmodels_distances_put_them():
    frame = data(12)
    influence = smf.ols("y ~ x + z", frame).fit().get_influence()
    chart = charts_of("y ~ x + z", frame)["leverage"]
    level = float(re.search(r"([\d.]+) dashed", chart.plot.name)[1])
    contour, points = marks(chart, Line)[0], marks(chart, Points)[0]
    distances = level * (points.y / np.interp(points.x, contour.x, contour.y)) ** 2
    assert distances == pytest.approx(influence.cooks_distance[0], rel=0.01)


def test_the_heatmap_holds_the_correlations_and_no_fixed_effect():
    frame = data(400).assign(g=lambda d: [f"site {k % 40}" for k in d.t], twin=lambda d: d.x + 2 * np.sin(d.t))
    chart = charts_of("y ~ x + z + twin + g", frame)["correlations"]
    names = [*chart.plot.x.levels, chart.plot.y.levels[-1]]
    assert sorted(names) == ["twin", "x", "z"]
    assert marks(chart, Grid)[0].shades[0] == pytest.approx(frame[names].corr().to_numpy()[0, 1:])
    assert "correlations" not in charts_of("y ~ x + z + t", data())


FAULTS = {
    "curve": ("y ~ x + z", lambda d: d.y + 0.5 * (d.x - 5) ** 2, {}),
    "interaction": ("y ~ x + z + g", lambda d: d.y + 1.5 * d.x * (d.g == "west"), {}),
    "bows": ("y ~ x + z + g", lambda d: d.y + 0.7 * (d.x - 5) ** 2 * (d.g == "west"), {}),
    "codes": ("y ~ x + z + code", lambda d: d.y + 4 * (d.t % 6 % 2), {}),
    "intercept": ("y ~ 0 + x + z", lambda d: d.y + 5, {}),
    "trend": ("y ~ x + z", lambda d: d.y + 4 * (d.t > len(d) / 2), {"order": "t"}),
    "bands": ("y ~ x + z", lambda d: d.y + 8 * (d.t % 2), {}),
    "weights": ("y ~ x + z", lambda d: d.y, {"weights": "(1 + code)^3"}),
    "rows": ("y ~ x + z", lambda d: d.y + 15 * (d.t == 7), {}),
    "fan": ("y ~ x + z", lambda d: d.y + d.e * (d.x - 1), {}),
    "group_spread": ("y ~ x + z + g", lambda d: d.y + 4 * d.e * (d.g == "west"), {}),
    "serial": ("y ~ x + z", lambda d: d.y - d.e + lfilter([1], [1, -0.8], d.e), {"order": "t"}),
    "skew": ("y ~ x + z", lambda d: d.y - d.e + np.random.default_rng(1).exponential(2, len(d)), {}),
    "near_dependence": ("y ~ x + z + twin", lambda d: d.y, {}),
}


@pytest.mark.parametrize("rows", [150, 3000])
@pytest.mark.parametrize("pattern", FAULTS)
def test_each_cause_has_a_plot_titled_with_its_finding(written, pattern, rows):
    formula, response, keys = FAULTS[pattern]
    frame = data(rows).assign(y=response, twin=lambda d: d.x + np.sin(d.t) / 10, code=lambda d: d.t % 6)
    model = model_of(formula, frame, **keys)
    found = {chart.key: chart for chart in charts(model)}
    name = model.analysis.causes[0]
    check, chart = model.analysis.checks[name], found[f"cause-{name}"]
    assert (check.pattern, chart.title, chart.section) == (pattern, check.headline, name)
    assert "sound model" in chart.caption and check.summary in chart.blank.alt
    assert all(written(chart) for chart in found.values())


def test_the_answers_line_is_the_fit_without_the_row_at_fault_on_a_log_scale(written):
    frame = data(40).assign(y=lambda d: d.x**2 * np.exp(d.e / 10))
    frame.loc[3, ["x", "y"]] = 60, 0.5
    chart = charts_of("log(y) ~ log(x)", frame, label="name")["fitted"]
    for name, rows in (("The answer’s fit", frame.drop(3)), ("As first fitted", frame)):
        line = dict(chart.plot.legend)[name]
        slope, intercept = np.polyfit(*np.log10(rows[["x", "y"]].to_numpy().T), 1)
        drawn = np.isfinite(line.x + line.y)
        assert drawn.sum() > 30 and line.y[drawn] == pytest.approx(intercept + slope * line.x[drawn])
    assert {"shop 3", "x, log scale"} <= set(written(chart))


def test_many_rows_become_a_density_that_keeps_and_names_the_flagged_row(written):
    frame = data(60_000)
    frame.loc[41_234, "y"] += 60
    found = charts_of("y ~ x + z", frame, label="name")
    assert marks(found["residuals"], Grid) and len(pickle.dumps(found)) < 400_000
    for key in STANDARD:
        assert "shop 41234" in written(found[key])
    (flagged,) = (mark for mark in marks(found["residuals"], Points) if mark.pen == FLAGGED)
    assert flagged.y == pytest.approx([60], abs=5)


def test_very_many_predictors_are_capped_and_the_implicated_one_is_drawn(written):
    rng = np.random.default_rng(0)
    names = [f"average_weekly_household_spending_on_category_number_{k:03d}" for k in range(40)]
    frame = pd.DataFrame(rng.normal(size=(600, 40)), columns=names)
    found = charts_of(
        "y ~ .", frame.assign(y=frame[names[:30]].sum(axis=1) + frame[names[35]] ** 2 + rng.normal(size=600))
    )
    panels = [chart for chart in found.values() if chart.key.startswith("predictor-")]
    assert len(panels) <= 2 and found["cause-linearity"].plot.x.label == names[35]
    assert "The first 16 of" in found["forest"].plot.name
    assert all(written(chart) for chart in found.values())
    assert sum(len(draw(chart, "#1f4e79").png) for chart in found.values()) < 1e6


def test_two_groups_slopes_are_drawn_over_their_own_rows():
    frame = data().assign(y=lambda d: d.y + 2 * d.x * (d.g == "west"))
    chart = charts_of("y ~ x * g", frame)["fitted"]
    west, rows = dict(chart.plot.legend)["west"], frame[frame.g == "west"]
    assert west.y == pytest.approx(np.polyval(np.polyfit(rows.x, rows.y, 1), west.x))
    (points,) = (mark for mark in marks(chart, Points) if mark.pen.symbol == west.pen.symbol)
    assert points.y == pytest.approx(rows.y)


def test_fixed_effects_do_not_crowd_out_the_other_terms(written):
    frame = data(400).assign(g=lambda d: [f"site {k % 40}" for k in d.t], y=lambda d: d.y + 5 * (d.t % 40))
    model = model_of("y ~ x + z + g", frame)
    rows = model_content(model).details.coefficients.rows
    assert [row.name for row in rows] == ["Intercept", "x", "z", "g: 39 fixed effects"]
    assert charts(model)[0].title == "y by x"
    assert {"site 39", "site 0"} <= set(written(charts_of("y ~ x + z + g", frame, focus="g")["fitted"]))


def test_a_panels_series_are_kept_apart(written):
    frame = data().assign(day=lambda d: pd.Timestamp("2024-01-01") + pd.to_timedelta(d.t // 3 * 7, "D"))
    found = charts_of("y ~ x + z", frame.sample(frac=1, random_state=0), order="day", cluster="g")
    (line,) = marks(found["sequence"], Line)
    assert np.isnan(line.x).sum() == 2 and np.nanmin(np.diff(line.x)) == 7
    assert "Jul 2024" in written(found["sequence"]) and "within groups" in found["autocorrelation"].blank.alt


@pytest.mark.parametrize("rows", [120, 120_000])
def test_the_autocorrelation_is_the_one_that_the_checks_use(rows):
    frame = data(rows).assign(y=lambda d: d.y - d.e + lfilter([1], [1, -0.6], d.e))
    [points] = marks(charts_of("y ~ x + z", frame, order="t")["autocorrelation"], Points)
    errors = smf.ols("y ~ x + z", frame).fit().resid.to_numpy()
    expected = [autocorrelation(errors, np.arange(rows), lag).size for lag in range(1, 21)]
    assert points.y == pytest.approx(expected, abs=1e-9 if rows < 1000 else 0.02)


def test_no_pair_reaches_across_two_series():
    frame = data(200).assign(g=lambda d: d.t // 2, y=lambda d: d.x + np.tile([1, 1, -1, -1], 50) + d.e / 100)
    [points] = marks(charts_of("y ~ x", frame, order="t", cluster="g")["autocorrelation"], Points)
    assert points.y == pytest.approx([1], abs=0.05)


AWKWARD = {
    "intercept only": ("y ~ 1", data(), {}),
    "perfect fit": ("y ~ x", data().assign(y=lambda d: 3 * d.x + 1), {"order": "t"}),
    "three rows": ("y ~ x", data(3), {"order": "t"}),
    "one spare row": ("y ~ x + z", data(4), {}),
    "leverage one": ("y ~ x + g", data().assign(g=lambda d: d.g.mask(d.t == 5, "lone")), {}),
    "constant column": ("y ~ x + z", data().assign(z=1.0), {}),
    "aliased": ("y ~ x + z + I(x + z)", data(), {}),
    "no intercept": ("y ~ 0 + x", data(), {}),
    "no intervals": ("y ~ x + z", data(), {"method": "ransac"}),
    "huge": ("y ~ x", data().assign(y=lambda d: d.y * 1e40, x=lambda d: d.x + 1e9), {}),
    "tiny": ("y ~ x + z", data().assign(y=lambda d: d.y * 1e-30, x=lambda d: d.x * 1e-12), {}),
    "wild row": ("y ~ x", data().assign(y=lambda d: d.y.mask(d.t == 5, 1e9)), {}),
    "many levels": ("y ~ g", data(400).assign(g=lambda d: [f"a rather long level {k % 60}" for k in d.t]), {}),
    "thirty levels": ("y ~ g", data(400).assign(g=lambda d: [f"level {k % 30}" for k in d.t]), {}),
    "two factors": ("y ~ g * h", data().assign(h=np.resize(["a", "b"], 120)), {"weights": "x"}),
    "ratio response": ("I(y / z) ~ x", data(), {"cluster": "g"}),
    "order as a factor": ("y ~ x + C(t)", data().assign(t=lambda d: d.t // 3 % 40), {"order": "t", "cluster": "g"}),
    "one row a cluster": ("y ~ x", data(), {"order": "t", "cluster": "name"}),
    "zero or one": ("y ~ x", data().assign(y=lambda d: 1.0 * (d.y > 10)), {}),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_models_draw_with_no_raw_nan(written, case):
    formula, frame, keys = AWKWARD[case]
    found = charts_of(formula, frame, **keys)
    assert "fitted" in found and any(chart.section == "standard" for chart in found.values())
    for chart in found.values():
        assert len(chart.blank.alt) >= 20
        assert not re.search(r"\b(nan|inf|None)\b|\de[+-]\d", " ".join([chart.blank.alt, *written(chart)]))


def test_a_level_may_hold_the_signs_that_a_label_is_built_from():
    frame = data().assign(g=np.resize(["a", "[0,5):x", "poly(z)"], 120))
    model = model_of("y ~ x * g + z", frame, columns={"g": {"label": "Band", "reference": "a"}})
    labels = {row.name for row in model_content(model).details.coefficients.rows}
    assert {"Band: [0,5):x", "x × Band: [0,5):x", "Band: poly(z)"} <= labels
    assert "g[poly(z)] against a" in main_coefficients(model)


def test_a_failed_model_has_no_charts():
    assert charts(replace(model_of("y ~ x", data()), analysis=None, verdict="error")) == ()

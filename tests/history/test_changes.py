import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter

from reportgen.analysis.analyse import analyse_keeping_fit
from reportgen.analysis.backtest import look_back
from reportgen.analysis.inputs import frame_input
from reportgen.history.review import review
from reportgen.history.store import Past

NOW = datetime(2026, 1, 5, tzinfo=UTC)


def rows(seed, n=200, slope=2.0, level=0.0, low=1, high=9, kinds="abc", curve=0.0, noise=1.0):
    rng = np.random.default_rng(seed)
    x, kind = rng.uniform(low, high, n), rng.choice(list(kinds), n)
    y = 10 + level + slope * x + curve * x**2 + 3 * (kind == "b") + rng.normal(0, noise, n)
    return pd.DataFrame({"x": x, "kind": kind, "y": y})


def history(before, after, formula="y ~ x + kind", then=None, **keys):
    def reviewed(frame, formula, past):
        model = frame_input(formula, frame, **keys)
        result, fit = analyse_keeping_fit(model)
        return review(result, look_back(fit, model.spec, model.names, past.snapshots), past, NOW)

    _, entry = reviewed(before, formula, Past())
    found, _ = reviewed(after, then or formula, Past((entry,), entry))
    assert found.forecast  # or the two runs were not compared, and of course nothing changed
    return found


def kinds(found):
    return {change.kind for change in found.changes}


def typical_error(found):
    return float(re.search(r"typical error of ([\d.]+\d|\d)", found.forecast)[1])


@pytest.mark.parametrize("method", ["ols", "mm", "ransac"])
def test_the_same_rows_give_no_alarm(method):
    assert not history(rows(0), rows(0), method=method).changes
    assert not history(rows(0), rows(0)[::-1], method=method).changes


def test_rounding_in_a_perfect_fit_is_no_change():
    before, after = (rows(seed).assign(y=lambda frame: 0.1 + 0.3 * frame.x) for seed in (0, 1))
    assert not history(before, after).changes


def fan(seed):
    frame = rows(seed, noise=0).assign(z=np.random.default_rng([seed, 1]).lognormal(size=200))
    return frame.assign(y=frame.y + frame.z * np.random.default_rng([seed, 2]).normal(size=200))


def drifting(seed):
    frame = rows(seed, noise=0).assign(z=range(200))
    return frame.assign(y=frame.y + lfilter([1], [1, -0.7], np.random.default_rng([seed, 2]).normal(size=200)))


def rare_levels(seed):
    return rows(seed, 60, kinds="ab" * 40 + "cde").assign(z=range(60))


@pytest.mark.parametrize(("process", "keys"), [(fan, {}), (drifting, {"order": "z"}), (rare_levels, {})])
def test_fresh_rows_from_one_process_seldom_raise_an_alarm_even_if_the_model_has_a_fault(process, keys):
    found = [history(process(2 * k), process(2 * k + 1), "y ~ x + z + kind", **keys) for k in range(12)]
    assert sum(bool(kinds(one) - {"verdict"}) for one in found) <= 1


@pytest.mark.parametrize("method", ["huber", "mm", "ransac", "gls", "pcr"])
def test_every_method_sees_a_moved_coefficient(method):
    before, after = (frame.assign(t=range(200)) for frame in (rows(0), rows(1, slope=3)))
    assert "coefficient" in kinds(history(before, after, method=method, order="t"))


@pytest.mark.parametrize(
    ("today", "kind", "words"),
    [
        ({"slope": 2.4}, "coefficient", "coefficient of x rose"),
        ({"n": 120}, "rows", "fell from 200 to 120"),
        ({"high": 13}, "range", "range of x is now"),
        ({"high": 5}, "range", "range of x is now"),
        ({"kinds": "abcd"}, "levels", "now include d"),
        ({"noise": 2}, "scatter", "typical error rose"),
        ({"curve": 0.5}, "verdict", "to “Do not rely"),
    ],
)
def test_a_real_change_is_named(today, kind, words):
    found = history(rows(2), rows(1, **today))
    assert any(change.kind == kind and words in change.summary for change in found.changes), found.changes


def test_time_moving_on_is_no_change_but_going_back_is():
    early, late = (rows(k).assign(day=pd.date_range(f"202{k}-01-01", periods=200)) for k in (0, 1))
    assert "range" not in kinds(history(early, late, "y ~ x + day"))
    assert any("is now 2020-01-01" in change.summary for change in history(late, early, "y ~ x + day").changes)


def test_a_shift_in_level_is_seen_though_the_intercept_is_far_from_the_data():
    found = history(rows(0, low=1000, high=1008), rows(1, low=1000, high=1008, level=1.5))
    assert kinds(found) - {"verdict"} == {"coefficient"} and "above its predictions" in found.forecast


@pytest.mark.parametrize("log", ["log", "log10"])
def test_a_logged_response_is_told_in_its_own_units(log):
    before = rows(0, slope=0, kinds="ac", noise=0.01).assign(y=lambda frame: 1000 * np.exp(frame.y - 10))
    found = history(before, before.assign(y=before.y * 0.8), f"{log}(y) ~ x", columns={"y": {"unit": "$"}})
    assert [change.summary[-27:] for change in found.changes] == ["y fell from $1,000 to $800."]
    assert "lie 20% below" in found.forecast


@pytest.mark.parametrize("term", ["poly(x, 2)", "scale(x) + I(center(x)^2)", "bs(x, df=4)"])
def test_terms_learnt_from_the_data_are_compared_on_one_coding(term):
    before, after = rows(0, curve=0.3), rows(1, 400, low=3, high=8.5, curve=0.3)
    found = history(before, after, f"y ~ {term} + kind")
    same_span = "bs(x, df=4)" if term.startswith("bs") else "x + I(x**2)"
    misses = after.y - smf.ols(f"y ~ {same_span} + kind", before).fit().predict(after)
    assert typical_error(found) == pytest.approx(np.sqrt(np.mean(misses**2)), abs=0.006)
    assert "coefficient" not in kinds(found)


def test_a_new_reference_level_moves_no_coefficient():
    before, after = rows(0, kinds="bc"), rows(1, kinds="abc")
    found = history(before, after)
    known = after[after.kind != "a"]
    misses = known.y - smf.ols("y ~ x + kind", before).fit().predict(known)
    assert kinds(found) <= {"levels", "verdict"} and f"cannot predict {200 - len(known)} other" in found.forecast
    assert typical_error(found) == pytest.approx(np.sqrt(np.mean(misses**2)), abs=0.006)
    assert [trend.term for trend in found.trends] == ["x"]
    assert kinds(history(after, before)) <= {"levels", "verdict"}


def test_a_model_with_a_history_is_fitted_only_once(project, monkeypatch):
    project.run(history="history")
    monkeypatch.delattr("reportgen.analysis.backtest.fit_model")
    monkeypatch.delattr("reportgen.analysis.snapshot.fit_weighted")
    done = project.run(project.line(slope=5), history="history")
    assert done.status == 0 and done.to_dict()["models"][0]["changes"]


def test_an_order_that_was_found_in_the_data_is_no_change_of_settings():
    model = frame_input("y ~ x", rows(0).assign(day=pd.date_range("2020-01-01", periods=200)))
    result, fit = analyse_keeping_fit(model)
    assert result.spec.order == "day" and "order" not in look_back(fit, model.spec, model.names, {}).snapshot.settings


def test_what_cannot_be_compared_is_said():
    found = history(rows(0), rows(0), then="y ~ x")
    assert "model" in kinds(found) and "another formula" in found.forecast and not found.trends
    assert "cannot be tried" in history(rows(0, kinds="ab"), rows(1, kinds="cd")).forecast

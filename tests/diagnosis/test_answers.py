"""Each question's answer: where it comes from, on what scale, and how firm it is."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from benchmarks.coverage import STUDIES, outcomes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def answer(formula, frame, **keys):
    return reportgen.diagnose(formula, pd.DataFrame(frame), focus="x", **keys).to_dict()["answers"][0]


def test_the_ranges_cover():
    found = outcomes(STUDIES, repeats=8, seed=0)
    assert found.covered.mean() >= 0.9 and found.as_typed.mean() < 0.75


def test_a_sound_models_answer_is_its_coefficient(rng):
    x, z = rng.normal(size=(2, 200))
    result = reportgen.diagnose(
        "y ~ x + z", pd.DataFrame({"x": x, "z": z, "y": x + z + rng.normal(size=200)}), focus="x"
    )
    [found], slope = result.answers.to_dict("records"), result.coefficients.iloc[1]
    assert (found["basis"], found["standing"]) == ("fitted", "firm")
    assert [found["estimate"], found["low"]] == pytest.approx(
        [found["step"] * slope.estimate, found["step"] * slope.low]
    )
    assert [each["counted"] for each in found["alternatives"] if each["description"] == "Without z"] == [False]


def test_a_model_fixed_in_advance_leads_with_itself(rng):
    z = rng.uniform(-2, 2, 400)
    frame = {"z": z, "x": z**2 + rng.normal(size=400), "y": z**2 + rng.normal(size=400)}
    mended, fitted = (answer("y ~ x + z", frame, answer=lead) for lead in ("mended", "fitted"))
    assert mended["low"] < 0 < mended["high"] and fitted["low"] > 0
    assert mended["alternatives"][0]["estimate"] == fitted["estimate"]


def test_a_log_remedy_still_answers_for_the_mean(rng):
    x, z = rng.integers(2, size=4000), rng.uniform(0, 2, 4000)
    mean = np.exp(0.5 * x + z)
    found = answer("y ~ x + z", {"x": x, "z": z, "y": mean * rng.lognormal(-0.5, 1, 4000)})
    assert not found["relative"] and found["low"] < np.expm1(0.5) * np.exp(z).mean() < found["high"]


def test_a_wild_value_is_named_first_and_leaves_the_answer(rng):
    x = rng.uniform(1, 9, 80)
    y = np.where(np.arange(80) == 11, 2e6, 20 + 3 * x + rng.normal(size=80) * x)
    result = reportgen.diagnose("y ~ x", pd.DataFrame({"x": x, "y": y}), columns={"x": {"step": 1}})
    assert result.causes[0] in ("outliers", "influence") and 12 in result.remedies[0]["model"]["omit"]
    assert result.answers.low[0] < 3 < result.answers.high[0] < 5


def test_a_remedy_never_drops_the_focus(rng):
    x = rng.normal(size=60)
    frame = pd.DataFrame({"x": x, "twin": x + rng.normal(0, 0.05, 60), "y": x + rng.normal(size=60)})
    for focus in ("x", "twin"):
        remedies = reportgen.diagnose("y ~ x + twin", frame, focus=focus).remedies
        assert remedies and all(each["model"]["formula"] == f"y ~ {focus}" for each in remedies)


def test_a_missing_season_is_added_before_any_other_errors(rng):
    day = pd.date_range("2020-01-01", periods=60, freq="MS")
    frame = pd.DataFrame({"day": day, "x": rng.normal(size=60), "y": 3 * np.cos(day.month / 2) + rng.normal(size=60)})
    assert reportgen.diagnose("y ~ x", frame, errors="HC3").remedies[0]["model"] == {"formula": "y ~ x + month(day)"}


def test_with_a_focus_only_its_change_is_news(project, on_day):
    def run(day, slope, control):
        rng = np.random.default_rng(day)
        frame = pd.DataFrame({"x": rng.uniform(0, 6, 300), "z": rng.uniform(0, 6, 300)})
        on_day(day)
        frame["y"] = slope * frame.x + control * frame.z + rng.normal(size=300)
        project.run(frame, {"formula": "y ~ x + z", "focus": "x"}, history="history")
        return [change["kind"] for change in project.results()["models"][0]["changes"]]

    assert [run(1, 2, 1), run(2, 2, 5), run(3, 3, 5)] == [[], [], ["answer"]]

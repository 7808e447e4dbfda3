"""What a verdict means: real and large enough, one cause for its symptoms, and never a pass for what was not judged."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analysis.analyse import analyse
from reportgen.analysis.inputs import frame_input


def line(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    return pd.DataFrame({"x": x, "t": np.arange(n), "e": (e := rng.normal(size=n)), "y": 2 * x - 5 + e})


def judged(frame, formula="y ~ x", **keys):
    return reportgen.diagnose(formula, frame, **keys).to_dict()


def notes(frame, formula="y ~ x", **keys):
    return " ".join(analyse(frame_input(formula, frame, **keys)).analysis.notes)


def test_a_significant_trifle_passes():
    result = judged(line(30_000).eval("y = y + 0.01 * (x - 5) ** 2 + 0.02 * x * e"))
    assert result["checks"]["linearity"]["tests"]["reset"]["p"] < 1e-6
    assert result["checks"]["homoscedasticity"]["tests"]["breusch_pagan"]["p"] < 1e-6
    assert result["verdict"] == "pass" and result["remedies"] == []


def test_one_slip_is_one_cause_and_explains_its_symptoms():
    frame = line(80)
    frame.loc[17, "y"] += 40
    result = judged(frame)
    assert result["causes"] == ["outliers"] and [row["row"] for row in result["checks"]["outliers"]["rows"]] == [18]
    assert result["checks"]["normality"]["explained_by"] == "outliers"


def test_the_stated_ratio_of_spreads_is_the_true_one():
    frame = line(4000).assign(g=lambda d: np.where(d.t % 2, "new", "old"))
    summary = judged(frame.eval("y = y + 2 * e * (g == 'old')"), "y ~ x + g")["checks"]["homoscedasticity"]["summary"]
    assert float(
        re.search(r"about ([\d.]+) times as much where g is old as where it is new", summary)[1]
    ) == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(("bow", "slope", "verdict"), [(0.04, 0, "warn"), (0.3, 0, "fail"), (0.3, 100, "warn")])
def test_a_curve_fails_when_it_is_large_beside_both_the_scatter_and_the_response(bow, slope, verdict):
    result = judged(line(3000).eval(f"y = y + {bow} * (x - 5) ** 2 + {slope} * x"))
    assert (result["causes"], result["verdict"]) == (["linearity"], verdict)


def test_a_remote_row_is_blamed_only_if_it_is_off_the_line():
    on, off = (pd.concat([line(50), pd.DataFrame({"x": [35], "y": [y]})], ignore_index=True) for y in (65, 20))
    assert judged(on)["causes"] == [] and "Row 51" in judged(on)["checks"]["influence"]["summary"]
    assert judged(off)["causes"] == ["influence"] and judged(off)["verdict"] == "fail"


@pytest.mark.parametrize(("method", "causes"), [("huber", ["influence"]), ("mm", []), ("ransac", [])])
def test_only_a_method_that_resists_remote_rows_passes_them(method, causes):
    frame = line(100)
    frame.loc[:7, "x"] += 40
    assert judged(frame, method=method)["causes"] == causes


def test_slips_at_regular_steps_of_a_long_file_are_all_found():
    frame = line(50_000)
    frame.loc[::50, "y"] += 15
    rows = [row["row"] for row in judged(frame)["checks"]["outliers"]["rows"]]
    assert len(rows) == 1000 and np.mean(np.array(rows) % 50 == 1) > 0.99


def test_a_slip_is_found_in_a_response_with_many_zeros():
    frame = line(5000).assign(y=lambda d: np.random.default_rng(0).poisson(1 + d.x / 20))
    frame.loc[99, "y"] = 400
    result = judged(frame)
    assert "outliers" in result["causes"] and result["checks"]["outliers"]["rows"][0]["row"] == 100


def test_robust_errors_pass_unequal_spread_and_say_what_they_leave():
    frame = line(500).eval("y = y + x * e")
    assert judged(frame)["causes"] == ["homoscedasticity"]
    check = judged(frame, errors="HC3")["checks"]["homoscedasticity"]
    assert check["verdict"] == "pass" and "single new case" in check["summary"]


def test_the_files_order_is_never_taken_for_time():
    frame = line(200).assign(y=lambda d: 2 * d.x + d.e.ewm(alpha=0.2).mean())
    assert judged(frame)["checks"]["independence"]["verdict"] == "skipped"
    assert judged(frame, order="t")["causes"] == ["independence"]


def test_what_few_rows_cannot_settle_is_a_hint_with_a_remedy():
    x = np.arange(12.0)
    result = judged(pd.DataFrame({"x": x, "y": x - 6 + 0.075 * (x - 5.5) ** 2 + np.resize([1, -1, -0.6, 0.7], 12)}))
    assert result["verdict"] == "pass" and result["checks"]["linearity"]["hint"]
    assert result["remedies"][0]["addresses"] == ["linearity"]
    assert "only a strong one would show" in result["checks"]["normality"]["summary"]


@pytest.mark.parametrize("n", [3, 4, 5])
def test_too_few_rows_are_not_sound(n):
    result = judged(line(n))
    assert result["verdict"] == "warn" and result["checks"]["linearity"]["verdict"] == "skipped"


def test_a_response_that_another_model_suits_is_said_to():
    frame = line(300)
    suited = {"logistic": (frame.y > 5).astype(float), "Poisson": np.random.default_rng(0).poisson(frame.x / 3)}
    for family, y in suited.items():
        assert family in notes(frame.assign(y=y), answer="fitted")
    assert notes(frame.assign(y=suited["logistic"])) == ""  # the answer comes from that model already
    assert "censored" in notes(frame.assign(y=frame.y.clip(0)))
    assert notes(frame) == ""


@pytest.mark.parametrize("n", [50, 40_000])
def test_copied_rows_are_noticed_and_coarse_data_are_not_accused(n):
    assert "About 50% of the rows repeat" in notes(pd.concat([line(n)] * 2, ignore_index=True))
    assert "repeat" not in notes(line(n).round())


def test_the_methods_page_states_the_thresholds_as_they_are():
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
    stated = {name: float(value) for name, value in re.findall(r"^\| `([A-Z_]+)` \| ([\d.]+)", page, re.MULTILINE)}
    modules = [
        import_module(each.name)
        for each in pkgutil.walk_packages(reportgen.__path__, "reportgen.")
        if each.name.split(".")[1] in ("diagnosis", "faults", "effects", "formula")
    ]
    constants = {name: vars(module)[name] for module in modules for name in vars(module).keys() & stated}
    assert len(stated) > 30 and stated == constants


@pytest.mark.parametrize("when", [pd.date_range("2020-01-05", periods=100, freq="W"), range(1900, 2000)])
def test_a_dated_series_is_checked_along_its_dates(when):
    walks = dict(zip("xy", np.random.default_rng(0).normal(size=(2, 100)).cumsum(1), strict=True))
    frame = pd.DataFrame({"year": when, **walks}).sample(frac=1, random_state=0)
    result = judged(frame)
    assert "independence" in result["causes"] and "in order of year" in result["checks"]["independence"]["summary"]
    for remedy in result["remedies"]:
        assert judged(frame, **remedy["model"])["causes"] == remedy["causes_after"]
    assert judged(pd.concat([frame, frame]))["checks"]["independence"]["verdict"] == "skipped"


def test_a_changed_conclusion_is_one_that_the_refit_changes_by_the_models_own_errors():
    told = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        site = np.arange(300) // 15
        frame = pd.DataFrame({"site": site, "x": rng.normal(size=20)[site], "z": rng.uniform(0, 10, 300)})
        frame["y"] = 0.4 * frame.x + 0.25 * (frame.z - 5) ** 2 + rng.normal(size=20)[site] + rng.normal(size=300)
        result = reportgen.diagnose("y ~ x + z", frame, cluster="site")
        after = reportgen.diagnose(frame=frame, cluster="site", **result.remedies[0]["model"])
        differs = (result.coefficients.p[1] < 0.05) != (after.coefficients.p[1] < 0.05)
        told.append("about x changes" in repr(result))
        assert differs or not told[-1]
        assert not (differs and "conclusions stand." in repr(result))
    assert not all(told)


@pytest.mark.parametrize(("column", "code"), [("y", -200), ("x", 9999)])
def test_a_code_for_a_missing_value_is_named(column, code):
    frame = line(100)
    frame.loc[:14, column] = code
    assert f"`missing: [{code}]`" in notes(frame) and "floor" not in notes(frame)


def test_no_spline_is_supple_enough_to_swing_between_the_values():
    """Each year has a shock of its own, which a spline of nearly as many columns would chase."""
    rng = np.random.default_rng(3)
    place = np.repeat(np.arange(22), 40)
    frame = pd.DataFrame({"x": 4.0 * place, "y": rng.normal(0, 3, 22)[place] - 2 * place + rng.normal(size=len(place))})
    answer = reportgen.diagnose("y ~ x", frame).to_dict()["answers"][0]
    assert answer["estimate"] / answer["step"] == pytest.approx(-0.5, abs=0.2)


@pytest.mark.parametrize(("slope", "wave", "supple"), [(0, 2.0, True), (3, 0.15, False)])
def test_a_supple_spline_is_for_waves_and_not_for_ripples_on_a_tight_fit(slope, wave, supple):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 1000)
    frame = pd.DataFrame({"x": x, "y": slope * x + wave * (np.sin(1.6 * x) + rng.normal(0, 0.5, len(x)))})
    formula = reportgen.diagnose("y ~ x", frame).to_dict()["remedies"][0]["model"]["formula"]
    assert (int(re.search(r"df=(\d+)", formula)[1]) > 6) == supple

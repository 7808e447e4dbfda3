import html
import os
import subprocess
import sys

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pypdf import PdfReader

import reportgen


def test_the_tables_agree_with_statsmodels_and_the_frame_is_untouched(project, capfd):
    frame = project.line().assign(name=[f"n{k}" for k in range(60)]).set_axis(range(100, 160))
    frame.loc[103, "x"] = None
    before, truth = frame.copy(), smf.ols("y ~ x", frame).fit()
    result = reportgen.diagnose("y ~ x", frame, label="name", predict=[{"x": 5}, {"x": 50}])
    assert result.coefficients.set_index("term").se.to_dict() == pytest.approx(truth.bse.to_dict())
    assert result.rows.cooks_distance.tolist() == pytest.approx(list(truth.get_influence().cooks_distance[0]))
    assert result.rows.label.tolist() == frame.name.iloc[result.rows.row - 1].tolist() and len(result.rows) == 59
    limits = truth.get_prediction(pd.DataFrame({"x": [5, 50]})).conf_int(obs=True)
    assert result.predictions[["low", "high"]].to_numpy() == pytest.approx(limits)
    assert result.predictions["flags"].tolist() == [[], ["extrapolation"]]
    assert frame.equals(before) and capfd.readouterr() == ("", "")


def test_cases_may_be_a_dataframe(project):
    frame = project.line().assign(size=[4, 6, 8] * 20)
    cases = frame[:4].astype({"size": float})
    found = reportgen.diagnose("y ~ x + C(size)", frame, predict=cases).predictions.estimate
    assert found.tolist() == pytest.approx(smf.ols("y ~ x + C(size)", frame).fit().fittedvalues[:4].tolist())


def test_dates_among_the_cases_come_back_as_dates(project):
    frame = project.line().assign(day=pd.date_range("2026-01-01", periods=60))
    found = reportgen.diagnose("y ~ day", frame, predict=[{"day": "2026-02-03 12:00"}, {"day": None}]).predictions
    assert found.day[0] == pd.Timestamp("2026-02-03 12:00") and found.day.isna().tolist() == [False, True]


def test_a_remedy_can_be_passed_straight_back(project):
    frame = project.line(curve=1)
    result = reportgen.diagnose("y ~ x", frame)
    remedy = result.remedies[0]
    assert result.causes == ["linearity"] and "Do not rely" in repr(result)
    assert reportgen.diagnose(frame=frame, **remedy["model"]).causes == remedy["causes_after"]


def test_truth_values_as_the_response_and_categories_in_their_own_order(project):
    frame = project.line().assign(won=lambda f: f.y > f.y.median(), size=pd.Categorical([*"SML"] * 20, [*"SML"]))
    found = reportgen.diagnose("won ~ x + size", frame).coefficients.set_index("term").estimate
    truth = smf.ols("won ~ x + size", frame.astype({"won": int})).fit().params
    assert found.to_dict() == pytest.approx({term.replace("T.", ""): value for term, value in truth.items()})


def test_pages(project):
    result = reportgen.diagnose("y ~ x", project.line(), columns={"x": {"label": "Spend"}})
    result.to_html(project.folder / "new/r.html")
    result.to_pdf(str(project.folder / "r.pdf"))
    assert "spend" in PdfReader(project.folder / "r.pdf").pages[0].extract_text().lower()
    assert (project.folder / "new/r.html").read_text(encoding="utf-8") in html.unescape(result._repr_html_())


def test_errors_are_raised(project):
    with pytest.raises(reportgen.ConfigError, match="weights"):
        reportgen.diagnose("y ~ x", project.line(), wieghts="x")
    with pytest.raises(reportgen.ModelError):
        reportgen.diagnose("y ~ x", project.line(rows=1))
    with pytest.raises(reportgen.ConfigError, match="odt"):
        reportgen.run(project.write(), formats=["odt"])


def test_run_takes_a_mapping(project, capfd):
    project.write()
    config = {"data": project.folder / "data.csv", "models": [{"formula": "y ~ x"}, {"formula": "x ~ y"}]}
    done = reportgen.run(config, output=project.out, formats=["json"])
    assert (done.status, done.verdict) == (0, project.results()["verdict"]) and done.to_dict() == project.results()
    assert [model.to_dict() for model in done.models] == project.results()["models"]
    assert capfd.readouterr() == ("", "")


def test_threads_share_the_api_and_leave_the_process_as_it_was(project):
    project.write(formats=["html", "json"], history="history")
    (project.folder / "script.py").write_text(
        """
import concurrent.futures, ctypes.util, gc, logging, os, sys, warnings
import pandas, reportgen, scipy.special, threadpoolctl
frame = pandas.read_csv("data.csv")
threadpoolctl.threadpool_limits(2, user_api="blas")
def state():
    return [sys.stdout, gc.isenabled(), ctypes.util.find_library, dict(os.environ),
            [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]]
def work(k):
    if k % 4 == 3:
        return reportgen.run("config.yaml", output=f"out{k}").status
    result = reportgen.diagnose("y ~ x", frame)
    result.to_pdf(f"{k}.pdf")
    return len(result.coefficients) - 2
before, lines = state(), 0
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    for batch in range(2):
        filters = list(warnings.filters)  # the first batch's imports add their own
        jobs = [pool.submit(work, k) for k in range(8)]
        while concurrent.futures.wait(jobs, timeout=0.01).not_done:
            print(lines := lines + 1)
        assert [job.result() for job in jobs] == [0] * 8 and state() == before
assert warnings.filters == filters
print("of", lines)
"""
    )
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    env["SOURCE_DATE_EPOCH"] = "0"
    done = subprocess.run([sys.executable, "script.py"], cwd=project.folder, capture_output=True, text=True, env=env)
    *lines, last = done.stdout.splitlines()
    assert (last, done.stderr) == (f"of {len(lines)}", "")
    assert len({path.read_bytes() for path in project.folder.glob("*.pdf")}) == 1


def test_a_script_needs_no_main_guard_and_keeps_its_global_state(project):
    project.write(project.shops("a", "b"), by="shop")
    (project.folder / "script.py").write_text(
        """
import gc, os, signal, sys, threading, warnings
import reportgen
assert "numpy" not in sys.modules
import matplotlib, numpy, pandas
def state():
    return [dict(os.environ), gc.get_threshold(), gc.isenabled(), signal.getsignal(signal.SIGTERM), numpy.geterr(),
            list(dict.items(matplotlib.rcParams)), numpy.random.get_state()[1].tolist(), os.getcwd()]
before = state()
print(reportgen.run("config.yaml").status)
reportgen.diagnose("y ~ x", pandas.read_csv("data.csv")).to_pdf("r.pdf")
assert state() == before and "matplotlib.pyplot" not in sys.modules
"""
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=project.folder, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0\n", "")

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import reportgen
from reportgen.history.store import RunRecord, Store

ENTRY = RunRecord(datetime(2026, 1, 5, tzinfo=UTC), "pass", "y ~ x", {"x": (1.0, float("nan"), float("nan"))})


def changes(done):
    return [change["kind"] for change in done.to_dict()["models"][0]["changes"]]


def test_a_history_in_format_1_is_still_read(project):
    """format-1.sql is the dump of three runs of this model, on `line(seed=k)` with these kinds. Never regenerate it."""
    (project.folder / "history").mkdir()
    with closing(sqlite3.connect(project.folder / "history/history.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    frame = project.line(slope=3, seed=9).assign(kind=["a", "b"] * 30, z=range(60))
    done = project.run(frame, "y ~ x + poly(z, 2) + kind", history="history", formats=["html", "json"])
    page = (project.out / "report.html").read_text(encoding="utf-8")
    assert done.status == 0 and "coefficient" in changes(done)
    assert "The last model predicts" in page and "Over 4 runs" in page


def test_a_rehearsal_in_a_format_1_history_has_used_up_no_change(project):
    (project.folder / "history").mkdir()
    with closing(sqlite3.connect(project.folder / "history/history.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
        db.executescript(
            "UPDATE runs SET settled = id < 3;"
            "UPDATE runs SET snapshot = json_set(snapshot, '$.coefficients.x[0]', 1.0) WHERE id = 2"
        )
        before = db.execute("SELECT id, created, verdict, coefficients, snapshot FROM runs").fetchall()
        frame = project.line(seed=9).assign(kind=["a", "b"] * 30, z=range(60))
        runs = [project.run(frame, "y ~ x + poly(z, 2) + kind", history="history") for _ in range(2)]
        assert ["coefficient" in changes(done) for done in runs] == [True, False]
        assert db.execute("SELECT id, created, verdict, coefficients, snapshot FROM runs").fetchall()[:3] == before


def test_a_snapshot_may_have_further_keys(project):
    project.run(history="history")
    with closing(sqlite3.connect(project.folder / "history/history.sqlite")) as db:
        db.executescript("""UPDATE runs SET snapshot = json_set(snapshot, '$.further', json('[{"x": 1}]'))""")
    assert "coefficient" in changes(project.run(project.line(5), history="history"))


def test_a_rehearsal_is_set_against_the_last_real_run_and_leaves_no_trace(project):
    def told(slope, real):
        return "coefficient" in changes(reportgen.run(project.write(project.line(slope), history="h"), email=real))

    assert [told(2, False), told(9, False), told(2, True)] == [False, True, False]
    assert [told(5, False), told(5.01, False), told(5.02, True), told(5.02, True)] == [True, True, True, False]
    assert [told(9, False), told(5, True)] == [True, False]


def test_groups_keep_their_own_histories(project):
    project.run(project.shops("a", "b"), by="shop", history="history")
    frame = project.shops("a", "b")
    frame.loc[frame.shop == "b", "y"] *= 2
    project.run(frame, by="shop", history="history")
    assert [bool(project.results(name)["models"][0]["changes"]) for name in "ab"] == [False, True]


def test_configs_that_share_a_folder_do_not_mix(project):
    project.run(history="history")
    other = project.write(project.line(slope=9), history="history").rename(project.folder / "other.yaml")
    assert changes(reportgen.run(other)) == []


def test_a_failed_run_is_recorded_but_is_no_baseline(project):
    runs = [project.run(frame, history="history") for frame in (None, project.line(rows=1), project.line(slope=5))]
    assert changes(runs[1]) == ["verdict"] and {"verdict", "coefficient"} <= set(changes(runs[2]))


def test_a_rerun_after_a_failure_or_a_preview_tells_the_same_news(project, inbox, monkeypatch):
    def told(day, slope, **keys):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86_400))
        return "coefficient" in changes(project.run(project.line(slope), history="h", email=inbox.settings(**keys)))

    refused = {"to": ["gone@example.org"]}
    assert [told(1, 2), told(8, 5, **refused), told(9, 5), told(9, 5)] == [False, True, True, False]
    assert [told(15, 8, preview=True), told(15, 8), told(15, 8)] == [True, True, False]
    assert [told(22, 2, **refused), told(29, 2.01, **refused), told(36, 2), told(43, 2)] == [True, True, True, False]


def test_the_overview_says_what_changed(project):
    project.run(project.shops("a", "b"), by="shop", history="history")
    project.run(project.shops("a", "c", "b"), by="shop", history="history")
    page = (project.out / "index.html").read_text(encoding="utf-8")
    assert page.index(">shop b<") < page.index("The coefficient of x rose") < page.index(">shop a<")


def test_a_crash_while_recording_leaves_the_earlier_runs(project):
    project.run(history="history")
    crash = (
        "import os, sqlite3; db = sqlite3.connect('history/history.sqlite'); db.execute('PRAGMA cache_size = 1'); "
        "db.execute('UPDATE runs SET snapshot = zeroblob(1000000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", crash], cwd=project.folder, check=True)
    assert (project.folder / "history/history.sqlite-journal").exists()
    assert "coefficient" in changes(project.run(project.line(slope=5), history="history"))


def test_concurrent_runs_lose_no_record(tmp_path):
    def record(report):
        with closing(Store(tmp_path, report, date.max)) as store:
            for _ in range(10):
                store.record("", {"m": ENTRY})
            return len(store.past("", "m").recent)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(record, "abcd")) == [10] * 4


def test_a_long_history_is_read_only_in_part_and_stays_strict_json(tmp_path):
    with closing(Store(tmp_path, "r", date.max)) as store, closing(sqlite3.connect(tmp_path / "history.sqlite")) as db:
        store.record("", {f"m{k}": ENTRY for k in range(500)})
        with db:
            db.execute("UPDATE runs SET model = 'm'")
        assert len(store.past("", "m").recent) == 59
        assert json.loads(db.execute("SELECT coefficients FROM runs").fetchone()[0]) == {"x": [1.0, None, None]}


@pytest.mark.parametrize("fault", ["damaged", "later"])
def test_a_history_that_cannot_be_read_is_left_alone_and_loses_no_report(project, fault):
    project.run(history="history")
    path = project.folder / "history/history.sqlite"
    if fault == "damaged":
        path.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    done = project.run(project.line(rows=70), history="history")
    assert done.status == 1 and fault in done.failures[0] and path.read_bytes() == before
    assert project.results()["models"][0]["fit"]["n"] == 70

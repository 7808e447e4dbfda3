import logging
import re
import signal
import time
from contextlib import suppress
from urllib.parse import unquote

import pandas as pd
import psutil
import pytest
from PIL import Image
from pypdf import PdfReader

import reportgen

MANY = [f"s{k:03d}" for k in range(24)]  # more than a run has in hand at one time


@pytest.fixture
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(2, 1, local_directory=tmp_path_factory.mktemp("dask"), **options) as cluster:
        yield cluster


def ends(process):
    """An orphan stays a zombie where the first process reaps none, as in a container."""
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True


def test_the_index_puts_the_worst_first_and_links_to_each_report(project):
    frame = pd.concat(
        [
            project.line().assign(shop="a #1"),
            project.line(curve=1).assign(shop="bent"),
            project.line(rows=1).assign(shop="<tiny>"),
            project.line(rows=7).assign(shop=None),
        ]
    )
    done = project.run(frame, by="shop", formats=["html", "pdf", "json"])
    assert done.status == 1 and len(done.failures) == 1 and "<tiny>" in done.failures[0]
    assert done.to_dict() == project.results() and done.to_dict()["rows_without_group"] == 7
    page = (project.out / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="([^"]+)">([^<]+)</a>', page)
    assert [name for _, name in links] == ["&lt;tiny&gt;", "bent", "shop a #1"]
    assert all((project.out / unquote(link)).exists() for link, _ in links)
    assert "7 rows" in page and "Each extra unit of x" in page
    text = PdfReader(project.out / "index.pdf").pages[0].extract_text()
    assert text.index("<tiny>") < text.index("bent") < text.index("a #1")


def test_a_group_gets_what_its_rows_alone_would(project):
    project.run(project.shops("a", "b", "c"), by="shop")
    alone = reportgen.diagnose("y ~ x", project.line(2)).coefficients
    found = project.results("b")["models"][0]
    assert [c["se"] for c in found["coefficients"]] == pytest.approx(alone.se.tolist())
    assert found["rows"]["read"] == 60


def test_a_group_past_the_time_limit_is_reported(project):
    done = project.run(project.shops("a"), by="shop", time_limit=0.001, formats=["html", "json"])
    [group] = project.results()["groups"]
    assert done.status == 1 and group["verdict"] == "error" and "time limit" in group["error"]
    assert "time limit" in (project.out / "index.html").read_text(encoding="utf-8")


def test_a_killed_worker_loses_at_most_one_group(project, inbox):
    with project.midway(inbox, "--jobs", 2, frame=project.shops(*MANY)) as run:
        psutil.Process(run.pid).children()[0].kill()
        inbox.speak.set()
        errors = run.communicate()[1]
    lost = [group["group"] for group in project.results()["groups"] if not group["files"]]
    assert len(project.results()["groups"]) == len(MANY) == len(inbox.mail) + len(lost)
    assert run.returncode == len(lost) <= 1 and all(name in errors and "killed" in errors for name in lost)


def test_a_worker_that_hangs_loses_one_group(project, inbox):
    with project.midway(inbox, "--jobs", 1, frame=project.shops(*MANY[:6]), time_limit=5) as run:
        psutil.Process(run.pid).children()[0].suspend()
        inbox.speak.set()
        errors = run.communicate()[1]
    assert run.returncode == 1 and errors.count("time limit") == 1 and len(inbox.mail) == 5


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_whole_files_and_no_worker(project, inbox, stop):
    with project.midway(inbox, "--jobs", 2, frame=project.shops(*MANY)) as run:
        workers = psutil.Process(run.pid).children()
        run.send_signal(stop)
        inbox.speak.set()
        log, errors = run.communicate()
    assert workers and all(map(ends, workers))
    written = list(project.out.glob("*/results.json"))
    assert written and all(project.results(path.parent.name)["models"] for path in written)
    if stop != signal.SIGKILL:
        assert run.returncode == 128 + stop and stop.name in errors and not list(project.out.rglob("*.part"))
        assert "Stopped: 1 report written (1 pass), 1 mail sent" in log.splitlines()[-1]
    assert project.run().status == 0  # the lock went with it


def test_dask_needs_no_shared_disk_and_survives_a_killed_worker(project, inbox, cluster):
    Image.new("RGB", (8, 8)).save(project.folder / "logo.png")
    (project.folder / "theme").mkdir()
    (project.folder / "theme/custom.css").write_text("h1 { color: #123456 }")
    style = {"logo": "logo.png", "templates": "theme"}
    keys = {"frame": project.shops(*MANY[:8]), "formats": ["html", "json"], "style": style}
    with project.midway(inbox, "--scheduler", cluster.scheduler_address, **keys) as run:
        (project.folder / "data.csv").unlink()
        (project.folder / "theme/custom.css").write_text("")
        psutil.Process(cluster.workers[0].pid).kill()
        inbox.speak.set()
        errors = run.communicate(timeout=120)[1]
    assert run.returncode == 0, errors
    slopes = [project.results(name)["models"][0]["coefficients"][1]["estimate"] for name in MANY[:8]]
    assert pd.Series(slopes).diff().dropna().tolist() == pytest.approx([1] * 7)
    page = (project.out / "s007/report.html").read_text(encoding="utf-8")
    assert "#123456" in page and 'class="logo"' in page


def test_a_rerun_lists_and_mails_only_todays_groups_and_deletes_nothing(project, inbox):
    settings = inbox.settings(to={"a": ["a@example.org"], "b": ["b@example.org"]})
    project.run(project.shops("a", "b"), by="shop", email=settings)
    (project.out / "a/notes.txt").write_text("mine")
    before = set(project.out.rglob("*"))
    inbox.mail.clear()
    done = project.run(project.shops("a", rows=70), by="shop", email=settings)
    assert done.status == 0 and done.warnings == ('email.to names "b", which is not a group today.',)
    assert [group["group"] for group in project.results()["groups"]] == ["a"] and inbox.recipients == ["a@example.org"]
    assert set(project.out.rglob("*")) == before and ">b<" not in (project.out / "index.html").read_text("utf-8")


def test_no_file_of_a_group_names_another(project):
    frame = project.shops("acme", "zenith")
    frame["who"] = frame.shop + pd.Series(range(120), frame.index).astype(str)
    frame["kind"] = frame.shop + pd.Series(["-a", "-b"] * 60, frame.index)
    model = {"formula": "y ~ x + kind", "omit": ["acme3", "zenith70"], "where": 'shop != "zenith" or x > 2'}
    keys = {"label": "who", "history": "history", "columns": {"kind": {"reference": "zenith-b"}}}
    for _ in range(2):
        assert project.run(frame, model, ["html", "pdf", "json", "csv"], by="shop", **keys).status == 0
    folder = project.out / "acme"
    printed = "".join(page.extract_text() for page in PdfReader(folder / "report.pdf").pages)
    assert "acme" in printed and "zenith" not in printed
    assert not [path.name for path in folder.glob("*.*") if b"zenith" in path.read_bytes()]


def test_a_group_that_cannot_be_written_spares_the_others(project):
    project.out.mkdir()
    (project.out / "a").write_text("mine")
    done = project.run(project.shops("a", "b"), by="shop")
    assert [group.verdict for group in done.groups] == ["error", "pass"] and len(done.failures) == 1
    assert (project.out / "a").read_text() == "mine"


def test_fail_on_looks_at_every_group(project):
    frame = pd.concat([project.shops("a"), project.line(curve=1).assign(shop="bent")])
    assert [project.run(rows, by="shop", fail_on="fail").status for rows in (frame[:60], frame)] == [0, 3]


def test_a_second_run_cannot_interleave_with_the_first(project, inbox):
    with project.midway(inbox, frame=project.shops("a", "b")):
        second = project.command("run", project.config)
    assert second.returncode == 1 and "Another run" in second.stderr and "0 reports written" in second.stdout


def test_a_cluster_that_goes_away_fails_the_rest_at_once(project, inbox, cluster):
    with project.midway(inbox, "--scheduler", cluster.scheduler_address, frame=project.shops(*MANY)) as run:
        cluster.close()
        inbox.speak.set()
        errors = run.communicate(timeout=120)[1]
    assert run.returncode == 1 and "gives no answer" in errors and "Traceback" not in errors, errors[:2000]
    verdicts = [group["verdict"] for group in project.results()["groups"]]
    assert len(verdicts) == len(MANY) and {"pass", "error"} <= set(verdicts)
    assert "gives no answer" in (project.out / "index.html").read_text(encoding="utf-8")


def test_the_api_leaves_dasks_log_as_it_was(project, cluster):
    log = logging.getLogger("distributed.client")
    before = (log.disabled, list(log.filters))
    assert reportgen.run(project.write(), scheduler=cluster.scheduler_address).status == 0
    assert (log.disabled, log.filters) == before


def test_a_single_report_and_the_time_limit_on_dask(project, cluster):
    config = project.write(formats=["html", "pdf", "json"])
    for name, options in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
        done = project.command("run", config, "-o", name, *options, env={"SOURCE_DATE_EPOCH": "1700000000"})
        assert done.returncode == 0, done.stderr
    assert (project.folder / "here/report.pdf").read_bytes() == (project.folder / "there/report.pdf").read_bytes()
    config = project.write(project.shops("a"), by="shop", time_limit=0.001)
    assert "time limit" in project.command("run", config, "--scheduler", cluster.scheduler_address).stderr

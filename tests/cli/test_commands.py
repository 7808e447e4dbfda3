import json
import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

import reportgen
from reportgen.config.load import load_config

STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d "
CONFIGS = Path(__file__).parents[2] / "configs"


def test_a_log_has_timestamps_verdicts_paths_and_a_last_line(project):
    done = project.command("run", project.write(), "--formats", "json,csv", "--output", "elsewhere/{date}")
    lines = done.stdout.splitlines()
    assert done.returncode == 0 and not done.stderr and all(re.match(STAMP, line) for line in lines)
    [written] = project.folder.glob("elsewhere/20*/y.rows.csv")
    assert "y: pass" in done.stdout and str(written.relative_to(project.folder)) in done.stdout
    assert "1 report written (1 pass), 0 mails sent, 0 failed" in lines[-1]
    assert project.command("run", project.config, "--quiet").stdout == ""


def test_a_terminal_gets_a_live_display(project):
    ours, theirs = pty.openpty()
    shown = b""
    with project.start("run", project.write(), stdout=theirs, stderr=theirs, env={"TERM": "xterm"}) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert run.returncode == 0 and b"Reading the data" in shown and b"Finished" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l") and not re.search(STAMP, shown.decode())


def test_a_closed_log_loses_no_report(project):
    with project.start("run", project.write()) as run:
        run.stdout.close()
    assert run.returncode == 0 and project.results()["verdict"] == "pass"
    assert project.command("run", project.config, preexec_fn=lambda: os.closerange(1, 3)).returncode == 0


def test_a_failed_model_spares_the_others_and_outranks_fail_on(project):
    frame = project.line(curve=2).assign(flat=1)
    assert project.command("run", project.write(frame, fail_on="warn")).returncode == 3
    done = project.command("run", project.write(frame, [{"formula": "flat ~ x"}, {"formula": "y ~ x"}], fail_on="warn"))
    assert done.returncode == 1 and "flat" in done.stderr
    assert [model["verdict"] for model in project.results()["models"]] == ["error", "fail"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", "config.yaml"], '"x"'),
        (["check", "config.yaml"], '"x"'),
        (["run", "config.yaml", "--formats", "htlm"], '"html"'),
        (["run", "config.yaml", "--jobs", "0"], "--jobs"),
        (["init", "absent.csv"], "absent.csv"),
        ([], "COMMAND"),
    ],
)
def test_what_cannot_be_used_is_status_2_and_writes_nothing(project, arguments, words):
    project.write(model="y ~ X1 + xx", history="history")
    done = project.command(*arguments)
    assert done.returncode == 2 and words in done.stderr
    assert sorted(path.name for path in project.folder.iterdir()) == ["config.yaml", "data.csv"]


def test_several_configs_each_get_a_folder_and_a_bad_one_spares_the_rest(project):
    shutil.copy(project.write(), project.folder / "second.yaml")
    done = project.command("run", "absent.yaml", "config.yaml", "second.yaml", "--output", "out")
    assert done.returncode == 1 and project.results("config") == project.results("second")
    assert "2 reports written" in done.stdout and "1 failed" in done.stdout
    clash = project.command("run", "config.yaml", "second.yaml")
    assert clash.returncode == 1 and "own output.dir" in clash.stderr


def test_configs_of_one_name_each_get_a_folder(project):
    for client in ("acme", "zenith"):
        (project.folder / client).mkdir()
        shutil.copy(project.write(data="../data.csv", title=client), project.folder / client)
    assert project.command("run", "acme/config.yaml", "zenith/config.yaml", "--output", "out").returncode == 0
    assert [project.results(f"{client}/config")["title"] for client in ("acme", "zenith")] == ["acme", "zenith"]


@pytest.mark.parametrize("call", ["work()", "thread = threading.Thread(target=work); thread.start(); thread.join()"])
def test_a_script_needs_no_main_guard_and_may_run_twice_from_any_thread(project, inbox, call):
    project.write(project.shops("a", "b"), by="shop", history="history", email=inbox.settings())
    script = project.folder / "script.py"
    script.write_text(
        "import threading, psutil, reportgen\n"
        "def work():\n"
        "    print([reportgen.run('config.yaml', resend=True).sent for _ in 'ab'], psutil.Process().children())\n"
        f"{call}\n"
    )
    done = subprocess.run([sys.executable, script], cwd=project.folder, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("[2, 2] []\n", "")


def test_init_check_and_schema(project):
    project.write()
    project.config.write_text(project.command("init", "data.csv", "--formula", "y ~ x").stdout, encoding="utf-8")
    done = project.command("check", "config.yaml")
    assert done.returncode == 0 and "60 rows" in done.stdout and not project.out.exists()
    assert "models" in json.loads(project.command("schema").stdout)["properties"]


def test_check_names_groups_with_no_recipient_and_sends_nothing(project, inbox):
    settings = inbox.settings(to={"leeds": ["a@example.org"], "yorck": ["b@example.org"]})
    done = project.command("check", project.write(project.shops("leeds", "york"), by="shop", email=settings))
    assert done.returncode == 2 and 'Did you mean "york"' in done.stderr and not inbox.mail


def test_check_finds_an_output_folder_that_cannot_be_made(project):
    done = project.command("check", project.write(output={"dir": "data.csv/out"}))
    assert done.returncode == 2 and "output.dir" in done.stderr and "cannot be written" in done.stderr


def test_no_email_needs_no_password(project, inbox):
    config = project.write(email=inbox.settings({"user": "u", "password": "${UNSET_PASSWORD}"}))
    assert project.command("run", config).returncode == 2
    assert project.command("run", config, "--no-email").returncode == 0 and not inbox.mail


def test_the_bytes_do_not_depend_on_the_number_of_workers(project):
    config = project.write(model=[{"formula": "y ~ x"}, {"formula": "y ~ log(x)"}], formats=["html", "pdf", "json"])
    for jobs in "12":
        project.command("run", config, "-j", jobs, "-o", jobs, env={"SOURCE_DATE_EPOCH": "1700000000"})
    for name in ("report.html", "report.pdf", "results.json"):
        assert (project.folder / "1" / name).read_bytes() == (project.folder / "2" / name).read_bytes()


def test_help_loads_no_heavy_library(project):
    done = project.command("--version", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert reportgen.__version__ in done.stdout and "argparse" in done.stderr
    assert not re.search(r"\| +(numpy|pandas|rich|yaml|jinja2)$", done.stderr, re.MULTILINE)


def test_json_alone_loads_no_drawing_code(project):
    script = f"import sys, reportgen; reportgen.run({str(project.write())!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded and not {"matplotlib", "weasyprint", "jinja2"} & set(loaded)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_the_configs_to_copy_are_valid(path, monkeypatch):
    monkeypatch.setenv("SMTP_PASSWORD", "x")
    monkeypatch.setenv("CLIENT_SECRET", "x")
    monkeypatch.setenv("DATABASE_URL", "sqlite://")
    assert len(load_config(path).models) == len(yaml.safe_load(path.read_text(encoding="utf-8"))["models"])

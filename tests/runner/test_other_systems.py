"""What Windows and macOS do differently, brought about on this system. Neither is really run."""

import ntpath
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace
from typing import get_args

import pytest

from reportgen.cli import commands
from reportgen.config.settings import Format


def test_the_history_and_the_delivery_log_may_be_on_another_drive(project, inbox, monkeypatch):
    windows = SimpleNamespace(relpath=lambda path, start: ntpath.relpath(f"C:{path}", f"D:{start}"))
    monkeypatch.setattr("reportgen.runner.invocation.os", SimpleNamespace(path=windows, environ={}))
    runs = [project.run(project.line(slope), history="h", email=inbox.settings()) for slope in (2, 5, 5)]
    assert [(run.status, run.sent) for run in runs] == [(0, 1), (0, 1), (0, 0)] and runs[1].to_dict()["models"][0][
        "changes"
    ]
    with closing(sqlite3.connect(project.folder / "h/history.sqlite")) as history:
        assert history.execute("select distinct report from runs").fetchall() == [(str(project.config.resolve()),)]


def test_configs_of_one_name_on_several_drives_each_get_a_folder(monkeypatch):
    monkeypatch.setattr(commands, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(commands, "Path", PureWindowsPath)
    configs = [PureWindowsPath(folder, "r.yaml") for folder in (r"C:\a", r"D:\a", r"\\nas\team\a")]
    assert commands._folder_names(configs) == [r"C\a\r", r"D\a\r", r"nas-team\a\r"]


@pytest.mark.parametrize("group", ["", "a"])
def test_without_pango_the_other_formats_are_written_and_each_system_gets_advice(project, group):
    (project.folder / "sitecustomize.py").write_text(
        "import cffi\ndef absent(self, name, *flags): raise OSError(name)\ncffi.FFI.dlopen = absent\n"
    )
    config = project.write(project.shops("a"), formats=get_args(Format), by="shop" if group else None)
    done = project.command("run", config, env={"PYTHONPATH": os.pathsep.join([str(project.folder), *sys.path])})
    written = {path.suffix[1:] for path in (project.out / group).iterdir() if path.suffix}
    assert done.returncode == 1 and written == set(get_args(Format)) - {"pdf"}
    assert (project.out / "index.html").exists() == bool(group)
    advice = ("docx", "apt-get", "DYLD_FALLBACK_LIBRARY_PATH", "WEASYPRINT_DLL_DIRECTORIES")
    assert done.stderr and all(word in line for line in done.stderr.splitlines() for word in advice)

import errno
import resource
from pathlib import Path

import pytest

from reportgen.core.errors import DeliveryError
from reportgen.deliver.files import locked, write_report


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_write_that_runs_out_of_room_keeps_the_last_report(project):
    project.run(formats=["json", "csv"])
    before = contents(project.out)
    config = project.write(project.line(rows=3000), formats=["json", "csv"])
    done = project.command("run", config, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2))
    assert done.returncode == 1 and "full" in done.stderr and "y.rows.csv" in done.stderr
    assert contents(project.out) == before


def test_only_our_own_unchanged_leftovers_are_removed(tmp_path):
    write_report(tmp_path, {"figures/old.png": b"1", "figures/edited.png": b"2", "m.rows.csv": b"3"}, (".png", ".csv"))
    (tmp_path / "figures/edited.png").write_bytes(b"mine")
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    write_report(tmp_path, {"results.json": b"{}"}, (".json",))
    assert (tmp_path / "figures/old.png").exists()
    write_report(tmp_path, {"figures/new.png": b"4"}, (".png",))
    assert sorted(path.name for path in (tmp_path / "figures").iterdir()) == ["edited.png", "mine.png", "new.png"]
    assert (tmp_path / "m.rows.csv").exists()


def test_a_file_that_was_not_made_today_is_not_left_to_pass_for_todays(project):
    project.run(formats=["json", "csv"])
    assert (project.out / "y.rows.csv").exists()
    assert project.run(project.line(rows=1), formats=["json", "csv"]).status == 1
    assert not (project.out / "y.rows.csv").exists()


def test_two_runs_cannot_share_a_folder(project):
    with locked(project.out):
        done = project.command("run", project.write())
        assert done.returncode == 1 and "Another run" in done.stderr and not (project.out / "results.json").exists()
    assert project.run().status == 0


def test_a_file_in_the_folders_place_is_named(project):
    project.out.write_text("mine")
    with pytest.raises(DeliveryError, match="out"):
        project.run()
    assert project.out.read_text() == "mine"


@pytest.mark.parametrize("held", ["report.html", "report.pdf", "figures/a.png"])
def test_a_file_that_a_viewer_holds_leaves_the_last_report_whole(tmp_path, monkeypatch, held):
    write_report(tmp_path, dict.fromkeys(["report.html", "report.pdf", "figures/a.png"], b"old"), (".png",))
    before, replace = contents(tmp_path), Path.replace

    def as_on_windows(source, target):
        if target == tmp_path / held:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    new = dict.fromkeys(["results.json", "report.html", "report.pdf", "figures/a.png"], b"new")
    with monkeypatch.context() as patch, pytest.raises(DeliveryError, match=f"{held}.*open in another program"):
        patch.setattr(Path, "replace", as_on_windows)
        write_report(tmp_path, new, (".png",))
    assert contents(tmp_path) == before
    write_report(tmp_path, new, (".png",))
    assert {name: text for name, text in contents(tmp_path).items() if name != ".reportgen-files"} == new

"""What holds for every format, and that a new one takes one file and one line."""

import email
import email.policy
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from reportgen.config.settings import Format
from reportgen.formats.writer import writers

CHECKOUT = Path(__file__).parents[2]
NEW_FORMAT = """
from reportgen.formats.writer import Writer, Written

class Text(Writer):
    file, media_type, needs_pictures, linked = "report.txt", "text/plain", True, True
    attached, in_overview = "always", "if asked"

    def extract(self, result):
        return result.analysis.fit.n

    def write(self, document, extracts):
        drawn = bool(document.all_pictures[0].png)
        return Written({self.file: f"{document.group} {document.models[0].name} {extracts} {drawn}".encode()})

    def overview(self, overview):
        return Written({"index.txt": overview.tally.encode()})

WRITER = Text()
"""


def imported_by(code):
    return set(
        subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True).split()
    )


def test_the_traits_can_be_asked_before_any_slow_import():
    loaded = imported_by("from reportgen.formats.writer import writers; writers()")
    assert {f"reportgen.formats.{name}" for name in get_args(Format)} <= loaded
    assert not loaded & {"docx", "xlsxwriter", "markdown_it"}
    assert not loaded & {"numpy", "pyarrow", "jinja2", "weasyprint", "matplotlib", "reportgen.report.document"}


def test_the_printer_needs_no_numpy():
    assert "numpy" not in imported_by("import reportgen.formats.templates, reportgen.report.outline")


def test_a_report_loads_no_library_for_what_it_does_not_use(project):
    loaded = imported_by(f"import reportgen; reportgen.run({str(project.write(formats=['html']))!r}, jobs=1)")
    assert "jinja2" in loaded and not loaded & {"docx", "xlsxwriter", "markdown_it", "resvg_py"}


@pytest.mark.parametrize("name", get_args(Format))
def test_a_format_alone_writes_what_its_traits_say(project, name):
    [writer] = writers([name])
    done = project.run(project.shops("a"), by="shop", formats=[name])
    [group] = done.groups
    assert done.status == 0 and group.files == (writer.file.replace("MODEL", "y"),)
    assert (project.out / "a/figures").exists() == writer.needs_pictures
    assert any(project.out.glob(f"*{writer.suffix}")) == (writer.in_overview != "never")
    assert (f'href="a/{writer.file}"' in (project.out / "index.html").read_text(encoding="utf-8")) == writer.linked


def test_a_run_names_no_format():
    sources = [path for layer in ("cli", "runner", "deliver") for path in CHECKOUT.glob(f"reportgen/{layer}/*.py")]
    named = re.compile(rf'"(\w*\.)?({"|".join(get_args(Format))})"')
    lines = [line for path in sources for line in path.read_text(encoding="utf-8").splitlines()]
    assert lines and [line for line in lines if named.search(line) and "subtype=" not in line] == []


def test_a_new_format_is_one_file_and_one_line(project, inbox):
    copy = project.folder / "copy"
    for folder in ("reportgen", "templates"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    (copy / "reportgen/formats/txt.py").write_text(NEW_FORMAT)
    settings = copy / "reportgen/config/settings.py"
    settings.write_text(settings.read_text("utf-8").replace("Format = Literal[", 'Format = Literal["txt", '), "utf-8")
    config = project.write(project.shops("a"), by="shop", formats=["txt"], email=inbox.settings(preview=True))
    done = project.command("run", config, env={"PYTHONPATH": str(copy)})
    assert done.returncode == 0, done.stderr
    assert (project.out / "a/report.txt").read_text() == "shop: a y {'y': 60} True"
    assert (project.out / "index.txt").read_text() == "1 firm"
    assert 'href="a/report.txt"' in (project.out / "index.html").read_text(encoding="utf-8")
    preview = email.message_from_bytes((project.out / "a/preview.eml").read_bytes(), policy=email.policy.default)
    assert [part.get_content_type() for part in preview.iter_attachments()] == ["text/plain"]

"""The package as a user gets it: built through an sdist, installed elsewhere, and run away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installed_wheel_finds_its_templates_and_writes_a_report(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"))
    shipped = {path.name for path in (site / "reportgen/templates").iterdir()}
    assert shipped == {path.name for path in (CHECKOUT / "templates").iterdir()}
    assert (site / "reportgen/py.typed").exists()

    # A mark in the installed template shows that neither the checkout's code nor its templates wrote the page.
    base = site / "reportgen/templates/base.html"
    base.write_text(base.read_text("utf-8").replace("</body>", "<p>from the wheel</p></body>"), "utf-8")
    work.mkdir()
    (work / "d.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + (x * x) % 5}\n" for x in range(-15, 16)))
    (work / "c.yaml").write_text("data: d.csv\nmodels: [{formula: y ~ x}]\n")
    run(site / "bin/reportgen", "run", "c.yaml", cwd=work, env=os.environ | {"PYTHONPATH": str(site)})

    assert "from the wheel" in (work / "out/report.html").read_text("utf-8")
    assert (work / "out/report.pdf").read_bytes().startswith(b"%PDF")
    (model,) = json.loads((work / "out/results.json").read_text("utf-8"))["models"]
    assert model["coefficients"][1]["estimate"] == pytest.approx(2)

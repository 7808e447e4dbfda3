"""The tutorial's commands, run by a shell as they are printed, give what it says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from pypdf import PdfReader

DOCS = Path(__file__).parents[1] / "docs"
TEXT = (DOCS / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TEXT, re.DOTALL)


def test_the_rows_shown_are_the_workbooks():
    rows = pd.read_excel(DOCS / "shops.xlsx", engine="openpyxl")
    assert f"{len(rows)} shops" in TEXT
    assert all(f"| {' | '.join(map(str, row))} |" in TEXT for row in (rows.columns, *rows[:3].values))


def test_from_the_spreadsheet_to_a_sent_report(project, inbox):
    def shell(commands):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        commands = commands.replace("your password", "right-secret")
        return subprocess.check_output(["sh", "-ec", commands], cwd=project.folder, env=env, encoding="utf-8")

    (init, run, preview, send), (shown, own, email) = blocks("sh"), blocks("yaml")
    shutil.copy(DOCS / "shops.xlsx", project.folder)
    shell(init)
    config = project.folder / "report.yaml"
    printed = config.read_text(encoding="utf-8")
    assert yaml.safe_load(printed) == yaml.safe_load(shown)

    shell(run)
    [model] = project.results()["models"]
    [answer] = model["answers"]
    [unadjusted] = [
        one for one in answer["alternatives"] if "floor_area" not in one["model"].get("formula", "floor_area")
    ]
    estimate, low, high, wrong = (
        f"${round(figure, -2):,.0f}"
        for figure in (answer["estimate"], answer["low"], answer["high"], unadjusted["estimate"])
    )
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(project.out / "report.pdf").pages]
    said = [f"{estimate} higher for {answer['change']}", f"{low} to {high}", "Firm answer"]
    assert [one for one in said if one not in TEXT or one not in pages[0]] == []
    assert f"would be {wrong}" in TEXT and "Sound" in pages[1]

    printed = yaml.safe_dump(yaml.safe_load(printed) | yaml.safe_load(own))
    email = email.replace("host: smtp.example.org", f"host: 127.0.0.1, port: {inbox.port}, security: none")
    config.write_text(printed + email, encoding="utf-8")
    shell(preview)
    assert (project.out / "preview.eml").exists() and not inbox.mail

    config.write_text(printed + email.replace("  preview: true\n", ""), encoding="utf-8")
    in_the_same_shell = preview.splitlines()[0] + "\n"
    log = shell(in_the_same_shell + send + send)
    [(to, message)] = inbox.mail
    assert re.search("The log says `(.*?)`", TEXT)[1] in log and to == ["team@example.org"]
    body = " ".join(message.get_body(["plain"]).get_content().split())
    assert estimate in body and "Does advertising pay?" in body and "more than they cost" in body
    assert (project.out / "report.docx").exists()
    assert [file.get_content_type() for file in message.iter_attachments()] == ["application/pdf"]

"""The schedulers' recipes, run by their own shells."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RECIPES = Path(__file__).parents[2] / "configs/schedulers"
PASSWORD = "two  words $HOME `id` \\ 'and\" #*%"


@pytest.fixture
def folder(project, inbox):
    """The server notes the password and refuses it, so the run fails."""
    login = {"user": "reports", "password": "${SMTP_PASSWORD}"}
    project.write(email=inbox.settings(login)).rename(project.folder / "per-group.yaml")
    for path in (project.folder / ".venv/bin/reportgen", project.folder / ".venv/Scripts/reportgen.exe"):
        path.parent.mkdir(parents=True)
        path.symlink_to(Path(sys.executable).with_name("reportgen"))
    return project.folder


def test_cron_passes_the_password_as_it_is(folder, inbox):
    line = (RECIPES / "crontab").read_text().splitlines()[-1]
    assert "%" not in line  # which cron takes for a line break
    command = ["sh", "-c", line.split(maxsplit=5)[5].replace("/srv/reports", str(folder))]
    assert subprocess.run(command, capture_output=True).returncode and not (folder / "out").exists()
    (folder / "smtp-password").write_text(f"{PASSWORD}\n")
    done = subprocess.run(command, capture_output=True, text=True)
    assert set(inbox.logins) == {PASSWORD} and done.returncode == 1 and "refused the login" in done.stderr
    assert "1 report written" in (folder / "reportgen.log").read_text()


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_the_scheduled_task_passes_on_the_password_the_log_and_the_status(folder, inbox):
    script = shutil.copy(RECIPES / "run-reports.ps1", folder)
    credential = "[pscredential]::new('smtp', (ConvertTo-SecureString (Read-Host) -AsPlainText))"
    save = f"{credential} | Export-Clixml smtp-password.xml"
    subprocess.run(["pwsh", "-NoProfile", "-Command", save], cwd=folder, input=f"{PASSWORD}\n".encode(), check=True)
    done = subprocess.run(["pwsh", "-NoProfile", "-NonInteractive", "-File", script])
    log = (folder / "reportgen.log").read_text(encoding="utf-8")
    assert set(inbox.logins) == {PASSWORD} and done.returncode == 1
    assert "refused the login" in log and "1 report written" in log

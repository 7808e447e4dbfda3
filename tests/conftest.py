"""A folder with data and a config, run as a user would run it, and a real mail server on loopback."""

import asyncio
import email
import email.policy
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen

pytest_plugins = ["tests.built_reports"]


class Project:
    def __init__(self, folder):
        self.folder, self.out, self.config = folder, folder / "out", folder / "config.yaml"

    @staticmethod
    def line(slope=2.0, rows=60, seed=0, curve=0.0):
        rng = np.random.default_rng(seed)
        x = rng.uniform(1, 9, rows)
        return pd.DataFrame({"x": x, "y": 10 + slope * x + curve * (x - 5) ** 2 + rng.normal(size=rows)})

    def shops(self, *names, rows=60):
        """Shop k has a slope of k + 1."""
        return pd.concat(self.line(k + 1, rows).assign(shop=name) for k, name in enumerate(names))

    def write(self, frame=None, model="y ~ x", formats=("json",), **keys):
        (self.line() if frame is None else frame).to_csv(self.folder / "data.csv", index=False)
        models = model if isinstance(model, list) else [{"formula": model} if isinstance(model, str) else model]
        config = {"data": "data.csv", "models": models, "output": {"dir": "out", "formats": list(formats)}} | keys
        self.config.write_text(yaml.safe_dump(config, allow_unicode=True), encoding="utf-8")
        return self.config

    def run(self, *arguments, **keys):
        return reportgen.run(self.write(*arguments, **keys))

    def start(self, *arguments, env=None, **options):
        command = [Path(sys.executable).with_name("reportgen"), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), text=True, **pipes | options)

    def command(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, errors = process.communicate(timeout=120)
        assert "Traceback" not in errors
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def results(self, group=""):
        return json.loads((self.out / group / "results.json").read_text(encoding="utf-8"))

    @contextmanager
    def midway(self, inbox, *arguments, email=(), **keys):
        """A batch of `keys`, held at its first mail until `inbox.speak` is set: no test races it to its end."""
        inbox.replies["DATA"] = [inbox.SILENCE]
        settings = inbox.settings({"timeout": 600}, **dict(email))
        with self.start("run", self.write(by="shop", email=settings, **keys), *arguments) as run:
            try:
                while not inbox.mail:
                    assert run.poll() is None, run.communicate()
                    time.sleep(0.005)
                yield run
            finally:
                run.kill()


class Inbox:
    """Refuses addresses that start with "gone". `replies` holds answers to give once each: by address, DATA or AUTH.

    SILENCE is no answer, until `speak` is set, and HANG_UP is none at all. After DATA the mail is kept all the same.
    """

    SILENCE, HANG_UP = "silence", "hang up"

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.mail, self.logins, self.replies, self.speak = [], [], {}, threading.Event()

    @property
    def recipients(self):
        return sorted(address for to, _ in self.mail for address in to)

    def settings(self, smtp=None, **keys):
        server = {"host": "127.0.0.1", "port": self.port, "security": "none"} | (smtp or {})
        return {"smtp": server, "from": "reports@example.org", "to": ["team@example.org"]} | keys

    def login(self, server, session, envelope, mechanism, data):
        from aiosmtpd.smtp import AuthResult

        self.logins.append(data.password.decode())
        if reply := self._next_reply("AUTH"):
            return AuthResult(success=False, handled=False, message=reply)
        return AuthResult(success=data.password == b"right-secret", handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 no such user"
        if reply := self._next_reply(address):
            return await self._answer(reply, server)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        reply = self._next_reply("DATA") or "250 OK"
        if reply in ("250 OK", self.SILENCE, self.HANG_UP, "garbled"):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.mail.append((envelope.rcpt_tos, message))
        return await self._answer(reply, server)

    def _next_reply(self, to):
        return self.replies[to].pop(0) if self.replies.get(to) else None

    async def _answer(self, reply, server):
        if reply == self.HANG_UP:
            server.transport.abort()
        while reply == self.SILENCE and not self.speak.is_set():
            await asyncio.sleep(0.01)
        return "250 OK" if reply == self.SILENCE else reply


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def on_day(monkeypatch):
    """Sets the date of the runs that follow."""
    return lambda day: monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86_400))


class Clock:
    """Its time passes only while mail waits, and then at once."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr("reportgen.deliver.smtp.time", clock := Clock())
    return clock


@pytest.fixture
def mail_server(clock):
    """Starts a server with these aiosmtpd options. `handlers` are further hooks of its, or replace the inbox's own."""
    from aiosmtpd.controller import Controller

    with ExitStack() as running:

        def start(handlers=(), **options):
            inbox = Inbox()
            vars(inbox).update(handlers)
            options |= {"authenticator": inbox.login, "auth_require_tls": False, "ready_timeout": 60}
            server = Controller(inbox, "127.0.0.1", inbox.port, **options)
            server.start()
            running.callback(server.stop)
            return inbox

        yield start


@pytest.fixture
def inbox(mail_server):
    return mail_server()

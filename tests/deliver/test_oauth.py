"""XOAUTH2, against a token server and a mail server on loopback."""

import json
import logging
import threading
from base64 import b64decode, b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from reportgen.config.load import load_config
from reportgen.core.errors import ConfigError

USER, SECRET, SCOPE = "reports@example.org", "s3cret~of+the&client", "https://mail.example.org/.default"
LONG_TOKEN = "t0ken." + "eyJhbGciOi" * 200  # as long as Microsoft's


class TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        server.requests.append(form)
        if server.replies:
            status, body = server.replies.pop(0)
        elif form["client_secret"] == SECRET:
            token = f"{LONG_TOKEN}{len(server.requests)}"
            status, body = 200, {"token_type": "Bearer", "expires_in": server.life, "access_token": token}
        else:
            words = f"AADSTS7000215: Invalid client secret {form['client_secret']}.\r\nTrace ID: 1"
            status, body = 401, {"error": "invalid_client", "error_description": words}
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def tokens(certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate[1])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), TokenHandler) as server:
        server.socket = certificate[0].wrap_socket(server.socket, server_side=True)
        server.requests, server.replies, server.life = [], [], 3599
        url = f"https://127.0.0.1:{server.server_port}/tenant/token"
        server.keys = {"token_url": url, "client_id": "app", "client_secret": SECRET, "scope": SCOPE}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def office(mail_server, certificate, monkeypatch):
    """Offers XOAUTH2 after STARTTLS, and takes a token that starts with t0ken. It echoes any other."""

    async def auth_XOAUTH2(server, arguments):
        assert len(" ".join(["AUTH", *arguments])) <= 510
        response = b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        token = response.decode().removeprefix(f"user={USER}\x01auth=Bearer ").removesuffix("\x01\x01")
        inbox.logins.append(token)
        if token.startswith("t0ken"):
            return AuthResult(success=True)
        assert await server.challenge_auth('{"status": "401"}') == b""
        words = f"535 5.7.3 Authentication unsuccessful for {token} in {b64encode(response).decode()[:70]}"
        return AuthResult(success=False, handled=False, message=words)

    monkeypatch.setattr(SMTP, "line_length_limit", 12288)  # RFC 4954's, for the lines of a login
    monkeypatch.setenv("SSL_CERT_FILE", certificate[1])
    options = {"tls_context": certificate[0], "require_starttls": True}
    inbox = mail_server({"auth_XOAUTH2": auth_XOAUTH2}, **options)
    inbox.by = lambda **login: inbox.settings({"security": "starttls", "user": USER} | login)
    return inbox


@pytest.mark.parametrize("token", ["t0ken", LONG_TOKEN], ids=["short", "long"])
def test_a_token_from_the_environment(project, office, token):
    config = project.write(email=office.by(token="${TOKEN}"))
    done = project.command("run", config, env={"TOKEN": token, "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and office.logins == [token] and office.recipients == ["team@example.org"]
    assert "smtplib" in done.stderr and not any(name in done.stderr for name in ("authlib", "requests", "idna.core"))


def test_client_credentials_fetch_one_token_for_a_run(project, office, tokens, caplog):
    caplog.set_level(logging.DEBUG)
    office.replies = {"DATA": ["451 busy"]}  # so there is a second connection
    done = project.run(project.shops("a", "b"), by="shop", email=office.by(oauth=tokens.keys))
    assert (done.status, done.sent) == (0, 2) and office.logins == [f"{LONG_TOKEN}1"] * 2
    form = {"grant_type": "client_credentials", "client_id": "app", "client_secret": SECRET, "scope": SCOPE}
    assert tokens.requests == [form]
    logged = "".join(record.getMessage() for record in caplog.records if record.name != "mail.log")
    assert "/tenant/token" in logged and "s3cret" not in logged and "t0ken" not in logged


def test_a_token_near_its_end_is_renewed(send, office, tokens):
    tokens.life, office.replies = 30, {"DATA": ["451 4.7.0 token expired"]}
    assert send(office.by(oauth=tokens.keys)) == [{}] and office.logins == [f"{LONG_TOKEN}1", f"{LONG_TOKEN}2"]


@pytest.mark.parametrize("fetched", [False, True])
def test_a_refused_token_is_tried_once_and_is_in_no_log_or_file(project, office, tokens, fetched):
    token = "expired-Zm9yYmlkZGVu-0123456789"
    tokens.replies = [(200, {"token_type": "Bearer", "access_token": token})]
    settings = office.by(oauth=tokens.keys) if fetched else office.by(token=token)
    done = project.command("run", project.write(project.shops("a", "b"), by="shop", email=settings))
    assert done.returncode == 1 and office.logins == [token]
    assert done.stderr.count('"535 5.7.3 Authentication unsuccessful for *** in ***"') == 2
    assert not any(b"expired-" in path.read_bytes() for path in project.out.rglob("*") if path.is_file())


def test_a_refused_client_is_told_why_without_its_secret(send, office, tokens):
    refusals = send(office.by(oauth=tokens.keys | {"client_secret": "not-the-s3cret"}), 2)
    told = '"invalid_client: AADSTS7000215: Invalid client secret ***. Trace ID: 1"'
    assert all(told in refused["team@example.org"] for refused in refusals) and len(tokens.requests) == 1


def test_a_busy_token_server_is_waited_for(send, office, tokens):
    tokens.replies = [(503, "down"), (429, {"error": "temporarily_unavailable"})] * 3
    assert send(office.by(oauth=tokens.keys)) == [{}] and len(tokens.requests) == 7


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ((307, ""), "HTTP status 307"),
        ((404, "<html>"), "HTTP status 404"),
        ((200, "access_token=t0ken"), "no access token"),
        ((200, ["t0ken"]), "no access token"),
        ((200, {"id_token": "t0ken"}), "no access token"),
    ],
)
def test_an_answer_that_is_no_token_is_neither_followed_nor_quoted(send, office, tokens, reply, told):
    tokens.replies = [reply]
    [refused] = send(office.by(oauth=tokens.keys))
    assert told in refused["team@example.org"] and "t0ken" not in str(refused) and len(tokens.requests) == 1


def test_secrets_go_only_to_verified_servers(send, office, tokens, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    assert "REQUESTS_CA_BUNDLE" in str(send(office.by(oauth=tokens.keys))) and not tokens.requests
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "not trusted" in str(send(office.by(token="t0ken"))) and not office.logins


def test_a_token_is_not_given_to_a_server_that_takes_none(send, inbox):
    assert "does not offer XOAUTH2" in str(send(inbox.settings({"user": USER, "token": "t0ken"}))) and not inbox.logins


CLIENT = {"token_url": "https://login.example.org/token", "client_id": "app", "client_secret": SECRET}


def settings_with(**smtp):
    email = {"smtp": {"host": "smtp.example.org", "user": USER} | smtp, "from": USER, "to": USER}
    return load_config({"data": "d.csv", "models": ["y ~ x"], "email": email})


@pytest.mark.parametrize(
    ("smtp", "told"),
    [
        ({"token": "t0ken", "password": "x"}, "token: cannot stand beside"),
        ({"token": "t0ken", "user": None}, "user: is missing"),
        ({"token": ""}, "token: "),
        ({"token": "t0ken", "security": "none"}, "in the clear"),
        ({"oauth": CLIENT | {"token_url": "http://login.example.org/token"}}, "https://"),
        ({"oauth": CLIENT | {"token_url": "http://localhost.example.org/token"}}, "https://"),
        ({"oauth": {"token_url": CLIENT["token_url"]}}, "`client_id` is missing"),
    ],
)
def test_a_login_that_is_incomplete_or_unsafe_is_a_mistake_in_the_config(smtp, told):
    with pytest.raises(ConfigError, match=told):
        settings_with(**smtp)


def test_the_settings_do_not_show_their_secrets():
    shown = repr(settings_with(oauth=CLIENT)) + repr(settings_with(token="t0ken"))
    assert "login.example.org" in shown and "s3cret" not in shown and "t0ken" not in shown

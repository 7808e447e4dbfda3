"""What is said to a server before any mail, what it says back, and how addresses are spelt for it."""

import socketserver
import threading
from base64 import b64encode

import pytest

from reportgen.core.errors import ConfigError

LOGIN = {"user": "reports@example.org", "password": "correct horse battery"}


@pytest.fixture
def curt_server(clock):
    """Gives these replies in turn, the first as its greeting, and hangs up. `calls` counts the connections."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            server.calls += 1
            for reply in server.replies:
                self.wfile.write(reply.encode() + b"\r\n")
                self.rfile.readline()

    def start(*replies, **keys):
        server.replies = replies
        smtp = {"host": "127.0.0.1", "port": server.server_address[1], "security": "none"}
        return server, {"smtp": smtp | keys, "from": "reports@example.org", "to": "team@example.org"}

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = 0
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield start
        server.shutdown()


@pytest.mark.parametrize(
    ("replies", "told"),
    [
        (["554 5.7.1 You are on a block list"], 'refused the connection: "554 5.7.1 You are on a block list"'),
        (["220 hi", "550 Invalid HELO name"], '"550 Invalid HELO name". Set another as email.smtp\'s ehlo'),
        (["220 hi", "502 what?", "550 Invalid HELO name"], '"550 Invalid HELO name"'),
        (
            ["220 hi", "250-hi\r\n250 AUTH PLAIN LOGIN", "535-5.7.139 Basic authentication\r\n535 is disabled"],
            'refused the login: "535 5.7.139 Basic authentication is disabled"',
        ),
        (["220 hi", "250-hi\r\n250 AUTH PLAIN LOGIN", "535 wrong", "421 too many errors"], '"535 wrong"'),
    ],
)
def test_a_refusal_is_told_in_the_servers_words_and_not_tried_again(send, curt_server, replies, told):
    server, settings = curt_server(*replies, **LOGIN)
    assert all(told in refused["team@example.org"] for refused in send(settings, 2)) and server.calls == 1


@pytest.mark.parametrize("replies", [["421 4.7.0 Try again later"], ["220 hi", "421 4.7.0 Try again later"]])
def test_a_server_too_busy_to_greet_is_waited_for(send, curt_server, clock, replies):
    [refused] = send(curt_server(*replies)[1])
    assert "421 4.7.0 Try again later" in refused["team@example.org"] and clock.now == 180


@pytest.mark.parametrize(
    "echo",
    [
        LOGIN["password"],
        b64encode(LOGIN["password"].encode()).decode(),
        b64encode("\0{user}\0{password}".format(**LOGIN).encode()).decode()[:30],
    ],
)
def test_a_login_that_the_server_echoes_is_hidden(send, inbox, echo):
    inbox.replies = {"AUTH": [f"535 {LOGIN['user']} cannot use <{echo}> here"] * 2}
    [refused] = send(inbox.settings(LOGIN))
    assert '"535 reports@example.org cannot use <***> here"' in refused["team@example.org"]


@pytest.mark.parametrize(
    ("machine", "keys", "greeting"),
    [
        ("laptop", {}, "example.org"),
        ("localhost.localdomain", {}, "example.org"),
        ("1.0.0.127.in-addr.arpa", {}, "example.org"),
        ("batch.example.net", {}, "batch.example.net"),
        ("batch.example.net", {"ehlo": "büro.example.org"}, "xn--bro-hoa.example.org"),
        ("laptop", {"ehlo": "[192.0.2.7]"}, "[192.0.2.7]"),
    ],
)
def test_the_name_in_ehlo(send, mail_server, monkeypatch, machine, keys, greeting):
    async def handle_DATA(server, session, envelope):
        heard.append(session.host_name)
        return "250 OK"

    heard, inbox = [], mail_server({"handle_DATA": handle_DATA})
    monkeypatch.setattr("socket.getfqdn", lambda: machine)
    assert send(inbox.settings(keys)) == [{}] and heard == [greeting]


def test_a_domain_that_is_not_ascii_goes_as_punycode(project, mail_server):
    inbox = mail_server(enable_SMTPUTF8=False)
    people = {"from": "a@Bücher.example", "to": ["Zoë <zoe@straße.example>"], "bcc": ["b@例え.example"]}
    assert project.run(email=inbox.settings(**people)).status == 0
    [(_, message)] = inbox.mail
    assert inbox.recipients == ["b@xn--r8jz45g.example", "zoe@xn--strae-oqa.example"]
    assert (message["From"], message["To"]) == ("a@xn--bcher-kva.example", "Zoë <zoe@xn--strae-oqa.example>")
    assert message["Message-ID"].endswith("@xn--bcher-kva.example>")


@pytest.mark.parametrize(
    ("smtp", "keys", "key"),
    [({}, {"to": "a@ex\u2603ample.org"}, "email.to"), ({"ehlo": "a\r\nMAIL FROM:<>"}, {}, "email.smtp.ehlo")],
)
def test_a_name_that_cannot_travel_is_a_mistake_in_the_config(send, inbox, smtp, keys, key):
    with pytest.raises(ConfigError, match=key):
        send(inbox.settings(smtp, **keys))

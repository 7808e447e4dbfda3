"""One connection to the mail server: verified, and never downgraded."""

import re
import smtplib
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from email.message import EmailMessage
from typing import Any

from reportgen.config.domains import ascii_domain
from reportgen.config.settings import Smtp
from reportgen.deliver.login import Login
from reportgen.deliver.refusal import Refusal, Refused, Reply, of_connection, of_recipient, of_server

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TOO_MANY_RECIPIENTS = (452, 552)  # RFC 5321, 4.5.3.1.10. Both codes also stand for a full mailbox.
_NOT_UNDERSTOOD = (500, 502, 504)  # the reply to the next try says more
_PRIVATE_NAME = re.compile(r"(?i)[^.]*|localhost\..*|.*\.(arpa|local|localdomain)")
_IN_DOUBT = "The mail server gave no answer, so the mail may or may not have arrived. A rerun sends it."


class _Client(smtplib.SMTP):
    """Keeps what smtplib forgets of a conversation."""

    sent_body = False  # to its final dot, from which on the server may deliver it
    complaint: tuple[int, bytes] | None = None  # the first of the latest refusals; the rest follow from it
    _taken = 0
    _full: tuple[int, bytes] | None = None

    def send(self, s: Any) -> None:
        super().send(s)
        if isinstance(s, bytes) and s.endswith(b"\r\n.\r\n"):
            self.sent_body = True

    def getreply(self) -> tuple[int, bytes]:
        code, words = reply = super().getreply()
        if code < 400 and code != 334:  # which only asks for more of a login
            self.complaint = None
        elif code >= 400 and (not self.complaint or self.complaint[0] in _NOT_UNDERSTOOD):
            self.complaint = reply
        return code, words

    def mail(self, sender: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        self._taken, self._full = 0, None
        return super().mail(sender, options)

    def rcpt(self, recip: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        """A server that has had enough recipients is offered no more, since it would hang up after so many errors."""
        if self._full:
            return self._full
        code, words = super().rcpt(recip, options)
        self._taken += code // 100 == 2
        if self._taken and code in _TOO_MANY_RECIPIENTS:
            self._full = code, words
        return code, words


class _TlsClient(_Client, smtplib.SMTP_SSL):
    pass


def own_name(settings: Smtp, sender_domain: str) -> str:
    """For EHLO. Without a name, smtplib would say [127.0.0.1], which some relays refuse."""
    if settings.ehlo:
        return ascii_domain(settings.ehlo)
    name = socket.getfqdn()
    return sender_domain if _PRIVATE_NAME.fullmatch(name) or not name.isascii() else name


class Connection:
    def __init__(self, settings: Smtp, login: Login, name: str) -> None:
        self._settings, self._login, self._name = settings, login, name
        self._port = settings.port or _PORTS[settings.security]
        self._where = f"The mail server {settings.host}:{self._port}"
        self._client: _Client | None = None

    def open(self) -> None:
        """Unless it is open. Raises Refused."""
        if self._client:
            return
        greeting = f"{self._where} refused the name {self._name}", "Set another as email.smtp's ehlo."
        login = f"{self._where} refused the login", f"Check email.smtp's user and {self._login.key}."
        step = f"{self._where} refused the connection", ""
        try:
            client = self._client = self._connect()
            step = greeting
            client.ehlo_or_helo_if_needed()
            if self._settings.security == "starttls":
                step = f"{self._where} refused STARTTLS", "Check email.smtp's port and security."
                self._encrypt(client)
                step = greeting
                client.ehlo_or_helo_if_needed()
            step = login
            self._login.perform(client)
        except OSError as error:
            raise Refused(self._dropped(error, *step)) from None
        except Refused:
            self.close()
            raise

    def hand_over(self, message: EmailMessage, addresses: Sequence[str]) -> dict[str, Refusal]:
        """One go, on an open connection. The server has taken the mail for every address that does not come back."""
        client = self._client
        assert client
        client.sent_body, client.complaint = False, None
        unspellable = [] if client.has_extn("smtputf8") else [one for one in addresses if not one.isascii()]
        refused = dict.fromkeys(unspellable, Refusal("The mail server takes only ASCII before an address's @."))
        wanted = [address for address in addresses if address not in refused]
        try:
            replies = client.send_message(message, to_addrs=wanted) if wanted else {}
        except smtplib.SMTPRecipientsRefused as error:
            self._drop()
            # After a 421 the server hangs up, and those that it had accepted get nothing either.
            replies = dict.fromkeys(wanted, next(reversed(error.recipients.values()))) | error.recipients
            return refused | {address: of_recipient(self._reply(*reply)) for address, reply in replies.items()}
        except OSError as error:
            return refused | dict.fromkeys(wanted, self._failed(client, error))
        for address, (code, words) in replies.items():
            refused[address] = of_recipient(self._reply(code, words))._replace(overflow=code in _TOO_MANY_RECIPIENTS)
        return refused

    def close(self) -> None:
        if self._client:
            with suppress(OSError):
                self._client.quit()
        self._drop()

    def _connect(self) -> _Client:
        host, timeout = ascii_domain(self._settings.host), self._settings.timeout
        if self._settings.security == "tls":
            return _TlsClient(host, self._port, self._name, timeout=timeout, context=ssl.create_default_context())
        return _Client(host, self._port, self._name, timeout=timeout)

    def _encrypt(self, client: _Client) -> None:
        if not client.has_extn("starttls"):
            raise smtplib.SMTPNotSupportedError("it does not offer STARTTLS")
        client.starttls(context=ssl.create_default_context())

    def _dropped(self, error: OSError, refused: str, advice: str) -> Refusal:
        """After a refusal smtplib tries HELO, or another kind of login, and raises only what became of that."""
        complaint = self._client and self._client.complaint
        self._drop()
        if complaint:
            reply = self._reply(*complaint)
        elif isinstance(error, smtplib.SMTPResponseException):
            reply = self._reply(error.smtp_code, error.smtp_error)
        else:
            return of_connection(self._where, error, None)
        return of_server(reply, f"{refused}: {reply}. {advice}".strip())

    def _failed(self, client: _Client, error: OSError) -> Refusal:
        self._drop()
        answered = isinstance(error, smtplib.SMTPDataError) and error.smtp_code // 100 in (4, 5)
        if client.sent_body and not answered:  # another try might double it
            return Refusal(_IN_DOUBT)
        if isinstance(error, smtplib.SMTPResponseException):
            return of_server(self._reply(error.smtp_code, error.smtp_error))
        return of_connection(self._where, error, client.complaint and self._reply(*client.complaint))

    def _drop(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def _reply(self, code: int, words: bytes | str) -> Reply:
        return Reply(code, self._login.secrets.quoted(words))

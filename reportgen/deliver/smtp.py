"""One connection to the mail server: verified, never downgraded, and tried again only on temporary errors."""

import math
import smtplib
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.message import EmailMessage
from typing import Any, NamedTuple

from reportgen.config.settings import Smtp
from reportgen.core.errors import DeliveryError
from reportgen.deliver.signals import uninterrupted

PAUSES = (1, 2, 4)  # seconds before each further try
REST = 60  # seconds for which a server that is not there is left alone
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class Refusal(NamedTuple):
    reason: str
    temporary: bool = False  # another try may help
    of_address: bool = False


class _Connection(smtplib.SMTP):
    sent_body = False  # to its final dot, from which on the server may deliver it

    def send(self, s: Any) -> None:
        super().send(s)
        if isinstance(s, bytes) and s.endswith(b"\r\n.\r\n"):
            self.sent_body = True


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


class Server:
    def __init__(self, settings: Smtp) -> None:
        self._settings = settings
        self._port = settings.port or _PORTS[settings.security]
        self._connection: _Connection | None = None
        self._down_until, self._why_down = -math.inf, ""
        self.faltered = False  # a mail failed for a fault of the server's, and not of that mail or its addresses

    def send(
        self, message: EmailMessage, addresses: Sequence[str], accepted: Callable[[list[str]], None]
    ) -> dict[str, str]:
        """Calls `accepted` as soon as the server takes the mail for someone; returns the reasons for the rest."""
        if time.monotonic() < self._down_until:  # hundreds of groups must not each wait for it
            return dict.fromkeys(addresses, self._why_down)
        reasons: dict[str, str] = {}
        waiting = list(addresses)
        for pause in (0, *PAUSES):
            time.sleep(pause)
            refused, reached = self._try(message, waiting, accepted)
            reasons = {address: reason for address, reason in reasons.items() if address not in waiting}
            reasons |= {address: refusal.reason for address, refusal in refused.items()}
            waiting = [address for address, refusal in refused.items() if refusal.temporary]
            if not waiting:
                break
        if not reached or any(not refused[address].of_address for address in waiting):
            self.faltered = True
        if not reached:
            self._down_until = time.monotonic() + (REST if waiting else math.inf)
            self._why_down = reasons[next(iter(refused))]
        return reasons

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.quit()
        self._drop()

    def _try(
        self, message: EmailMessage, addresses: list[str], accepted: Callable[[list[str]], None]
    ) -> tuple[dict[str, Refusal], bool]:
        """The refusals, and whether the server was reached at all."""
        try:
            connection = self._connection or self._connect()
        except (OSError, DeliveryError) as error:
            self._drop()
            return dict.fromkeys(addresses, self._refusal(error)), False
        with uninterrupted():  # a mail that arrived but is not on record would be sent again
            refused = self._hand_over(connection, message, addresses)
            if taken := [address for address in addresses if address not in refused]:
                accepted(taken)
        return refused, True

    def _hand_over(self, connection: _Connection, message: EmailMessage, addresses: list[str]) -> dict[str, Refusal]:
        connection.sent_body = False
        refused: dict[str, Refusal] = {}
        if not connection.has_extn("smtputf8"):
            reason = "The mail server takes only ASCII addresses."
            refused = {address: Refusal(reason) for address in addresses if not address.isascii()}
        wanted = [address for address in addresses if address not in refused]
        try:
            replies = connection.send_message(message, to_addrs=wanted) if wanted else {}
        except smtplib.SMTPRecipientsRefused as error:
            # After a 421 the server hangs up, and those that it had accepted get nothing either.
            replies = dict.fromkeys(wanted, next(reversed(error.recipients.values()))) | error.recipients
            self._drop()
        except OSError as error:
            self._drop()
            answered = isinstance(error, smtplib.SMTPDataError) and error.smtp_code // 100 in (4, 5)
            if connection.sent_body and not answered:  # another try might double it
                doubt = "The mail server gave no answer, so the mail may or may not have arrived. A rerun sends it."
                return refused | dict.fromkeys(wanted, Refusal(doubt))
            return refused | dict.fromkeys(wanted, self._refusal(error))
        return refused | {address: self._reply(*reply)._replace(of_address=True) for address, reply in replies.items()}

    def _connect(self) -> _Connection:
        settings = self._settings
        if settings.security == "tls":
            context = ssl.create_default_context()
            self._connection = _TlsConnection(settings.host, self._port, timeout=settings.timeout, context=context)
        else:
            self._connection = _Connection(settings.host, self._port, timeout=settings.timeout)
        connection = self._connection
        connection.ehlo_or_helo_if_needed()
        if settings.security == "starttls":
            if not connection.has_extn("starttls"):
                raise DeliveryError("it does not offer STARTTLS. Check email.smtp's port and security")
            connection.starttls(context=ssl.create_default_context())
            connection.ehlo_or_helo_if_needed()
        if settings.user and settings.password:
            connection.login(settings.user, settings.password)
        return connection

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _refusal(self, error: Exception) -> Refusal:
        where = f"The mail server {self._settings.host}:{self._port}"
        if isinstance(error, smtplib.SMTPAuthenticationError):  # its words are left out: they may echo the login
            advice = "Check email.smtp's user and password."
            return Refusal(f"{where} refused the login ({error.smtp_code}). {advice}", error.smtp_code // 100 == 4)
        if isinstance(error, smtplib.SMTPResponseException):
            return self._reply(error.smtp_code, error.smtp_error)
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = "For a private authority, set SSL_CERT_FILE to its certificate."
            return Refusal(f"{where} has a certificate that is not trusted: {error.verify_message}. {advice}")
        if isinstance(error, DeliveryError):
            return Refusal(f"{where} cannot be used: {error}.")
        refusing = isinstance(error, ssl.SSLError | smtplib.SMTPException)
        temporary = isinstance(error, smtplib.SMTPServerDisconnected | ssl.SSLEOFError) or not refusing
        advice = "Check email.smtp's host, port and security."
        return Refusal(f"{where} cannot be used: {str(error).rstrip('.')}. {advice}", temporary)

    def _reply(self, code: int, words: bytes | str) -> Refusal:
        text = words.decode(errors="replace") if isinstance(words, bytes) else words
        if self._settings.password:
            text = text.replace(self._settings.password, "***")
        return Refusal(f'The mail server answered "{code} {" ".join(text.split())}".', code // 100 == 4)

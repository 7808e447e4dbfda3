"""One connection to the mail server: verified, never downgraded, and tried again only on temporary errors."""

import smtplib
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.message import EmailMessage

from reportgen.config.settings import Smtp
from reportgen.errors import DeliveryError

PAUSES = (1, 2, 4)  # seconds before each further try
_PORTS = {"starttls": 587, "tls": 465, "none": 25}

Refusal = tuple[str, bool]  # the reason, and whether another try may help


class Server:
    def __init__(self, settings: Smtp) -> None:
        self._settings = settings
        self._port = settings.port or _PORTS[settings.security]
        self._connection: smtplib.SMTP | None = None
        self._down: str | None = None

    def send(
        self, message: EmailMessage, addresses: Sequence[str], accepted: Callable[[list[str]], None]
    ) -> dict[str, str]:
        """Calls `accepted` as soon as the server takes the mail for someone; returns the reasons for the rest."""
        if self._down:  # hundreds of groups must not each wait for a server that is not there
            return dict.fromkeys(addresses, self._down)
        reasons: dict[str, str] = {}
        waiting = list(addresses)
        for pause in (0, *PAUSES):
            time.sleep(pause)
            refused, reached = self._try(message, waiting)
            if taken := [address for address in waiting if address not in refused]:
                accepted(taken)
            reasons = {address: reason for address, reason in reasons.items() if address not in taken}
            reasons |= {address: self._without_password(reason) for address, (reason, _) in refused.items()}
            waiting = [address for address, (_, temporary) in refused.items() if temporary]
            if not waiting:
                break
        if not reached:
            self._down = reasons[next(iter(refused))]
        return reasons

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.quit()
        self._drop()

    def _try(self, message: EmailMessage, addresses: list[str]) -> tuple[dict[str, Refusal], bool]:
        """The refusals, and whether the server was reached at all."""
        try:
            connection = self._connection or self._connect()
        except (OSError, DeliveryError) as error:
            self._drop()
            return dict.fromkeys(addresses, self._refusal(error)), False
        refused: dict[str, Refusal] = {}
        if not connection.has_extn("smtputf8"):
            reason = "The mail server takes only ASCII addresses."
            refused = {address: (reason, False) for address in addresses if not address.isascii()}
        wanted = [address for address in addresses if address not in refused]
        try:
            replies = connection.send_message(message, to_addrs=wanted) if wanted else {}
        except smtplib.SMTPRecipientsRefused as error:
            # After a 421 the server hangs up, and those that it had accepted get nothing either.
            replies = dict.fromkeys(wanted, next(reversed(error.recipients.values()))) | error.recipients
            self._drop()
        except OSError as error:
            self._drop()
            if isinstance(error.__context__, TimeoutError):  # it may have the mail, and another try would double it
                silence = "The mail server fell silent, so the mail may or may not have arrived. A rerun sends it."
                return refused | dict.fromkeys(wanted, (silence, False)), True
            return refused | dict.fromkeys(wanted, self._refusal(error)), True
        return refused | {address: _reply(*reply) for address, reply in replies.items()}, True

    def _connect(self) -> smtplib.SMTP:
        settings = self._settings
        if settings.security == "tls":
            context = ssl.create_default_context()
            self._connection = smtplib.SMTP_SSL(settings.host, self._port, timeout=settings.timeout, context=context)
        else:
            self._connection = smtplib.SMTP(settings.host, self._port, timeout=settings.timeout)
        connection = self._connection
        connection.ehlo_or_helo_if_needed()
        if settings.security == "starttls":
            if not connection.has_extn("starttls"):
                raise DeliveryError("it does not offer STARTTLS. Check email.smtp's port and security")
            connection.starttls(context=ssl.create_default_context())
            connection.ehlo_or_helo_if_needed()
        if settings.user and settings.password:
            if not (settings.user + settings.password).isascii():
                raise DeliveryError("the user and password must be ASCII. Use an app password")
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
            return f"{where} refused the login ({error.smtp_code}). {advice}", error.smtp_code // 100 == 4
        if isinstance(error, smtplib.SMTPResponseException):
            return _reply(error.smtp_code, error.smtp_error)
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = "For a private authority, set SSL_CERT_FILE to its certificate."
            return f"{where} has a certificate that is not trusted: {error.verify_message}. {advice}", False
        if isinstance(error, DeliveryError):
            return f"{where} cannot be used: {error}.", False
        refusing = isinstance(error, ssl.SSLError | smtplib.SMTPException)
        temporary = isinstance(error, smtplib.SMTPServerDisconnected | ssl.SSLEOFError) or not refusing
        advice = "Check email.smtp's host, port and security."
        return f"{where} cannot be used: {str(error).rstrip('.')}. {advice}", temporary

    def _without_password(self, text: str) -> str:
        return text.replace(self._settings.password, "***") if self._settings.password else text


def _reply(code: int, words: bytes | str) -> Refusal:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f'The mail server answered "{code} {" ".join(text.split())}".', code // 100 == 4

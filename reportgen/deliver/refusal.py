"""Why a mail did not reach an address, and whether that may pass."""

import re
import smtplib
import ssl
from typing import NamedTuple

# The subjects of RFC 3463's codes that are not the address or its mailbox: the system, the network, load and policy.
_ABOUT_THE_SERVER = re.compile(r"4\.[3457]\.")


class Reply(NamedTuple):
    code: int
    words: str  # on one line, and with no secret

    def __str__(self) -> str:
        return f'"{self.code} {self.words}"'

    @property
    def detail(self) -> str:
        """The enhanced code, such as 4.4.2, if it has one."""
        return found[0] if (found := re.match(r"\d\.\d+\.\d+", self.words)) else ""


class Refusal(NamedTuple):
    reason: str
    temporary: bool = False  # another try may help
    of_address: bool = False
    limit: str = ""  # the codes of a reply by which the server itself says "not now", which is worth a long wait
    overflow: bool = False  # the mail went to others, and may only have had too many recipients for one go


class Refused(Exception):
    """No connection is to be had."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


def of_server(reply: Reply, reason: str = "") -> Refusal:
    temporary = reply.code // 100 == 4
    limit = f"{reply.code} {reply.detail}" if temporary else ""
    return Refusal(reason or f"The mail server answered {reply}.", temporary, limit=limit)


def of_recipient(reply: Reply) -> Refusal:
    """Some servers tell of their rate limit only once they hear whom the mail is for."""
    if reply.code == 421:  # it hangs up
        return of_server(reply)
    refusal = of_server(reply)._replace(of_address=True)
    return refusal if _ABOUT_THE_SERVER.match(reply.detail) else refusal._replace(limit="")


def of_connection(where: str, error: OSError, last_words: Reply | None) -> Refusal:
    """For an error that is no reply."""
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "For a private authority, set SSL_CERT_FILE to its certificate."
        return Refusal(f"{where} has a certificate that is not trusted: {error.verify_message}. {advice}")
    refusing = isinstance(error, ssl.SSLError | smtplib.SMTPException)
    temporary = isinstance(error, smtplib.SMTPServerDisconnected | ssl.SSLEOFError) or not refusing
    advice = f"It last answered {last_words}." if last_words else "Check email.smtp's host, port and security."
    return Refusal(f"{where} cannot be used: {str(error).rstrip('.')}. {advice}", temporary)

"""A mail as it is sent. No text in it can add a header or a recipient."""

import re
from collections.abc import Sequence
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, make_msgid
from typing import NamedTuple

from reportgen.config.domains import ascii_domain
from reportgen.core.errors import DeliveryError

_LONGEST_NAME = 100  # characters, of a person or a file
# Controls, and the marks that turn text around, by which a file's name can pass for another.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Attachment(NamedTuple):
    title: str  # any text; what cannot stand in a file's name is taken out
    ending: str  # the rest of its name, such as " 2026-01-05.pdf"
    media_type: str
    content: bytes


class Message(NamedTuple):
    subject: str
    text: str
    html: str
    attachments: Sequence[Attachment] = ()


class Recipients(NamedTuple):
    to: Sequence[str]
    cc: Sequence[str] = ()
    bcc: Sequence[str] = ()

    @property
    def addresses(self) -> list[str]:
        """Bare, and each once."""
        bare = (mailbox(text).addr_spec for text in (*self.to, *self.cc, *self.bcc))
        return list({address.lower(): address for address in bare}.values())


def _header_text(text: str) -> str:
    """One line with no encoded word. Python would decode that, line breaks and all, and send what came out."""
    return " ".join(_UNSEEN.sub(" ", text).split()).replace("=?", "= ?")


def mailbox(text: str) -> Address:
    """From "a@example.org" or "Name <a@example.org>". The name may hold commas, which `parseaddr` would split at."""
    name, _, address = text.removesuffix(">").rpartition("<")
    if _header_text(address) != address:
        raise DeliveryError(f"Not mailed: {address!r} cannot stand in a mail's header. Correct it under `email`.")
    user, _, domain = address.rpartition("@")
    return Address(_header_text(name.strip().strip('"')), user, ascii_domain(domain))


def compose(content: Message, sender: str, recipients: Recipients) -> EmailMessage:
    # Seven-bit bodies pass through every server unchanged.
    message = EmailMessage(SMTP.clone(cte_type="7bit", refold_source="none"))
    message["Subject"] = _header_text(content.subject)
    for header, texts in (("From", [sender]), ("To", recipients.to), ("Cc", recipients.cc)):
        if texts:
            _set_mailboxes(message, header, [mailbox(text) for text in texts])
    if not recipients.to:
        message["To"] = "undisclosed-recipients:;"
    message["Date"] = datetime.now().astimezone()
    message["Message-ID"] = make_msgid(domain=mailbox(sender).domain)
    message["Auto-Submitted"] = "auto-generated"  # keeps out-of-office replies away
    message.set_content(content.text)
    message.add_alternative(content.html, subtype="html")
    for file in content.attachments:
        stem = _header_text(re.sub(r'[<>:"/\\|?*]', " ", file.title)).lstrip(". ")[:_LONGEST_NAME]
        message.add_attachment(file.content, *file.media_type.split("/"), filename=stem + file.ending)
    return message


def _set_mailboxes(message: EmailMessage, header: str, mailboxes: Sequence[Address]) -> None:
    """One to a line. Python folds a long name out of its quotes, and its commas then make addresses of it."""
    if all(one.addr_spec.isascii() for one in mailboxes):
        lines = [formataddr((one.display_name[:_LONGEST_NAME], one.addr_spec)) for one in mailboxes]
        message.set_raw(header, ",\n ".join(lines))
    else:
        message[header] = ", ".join(one.addr_spec for one in mailboxes)

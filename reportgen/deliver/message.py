"""A mail's headers, its body as plain text and HTML, and its attachment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, make_msgid

from reportgen.config.settings import Style
from reportgen.core.errors import DeliveryError
from reportgen.formats.html import fill
from reportgen.report.document import ModelContent, Passage
from reportgen.results.standings import VERDICT_WORDS

# With more models than this, each gets one line.
_MODELS_IN_FULL = 5
_LONGEST_NAME = 100  # characters, of a person or a file
_ATTACHED = {"pdf": ("application", "pdf"), "html": ("text", "html")}
# Controls, and the marks that turn text around, by which a file's name can pass for another.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Section:
    heading: str
    findings: Sequence[Passage]


@dataclass(frozen=True)
class Letter:
    title: str
    verdict: str  # in words
    created: datetime
    sections: Sequence[Section]
    files: Mapping[str, bytes]  # the PDF is attached, or failing that the HTML


def report_letter(
    title: str, standing: str, created: datetime, models: Sequence[ModelContent], files: Mapping[str, bytes]
) -> Letter:
    def findings(model: ModelContent) -> Sequence[Passage]:
        ruling = Passage(VERDICT_WORDS[model.standing], model.brief)
        return [ruling, *model.findings] if len(models) <= _MODELS_IN_FULL else [ruling]

    sections = [Section(f"{m.name}: {m.formula}" if len(models) > 1 else m.name, findings(m)) for m in models]
    return Letter(title, VERDICT_WORDS[standing], created, sections, files)


def _header_text(text: str) -> str:
    """One line with no encoded word. Python would decode that, line breaks and all, and send what came out."""
    return " ".join(_UNSEEN.sub(" ", text).split()).replace("=?", "= ?")


def mailbox(text: str) -> Address:
    """From "a@example.org" or "Name <a@example.org>". The name may hold commas, which `parseaddr` would split at."""
    name, _, address = text.removesuffix(">").rpartition("<")
    if _header_text(address) != address:
        raise DeliveryError(f"Not mailed: {address!r} cannot stand in a mail's header. Correct it under `email`.")
    user, _, domain = address.rpartition("@")
    return Address(_header_text(name.strip().strip('"')), user, domain)


def compose(letter: Letter, style: Style, sender: str, to: Sequence[str], cc: Sequence[str] = ()) -> EmailMessage:
    # Seven-bit bodies pass through every server unchanged.
    message = EmailMessage(SMTP.clone(cte_type="7bit", refold_source="none"))
    message["Subject"] = _header_text(f"{letter.title}: {letter.verdict}")
    for header, texts in (("From", [sender]), ("To", to), ("Cc", cc)):
        if texts:
            _set_mailboxes(message, header, [mailbox(text) for text in texts])
    if not to:
        message["To"] = "undisclosed-recipients:;"
    message["Date"] = datetime.now().astimezone()
    message["Message-ID"] = make_msgid(domain=mailbox(sender).domain.encode("idna").decode())
    message["Auto-Submitted"] = "auto-generated"  # keeps out-of-office replies away
    pages = {name.rpartition(".")[2]: content for name, content in letter.files.items()}
    kind = next((kind for kind in _ATTACHED if kind in pages), None)
    message.set_content(_plain_text(letter, attached=bool(kind)))
    page = fill("mail.html", style, str, letter=letter, color=style.color, attached=bool(kind))
    message.add_alternative(page, subtype="html")
    if kind:
        stem = _header_text(re.sub(r'[<>:"/\\|?*]', " ", letter.title)).lstrip(". ")[:_LONGEST_NAME]
        maintype, subtype = _ATTACHED[kind]
        message.add_attachment(pages[kind], maintype, subtype, filename=f"{stem} {letter.created:%Y-%m-%d}.{kind}")
    return message


def _set_mailboxes(message: EmailMessage, header: str, mailboxes: Sequence[Address]) -> None:
    """One to a line. Python folds a long name out of its quotes, and its commas then make addresses of it."""
    if all(one.addr_spec.isascii() for one in mailboxes):
        lines = [formataddr((one.display_name[:_LONGEST_NAME], one.addr_spec)) for one in mailboxes]
        message.set_raw(header, ",\n ".join(lines))
    else:
        message[header] = ", ".join(one.addr_spec for one in mailboxes)


def _plain_text(letter: Letter, attached: bool) -> str:
    paragraphs = [f"{letter.title}\n{letter.created:%Y-%m-%d}: {letter.verdict}"]
    for section in letter.sections:
        paragraphs.append(f"{section.heading}\n{'-' * min(len(section.heading), 72)}")
        paragraphs += [": ".join(filter(None, (finding.lead, finding.text))) for finding in section.findings]
    return "\n\n".join(paragraphs + ["The full report is attached."] * attached) + "\n"

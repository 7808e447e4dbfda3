"""A mail's headers, its body as plain text and HTML, and its attachment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import make_msgid

from reportgen.config.settings import Style
from reportgen.render.document import VERDICT_WORDS, Finding, ModelContent
from reportgen.render.html import fill

# With more models than this, each gets one line.
_MODELS_IN_FULL = 5
_ATTACHED = {"pdf": ("application", "pdf"), "html": ("text", "html")}


@dataclass(frozen=True)
class Section:
    heading: str
    findings: Sequence[Finding]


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
    def findings(model: ModelContent) -> Sequence[Finding]:
        ruling = Finding(VERDICT_WORDS[model.standing], model.brief)
        return [ruling, *model.findings] if len(models) <= _MODELS_IN_FULL else [ruling]

    sections = [Section(f"{m.name}: {m.formula}" if len(models) > 1 else m.name, findings(m)) for m in models]
    return Letter(title, VERDICT_WORDS[standing], created, sections, files)


def mailbox(text: str) -> Address:
    """From "a@example.org" or "Name <a@example.org>". The name may hold commas, which `parseaddr` would split at."""
    name, _, address = text.removesuffix(">").rpartition("<")
    user, _, domain = address.rpartition("@")
    return Address(name.strip().strip('"'), user, domain)


def compose(letter: Letter, style: Style, sender: str, to: Sequence[str], cc: Sequence[str] = ()) -> EmailMessage:
    # Seven-bit bodies pass through every server unchanged.
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["Subject"] = " ".join(f"{letter.title}: {letter.verdict}".split())
    message["From"] = mailbox(sender)
    message["To"] = [mailbox(text) for text in to] or "undisclosed-recipients:;"
    if cc:
        message["Cc"] = [mailbox(text) for text in cc]
    message["Date"] = datetime.now().astimezone()
    message["Message-ID"] = make_msgid(domain=mailbox(sender).domain.encode("idna").decode())
    message["Auto-Submitted"] = "auto-generated"  # keeps out-of-office replies away
    pages = {name.rpartition(".")[2]: content for name, content in letter.files.items()}
    kind = next((kind for kind in _ATTACHED if kind in pages), None)
    message.set_content(_plain_text(letter, attached=bool(kind)))
    page = fill("mail.html", style, str, letter=letter, color=style.color, attached=bool(kind))
    message.add_alternative(page, subtype="html")
    if kind:
        stem = " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", letter.title).split()).lstrip(".")[:100]
        maintype, subtype = _ATTACHED[kind]
        message.add_attachment(pages[kind], maintype, subtype, filename=f"{stem} {letter.created:%Y-%m-%d}.{kind}")
    return message


def _plain_text(letter: Letter, attached: bool) -> str:
    paragraphs = [f"{letter.title}\n{letter.created:%Y-%m-%d}: {letter.verdict}"]
    for section in letter.sections:
        paragraphs.append(f"{section.heading}\n{'-' * min(len(section.heading), 72)}")
        paragraphs += [": ".join(filter(None, (finding.lead, finding.text))) for finding in section.findings]
    return "\n\n".join(paragraphs + ["The full report is attached."] * attached) + "\n"

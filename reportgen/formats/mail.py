"""A mail's body, as plain text and as HTML."""

from reportgen.config.settings import Style
from reportgen.formats.templates import fill
from reportgen.report.letter import Letter


def mail_html(letter: Letter, style: Style, *, attached: bool) -> str:
    return fill("mail.html", style, src=str, letter=letter, color=style.color, attached=attached)


def mail_text(letter: Letter, *, attached: bool) -> str:
    paragraphs = [f"{letter.title}\n{letter.created:%Y-%m-%d}: {letter.verdict}"]
    for section in letter.sections:
        paragraphs.append(f"{section.heading}\n{'-' * min(len(section.heading), 72)}")
        paragraphs += [": ".join(filter(None, (finding.lead, finding.text))) for finding in section.findings]
    if attached:
        paragraphs.append("The full report is attached.")
    return "\n\n".join(paragraphs) + "\n"

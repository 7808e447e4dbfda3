"""A mail's body, as plain text and as HTML."""

from collections.abc import Iterable
from textwrap import indent

from reportgen.config.settings import Style
from reportgen.formats.branding import INKS, legible
from reportgen.formats.templates import fill
from reportgen.report.blocks import (
    SHAPES,
    Banner,
    Block,
    Code,
    Heading,
    Items,
    Paragraph,
    ProseTable,
    Quote,
    Row,
    TextTable,
)
from reportgen.report.letter import Letter
from reportgen.results.standings import VERDICT_WORDS


def mail_html(letter: Letter, style: Style, *, attached: bool) -> str:
    return fill("mail.html", style, letter=letter, color=legible(style.color), inks=INKS, attached=attached)


def mail_text(letter: Letter, *, attached: bool) -> str:
    closing = ["The full report is attached."] if attached else []
    return "\n\n".join([f"{letter.title}\n{letter.facts}", _text(letter.blocks), *closing]) + "\n"


def _text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"{text}\n{'-' * min(len(text), 72)}"
        case Paragraph(spans):
            return "".join(
                f"{span.text} <{span.link}>" if span.link[:1] not in "#" and span.link != span.text else span.text
                for span in spans
            )
        case Banner(mark, text):
            return f"{SHAPES[mark]} {VERDICT_WORDS[mark]}. {text}"
        case TextTable(head, rows, caption):
            # Mail programs set plain text in any font, so columns would not line up.
            return "\n".join([f"{head[0]}:", *(_row(row, head[1:]) for row in rows), caption]).rstrip()
        case ProseTable(rows):
            return "\n".join(" | ".join(map(_block, row)) for row in rows)
        case Items(items, start):
            signs = ("-" if start is None else f"{start + place}." for place in range(len(items)))
            return "\n".join(
                f"{sign} {indent(_text(item), '  ').lstrip()}" for sign, item in zip(signs, items, strict=True)
            )
        case Quote(blocks):
            return indent(_text(blocks), "> ")
        case Code(text):
            return indent(text, "    ")
    return ""


def _row(row: Row, heads: tuple[str, ...]) -> str:
    cells = "; ".join(f"{head} {cell}" for head, cell in zip(heads, row.cells, strict=True) if cell not in ("", "–"))
    name = f"{'  ' if row.minor else ''}{SHAPES.get(row.mark, '-')} {row.name}"
    return f"{name}: {cells}{' (grey)' if row.faint else ''}.{f' {row.note}' if row.note else ''}"

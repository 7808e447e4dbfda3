"""The analyst's own words, from Markdown to blocks. HTML stays text, and a picture is only its description."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.report.blocks import Block, Code, Heading, Items, Paragraph, ProseTable, Quote, Span

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_SCHEMES = ("http://", "https://", "mailto:")  # a report travels, so a link to a file would lead nowhere


def from_markdown(text: str) -> tuple[Block, ...]:
    if not text.strip():
        return ()
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return _blocks(SyntaxTreeNode(parser.parse(text)))


def _blocks(parent: SyntaxTreeNode) -> tuple[Block, ...]:
    return tuple(_block(node) for node in parent.children if node.type != "hr")


def _block(node: SyntaxTreeNode) -> Block:
    match node.type:
        case "heading":
            return Heading(_paragraph(node).text, 4)
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
            return Items(tuple(map(_blocks, node.children)), start)
        case "blockquote":
            return Quote(_blocks(node))
        case "fence" | "code_block":
            return Code(node.content.rstrip("\n"))
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            alignments = tuple(str(cell.attrs.get("style", "left")).removeprefix("text-align:") for cell in rows[0])
            return ProseTable(tuple(tuple(map(_paragraph, row)) for row in rows), alignments)
    return _paragraph(node)


def _paragraph(node: SyntaxTreeNode) -> Paragraph:
    return Paragraph(tuple(span for span in _spans(node.children, Span("")) if span.text))


def _spans(nodes: Iterable[SyntaxTreeNode], style: Span) -> Iterator[Span]:
    for node in nodes:
        match node.type:
            case "text" | "text_special" | "code_inline":
                yield replace(style, text=node.content, code=node.type == "code_inline")
            case "softbreak" | "hardbreak":
                yield replace(style, text=" " if node.type == "softbreak" else "\n")
            case "link" if str(node.attrs["href"]).lower().startswith(_SCHEMES):
                yield from _spans(node.children, replace(style, link=str(node.attrs["href"])))
            case _:
                bold, italic = style.bold or node.type == "strong", style.italic or node.type == "em"
                yield from _spans(node.children, replace(style, bold=bold, italic=italic))

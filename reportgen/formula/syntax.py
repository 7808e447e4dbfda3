"""The words of the language: how text splits into tokens, and how a name or a value is written as one."""

import re
from typing import NamedTuple

from reportgen.core.errors import ConfigError
from reportgen.formula.limits import MAX_LENGTH

TRUTH = {"TRUE": 1.0, "True": 1.0, "true": 1.0, "FALSE": 0.0, "False": 0.0, "false": 0.0}
_KEYWORDS = {"and", "or", "not", "in"}
_SYNONYMS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "%in%": "in", "**": "^", "<>": "!="}
_SYNONYMS |= {"≥": ">=", "≤": "<=", "≠": "!=", "−": "-"}
# \w leaves out the combining marks that accents and Indic and Thai scripts are written with.
_NAME = r"\.?[^\W\d][\w.\u0300-\u167f]*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{_NAME})
    |(?P<quoted>`(?:[^`\\]|\\.)+`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>\*\*|&&|\|\||%in%|<>|[<>=!]=|[-+*/^:~.,()\[\]<>=!&|≥≤≠−])
    |(?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
NAME_HINT = "A column's name that holds spaces or signs goes in backticks, as in `unit price`."


class Token(NamedTuple):
    kind: str  # "number", "name", "string", "end", or the symbol or keyword itself
    value: str  # without quotes and escapes
    start: int
    end: int


def is_long_code(text: str) -> bool:
    """Too many digits for a float to keep, so it is compared as text."""
    return len(text) > 15 and text.isascii() and text.isdecimal()


def quote(name: str) -> str:
    """A column's name as it must be typed in a formula."""
    bare = re.fullmatch(_NAME, name) and name not in _KEYWORDS and name not in TRUTH
    return name if bare else _enclosed(name, "`")


def literal(text: str) -> str:
    """A level or a date as it must be typed in an expression."""
    return _enclosed(text, '"')


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def refusal(source: str, cause: str, at: int = 0) -> ConfigError:
    """An error that quotes the text, or the part of a long one that is around the fault."""
    start = max(0, at - 60)
    shown = ("…" if start else "") + source[start : start + 120] + ("…" if len(source) > start + 120 else "")
    return ConfigError(f'In "{" ".join(shown.split())}": {cause}')


def tokenize(source: str) -> list[Token]:
    if len(source) > MAX_LENGTH:
        cause = f"the text has {len(source):,} characters, and the limit is {MAX_LENGTH:,}."
        raise refusal(source, f'{cause} In a formula, "." stands for all the other columns.')
    return [*map(_token, _TOKEN.finditer(source)), Token("end", "", len(source), len(source))]


def _token(match: re.Match[str]) -> Token:
    kind, text = str(match.lastgroup), match.group()
    if kind == "stray":
        cause = f"the quote {text} is empty or never closed." if text in "`\"'" else f'"{text}" has no meaning here.'
        raise refusal(match.string, f"{cause} {NAME_HINT} Text goes in straight quotes.", match.start())
    if kind in ("quoted", "string"):
        kind, text = "name" if kind == "quoted" else kind, re.sub(rf"\\([\\{text[0]}])", r"\1", text[1:-1])
    elif kind == "symbol" or text in _KEYWORDS:
        kind = _SYNONYMS.get(text, text)
    elif text in TRUTH:
        kind = "number"
    elif is_long_code(text) and not text.endswith("000"):  # a round one is a quantity
        kind = "string"
    return Token(kind, text, *match.span())

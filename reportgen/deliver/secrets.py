"""Keeps passwords and tokens out of the servers' words, which the log quotes."""

from base64 import b64encode
from urllib.parse import quote_plus

_TELLING_PIECE = 10  # characters. A server may echo only the start of a line, or wrap it.
_LONGEST_QUOTE = 1000


class Secrets:
    def __init__(self) -> None:
        self._pieces: set[str] = set()

    def add(self, secret: str, within: str = "") -> None:
        """As it is, as a form encodes it, and in base64: alone, and `within` a login's response."""
        encoded = (b64encode(text.encode()).decode() for text in (secret, within))
        for form in filter(None, (secret, quote_plus(secret), *encoded)):
            size = min(len(form), _TELLING_PIECE)
            self._pieces.update(form[start : start + size] for start in range(len(form) - size + 1))

    def quoted(self, words: bytes | str) -> str:
        """On one line, with *** for each stretch of a secret."""
        text = words.decode(errors="replace") if isinstance(words, bytes) else words
        hidden = {
            place
            for size in set(map(len, self._pieces))
            for start in range(min(len(text), _LONGEST_QUOTE))
            if text[start : start + size] in self._pieces
            for place in range(start, start + size)
        }
        shown = (
            letter if place not in hidden else "" if place - 1 in hidden else "***"
            for place, letter in enumerate(text[:_LONGEST_QUOTE])
        )
        return " ".join("".join(shown).split())

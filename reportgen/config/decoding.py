"""Bytes to UTF-8, for configs and data alike."""

import codecs

import charset_normalizer

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


def to_utf8(raw: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text with no byte order mark, and the encoding that it had. Raises UnicodeError if it is not such text."""
    if encoding:
        return raw.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    # The default threshold takes a column of prices in € or £ for garbage.
    matches = charset_normalizer.from_bytes(raw, cp_isolation=list(ENCODINGS), threshold=1)
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise UnicodeError
    return (raw if best.encoding == "utf_8" else str(best).encode()).removeprefix(codecs.BOM_UTF8), best.encoding

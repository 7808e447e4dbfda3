"""Bytes to UTF-8, for configs and data alike."""

import codecs

import charset_normalizer


def to_utf8(raw: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text with no byte order mark, and the encoding that it had. Raises UnicodeError if it is not such text."""
    if encoding:
        return raw.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    best = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise UnicodeError
    return (raw if best.encoding == "utf_8" else str(best).encode()).removeprefix(codecs.BOM_UTF8), best.encoding

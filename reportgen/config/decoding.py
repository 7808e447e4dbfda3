"""Bytes to text, for configs and data alike."""

import charset_normalizer


def decode(raw: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and the name of its encoding. Raises UnicodeError if the bytes are not such text."""
    match = charset_normalizer.from_bytes(raw, cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"])
    best = match.best()
    if best is None:
        raise UnicodeError
    return str(best), best.encoding

"""The colours and the logo, which every format that makes pages shares."""

import mimetypes
from pathlib import Path

from reportgen.core.errors import RenderError

PAPER_MM = {"A4": (210, 297), "Letter": (215.9, 279.4)}
GREY = "#596271"
# Of each verdict's mark, as in base.css.
INKS = {
    **dict.fromkeys(("firm", "pass"), "#14694a"),
    **dict.fromkeys(("fragile", "warn"), "#925400"),
    **dict.fromkeys(("unanswerable", "fail", "error"), "#a8231c"),
    **dict.fromkeys(("thin", "unchecked", "skipped", "hint", "symptom"), GREY),
}
_LIGHTEST_TEXT = 115  # luma out of 255 that still reads on white


def legible(color: str) -> str:
    """The colour in six digits, darkened if it is too light for text."""
    digits = color.removeprefix("#")
    red, green, blue = channels = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits))
    scale = _LIGHTEST_TEXT / max(0.299 * red + 0.587 * green + 0.114 * blue, _LIGHTEST_TEXT)
    return "#" + bytes(round(channel * scale) for channel in channels).hex()


def read_logo(path: Path) -> tuple[str, bytes]:
    """Its media type and its content."""
    media_type = mimetypes.guess_type(path)[0] or ""
    if not media_type.startswith("image/"):
        raise RenderError(f"The logo {path.name} is not an image. Use a PNG, JPEG or SVG file.")
    try:
        return media_type, path.read_bytes()
    except OSError as error:
        raise RenderError(f"The logo {path.name} cannot be read: {error.strerror}. Check style.logo.") from error

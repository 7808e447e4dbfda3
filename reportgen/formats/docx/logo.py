"""The logo as a picture that every reader of Word files can show."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from reportgen.core.errors import RenderError
from reportgen.formats.branding import read_logo

_WIDEST, _TALLEST = 45, 14  # millimetres, as in print.css
_SVG_PIXELS = 800


def logo_picture(path: Path) -> tuple[bytes, float]:
    """A PNG, and its width in millimetres."""
    media_type, content = read_logo(path)
    try:
        if media_type == "image/svg+xml":
            import resvg_py

            content = bytes(resvg_py.svg_to_bytes(svg_path=str(path), width=_SVG_PIXELS, dpi=96))
        image, png = Image.open(BytesIO(content)), BytesIO()
        image.convert("RGBA").save(png, "PNG")
    except (OSError, ValueError) as error:
        raise RenderError(f"The logo {path.name} cannot be read as a picture. Check style.logo.") from error
    return png.getvalue(), min(_WIDEST, _TALLEST * image.width / image.height)

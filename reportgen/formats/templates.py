"""The templates and their sandbox, which the HTML, the PDF and the mail share."""

import mimetypes
import platform
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from traceback import extract_tb

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.config.settings import Style
from reportgen.core.errors import RenderError
from reportgen.core.version import __version__
from reportgen.formats.tab_stops import parts
from reportgen.results.standings import VERDICT_WORDS

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel, and beside it in a checkout.
_TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "WeasyPrint")
_LONGEST_WORD = 400
_LONG_WORD = re.compile(rf"(?<!\S)(\S{{{_LONGEST_WORD}}})\S+")
_LIGHTEST_TEXT = 115  # luma out of 255 that still reads on white


def screen_page(template: str, style: Style, values: Mapping[str, object]) -> bytes:
    """With its styles and pictures inside it."""
    css = Markup(stylesheet(style, "screen.css").replace("</", "<\\/"))
    page = fill(
        template, style, src=lambda picture: _data_url("image/png", picture.png), paged=False, css=css, **values
    )
    return page.encode()


def fill(template: str, style: Style, **values: object) -> str:
    shared = {"logo": _logo(style.logo), "footer": style.footer, "versions": _versions()}
    try:
        return environment(style.templates).get_template(template).render(shared | values)
    except (TemplateError, ArithmeticError, TypeError, ValueError, RecursionError) as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
        place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else template
        raise RenderError(f"Template {place}: {error}. Mend it, or remove it to use the built-in one.") from error


@cache
def environment(overrides: Path | None) -> ImmutableSandboxedEnvironment:
    """A file in `overrides` replaces the built-in one of its name, which stays within reach as `builtin/NAME`."""
    loaders = [
        FileSystemLoader([overrides, _TEMPLATES] if overrides else _TEMPLATES),
        PrefixLoader({"builtin": FileSystemLoader(_TEMPLATES)}),
    ]
    sandbox = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    sandbox.finalize = _clipped
    sandbox.globals["verdict_words"] = VERDICT_WORDS
    sandbox.filters["parts"] = parts
    return sandbox


def _clipped(value: object) -> object:
    """The time to wrap an unbroken word grows with the square of its length, and no one reads so long a word."""
    return _LONG_WORD.sub(r"\1…", value) if type(value) is str and len(value) > _LONGEST_WORD else value


def stylesheet(style: Style, medium: str) -> str:
    sandbox = environment(style.templates)
    assert sandbox.loader
    sheets = [sandbox.loader.get_source(sandbox, name)[0] for name in ("base.css", medium, "custom.css")]
    return "\n".join([f":root {{ --brand: {style.color}; --brand-text: {_legible(style.color)} }}", *sheets])


def _legible(color: str) -> str:
    """The colour, darkened if it is too light for text."""
    digits = color.removeprefix("#")
    red, green, blue = channels = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits))
    scale = _LIGHTEST_TEXT / max(0.299 * red + 0.587 * green + 0.114 * blue, _LIGHTEST_TEXT)
    return "#" + bytes(round(channel * scale) for channel in channels).hex()


def _data_url(media_type: str, data: bytes) -> Markup:
    return Markup(f"data:{media_type};base64,{b64encode(data).decode()}")


def _logo(path: Path | None) -> str:
    if path is None:
        return ""
    media_type = mimetypes.guess_type(path)[0] or ""
    if not media_type.startswith("image/"):
        raise RenderError(f"The logo {path.name} is not an image. Use a PNG, JPEG or SVG file.")
    try:
        return _data_url(media_type, path.read_bytes())
    except OSError as error:
        raise RenderError(f"The logo {path.name} cannot be read: {error.strerror}. Check style.logo.") from error


@cache
def _versions() -> str:
    libraries = [f"{name} {version(name)}" for name in _LIBRARIES]
    return ", ".join([f"reportgen {__version__}", f"Python {platform.python_version()}", *libraries])

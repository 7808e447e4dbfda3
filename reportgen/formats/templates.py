"""The templates and their sandbox, which the HTML, the PDF and the mail share."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.config.settings import Style
from reportgen.core.errors import RenderError
from reportgen.formats.branding import legible, read_logo
from reportgen.formats.tab_stops import parts
from reportgen.report.blocks import SHAPES
from reportgen.report.software import versions
from reportgen.results.standings import VERDICT_WORDS

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel, and beside it in a checkout.
_TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
_LONGEST_WORD = 400
_LONG_WORD = re.compile(rf"(?<!\S)(\S{{{_LONGEST_WORD}}})\S+")


def screen_page(template: str, style: Style, values: Mapping[str, object]) -> bytes:
    """With its styles and pictures inside it."""
    css = Markup(stylesheet(style, "screen.css").replace("</", "<\\/"))
    page = fill(
        template, style, src=lambda picture: _data_url("image/png", picture.png), paged=False, css=css, **values
    )
    return page.encode()


def fill(template: str, style: Style, **values: object) -> str:
    logo = _data_url(*read_logo(style.logo)) if style.logo else ""
    shared = {"logo": logo, "footer": style.footer, "versions": versions()}
    try:
        return environment(style.templates).get_template(template).render(shared | values)
    except (TemplateError, ArithmeticError, TypeError, ValueError, RecursionError) as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
        place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else template
        raise RenderError(f"Template {place}: {error}. Mend it, or remove it to use the built-in one.") from error


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's rule goes by an object's type and the attribute's name alone, so each pair is judged once."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._safe: dict[tuple[type, str], bool] = {}

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if (key := (type(obj), attr)) not in self._safe:
            self._safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._safe[key]


@cache
def environment(overrides: Path | None) -> ImmutableSandboxedEnvironment:
    """A file in `overrides` replaces the built-in one of its name, which stays within reach as `builtin/NAME`."""
    loaders = [
        FileSystemLoader([overrides, _TEMPLATES] if overrides else _TEMPLATES),
        PrefixLoader({"builtin": FileSystemLoader(_TEMPLATES)}),
    ]
    sandbox = _Sandbox(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    sandbox.finalize = _clipped
    sandbox.globals.update(verdict_words=VERDICT_WORDS, shapes=SHAPES)
    sandbox.filters["parts"] = parts
    return sandbox


def _clipped(value: object) -> object:
    """The time to wrap an unbroken word grows with the square of its length, and no one reads so long a word."""
    return _LONG_WORD.sub(r"\1…", value) if type(value) is str and len(value) > _LONGEST_WORD else value


def stylesheet(style: Style, medium: str) -> str:
    sandbox = environment(style.templates)
    assert sandbox.loader
    sheets = [sandbox.loader.get_source(sandbox, name)[0] for name in ("base.css", medium, "custom.css")]
    return "\n".join([f":root {{ --brand: {style.color}; --brand-text: {legible(style.color)} }}", *sheets])


def _data_url(media_type: str, data: bytes) -> Markup:
    return Markup(f"data:{media_type};base64,{b64encode(data).decode()}")

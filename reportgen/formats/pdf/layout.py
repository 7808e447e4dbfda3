"""A template as pages, laid out before their pictures are drawn."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from reportgen.config.settings import Style
from reportgen.formats.branding import PAPER_MM
from reportgen.formats.pdf.embed import Fetcher, address, swap_in
from reportgen.formats.pdf.engine import logged_warnings, rendering, weasyprint
from reportgen.formats.templates import environment, fill, stylesheet
from reportgen.formats.writer import Written
from reportgen.report.picture import Picture
from reportgen.report.strips import TEXT_WIDTH

_TOP_MM, _BOTTOM_MM = 16, 19
_REPORT_TEMPLATES = ("report", "base", "blocks", "parts", "header", "summary", "contents", "model", "appendix")
_FETCHER, _FONTS = Fetcher(), weasyprint.text.fonts.FontConfiguration()


class Layout:
    """Needs the pictures' sizes only. `write` takes them again, drawn, in the same order."""

    def __init__(self, template: str, style: Style, pictures: Sequence[Picture], values: Mapping[str, object]) -> None:
        addresses = {id(picture): address(number, picture) for number, picture in enumerate(pictures)}
        html = fill(template, style, src=lambda picture: addresses[id(picture)], paged=True, **values)
        self._variant = "pdf/a-3b" if style.pdfa else None
        with rendering() as self._log:
            self._pages = _render(html, style, self._variant)

    def write(self, name: str, pictures: Sequence[Picture]) -> Written:
        with rendering() as log:
            data = self._pages.write_pdf(finisher=lambda _, pdf: swap_in(pdf, pictures), pdf_variant=self._variant)
        return Written({name: data}, logged_warnings(self._log) + logged_warnings(log))


def rehearse(style: Style) -> None:
    """Loads the fonts and image readers, parses the styles and compiles the templates."""
    with rendering():
        _render("<h1>a</h1><p>a <b>a</b> <code>a</code><img src=reportgen-picture:0/1x1>", style, None)
    for template in _REPORT_TEMPLATES:
        environment(None).get_template(f"{template}.html")


def _render(html: str, style: Style, variant: str | None) -> Any:
    page = weasyprint.HTML(string=html, url_fetcher=_FETCHER)
    sheet = _parsed(_page_rule(style) + stylesheet(style, "print.css"))
    return page.render(font_config=_FONTS, stylesheets=[sheet], pdf_variant=variant)


@cache
def _parsed(css: str) -> Any:
    return weasyprint.CSS(string=css, url_fetcher=_FETCHER, font_config=_FONTS)


def _page_rule(style: Style) -> str:
    """The text is as wide on either paper."""
    width, height = PAPER_MM[style.paper]
    footer = "".join(f"\\{ord(character):06x}" for character in " ".join(style.footer.split()))
    content = f'"{footer}"' if footer else "none"  # an empty box would still be laid out on every page
    return (
        f"@page {{ size: {style.paper}; margin: {_TOP_MM}mm {(width - TEXT_WIDTH) / 2 - 0.05:.2f}mm {_BOTTOM_MM}mm;"
        f" @bottom-left {{ content: {content} }} }}"
        f" :root {{ --page-height: {height - _TOP_MM - _BOTTOM_MM - 1}mm }}"
        f" img {{ image-rendering: {'crisp-edges' if style.pdfa else 'auto'} }}"  # PDF/A forbids interpolation
    )

"""An empty Word file with the report's paper, type and colours. Its look is all in styles, for an editor to change."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from reportgen.config.settings import Style
from reportgen.formats.branding import GREY, PAPER_MM, legible
from reportgen.report.strips import TEXT_WIDTH

_SANS, _SERIF, _MONO = "Arial", "Times New Roman", "Courier New"
_TEXT, _RULE = "#1d2430", "D5DAE1"
TABLE = "Report Table"


def element(tag: str, inside: str = "", **attributes: object) -> Any:
    """One of Word's own, for what python-docx has no call."""
    written = "".join(f' w:{name}="{value}"' for name, value in attributes.items())
    return parse_xml(f"<w:{tag} {nsdecls('w', 'r')}{written}>{inside}</w:{tag}>")


def rgb(color: str) -> RGBColor:
    return RGBColor.from_string(color.removeprefix("#").upper())


def blank_document(style: Style) -> Any:
    document, brand = docx.Document(), legible(style.color)
    section, (width, height) = document.sections[0], PAPER_MM[style.paper]
    section.page_width, section.page_height = Mm(width), Mm(height)
    section.left_margin = section.right_margin = Mm((width - TEXT_WIDTH) / 2)
    section.top_margin, section.bottom_margin, section.footer_distance = Mm(16), Mm(19), Mm(9)
    # Each is a font, its size, its colour, whether it is bold, and the points above and below.
    looks = {
        "Normal": (_SANS, 9.5, _TEXT, False, 5, 0),
        "Title": (_SERIF, 22, brand, True, 0, 4),
        "Subtitle": (_SANS, 10, GREY, False, 0, 1),
        "Heading 1": (_SERIF, 16, brand, True, 16, 3),
        "Heading 2": (_SANS, 11, brand, True, 14, 2),
        "Heading 3": (_SANS, 10, brand, True, 8, 0),
        "Caption": (_SANS, 8, GREY, False, 3, 4),
        "Footer": (_SANS, 7.5, GREY, False, 0, 0),
        "Answer": (_SANS, 12, _TEXT, False, 4, 4),
        "Verdict": (_SANS, 9.5, _TEXT, False, 6, 6),
        "Lead-in": (_SANS, 9.5, _TEXT, False, 5, 2),
        "Figure": (_SANS, 9.5, _TEXT, False, 6, 0),
        "Code": (_MONO, 8, _TEXT, False, 2, 2),
        "Table Text": (_SANS, 8.5, _TEXT, False, 1.5, 1.5),
        "Table Number": (_SANS, 8.5, _TEXT, False, 1.5, 1.5),
    }
    for name, look in looks.items():
        _set(document.styles, name, *look)
    styles = document.styles
    for name in ("Answer", "Lead-in"):
        styles[name].paragraph_format.keep_with_next = True
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    for name in ("Verdict", "Code"):  # shading comes before spacing in a paragraph's properties
        styles[name].element.pPr.insert(0, element("shd", val="clear", color="auto", fill="F3F5F7"))
    for border in styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    stops = styles["Footer"].paragraph_format.tab_stops
    stops.clear_all()
    stops.add_tab_stop(Mm(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
    _table_style(styles)
    return document


def _set(styles: Any, name: str, font: str, size: float, color: str, bold: bool, above: float, below: float) -> None:
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    for old in style.element.xpath("./w:rPr"):  # the template's names a theme's font and colour, which would win
        style.element.remove(old)
    style.font.name, style.font.size, style.font.bold, style.font.color.rgb = font, Pt(size), bold, rgb(color)
    spacing = style.paragraph_format
    spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(above), Pt(below), 1.08


def _table_style(styles: Any) -> None:
    style = styles.add_style(TABLE, WD_STYLE_TYPE.TABLE)
    rules = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:space="0" w:color="{_RULE}"/>' for side in ("bottom", "insideH")
    )
    margins = "".join(f'<w:{side} w:w="40" w:type="dxa"/>' for side in ("left", "right"))
    style.element.append(
        element("tblPr", f"<w:tblBorders>{rules}</w:tblBorders><w:tblCellMar>{margins}</w:tblCellMar>")
    )

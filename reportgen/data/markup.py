"""What a sheet's XML holds and calamine does not tell: hidden rows, and formulas with no stored value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from reportgen.data.extent import column_number

_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
_HIDDEN_ROW = re.compile(rb"<(?:\w+:)?row\b[^>]*" + _HIDDEN.pattern)
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})(\d+)"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*<[^>]*>)\s*(?:<(?:\w+:)?(v|is)\b[^>]*>([^<]*))?'
)
_HIDDEN_IN_ODS = re.compile(rb'<table:table-row [^>]*table:visibility="(?:collapse|filter)"')


@dataclass
class Markup:
    hides_rows: bool = False
    unsaved: list[tuple[int, int]] = field(default_factory=list)  # rows and columns, from 0


def read_markup(archive: ZipFile, title: str) -> Markup:
    if "content.xml" in archive.namelist():
        tables = re.split(rb'<table:table [^>]*?table:name="([^"]*)"', archive.read("content.xml"))
        names = [unescape(name.decode()) for name in tables[1::2]]
        return Markup(title in names and bool(_HIDDEN_IN_ODS.search(tables[2 + 2 * names.index(title)])))
    if "xl/workbook.xml" not in archive.namelist():
        return Markup()
    book = archive.read("xl/workbook.xml")
    markup, zeros, calculated = Markup(), [], b'fullCalcOnLoad="1"' not in book
    for text in _whole_rows(archive.open(_member(archive, book, title))):
        markup.hides_rows |= bool(_HIDDEN.search(text) and _HIDDEN_ROW.search(text))
        for column, row, attributes, stored, value in _FORMULA.findall(text) if b"<f" in text or b":f" in text else ():
            place = int(row) - 1, column_number(column) - 1
            if value == b"0":
                zeros.append(place)
            elif value.strip() or stored == b"is" or (stored and b't="str"' in attributes):
                calculated = True
            else:
                markup.unsaved.append(place)
    if not calculated:  # XlsxWriter stores 0 for every formula, and asks Excel to work them out
        markup.unsaved += zeros
    return markup


def _member(archive: ZipFile, book: bytes, title: str) -> str:
    sheet = next(each for each in ElementTree.fromstring(book).iterfind(".//{*}sheet") if each.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _whole_rows(sheet: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := sheet.read(1 << 22):
        text, _, rest = (rest + block).rpartition(b"row>")
        yield text

"""How people spell numbers and their absence. The patterns suit both Python's engine and Arrow's."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

_MARKS: tuple[str, ...] = ("", "NA", "N/A", "NaN", "<NA>", "n.a.", "NaT", "null", "\\N", ".", "..", "-", "--", "–", "—")
_MARKS += ("#N/A", "#NV", "#N/D", "#N/B", "#NULL!", "0000-00-00", "0000-00-00 00:00:00")  # Excel's, SPSS's, MySQL's
MISSING_NUMBERS = frozenset(form for mark in _MARKS for form in (mark, mark.lower(), mark.upper(), mark.title()))
NO_VALUE = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})  # written in text too
# Provisional, estimated, revised, a break or unreliable. Letters that are more often units, as in 5 k, are not here.
STATUS_FLAG = r" ?[*#†‡]{1,3}| +# .*| [bepruEPR]{1,3}| ?[(\[][bepruEPR][)\]]"
UNSAVED = "0\ufffc"  # stands in a workbook's cell whose formula has no stored value

_GAP = "[ \xa0\u2009\u202f]"
_CURRENCY = (
    "(?:[A-Z]{0,2}[$]|[€£¥₹₽₩₺₪฿₫₴₦₱￥]|kr[.]?|Rs[.]?|Fr[.]|zł|Kč|Ft|lei|TL|RM|Rp|лв[.]?|грн[.]?|руб[.]?|円|元"
    "|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|AED)"
)
_BEFORE = f"[-+−–(]?{_GAP}*(?:{_CURRENCY}{_GAP}*[-+−–(]?{_GAP}*)?"
_AFTER = f"[)]?{_GAP}*(?:{_CURRENCY}|%)?[-)]?"


def _number(decimal: str, thousands: str) -> str:
    group = f"(?:[{thousands}'’]|{_GAP})"
    lakhs = "(?:,[0-9]{2})*" if thousands == "," else ""
    whole = f"(?:[1-9][0-9]{{0,2}}{lakhs}(?:{group}[0-9]{{3}})+|[0-9]+)"
    # A dash after the decimal mark, as in 12,-, stands for no cents.
    digits = f"(?:{whole}(?:[{decimal}](?:[0-9]+|[-–]{{1,2}})?)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return f"^(?P<before>{_BEFORE})(?P<digits>{digits})(?P<after>{_AFTER})$"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
ACCOUNTING_ZERO = f"^(?:{_CURRENCY}{_GAP}*-|-{_GAP}*{_CURRENCY})$"  # as Excel's accounting format writes it
_DATE_LIKE = re.compile(
    r"(?i)\s*(\d{1,4}[-/.年]\d\d?[-/.月]\d|(19|20)\d\d([-/m]\d\d?|[- ]?[qw]\d\d?|[01]\d[0-3]\d)$|(\d\d?/|q\d.?)\d{4}$"
    r"|(?=.*\d\d)(.{0,14}[\W\d])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\W{0,2}\d)"
)


def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell) for pattern in NUMBER.values())


def is_reading(cell: str) -> bool:
    """A number, flagged or not, or a date: what a record holds, and a heading does not."""
    bare = re.sub(f"(?:{STATUS_FLAG})$", "", cell.strip())
    return is_number(bare) or looks_dated(bare) or cell == UNSAVED


def mostly_readings(column: Iterable[str]) -> bool:
    """Of its first cells that are not just a mark for no value."""
    cells = list(
        islice((cell for cell in column if cell.strip() not in MISSING_NUMBERS and re.search(r"\w", cell)), 20)
    )
    return 2 * sum(map(is_reading, cells)) > len(cells)


def looks_dated(cell: str) -> bool:
    """A cheap first look, which only reading the whole column can confirm."""
    return bool(_DATE_LIKE.match(cell))


def has_decimal_commas(rows: Sequence[Sequence[str]]) -> bool:
    millions = re.search(r"\.\d{3}\.", "\n".join(chain(*rows)))  # only these show a dot to be a thousands mark alone
    shown = "," in marks_shown(rows, ",") or bool(millions and "," in marks_shown(rows, "."))
    return shown or any(map(_is_grouped_by_dots, zip_longest(*rows, fillvalue="")))


def _is_grouped_by_dots(column: Sequence[str]) -> bool:
    """Such as 912 and 1.250. As decimals, they would be 912.000 and 1.250, or else 912 and 1.25."""
    cells = {cell.strip() for cell in column} - MISSING_NUMBERS
    if not all(re.fullmatch(r"0|-?[1-9]\d{0,2}(\.\d{3})?", cell) for cell in cells):
        return False
    return any(re.fullmatch(r"-?\d{3}", cell) for cell in cells) and any(re.search(r"\.\d\d0", c) for c in cells)


def marks_shown(rows: Sequence[Sequence[str]], mark: str) -> set[str]:
    """The decimal marks of those columns that use `mark` in numbers, in a way that has only one reading."""
    shown = set()
    for column in zip_longest(*rows, fillvalue=""):
        if mark in "".join(column):
            cells = {cell.strip() for cell in column} - MISSING_NUMBERS
            fitting = [decimal for decimal, number in NUMBER.items() if all(re.match(number, cell) for cell in cells)]
            if len(fitting) == 1 and mark in "".join(cells):
                shown.update(fitting)
    return shown

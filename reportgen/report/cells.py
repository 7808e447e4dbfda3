"""Numbers as they stand in a table."""

import math
import re
from unicodedata import east_asian_width

from reportgen.config.names import Names
from reportgen.core.wording import decimals_for, fixed, number

_MOST_CHARACTERS = 13
_MOST_TYPED = 60
_MOST_DIGITS = 8  # an exact fit has standard errors that are only rounding


def cell(value: float, decimals: int) -> str:
    """So many decimals, or with an exponent if that would be too long to read."""
    text = fixed(value, decimals)
    if len(text) <= _MOST_CHARACTERS:
        return text
    if not round(value, decimals):
        return "0"
    mantissa, exponent = f"{value:.{min(max(decimals - decimals_for(value, 1), 0), 4)}e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def as_typed(text: str) -> str:
    """A value from the data, without the tail of a computed number or of a long text."""
    if re.fullmatch(r"-?\d+\.\d{7,}", text):
        return number(float(text), 6) if abs(float(text)) < 1000 else fixed(float(text), 2)
    return text if len(text) <= _MOST_TYPED else f"{text[: _MOST_TYPED - 1]}…"


def with_unit(text: str, column: str, names: Names) -> str:
    """A value from the data. Only one with a unit is surely an amount, and not a year or a code, and takes commas."""
    text = as_typed(text)
    if names.spec(column).unit and (plain := re.fullmatch(r"-?\d+\.?(\d*)", text)):
        text = fixed(float(text), len(plain[1]))
    return names.amount(column, text)


def text_width(text: str) -> int:
    """In characters, of which those of East Asian scripts count double."""
    return len(text) + (0 if text.isascii() else sum(east_asian_width(character) in "WF" for character in text))


def significant(value: float, digits: int = 3) -> str:
    """Whole numbers keep all their digits."""
    return cell(value, max(decimals_for(value, digits), 0))


def places(estimate: float, uncertainty: float) -> int:
    """The decimals that show an estimate's uncertainty to two digits."""
    if not uncertainty > 0:
        return decimals_for(estimate, 4)
    return min(decimals_for(uncertainty), decimals_for(max(abs(estimate), uncertainty), _MOST_DIGITS))


def span(low: float, high: float, decimals: int) -> str:
    return "–" if math.isnan(low) or math.isnan(high) else f"{cell(low, decimals)} to {cell(high, decimals)}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else fixed(p, 3)


def share(part: float) -> str:
    """A percentage that is never rounded to none or to all."""
    if 0 < part < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= part < 1 else f"{part:.0%}"

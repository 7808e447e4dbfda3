"""Numbers as they stand in a table."""

import math
import re
from collections.abc import Mapping
from unicodedata import east_asian_width

from reportgen.config.names import Names
from reportgen.core.wording import decimals_for, fixed, number

_MOST_CHARACTERS = 13
_MOST_TYPED = 60
_VAST_RATIO = 10_000
_MOST_VALUES = 12  # of one row's columns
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
    if (called := names.level(column, text)) != text:
        return called
    text = as_typed(text)
    if names.spec(column).unit and (plain := re.fullmatch(r"-?\d+\.?(\d*)", text)):
        text = fixed(float(text), len(plain[1]))
    return names.amount(column, text)


def described_values(values: Mapping[str, str], names: Names) -> str:
    """A row of the data, or a case to predict."""
    shown = [
        f"{names.label(name)}: {with_unit(text, name, names) if text else 'missing'}"
        for name, text in list(values.items())[:_MOST_VALUES]
    ]
    return "; ".join(shown) + ("; …" if len(values) > _MOST_VALUES else "")


def text_width(text: str) -> int:
    """In characters, of which those of East Asian scripts count double."""
    return len(text) + (0 if text.isascii() else sum(east_asian_width(character) in "WF" for character in text))


def significant(value: float, digits: int = 3) -> str:
    """Whole numbers keep all their digits."""
    return cell(value, max(decimals_for(value, digits), 0))


def rounded(value: float) -> str:
    """To three digits, as a sentence would give it."""
    return cell(value, decimals_for(value, 3))


def places(estimate: float, uncertainty: float) -> int:
    """The decimals that show an estimate's uncertainty to two digits."""
    if not uncertainty > 0:
        return decimals_for(estimate, 4)
    return min(decimals_for(uncertainty), decimals_for(max(abs(estimate), uncertainty), _MOST_DIGITS))


def ratio(estimate: float, low: float, high: float) -> tuple[str, ...]:
    """The exponentials of a coefficient and its limits, with the digits that tell them from one another and from 1."""
    middle, *ends = (math.exp(min(value, 700)) if not math.isnan(value) else value for value in (estimate, low, high))
    decimals = max(places(middle, (ends[1] - ends[0]) / 2), decimals_for(middle), 0)

    def written(value: float) -> str:
        if value >= _VAST_RATIO or value < 1 / _VAST_RATIO:
            return f"> {_VAST_RATIO:,}" if value > 1 else f"< {fixed(1 / _VAST_RATIO, 4)}"
        return cell(value, max(decimals, decimals_for(value), 2 * (value < 10)))

    return tuple(map(written, (middle, *ends)))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else fixed(p, 3)


def share(part: float) -> str:
    """A percentage that is never rounded to none or to all."""
    if 0 < part < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= part < 1 else f"{part:.0%}"

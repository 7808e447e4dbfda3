"""Contrasts in a client's words. They speak of what goes with what, never of causes."""

import math
import re
from dataclasses import dataclass, replace

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import fixed
from reportgen.results.estimates import Contrast
from reportgen.results.figures import decimals_of, is_clear, off_zero

SIGNIFICANCE = 0.05
_SIGNS = {"==": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is over", "<": "is under"}
_CONDITION_PARTS = r"""(?P<quote>["'`])(?P<text>.*?)(?P=quote)| ?(?P<sign>[=!<>]=|(?<!<)>|<(?!>)) ?"""


def is_chance(response: Floats) -> bool:
    """A response of 0s and 1s: what is fitted is the chance of a 1."""
    return bool(response.min() == 0 and response.max() == 1 and not (response % 1).any())


def chance_of(names: Names, column: str | None, expression: str) -> str:
    if column:
        return f"the chance that {names.prose(column)} is 1"
    return f"the chance that {in_words(expression)}"


def in_words(condition: str) -> str:
    """As typed, but for its signs of comparison and its quotes."""
    return re.sub(_CONDITION_PARTS, _spelt, " ".join(condition.split()))


def _spelt(part: re.Match[str]) -> str:
    if part["sign"]:
        return f" {_SIGNS[part['sign']]} "
    return part["text"] if part["quote"] == "`" else f"“{part['text']}”"


@dataclass(frozen=True)
class Units:
    """Tells changes in a response."""

    names: Names
    column: str | None  # whose unit applies
    chance: bool = False

    def amount(self, contrast: Contrast, subject: str = "") -> str:
        """As "an increase of 41 in orders (between 35 and 47)"."""
        subject, clear = subject and f" in {subject}", is_clear(contrast)
        limits = self.span(contrast, joint="and" if clear else "to")
        if not clear:
            limits += " percentage points" * bool(self.chance and limits)
            words = f"no {'clear ' * (contrast.low < contrast.high)}difference{subject}"
            return f"{words} (anywhere from {limits})" if limits else words
        if limits and math.isfinite(contrast.high - contrast.low):
            limits = f"between {limits}"
        direction = "an increase" if contrast.estimate > 0 else "a decrease"
        return f"{direction} of {self._size(contrast)}{subject}{limits and f' ({limits})'}"

    def span(self, contrast: Contrast, joint: str = "to") -> str:
        """The interval, as "31 to 51": sizes if the direction is clear, else signed. Empty if there is none to show."""
        contrast = self._as_told(contrast)
        decimals, clear = _decimals(contrast), is_clear(contrast)
        ends = sorted(map(abs, (contrast.low, contrast.high))) if clear else [contrast.low, contrast.high]
        digits = [fixed(end, decimals) for end in ends]
        if digits[0] == digits[1]:
            return ""
        low, high = (
            text + "%" if contrast.relative else _priced(text, self.names, self.column) or text for text in digits
        )
        if not clear:
            high = f"+{high}"
        if math.isinf(ends[1]):
            return f"at least {low}" if clear else f"{low} upwards"
        return f"{high} downwards" if math.isinf(ends[0]) else f"{low} {joint} {high}"

    def _size(self, contrast: Contrast) -> str:
        contrast = self._as_told(contrast)
        digits = fixed(abs(contrast.estimate), _decimals(contrast))
        if contrast.relative:
            return f"{digits}%"
        return _points(digits) if self.chance else difference(digits, self.names, self.column)

    def _as_told(self, contrast: Contrast) -> Contrast:
        if not self.chance:
            return contrast
        return replace(contrast, estimate=100 * contrast.estimate, low=100 * contrast.low, high=100 * contrast.high)


def _decimals(contrast: Contrast) -> int:
    nearer = min(abs(contrast.low), abs(contrast.high))
    return off_zero(nearer, decimals_of(contrast)) if contrast.low < contrast.high else decimals_of(contrast)


def difference(digits: str, names: Names, column: str | None) -> str:
    """A difference between two of a column's values, with its unit."""
    if column is None:
        return digits
    if names.spec(column).unit == "%":
        return _points(digits)
    return _priced(digits, names, column) or names.amount(column, digits)


def _points(digits: str) -> str:
    return f"{digits} percentage point{'s' * (digits != '1')}"


def _priced(digits: str, names: Names, column: str | None) -> str:
    """With its currency's sign, which limits repeat as they do no other unit; empty if it is not money."""
    if column is None or names.amount(column, digits).startswith(digits):
        return ""
    return names.amount(column, digits + "0" * (digits[-2:-1] == "."))

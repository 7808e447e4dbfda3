"""Contrasts in a client's words. They speak of what goes with what, never of causes."""

import math
from collections.abc import Sequence

from reportgen.results import Contrast
from reportgen.wording import Names, capitalized, decimals_for, fixed

MOST_DIGITS = 5  # however narrow the interval


def is_clear(contrast: Contrast) -> bool:
    """Whether the change can be told from zero. With no interval, the estimate is all there is to say."""
    return contrast.estimate != 0 and not contrast.low <= 0 <= contrast.high


def amount(contrast: Contrast, names: Names, response: str | None, subject: str = "") -> str:
    """As "an increase of 41 in orders (between 35 and 47)". `response` is the column whose unit applies."""
    subject = subject and f" in {subject}"
    limits = span(contrast, names, response, joint="and" if is_clear(contrast) else "to")
    if not is_clear(contrast):
        return f"no clear difference{subject} (anywhere from {limits})" if limits else f"no difference{subject}"
    digits = fixed(abs(contrast.estimate), _decimals(contrast))
    size = f"{digits}%" if contrast.relative else difference(digits, names, response)
    if limits and math.isfinite(contrast.high - contrast.low):
        limits = f"between {limits}"
    direction = "an increase" if contrast.estimate > 0 else "a decrease"
    return f"{direction} of {size}{subject}{limits and f' ({limits})'}"


def span(contrast: Contrast, names: Names, response: str | None, joint: str = "to") -> str:
    """The interval, as "31 to 51": sizes if the direction is clear, else signed. Empty if there is none to show."""
    decimals, clear = _decimals(contrast), is_clear(contrast)
    ends = sorted(map(abs, (contrast.low, contrast.high))) if clear else [contrast.low, contrast.high]
    digits = [fixed(end, decimals) for end in ends]
    if digits[0] == digits[1]:
        return ""
    low, high = (text + "%" if contrast.relative else _priced(text, names, response) or text for text in digits)
    if not clear:
        high = f"+{high}"
    if math.isinf(ends[1]):
        return f"at least {low}" if clear else f"{low} upwards"
    return f"{high} downwards" if math.isinf(ends[0]) else f"{low} {joint} {high}"


def _decimals(contrast: Contrast) -> int:
    width, estimate = contrast.high - contrast.low, contrast.estimate
    if not 0 < width < math.inf:
        return decimals_for(estimate, 3)
    if not is_clear(contrast):
        nearer = min(-contrast.low, contrast.high)
        return decimals_for(width) + (round(nearer, decimals_for(width)) == 0)
    return min(max(decimals_for(width), decimals_for(estimate)), decimals_for(estimate, MOST_DIGITS))


def difference(digits: str, names: Names, column: str | None) -> str:
    """A difference between two of a column's values, with its unit."""
    if column is None:
        return digits
    if names.spec(column).unit == "%":
        return f"{digits} percentage point{'s' * (digits != '1')}"
    return _priced(digits, names, column) or names.amount(column, digits)


def _priced(digits: str, names: Names, column: str | None) -> str:
    """With its currency's sign, which limits repeat as they do no other unit; empty if it is not money."""
    if column is None or names.amount(column, digits).startswith(digits):
        return ""
    return names.amount(column, digits + "0" * (digits[-2:-1] == "."))


def statement(openings: Sequence[str], changes: Sequence[str], amounts: Sequence[str]) -> str:
    """As "Where type is wc, A goes with B, and C with D."."""
    clauses = [
        f"{change} {'with' if position else 'goes with'} {text}"
        for position, (change, text) in enumerate(zip(changes, amounts, strict=True))
    ]
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return capitalized(", ".join([*filter(None, openings), *clauses])) + "."

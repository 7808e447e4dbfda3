"""An effect's size and range in writing. Sentences, tables and charts all take their digits from here."""

import math

from reportgen.config.names import CURRENCY_SIGNS
from reportgen.core.wording import decimals_for
from reportgen.report.cells import cell
from reportgen.results.figures import Figure, decimals_of, is_clear, off_zero

POINTS, SAME = "percentage points", "about the same"
_VAST = 100_000  # percent; a figure beyond it says only that the data set no limit


def is_inline(unit: str) -> bool:
    """It is written against each number, and not once after them."""
    return unit == "%" or unit in CURRENCY_SIGNS


def effect_on(words: str, unit: str) -> str:
    """The head of a table of effects, or the label of their axis."""
    return f"Effect on {words}{'' if not unit or is_inline(unit) else f' ({unit})'}"


def _decimals(value: float, figure: Figure) -> int:
    decimals = decimals_of(figure)
    # A wide range must not round the estimate away.
    if decimals_for(figure.estimate, 1) > decimals and has_range(figure):
        decimals += 1
    if figure.unit == "%" and figure.low < 0:
        decimals = max(decimals, 0)
    if value != figure.estimate:
        decimals = off_zero(value, decimals)
    return 2 if decimals == 1 and figure.unit in CURRENCY_SIGNS else decimals


def _digits(value: float, figure: Figure) -> str:
    """Without its sign."""
    digits = cell(abs(value), _decimals(value, figure))
    if figure.unit == "%":
        return f">{_VAST:,}%" if value > _VAST else f"{digits}%"
    return figure.unit + digits if is_inline(figure.unit) else digits


def _is_zero(value: float, figure: Figure) -> bool:
    return not round(value, _decimals(value, figure))


def signed(value: float, figure: Figure) -> str:
    """One of the figure's numbers, as in a table."""
    if not math.isfinite(value):
        return "–"
    vast = figure.unit == "%" and value > _VAST
    return ("" if vast or _is_zero(value, figure) else "+" if value > 0 else "−") + _digits(value, figure)


def has_range(figure: Figure) -> bool:
    return figure.low < figure.high


def is_unclear(figure: Figure) -> bool:
    return has_range(figure) and not is_clear(figure)


def cells(figure: Figure) -> tuple[str, str]:
    """The estimate and its range."""
    span = f"{signed(figure.low, figure)} to {signed(figure.high, figure)}" if has_range(figure) else "–"
    return signed(figure.estimate, figure), span


def size(figure: Figure, value: float | None = None) -> str:
    """Such as "4.5%" or "48 francs"."""
    digits, unit = _digits(figure.estimate if value is None else value, figure), figure.unit
    if not unit or is_inline(unit):
        return digits
    if (digits, unit) == ("1", POINTS):
        unit = unit.removesuffix("s")
    return f"{digits} × {unit}" if unit[0].isdigit() else f"{digits} {unit}"


def gap(figure: Figure, value: float | None = None) -> str:
    """Such as "4.5% lower"."""
    value = figure.estimate if value is None else value
    return SAME if _is_zero(value, figure) else f"{size(figure, value)} {_side(value)}"


def _side(value: float) -> str:
    return "higher" if value > 0 else "lower"


def limits(figure: Figure) -> str:
    """Such as "0.1% to 8.7%" beside a direction that is told, or else "1.4% lower to 10.0% higher"."""
    if is_clear(figure):
        return " to ".join(_digits(end, figure) for end in sorted((figure.low, figure.high), key=abs))
    return " to ".join(f"{_digits(end, figure)} {_side(end)}" for end in (figure.low, figure.high))


def bracketed(figure: Figure) -> str:
    return f" (95% range: {limits(figure)})" if has_range(figure) else ""

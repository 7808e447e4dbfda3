"""Numbers, lists and columns' names as they stand in a sentence."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.config.settings import ColumnSpec

_CURRENCY_SIGNS = "$€£¥₹"


def decimals_for(size: float, digits: int = 2) -> int:
    """The decimal places that show `size` to so many digits; negative for tens, hundreds and so on."""
    return digits - 1 - math.floor(math.log10(abs(size))) if size and math.isfinite(size) else 0


def fixed(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, with no exponent and no trailing zeros."""
    text = fixed(value, decimals_for(value, digits))
    return text.rstrip("0").rstrip(".") if "." in text else text


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Items joined as "a, b and c", or "a, b and 7 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def bare(expression: str) -> str:
    """Without the I() and the backticks that only a formula needs."""
    return re.sub(r"^I\((.*)\)$", r"\1", expression).replace("`", "")


@dataclass(frozen=True)
class Names:
    """The labels and units by which a reader knows the columns."""

    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)

    def spec(self, column: str) -> ColumnSpec:
        return self.columns.get(column, ColumnSpec())

    def label(self, column: str) -> str:
        return self.spec(column).label or column

    def prose(self, column: str) -> str:
        """The label inside a sentence: "Ad spend" loses its capital, while "GDP", "New York" and bare names do not."""
        label = self.spec(column).label
        if label and label[1:] == label[1:].lower() and len(label.split()[0]) > 1:
            return label[0].lower() + label[1:]
        return label or column

    def together(self, columns: Sequence[str]) -> str:
        """A term's columns: "price with region"."""
        return " with ".join(map(self.prose, columns))

    def subject(self, column: str) -> str:
        """To open a sentence. A bare name keeps its case, since another column may differ only in that."""
        label = self.spec(column).label
        return capitalized(label) if label else column if column == capitalized(column) else f"The value of {column}"

    def axis(self, column: str) -> str:
        unit = self.spec(column).unit
        return f"{self.label(column)} ({unit})" if unit else self.label(column)

    def amount(self, column: str, digits: str) -> str:
        """Formatted digits with the column's unit: $1,000, 5% or 3 kg."""
        unit = self.spec(column).unit or ""
        if len(unit) == 1 and unit in _CURRENCY_SIGNS:
            return f"−{unit}{digits[1:]}" if digits.startswith("−") else unit + digits
        return digits + unit if unit in ("", "%") else f"{digits}{' × ' if unit[0].isdigit() else ' '}{unit}"

"""The labels and units by which a reader knows the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.config.settings import ColumnSpec
from reportgen.core.wording import capitalized

CURRENCY_SIGNS = frozenset("$€£¥₹")


_UNDESCRIBED = ColumnSpec()


@dataclass(frozen=True)
class Names:
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)

    def spec(self, column: str) -> ColumnSpec:
        return self.columns.get(column, _UNDESCRIBED)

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
        """To open a sentence. A code such as pH keeps its case, which a plain word need not."""
        name = self.label(column)
        plain = self.spec(column).label or (len(name) > 2 and name.isalpha() and name.islower())
        return capitalized(name) if plain or name == capitalized(name) else f"The value of {name}"

    def level(self, column: str, value: str) -> str:
        return self.spec(column).levels.get(value, value)

    def axis(self, column: str) -> str:
        unit = self.spec(column).unit
        return f"{self.label(column)} ({unit})" if unit else self.label(column)

    def amount(self, column: str, digits: str) -> str:
        """Formatted digits with the column's unit: $1,000, 5% or 3 kg."""
        unit = self.spec(column).unit or ""
        if unit in CURRENCY_SIGNS:
            return f"−{unit}{digits[1:]}" if digits.startswith("−") else unit + digits
        return digits + unit if unit in ("", "%") else f"{digits}{' × ' if unit[0].isdigit() else ' '}{unit}"

"""The fault itself."""

from dataclasses import dataclass

from reportgen.diagnosis.fault import RowsLeftOut


@dataclass(frozen=True)
class BadRows(RowsLeftOut):
    """Rows that do not belong with the rest."""

    @property
    def checks(self) -> tuple[str, ...]:
        return ("outliers", "influence")

"""MODEL.rows.csv: one line for each row that a model used."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from reportgen.formats.writer import Writer, Written

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.results.model import ModelResult, Observations

_NUMBERS = ("observed", "fitted", "residual", "studentized", "leverage", "cooks_distance")
_STARTS_A_FORMULA = r"^([=+\-@\t\r])"


class Csv(Writer):
    file = "MODEL.rows.csv"
    media_type = "text/csv"

    def extract(self, result: ModelResult) -> bytes | None:
        return rows_csv(result.analysis.observations) if result.analysis else None

    def write(self, document: Document, extracts: Mapping[str, bytes | None]) -> Written:
        return Written({f"{model}.rows.csv": rows for model, rows in extracts.items() if rows})


def rows_csv(observations: Observations) -> bytes:
    """Numbers are at full precision, and an undefined one is an empty cell."""
    import pyarrow.compute
    import pyarrow.csv

    labels = pyarrow.nulls(len(observations.rows), pyarrow.string())
    if column := observations.labels:
        levels = pyarrow.array(column.levels, pyarrow.string())
        # An apostrophe keeps a spreadsheet from running a label as a formula.
        inert = pyarrow.compute.replace_substring_regex(levels, _STARTS_A_FORMULA, r"'\1")
        labels = inert.take(pyarrow.array(column.values, mask=column.missing))
    numbers = {name: pyarrow.array(getattr(observations, name), from_pandas=True) for name in _NUMBERS}
    table = pyarrow.table({"row": observations.rows, "label": labels, **numbers})
    sink = pyarrow.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(quoting_header="none"))
    return bytes(sink.getvalue())


WRITER = Csv()

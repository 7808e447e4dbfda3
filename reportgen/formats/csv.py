"""MODEL.rows.csv: one line for each row that a model used."""

import pyarrow
import pyarrow.compute
import pyarrow.csv

from reportgen.results.model import Observations

_NUMBERS = ("observed", "fitted", "residual", "studentized", "leverage", "cooks_distance")
_STARTS_A_FORMULA = r"^([=+\-@\t\r])"


def rows_csv(observations: Observations) -> bytes:
    """Numbers are at full precision, and an undefined one is an empty cell."""
    numbers = {name: pyarrow.array(getattr(observations, name), from_pandas=True) for name in _NUMBERS}
    table = pyarrow.table({"row": observations.rows, "label": _labels(observations), **numbers})
    sink = pyarrow.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(quoting_header="none"))
    return bytes(sink.getvalue())


def _labels(observations: Observations) -> pyarrow.Array:
    """With an apostrophe before any label that a spreadsheet would run."""
    labels = observations.labels
    if labels is None:
        return pyarrow.nulls(len(observations.rows), pyarrow.string())
    levels = pyarrow.array(labels.levels, pyarrow.string())
    inert = pyarrow.compute.replace_substring_regex(levels, _STARTS_A_FORMULA, r"'\1")
    return inert.take(pyarrow.array(labels.values, mask=labels.missing))

"""A caller's pandas DataFrame, which is read and never changed."""

from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from reportgen.data.arrow import from_objects
from reportgen.data.raw_table import Cells, RawTable, Wanted
from reportgen.data.spelling import looks_dated

INDEX = "(index)"  # the name of an index that has none


def open_pandas(frame: pd.DataFrame, name: str) -> RawTable:
    """The index comes last, as columns that `.` does not stand for."""
    header = ["_".join(filter(None, map(str, name if isinstance(name, tuple) else [name]))) for name in frame.columns]
    index = [INDEX if level is None or str(level) in header else str(level) for level in frame.index.names]

    def read(wanted: Wanted) -> list[Cells]:
        return [
            _cells(frame.iloc[:, k] if k < len(header) else frame.index.get_level_values(k - len(header)), as_text)
            for k, as_text in wanted.items()
        ]

    first = next(frame.head(1).itertuples(index=False, name=None), ())
    first += tuple(cell for level in range(len(index)) for cell in frame.index[:1].get_level_values(level))
    dates = [k for k, cell in enumerate(first) if cell is pd.NaT or looks_dated(str(cell))]
    return RawTable(header + index, read, [], name=name, date_columns=dates, index_columns=len(index))


def _cells(values: Any, as_text: bool) -> Cells:
    """From a Series or an Index. Arrow keeps periods and intervals as bare numbers, so they go by their text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = pa.array(values.array.codes, mask=values.array.codes < 0)
        return pa.DictionaryArray.from_arrays(codes, _cells(values.array.categories, as_text), ordered=True)
    if isinstance(values.dtype, pd.PeriodDtype) and values.dtype.name.startswith("period[W") and not as_text:
        return pa.array(values.array.start_time)
    if not isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(pa.ArrowException, OverflowError):  # for a mix of types
            cells = pa.array(values, from_pandas=True)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return from_objects([None if absent else cell for cell, absent in zip(values, values.isna(), strict=True)], as_text)

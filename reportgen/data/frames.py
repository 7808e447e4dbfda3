"""A caller's DataFrame, which is read and never changed."""

from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from reportgen.data.arrow import from_objects
from reportgen.data.opened import Cells, Opened, Wanted
from reportgen.errors import DataError

INDEX = "(index)"  # the name of an index that has none


def open_frame(frame: pd.DataFrame) -> Opened:
    """The index comes last, as columns that `.` does not stand for."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    header = [str(name) for name in frame.columns]
    index = [INDEX if name is None or str(name) in header else str(name) for name in frame.index.names]

    def read(wanted: Wanted) -> list[Cells]:
        return [
            _cells(frame.iloc[:, k] if k < len(header) else frame.index.get_level_values(k - len(header)), as_text)
            for k, as_text in wanted.items()
        ]

    return Opened(header + index, read, [], name="the DataFrame", index_columns=len(index))


def with_frame_keys(keys: dict[str, Any], frame: pd.DataFrame, opened: Opened) -> dict[str, Any]:
    """A model's keys as a config would give them. An index of names, unlike one of positions, labels the rows."""
    if frame.index.nlevels == 1 and (frame.index.name is not None or frame.index.dtype.kind not in "iu"):
        keys = {"label": opened.header[-1], **keys}
    if isinstance(cases := keys.get("predict"), pd.DataFrame):
        keys = {**keys, "predict": cases.astype(object).where(cases.notna(), "").to_dict("records")}
    return keys


def _cells(values: Any, as_text: bool) -> Cells:
    """From a Series or an Index. Arrow keeps periods and intervals as bare numbers, so they go by their text."""
    kind = values.dtype.categories.dtype if isinstance(values.dtype, pd.CategoricalDtype) else values.dtype
    if not isinstance(kind, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(pa.ArrowException, OverflowError):  # for a mix of types
            categorical = isinstance(values.dtype, pd.CategoricalDtype)
            return pa.array(values.array.as_ordered() if categorical else values, from_pandas=True)
    return from_objects([None if absent else cell for cell, absent in zip(values, values.isna(), strict=True)], as_text)

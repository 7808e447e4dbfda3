"""A caller's table: a pandas DataFrame, or any that Arrow can read, such as a polars DataFrame. It is never changed."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeGuard

import pyarrow as pa

from reportgen.core.errors import DataError
from reportgen.data.arrow import date_columns
from reportgen.data.conversion import is_text
from reportgen.data.raw_table import RawTable
from reportgen.data.spelling import looks_dated

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Frame: TypeAlias = "pd.DataFrame | ArrowStream"


def is_frame(value: object) -> TypeGuard[ArrowStream]:
    """All of them offer Arrow's stream, pandas since 2.2."""
    return hasattr(value, "__arrow_c_stream__")


def open_frame(frame: Frame, name: str = "the DataFrame") -> RawTable:
    if _is_pandas(frame):  # its stream would lose the index, and refuse a column of mixed types
        from reportgen.data.pandas_frame import open_pandas

        return open_pandas(frame, name)
    table = arrow_table(frame)
    spelt = [k for k, cells in enumerate(table.columns) if is_text(cells) and len(cells) and looks_dated(str(cells[0]))]
    return RawTable(
        table.column_names,
        lambda wanted: [table.column(k) for k in wanted],
        [],
        name=name,
        date_columns={*date_columns(table.schema), *spelt},
    )


def arrow_table(frame: object) -> pa.Table:
    wanted = f"The data must be a pandas or polars DataFrame, or an Arrow table, not {type(frame).__name__}."
    if not is_frame(frame):
        raise DataError(f"{wanted} Call its collect() first." if hasattr(frame, "collect") else wanted)
    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        advice = "Give a whole table, and cast or drop any column of a type that Arrow lacks, such as Int128."
        raise DataError(f"This {type(frame).__name__} cannot be read: {error}. {advice}") from None


def index_label(frame: Frame, raw: RawTable) -> str | None:
    """An index of names, unlike one of positions, labels the rows."""
    if not _is_pandas(frame):
        return None
    named = frame.index.nlevels == 1 and (frame.index.name is not None or frame.index.dtype.kind not in "iu")
    return raw.header[-1] if named else None


def _is_pandas(frame: object) -> TypeGuard[pd.DataFrame]:
    """Whoever holds one has imported pandas, and nobody else should wait for that."""
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)

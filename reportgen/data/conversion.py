"""Cells from any reader, as a column of numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa

from reportgen.config.settings import DataSource
from reportgen.core.arrays import Floats
from reportgen.data.arrow import from_strings, to_numpy, without_views
from reportgen.data.raw_table import BadCell, Cells, RawTable
from reportgen.data.spelling import UNSAVED
from reportgen.data.table import Column, Kind, compact_dates

# "any" is what the cells show. So is "measure", but for coded answers it keeps the codes.
Form = Kind | Literal["any", "measure"]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PER_DAY = {"s": 86400, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}


def to_column(cells: Cells, form: Form, source: DataSource, raw: RawTable, position: int) -> tuple[Column, str]:
    """The column, and a phrase on how it was read if that is worth saying."""
    if (kind := without_views(cells.type)) != cells.type:
        cells = cells.cast(kind)
    if pa.types.is_dictionary(kind):  # a categorical
        column, how = to_column(cells.cast(kind.value_type), "text" if form == "any" else form, source, raw, position)
        return _in_own_order(column, cells) if kind.ordered and column.kind == "text" else column, how
    if pa.types.is_boolean(kind):
        codes = to_numpy(cells.cast(pa.int32()), np.int32, -1)
        return Column("text", codes, ("False", "True")), ""
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.large_string())
    if is_text(cells) or (form == "text" and _is_exact(kind)):
        return _from_text(cells, form, source, raw)
    column = _from_values(cells, source)
    labels = raw.value_labels.get(position, {})
    if form == "any" and labels and np.isin(column.values[~column.missing], list(labels)).all():
        return _as_levels(column, labels, source), "its value labels, as a factor"
    column, how = _dated(column, form, "")
    if form in ("number", "date") and form != column.kind and not column.missing.all():
        raise BadCell(int(column.missing.argmin()), f"is a {column.kind}, where the model's data has a {form}.")
    return _as_levels(column, labels, source) if form == "text" else column, how


def _dated(column: Column, form: Form, how: str) -> tuple[Column, str]:
    """As numbers, 20260131 and 20260201 would be 70 days apart."""
    if column.kind != "number" or form in ("number", "text") or how or (days := compact_dates(column.values)) is None:
        return column, how
    return Column("date", days), "dates"


def is_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())


def _in_own_order(column: Column, cells: Cells) -> Column:
    """A categorical's levels in the order of its categories, so that the first is the reference."""
    whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    places = np.zeros(len(column.levels) + 1, np.int32)
    places[column.values] = to_numpy(whole.indices.cast(pa.int32()), np.int32, -1)
    return column.recoded([column.levels[code] for code in np.argsort(places[:-1])])


def _is_exact(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def _from_values(cells: Cells, source: DataSource) -> Column:
    kind = cells.type
    if pa.types.is_date(kind):
        return _from_values(cells.cast(pa.timestamp("ms")), source)
    if pa.types.is_timestamp(kind):
        if kind.tz:
            from pyarrow.compute import local_timestamp

            local = _from_values(local_timestamp(cells), source)
            if not np.nansum(local.values % 1):  # midnight throughout means days, which keep their date
                return local
        ticks = to_numpy(cells.cast(pa.int64()).cast(pa.float64(), safe=False), float)
        return Column("date", ticks / _PER_DAY[kind.unit])
    if not (pa.types.is_floating(kind) or pa.types.is_null(kind) or _is_exact(kind)):
        raise BadCell(0, f"holds {kind!s:.40}, which is not a number, a date or text. Convert the column.")
    if pa.types.is_decimal(kind):
        cells = cells.cast(pa.string())  # Arrow's direct cast does not give the nearest float
    return _numbers(to_numpy(cells if kind == pa.float64() else cells.cast(pa.float64(), safe=False), float), source)


def _numbers(values: Floats, source: DataSource) -> Column:
    for mark in source.missing:
        with suppress(ValueError):
            values[values == float(mark.replace(",", ".") if source.decimal == "," else mark)] = np.nan
    if (infinite := np.isinf(values)).any():
        row = int(infinite.argmax())
        raise BadCell(row, f'"{values[row]}" is not a finite number. Correct it, or list it in `missing` under `data`.')
    return Column("number", values)


def _from_text(cells: Cells, form: Form, source: DataSource, raw: RawTable) -> tuple[Column, str]:
    # Arrow's text functions take 40 ms to import, and a table of plain numbers needs none.
    from reportgen.data.dates import read_dates
    from reportgen.data.numbers import read_numbers, refuse_measures
    from reportgen.data.words import Words

    if form not in ("text", "number") and not source.missing and _ISO_DATE.match(str(cells[0])):
        with suppress(pa.ArrowInvalid):  # Arrow reads plain ISO dates much faster, if all are such
            return _from_values(cells.cast(pa.timestamp("us")), source), "dates"
    words = Words.of(cells, source.missing)
    if raw.has_unsaved and (unsaved := words.matching(UNSAVED)).any():
        raise BadCell(
            words.bad_cell(unsaved, "").position,
            "holds a formula with no stored value. Open the workbook in a spreadsheet program, and save it.",
        )
    if form not in ("text", "date") and (numbers := read_numbers(words, source, raw, form == "number")):
        values, how = numbers
        return _dated(_numbers(values, source), form, f"numbers with {how}" if how else "")
    if form != "text" and (dates := read_dates(words, source, form == "date")):
        days, order = dates
        return Column("date", days), f"dates, {order}" if order else "dates"
    if form != "text":
        refuse_measures(words)
    return words.as_text(), ""


def _as_levels(column: Column, labels: Mapping[float, str], source: DataSource) -> Column:
    from reportgen.data.words import Words

    if (rounded := np.abs(column.values) > 2**53).any():
        raise BadCell(int(rounded.argmax()), "is a code too long to be kept exactly as a number. Store it as text.")
    distinct, codes = np.unique(column.values, return_inverse=True)
    uses = Counter(labels.values())
    with np.errstate(over="ignore"):
        singles = distinct.astype(np.float32)
    # Stata keeps 0.1 in four bytes, as 0.100000001490116.
    short = column.kind == "number" and np.nansum(distinct % 1) and np.array_equal(singles, distinct, equal_nan=True)
    shown = Column(column.kind, singles.astype(str).astype(float) if short else distinct)
    levels = [shown.text(k) for k in range(len(distinct))]
    for k, value in enumerate(distinct.tolist() if labels else ()):
        if label := labels.get(value):
            levels[k] = label if uses[label] == 1 else f"{label} ({levels[k]})"
    return Words.of(from_strings(levels), source.missing).as_text().take(codes)

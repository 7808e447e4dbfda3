"""Between Arrow and numpy by way of their buffers. Arrow's own conversions import pandas, which takes 0.2 s."""

from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.core.arrays import Floats, Mask
from reportgen.data.spelling import MISSING_NUMBERS

_NUMBERS = {float, int, Decimal, np.float64}


def to_numpy(cells: pa.Array | pa.ChunkedArray, dtype: type, null: float = np.nan) -> NDArray[Any]:
    """A copy of numbers that Arrow already holds as `dtype`."""
    values: NDArray[Any] = np.empty(len(cells), dtype)
    start = 0
    for chunk in filter(len, getattr(cells, "chunks", [cells])):
        part = values[start : start + len(chunk)]
        part[:] = np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * part.itemsize)
        if chunk.null_count:
            part[~_bits(chunk, 0)] = null
        start += len(chunk)
    return values


def date_columns(schema: pa.Schema) -> list[int]:
    return [k for k, kind in enumerate(schema.types) if pa.types.is_date(kind) or pa.types.is_timestamp(kind)]


def without_views(kind: pa.DataType) -> pa.DataType:
    """polars holds text as views, and levels under unsigned codes. Arrow lacks many functions for either."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), without_views(kind.value_type), kind.ordered)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def to_mask(flags: pa.Array) -> Mask:
    return _bits(flags, 1) if len(flags) else np.zeros(0, bool)


def _bits(array: pa.Array, buffer: int) -> Mask:
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def from_mask(mask: Mask) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, pa.py_buffer(np.packbits(mask, bitorder="little"))])


def from_floats(values: Floats) -> pa.Array:
    return pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])


def from_strings(strings: Sequence[str]) -> pa.Array:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(strings), buffers)


def from_objects(cells: Sequence[Any], as_text: bool) -> pa.Array:
    """A column of Python values, as workbooks and databases give them."""
    if as_text:
        return from_strings([spelt(cell) for cell in cells])
    others = [cell for cell in cells if type(cell) not in _NUMBERS]
    if all(cell is None or (isinstance(cell, str) and cell in MISSING_NUMBERS) for cell in others):
        return from_floats(np.array([c if type(c) in _NUMBERS else None for c in cells] if others else cells, float))
    return from_strings([_unmistakable(cell) for cell in cells])


def spelt(cell: object) -> str:
    """A value as it would stand in a clean CSV."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return "" if cell is None else str(cell)


def _unmistakable(cell: object) -> str:
    """A true number among text must never be taken for one with a thousands mark, so 1.234 becomes 1.2340."""
    text = spelt(cell)
    return text + "0" if isinstance(cell, float | Decimal) and text[-4:-3] == "." else text

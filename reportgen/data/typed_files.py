"""Parquet, Feather and JSON: files whose cells carry their own types."""

import json
from base64 import b64decode
from collections.abc import Iterator, Mapping

import pyarrow as pa

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.data.arrow import date_columns
from reportgen.data.delimited import decoded
from reportgen.data.raw_table import Cells, RawTable, Wanted, open_records


def open_typed(content: bytes, source: DataSource, name: str) -> RawTable:
    if content.startswith(b"PAR1"):
        return _parquet(pa.py_buffer(content))
    if content.startswith(b"ARROW1"):
        return _feather(pa.py_buffer(content))
    return _json(decoded(content, source, name)[0], name)


def _parquet(contents: pa.Buffer) -> RawTable:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(contents, coerce_int96_timestamp_unit="us")  # nanoseconds wrap round past the year 2262
    names = file.schema_arrow.names
    # Arrow restores only the categoricals that hold text, but the schema that the writer left names them all.
    written = (file.metadata.metadata or {}).get(b"ARROW:schema")
    fields = pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else ()
    categorical = {field.name for field in fields if pa.types.is_dictionary(field.type)}

    def read(wanted: Wanted) -> list[Cells]:
        chosen = [names[k] for k in wanted]
        table = file.read(chosen)
        return [table[name].dictionary_encode() if name in categorical else table[name] for name in chosen]

    return RawTable(names, read, ["Read as Parquet."], date_columns=date_columns(file.schema_arrow))


def _feather(contents: pa.Buffer) -> RawTable:
    schema = pa.ipc.open_file(contents).schema
    names = schema.names

    def read(wanted: Wanted) -> list[Cells]:
        table = pa.ipc.open_file(contents, options=pa.ipc.IpcReadOptions(included_fields=sorted(wanted))).read_all()
        return [table[names[k]] for k in wanted]

    return RawTable(names, read, ["Read as Feather."], date_columns=date_columns(schema))


def _json(text: bytes, name: str) -> RawTable:
    """A field inside another is named like address.city."""
    from pyarrow.json import read_json

    notes = ["Read as JSON records."]
    misshapen = DataError(f'{name} must hold one JSON object for each row, such as {{"x": 1, "y": 2}}.')
    if text.lstrip().startswith(b"["):
        rows = json.loads(text)
    else:
        try:
            table = read_json(pa.BufferReader(text))
        except pa.ArrowInvalid:  # Arrow refuses a field that mixes numbers and text, such as "NA"
            rows = [_json_line(line, k, name) for k, line in enumerate(text.splitlines(), 1) if line.strip()]
        else:
            if len(table) == 1 and any(map(pa.types.is_nested, table.schema.types)):
                raise misshapen
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            dates = date_columns(table.schema)
            return RawTable(
                table.column_names, lambda wanted: table.select(list(wanted)).columns, notes, date_columns=dates
            )
    if not all(isinstance(row, dict) for row in rows):
        raise misshapen
    rows = [dict(_fields(row)) for row in rows]
    header = list(dict.fromkeys(key for row in rows for key in row))
    return open_records(header, [[row.get(key) for key in header] for row in rows], notes)


def _fields(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _json_line(line: bytes, number: int, name: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise DataError(f"{name}, line {number}: not JSON ({error.msg}). Each line must be one whole object.") from None

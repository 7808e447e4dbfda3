"""Stata, SPSS and SAS files, with their variable and value labels."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from reportgen.config.settings import DataSource
from reportgen.core.arrays import Floats
from reportgen.core.errors import DataError
from reportgen.data.arrow import from_mask, from_objects, to_numpy
from reportgen.data.raw_table import Cells, RawTable, Wanted

_READERS: dict[str, tuple[str, Any]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}
# pyreadstat converts only some of the formats for dates. Each pattern has the seconds in one unit, and the origin.
_DATES: dict[str, dict[str, tuple[float, str]]] = {
    "Stata": {r"%-?t?d": (86400, "1960-01-01"), r"%-?t[cC]": (0.001, "1960-01-01")},
    "SPSS": {r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": (1, "1582-10-14")},
    "SAS": {
        r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|\w+8601D[NTXZ]": (1, "1960-01-01"),
        r"(NL)?DATE|DDMMYY|MMDDYY|MMYY|MONYY|YYM|YYQ|WEEKDAT|WORDDAT|JULIAN|\w+8601DA": (86400, "1960-01-01"),
    },
}
_STATA_PERIOD = re.compile(r"%-?t([wmqh])")
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def open_statistical(content: bytes, suffix: str, source: DataSource, name: str) -> RawTable:
    program, reader = _READERS[suffix]
    encoding = source.encoding if suffix != ".por" else None  # a portable file holds its own table of characters
    # The library knows encodings by iconv's names. Latin-1 hands over the bytes, for Python to decode.
    options = {"output_format": "dict", "disable_datetime_conversion": True}
    options |= {"encoding": "ISO-8859-1"} if encoding else {}

    def text(cell: Any) -> Any:
        return cell.encode("latin-1").decode(encoding) if encoding and isinstance(cell, str) else cell

    def read(wanted: Wanted) -> list[Cells]:
        with _decoding(name):
            columns = reader(io.BytesIO(content), usecols=[names[k] for k in wanted], **options)[0]
            cells = {k: from_objects(list(map(text, columns[names[k]])), as_text=False) for k in wanted}
        return [_dated(column, program, formats[k]) for k, column in cells.items()]

    with _decoding(name):
        about = reader(io.BytesIO(content), metadataonly=True, **options)[1]
        names = about.column_names
        formats = [about.original_variable_types.get(name) or "" for name in names]
        return RawTable(
            list(map(text, names)),
            read,
            [f"Read in {program} format."],
            labels={k: text(label).strip() for k, label in enumerate(about.column_labels) if label},
            value_labels={
                k: {code: text(label) for code, label in coded.items() if not isinstance(code, str)}
                for k, name in enumerate(names)
                if (coded := about.variable_value_labels.get(name))
            },
            date_columns=[k for k, form in enumerate(formats) if _seconds(np.zeros(0), program, form) is not None],
        )


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise DataError(f"{name} holds text in another encoding. Name it with `encoding` under `data`.") from None
        raise


def _dated(cells: pa.Array, program: str, form: str) -> Cells:
    seconds = _seconds(to_numpy(cells, float), program, form) if cells.type == pa.float64() else None
    if seconds is None:
        return cells
    known = np.abs(seconds) < 1e15
    ticks = np.where(known, np.round(1000 * seconds), 0).astype(np.int64)
    return pa.Array.from_buffers(pa.timestamp("ms"), len(ticks), [from_mask(known).buffers()[1], pa.py_buffer(ticks)])


def _seconds(values: Floats, program: str, form: str) -> Floats | None:
    """Since 1970, if the display format is one for dates. A period counts from its first day."""
    if period := _STATA_PERIOD.match(form):
        parts = _PERIODS_A_YEAR[period[1]]
        years, part = np.divmod(np.nan_to_num(values).astype(np.int64), parts)
        months, days = (0, 7 * part) if period[1] == "w" else (part * (12 // parts), 0)
        starts = (np.datetime64("1960-01") + 12 * years + months).astype("datetime64[s]").astype(float)
        return np.where(np.isnan(values), np.nan, starts + 86400 * days)
    for pattern, (unit, origin) in _DATES[program].items():
        if re.match(pattern, form):
            return values * unit + float(np.datetime64(origin, "s").astype(float))
    return None

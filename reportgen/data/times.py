"""Finds the few columns that date a table's rows, whether or not a model uses them."""

import re
from collections.abc import Iterable

from reportgen.data.header import Header
from reportgen.data.raw_table import RawTable
from reportgen.data.spelling import looks_dated

MOST_TIMES = 3

_TIME_NAME = re.compile(
    r"(?i)(.*[ _.])?(date|datum|timestamp|datetime)([ _.].*)?"
    r"|(fiscal|calendar|iso|time|year)?[ _.]?(year|yr|quarter|qtr|month|week|period|day|time)[ _.]?(no|num|number|id)?"
)
_ROWS_SEEN = 5


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name.strip()))


def time_candidates(raw: RawTable, header: Header) -> list[int]:
    """By their type, their first cells or their name. Only reading them shows whether they hold times."""
    dated = {k for row in raw.first_rows[:_ROWS_SEEN] for k, cell in enumerate(row) if looks_dated(cell)}
    dated.update(raw.date_columns)
    named = [k for k, name in enumerate(header.names) if k in dated or is_time_name(name)]
    return first_times(named, header)


def first_times(positions: Iterable[int], header: Header) -> list[int]:
    """A column whose name is used twice could not be named under `order`."""
    return [k for k in sorted(positions) if len(header.find(header.names[k])) == 1][:MOST_TIMES]

"""Reads the wanted columns of a source, once, and checks that it is what the config expects."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.config.settings import DataSource
from reportgen.core.arrays import Floats, Ints
from reportgen.core.errors import DataError, ReportgenError
from reportgen.core.wording import count, listed, number
from reportgen.data import totals
from reportgen.data.arrow import from_mask
from reportgen.data.conversion import is_text, to_column
from reportgen.data.files import open_file
from reportgen.data.header import Header, folded
from reportgen.data.raw_table import BadCell, Cells, RawTable, Unsettled, Wanted
from reportgen.data.spelling import is_number
from reportgen.data.table import Column, Source
from reportgen.data.times import first_times, is_time_name, time_candidates
from reportgen.data.uses import ColumnReader, Use, form_of

Request = tuple[int, Use]  # a column's position, and what it is wanted for

_WORTH_RELEASING = 4_000_000  # bytes in a column
_TIME_NAME = re.compile(r"(.*[ _.])?(date|datum|timestamp)([ _.].*)?|datetime|year|yr|quarter|month|week|period|day")
_DATE_CELL = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d\d(\d\d)?\b")


@dataclass(frozen=True)
class Loaded:
    source: Source
    rows: Ints
    columns: Mapping[Request, Column]
    times: Mapping[int, Column]  # by position
    blanked: Collection[int]  # the columns of text in which NA was taken for missing


def open_source(source: DataSource, names: Collection[str], folder: Path) -> RawTable:
    """`names` are the columns that the config mentions. They help to find the header."""
    name = source.path.name if source.path else "the query's result"
    with _unreadable(name):
        if source.path:
            raw = open_file(source.path, source, {folded(name) for name in names})
        else:
            from reportgen.data.database import open_query

            raw = open_query(source.url or "", source.sql or "", folder)
    raw.name = name
    return raw


def header_of(raw: RawTable) -> Header:
    return Header(raw.header, raw.name, len(raw.header) - raw.index_columns)


@contextmanager
def _unreadable(name: str) -> Iterator[None]:
    """The format libraries raise all manner of errors for a damaged file."""
    try:
        yield
    except ReportgenError:
        raise
    except MemoryError:
        raise DataError(f"{name} does not fit in memory. Export only the columns and rows that are needed.") from None
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # Rust's, for workbooks
            raise
        raise DataError(
            f"{name} is damaged, or not in a format that can be read ({error!s:.200}). Export it again."
        ) from error


def read_source(raw: RawTable, header: Header, source: DataSource, requests: Collection[Request]) -> Loaded:
    dated: list[Request] = [(header.position(name), "date") for name in [source.expect.date_column] if name]
    requests = list(dict.fromkeys([*requests, *dated])) or [(0, "text")]
    as_text = {position for position, use in requests if form_of(use) == "text"}
    wanted = {position: position in as_text for position, _ in requests}
    candidates = time_candidates(raw, header)
    cells = read_cells(raw, source, wanted, candidates)
    size = len(cells[next(iter(wanted))])
    unread = {k: cells[k] for k in candidates}
    reader = ColumnReader(raw, source)
    columns = _converted(cells, requests, raw, header, reader)
    times = _times(unread, columns, raw, source)
    _check_expectations(source, raw, size, columns[dated[0]] if dated else None)
    labels = {header.names[k]: label for k, label in raw.labels.items()}
    likely, warnings = _likely_order(raw, header, columns), tuple(dict.fromkeys(raw.warnings))
    about = Source(raw.name, raw.checksum(), tuple(raw.notes), labels, likely, warnings)
    return Loaded(
        about, np.arange(1, size + 1), columns, {k: times[k] for k in first_times(times, header)}, reader.blanked
    )


def read_cells(raw: RawTable, source: DataSource, wanted: Wanted, spare: Iterable[int] = ()) -> dict[int, Cells]:
    """The `spare` columns come along, but have no say in which rows are records."""
    both = {**wanted, **{k: False for k in spare if k not in wanted}}
    with _unreadable(raw.name):
        cells = dict(zip(both, raw.read(both), strict=True))
    used = {k: cells[k] for k in wanted}
    if not any(map(len, cells.values())):
        raise DataError(f"{raw.name} has names for its columns, but no rows.")
    if not raw.last_rows or source.totals == "keep" or not (rows := _summary_rows(used, raw, source)):
        return cells
    kept = np.ones(len(next(iter(cells.values()))), bool)
    kept[rows] = False
    if not kept.any():
        return cells
    raw.kept = kept
    raw.notes.append(f"Skipped as summing up other rows, and not counted in row numbers: {count(len(rows), 'row')}.")
    return {position: column.filter(from_mask(kept)) for position, column in cells.items()}


def _converted(
    cells: dict[int, Cells], requests: Collection[Request], raw: RawTable, header: Header, reader: ColumnReader
) -> dict[Request, Column]:
    columns, errors = {}, []
    spellings: dict[str, dict[str, None]] = {}
    pending = Counter(position for position, _ in requests)
    for position, use in requests:
        name = header.names[position]
        try:
            grouped = (position, "group") in requests
            columns[position, use], phrases = reader.read(cells[position], position, use, name, grouped)
            for how in phrases:
                spellings.setdefault(how, {})[name] = None
        except DataError as error:
            errors.append(str(error))
        except BadCell as error:
            errors.append(f'{raw.name}, column "{name}", row {error.position + 1}: {error}')
        pending[position] -= 1
        if not pending[position] and cells.pop(position).get_total_buffer_size() > _WORTH_RELEASING:
            pa.default_memory_pool().release_unused()  # so that a large table is never held twice
    if errors:
        raise DataError("\n".join(dict.fromkeys(errors)))
    raw.notes += [f"Read as {how}: {listed(list(names))}." for how, names in spellings.items() if how]
    return columns


def _times(
    candidates: Mapping[int, Cells], columns: Mapping[Request, Column], raw: RawTable, source: DataSource
) -> dict[int, Column]:
    """Nobody asked for the candidates, so one that cannot be read is just left out."""
    times = {k: column for (k, _), column in columns.items() if column.kind != "text"}
    for k in candidates.keys() - times.keys():
        with suppress(BadCell):
            times[k] = to_column(candidates[k], "measure", source, raw, k)[0]
    return {
        k: column
        for k, column in times.items()
        if (column.kind == "date" or (column.kind == "number" and k in candidates and is_time_name(raw.header[k])))
        and not column.missing.all()
    }


def _summary_rows(cells: Mapping[int, Cells], raw: RawTable, source: DataSource) -> list[int]:
    position = totals.title_column(raw)
    if position is None:
        return totals.unnamed_total(list(islice(_numbers(cells.values(), raw, source), 3)), raw)
    # The columns in use may all be rates, which do not add up.
    others = {k: False for k, name in enumerate(raw.header[: totals.MOST_COLUMNS]) if name and k not in cells}
    wanted, notes = others | {position: True}, list(raw.notes)
    with _unreadable(raw.name):
        more = dict(zip(wanted, raw.read(wanted), strict=True))
    raw.notes[:] = notes
    titles = to_column(more[position], "text", source, raw, position)[0]
    numbers = list(_numbers([*cells.values(), *more.values()], raw, source))
    try:
        named = totals.named_summaries(titles, numbers, position in cells, source.totals == "skip")
    except BadCell as error:
        raise Unsettled(f"{raw.name}, row {error.position + 1}: {error}", "totals", "skip") from None
    return named or totals.unnamed_total(numbers, raw)


def _numbers(columns: Iterable[Cells], raw: RawTable, source: DataSource) -> Iterator[Floats]:
    for cells in columns:
        with suppress(BadCell):
            if not is_text(cells) or any(is_number(str(cell).strip()) for cell in cells[:20]):
                yield to_column(cells, "number", source, raw, -1)[0].values


def _check_expectations(source: DataSource, raw: RawTable, size: int, dates: Column | None) -> None:
    expect = source.expect
    if expect.min_rows is not None and size < expect.min_rows:
        raise DataError(
            f"{raw.name} has {count(size, 'row')}, but `expect.min_rows` is {expect.min_rows}. "
            "Check that the extract is complete."
        )
    if expect.max_age_days is None:
        return
    if dates:
        newest = np.fmax.reduce(dates.values)
        # A date with no time covers its whole day.
        what, age = (
            f'The newest "{expect.date_column}" in {raw.name}',
            time.time() / 86400 - newest - (newest % 1 == 0),
        )
    else:
        what, age = raw.name, (time.time() - (raw.modified or 0)) / 86400
    if not age <= expect.max_age_days:
        raise DataError(
            f"{what} is {number(age)} days old, but `expect.max_age_days` is {number(expect.max_age_days)}. "
            "Check that the extract was refreshed."
        )


def _likely_order(raw: RawTable, header: Header, columns: Mapping[Request, Column]) -> str | None:
    first: Sequence[str] = raw.first_rows[0][: len(header.names)] if raw.first_rows else ()
    dates = [k for (k, _), column in columns.items() if column.kind == "date"]
    dates += [k for k, cell in enumerate(first) if _DATE_CELL.match(cell)]
    dates += [k for k, name in enumerate(header.names) if _TIME_NAME.fullmatch(name.lower())]
    return header.names[dates[0]] if dates else None

"""The rows below a text file's header. Arrow parses regular ones directly; irregular ones are tidied first."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import pyarrow as pa
import pyarrow.csv

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.core.wording import count
from reportgen.data import grid
from reportgen.data.raw_table import Cells, Unsettled, Wanted
from reportgen.data.records import records
from reportgen.data.spelling import MISSING_NUMBERS, is_reading, mostly_readings

# Some programs leave off a row's empty last cells. Fewer short rows than this are damage, not such a habit.
_HABIT = 3
_BLOCK_BYTES = 1 << 22
_TAIL_BYTES = 50_000
_REMARK = re.compile(r"(?i)(?!(k|m|mn|bn|thousand|[mb]illion)$)(\W*[^\W\d]|[*#†])")  # words, but no scale


def lines_of(text: bytes, start: int = 0) -> Iterator[str]:
    stream = io.BytesIO(text)
    stream.seek(start)
    return io.TextIOWrapper(stream, "utf-8", errors="replace", newline="")


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Each row, and the line on which it ends."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((row, reader.line_num) for row in reader)


@dataclass
class TextRows:
    text: bytes
    start: int
    lines_above: int
    delimiter: str
    header: list[str]
    first_rows: Sequence[Sequence[str]]
    source: DataSource
    name: str
    notes: list[str]
    last_rows: list[list[str]] = field(default_factory=list)  # filled by `read`

    def _ending(self, notes: list[str]) -> tuple[list[list[str]], int]:
        """The last records and where they end, above any footnotes and empty rows. Empty if none is near the end."""
        lines = self.text[max(self.start, len(self.text) - _TAIL_BYTES) :].splitlines(keepends=True)
        used = [k for k, line in enumerate(lines) if line.strip(self.delimiter.encode() + b" \r\n")]
        lines = lines[min(used[-2 * grid.TAIL_ROWS :], default=0) :]
        rows = [next(split([line.decode(errors="replace")], self.delimiter))[0] for line in lines]
        try:
            kept = list(records(rows, self.header, notes, replace(self.source, tables=None)))
        except Unsettled:
            kept = []
        below = takewhile(lambda pair: not kept or pair[0] is not kept[-1], zip(rows[::-1], lines[::-1], strict=True))
        return kept[-grid.TAIL_ROWS :], len(self.text) - sum(len(line) for _, line in below)

    def read(self, wanted: Wanted, numbers: Collection[int], decimal: str) -> Sequence[Cells]:
        """Columns in `numbers` arrive as numbers if every one of them holds only plain ones. The rest is text."""
        if (columns := self._read_regular(wanted, numbers, decimal)) is not None:
            return columns
        places = range(len(wanted))
        found = [place for place, position in enumerate(wanted) if position in numbers]
        options = pyarrow.csv.ParseOptions(newlines_in_values=True)
        return _parse(pa.py_buffer(self._tidied(wanted)), options, len(places), places, found, decimal)

    def _read_regular(self, wanted: Wanted, numbers: Collection[int], decimal: str) -> Sequence[Cells] | None:
        """None unless each line is one whole record."""
        width = len(next(split(lines_of(self.text, self.start), self.delimiter), ([], 0))[0])
        notes: list[str] = []
        last, end = self._ending(notes)
        if not last or width <= max(*wanted, grid.filled(self.header)[-1]) or self._looks_irregular(end):
            return None
        spare = range(len(self.header), width)  # behind trailing separators
        options = pyarrow.csv.ParseOptions(delimiter=self.delimiter)
        buffer = pa.py_buffer(self.text)[self.start : end]
        try:
            columns = _parse(buffer, options, width, [*wanted, *spare], numbers, decimal)
        except pa.ArrowInvalid:
            return None
        # Numbers throughout show that no heading stands among the rows, unless a name is a number too.
        numeric = [
            c
            for k, c in zip(wanted, columns, strict=False)
            if c.type == pa.float64() and not is_reading(self.header[k])
        ]
        if (
            any(grid.filled(column.unique().to_pylist()) for column in columns[len(wanted) :])
            or self._joins_lines(len(columns[0]), end)
            or (all(column.null_count for column in numeric) and self._has_gap(end))
            or (not numeric and self._repeats_header())
        ):
            return None
        self.notes += notes
        self.last_rows[:] = last
        return columns[: len(wanted)]

    def _looks_irregular(self, end: int) -> bool:
        padded_quote = self.text.find(f'{self.delimiter} "'.encode(), self.start, self.start + _TAIL_BYTES) >= 0
        return self.delimiter == " " or padded_quote or b'"' in self.text[end:]

    def _joins_lines(self, rows: int, end: int) -> bool:
        """Arrow lets an unclosed quotation mark swallow the rows after it."""
        quoted = self.text.find(b'"', self.start) >= 0
        return quoted and rows != self.text.count(b"\n", self.start, end - 1) + 1

    def _has_gap(self, end: int) -> bool:
        empty_row = rb'(#\W|[ \t"%b]*+[\r\n])' % re.escape(self.delimiter.encode())
        newline = self.text[self.start - 1 : self.start]
        return bool(re.compile(newline + empty_row).search(self.text, self.start - 1, end))

    def _repeats_header(self) -> bool:
        line = self.text[: self.start].splitlines(keepends=True)[-1]
        return self.text.find(b"\n" + line, self.start - 1) >= 0

    def _tidied(self, wanted: Wanted) -> bytes:
        """The wanted cells of each record, as regular CSV."""
        tidy = io.TextIOWrapper(stream := io.BytesIO(), "utf-8", newline="")
        writer = csv.writer(tidy, quoting=csv.QUOTE_ALL)
        width, named = len(self.header), grid.filled(self.header)[-1] + 1
        lengths, first_of_length, ends_empty = Counter[int](), dict[int, int](), False
        last = deque[list[str]](maxlen=grid.TAIL_ROWS)
        remarks = 0
        for number, row in enumerate(records(self._rows(), self.header, self.notes, self.source), 1):
            if len(row) > width and grid.filled(row[named:]):
                if not self._ends_in_remark(row, max(wanted)):
                    raise self._too_long(number, len(row))
                remarks += 1
                del row[width:]
            lengths[len(row)] += 1
            first_of_length.setdefault(len(row), number)
            row += [""] * (width - len(row))
            last.append(row)
            ends_empty = ends_empty or not row[named - 1]
            writer.writerow([row[position] for position in wanted])
        # Where a last cell can be empty, a stray separator pushes nothing past the header but shifts what follows it.
        if ends_empty and max(lengths) > max(width, max(lengths, key=lengths.__getitem__)):
            raise self._too_long(first_of_length[max(lengths)], max(lengths))
        if short := [length for length in first_of_length if length < named]:
            self._judge_short(sum(lengths[length] for length in short), lengths.total(), first_of_length[short[0]])
        if remarks:
            self.notes.append(f"Skipped after the last cell: a remark in {count(remarks, 'row')}.")
        self.last_rows[:] = last
        tidy.flush()
        return stream.getvalue()

    @cached_property
    def _last_numbers(self) -> int:
        """The last column of numbers, as the rows without a remark show it; -1 if there is none."""
        width = len(self.header)
        whole = [row[:width] for row in self.first_rows if len(row) >= width and not grid.filled(row[width:])]
        return max((k for k, column in enumerate(zip(*whole, strict=True)) if mostly_readings(column)), default=-1)

    def _ends_in_remark(self, row: Sequence[str], last_wanted: int) -> bool:
        """A stray separator would have pushed the last number onwards. If only words follow it, it is in its place."""
        if last_wanted > self._last_numbers:
            return False
        own, *rest = (cell.strip() for cell in row[self._last_numbers :])
        ends = rest[0], rest[grid.filled(rest)[-1]]
        marks = MISSING_NUMBERS.union(self.source.missing)
        if any(cell in marks or is_reading(cell) or not _REMARK.match(cell) for cell in ends):
            return False
        return own in marks or is_reading(own)

    def _rows(self) -> Iterator[list[str]]:
        ended = 0
        try:
            for row, line in split(lines_of(self.text, self.start), self.delimiter, strict=True):
                ended = line
                yield row
        except csv.Error as error:
            raise DataError(
                f"{self.name}, line {self.lines_above + ended + 1}: a quotation mark is not closed where its cell ends "
                f'({error}). Inside quotes, write " as "".'
            ) from None

    def _too_long(self, row: int, cells: int) -> DataError:
        return DataError(
            f"{self.name}, row {row}: {cells} cells under a header of {count(len(self.header), 'name')}. "
            f"Put quotes around a cell that holds {self.delimiter!r}, and give every column a name, row names "
            "included. `header_row: 0` under `data` numbers the columns instead."
        )

    def _judge_short(self, short: int, rows: int, first: int) -> None:
        if short < _HABIT or short == rows or self.delimiter == " ":
            raise DataError(
                f"{self.name}, row {first}: fewer cells than the header has names, so they may be out of place, or the "
                f"file cut short. Keep the {self.delimiter!r} of an empty cell, and quote a name that holds one."
            )
        self.notes.append("Some rows end early; their absent last cells were taken as empty.")


def _parse(
    buffer: pa.Buffer,
    options: pyarrow.csv.ParseOptions,
    width: int,
    positions: Sequence[int],
    numbers: Collection[int],
    decimal: str,
    first_try: bool = True,
) -> Sequence[Cells]:
    if not buffer.size:
        return [pa.chunked_array([], pa.string()) for _ in positions]
    names = [str(k) for k in range(width)]
    conversion = pyarrow.csv.ConvertOptions(
        include_columns=[names[k] for k in positions],
        column_types={names[k]: pa.float64() if k in numbers else pa.string() for k in positions},
        null_values=list(MISSING_NUMBERS),
        decimal_point=decimal,
    )
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES)
    try:
        return list(pyarrow.csv.read_csv(pa.BufferReader(buffer), reading, options, conversion).columns)
    except pa.ArrowInvalid as error:
        if not numbers:
            raise
        # Text is slower, so the first retry gives up only the column that Arrow names.
        culprit = re.search(r"column #(\d+)", str(error)) if first_try else None
        rest = set(numbers) - {int(culprit[1])} if culprit else set()
        return _parse(buffer, options, width, positions, rest, decimal, first_try=False)

"""CSV and its kin. Arrow parses a regular file directly; an irregular one is tidied first."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from reportgen.config.decoding import to_utf8
from reportgen.config.settings import DataSource
from reportgen.data import grid
from reportgen.data.opened import Cells, Opened, Wanted
from reportgen.data.spelling import MISSING_NUMBERS, is_plain_number, marks_shown
from reportgen.errors import DataError
from reportgen.wording import count, listed

# Of two that split the lines equally well the earlier wins, since commas and spaces also occur inside cells.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
# Some programs leave off a row's empty last cells. Fewer short rows than this are damage, not such a habit.
_HABIT = 3


def decoded(raw: bytes, source: DataSource, name: str) -> tuple[bytes, str]:
    try:
        text, encoding = to_utf8(raw, source.encoding)
    except UnicodeError:
        raise DataError(
            f"{name} is not text in {source.encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Name its encoding with `encoding` under `data`, or save it as UTF-8."
        ) from None
    if b"\0" in text[:1000]:
        raise DataError(f"{name} does not look like text. If it is, set `encoding` under `data`, such as utf-16-le.")
    return text, _ENCODINGS.get(encoding, encoding)


def open_delimited(raw: bytes, source: DataSource, name: str, hints: Collection[str]) -> Opened:
    text, encoding = decoded(raw, source, name)
    skip = (source.header_row or 1) - 1
    lines = list(islice(_lines(text), skip + grid.HEAD_ROWS))
    declared = re.fullmatch(r'"?sep=([\t -~])"?[\s,;]*', lines[0], re.IGNORECASE) if lines else None
    skip = max(skip, 1 if declared else 0)
    given = {"tab": "\t", "\\t": "\t"}.get(source.delimiter or "", source.delimiter) or (declared and declared[1])
    heads = [_Head.of(lines[skip:], delimiter) for delimiter in given or _candidates(lines[skip:])]
    head = max(heads, key=lambda head: head.merit(hints)) if len(heads) > 1 else heads[0]
    index = 0 if source.header_row else grid.find_header(head.rows, hints)
    grid.check_header(head.rows, index, name)
    above = skip + head.ends[index]
    start = sum(len(line.encode()) for line in lines[:above])
    notes = [f"Read as {encoding} text, separated by {_DELIMITERS.get(head.delimiter, repr(head.delimiter))}."]
    notes += grid.header_note(skip + (head.ends[index - 1] if index else 0) + 1, "line")
    sample = [row for row in head.rows[index + 1 :] if row]
    comma_country = "," in marks_shown(sample, ",") or (head.delimiter == ";" and "." not in marks_shown(sample, "."))
    body = _Body(text, start, above, head.delimiter, head.rows[index], sample, name, notes)
    decimal = source.decimal or ("," if comma_country else ".")
    sure = bool(source.decimal) or not comma_country
    return Opened(
        body.header, lambda wanted: body.read(wanted, decimal, sure), notes, sample, body.last_row(), comma_country
    )


def _lines(text: bytes, start: int = 0) -> Iterator[str]:
    stream = io.BytesIO(text)
    stream.seek(start)
    return io.TextIOWrapper(stream, "utf-8", errors="replace", newline="")


def _candidates(lines: Sequence[str]) -> list[str]:
    text = "".join(lines)
    return [delimiter for delimiter in _DELIMITERS if delimiter in text] or [","]


@dataclass
class _Head:
    """The first lines, split at one delimiter."""

    delimiter: str
    rows: list[list[str]]
    ends: list[int]  # the line on which each row ends

    @classmethod
    def of(cls, lines: Sequence[str], delimiter: str) -> "_Head":
        head = cls(delimiter, [], [])
        reader = csv.reader((line.lstrip(" ") for line in lines), delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            head.rows.append(row)
            head.ends.append(reader.line_num)
        return head

    def merit(self, hints: Collection[str]) -> tuple[int, bool, int]:
        """The config's names that it brings out, then how many rows it splits alike."""
        rows = [row for row in self.rows if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        found = grid.names_found(self.rows[grid.find_header(self.rows, hints)], hints) if rows else 0
        return found, self.delimiter != " " and 2 * widths.total() >= len(rows), max(widths.values(), default=0)


@dataclass
class _Body:
    """What lies below the header."""

    text: bytes
    start: int
    lines_above: int
    delimiter: str
    header: list[str]
    sample: list[list[str]]
    name: str
    notes: list[str]

    def last_row(self) -> list[str]:
        tail = self.text[max(self.start, len(self.text) - 20_000) :].decode(errors="replace")
        rows = _Head.of(tail.splitlines()[-5:], self.delimiter).rows
        return next(filter(grid.filled, reversed(rows)), [])

    def read(self, wanted: Wanted, decimal: str, sure: bool) -> Sequence[Cells]:
        numbers = {k for k, as_text in wanted.items() if not as_text and self._is_numeric(k, decimal, sure)}
        columns = self._read_regular(wanted, numbers, decimal)
        if columns is None:
            tidy = self._tidied(wanted)
            found = [place for place, k in enumerate(wanted) if k in numbers]
            columns = _parse(pa.py_buffer(tidy), ",", len(wanted), range(len(wanted)), found, decimal, multiline=True)
        return columns

    def _is_numeric(self, position: int, decimal: str, sure: bool) -> bool:
        """Whether the first rows suggest that Arrow can convert the column. It refuses if a later row says no."""
        cells = [row[position].strip() for row in self.sample[:20] if position < len(row)]
        cells = [cell for cell in cells if cell not in MISSING_NUMBERS]
        if not sure and not any(re.search(r",(\d\d?|\d{4,})$", cell) for cell in cells):
            return False
        return all(is_plain_number(cell, decimal) for cell in cells)

    def _read_regular(self, wanted: Wanted, numbers: Collection[int], decimal: str) -> Sequence[Cells] | None:
        """None unless each line is one whole record."""
        width = len(self.sample[0]) if self.sample else 0
        if self.delimiter == " " or width <= max(wanted) or self._looks_irregular():
            return None
        spare = range(len(self.header), width)  # behind trailing separators
        body = pa.py_buffer(self.text)[self.start :]
        try:
            columns = _parse(body, self.delimiter, width, [*wanted, *spare], numbers, decimal, multiline=False)
        except pa.ArrowInvalid:
            return None
        if any(grid.filled(column.unique().to_pylist()) for column in columns[len(wanted) :]):
            return None
        if self.text.find(b'"', self.start) >= 0 and len(columns[0]) != self._line_count():
            return None  # an unclosed quote would swallow rows
        if all(column.null_count or column.type != pa.float64() for column in columns) and self._has_empty_row():
            return None
        if all(column.type != pa.float64() for column in columns) and self._repeats_header():
            return None
        return columns[: len(wanted)]

    def _looks_irregular(self) -> bool:
        padded_quote = f'{self.delimiter} "'.encode() in self.text[self.start : self.start + 100_000]
        return padded_quote or grid.may_be_footnote(self.last_row())

    def _line_count(self) -> int:
        return self.text.count(b"\n", self.start) + (not self.text.endswith(b"\n"))

    def _has_empty_row(self) -> bool:
        empty = re.compile(rb'[\r\n][ \t"%b]++(?![^\r\n])' % re.escape(self.delimiter.encode()))
        return bool(empty.search(self.text, self.start - 1))

    def _repeats_header(self) -> bool:
        line = self.text[: self.start].splitlines(keepends=True)[-1]
        return self.text.find(b"\n" + line, self.start) >= 0

    def _tidied(self, wanted: Wanted) -> bytes:
        """The wanted cells of each record, as regular CSV."""
        reader = csv.reader(
            (line.lstrip(" ") for line in _lines(self.text, self.start)),
            delimiter=self.delimiter,
            skipinitialspace=True,
            strict=True,
        )
        tidy = io.TextIOWrapper(stream := io.BytesIO(), "utf-8", newline="")
        writer = csv.writer(tidy, quoting=csv.QUOTE_ALL)
        width, needed = len(self.header), grid.filled(self.header)[-1] + 1
        short, number, line = [], 0, 0
        try:
            for number, row in enumerate(grid.records(reader, self.header, self.notes), 1):
                line = reader.line_num
                if len(row) > width and grid.filled(row[width:]):
                    raise DataError(
                        f"{self.name}, row {number} (line {self.lines_above + line}): {len(row)} cells under {width} "
                        f"names. Put quotes around a cell that holds {self.delimiter!r}, or name every column."
                    )
                if len(row) < needed:
                    short.append(number)
                row += [""] * (width - len(row))
                writer.writerow([row[k] for k in wanted])
        except csv.Error as error:
            raise DataError(
                f"{self.name}, row {number + 1} (line {self.lines_above + line + 1}): a quotation mark is not closed "
                f'where its cell ends ({error}). Inside quotes, write " as "".'
            ) from None
        self._judge_short(short, needed)
        tidy.flush()
        return stream.getvalue()

    def _judge_short(self, rows: Sequence[int], needed: int) -> None:
        if len(rows) >= _HABIT:
            self.notes.append(f"{count(len(rows), 'row')} ended early; the absent last cells were taken as empty.")
        elif rows:
            raise DataError(
                f"{self.name}, row {listed([str(row) for row in rows])}: fewer cells than the header's {needed}, so "
                f"they may be out of place, or the file cut short. Keep the {self.delimiter!r} of an empty cell."
            )


def _parse(
    body: pa.Buffer,
    delimiter: str,
    width: int,
    positions: Sequence[int],
    numbers: Collection[int],
    decimal: str,
    multiline: bool,
) -> Sequence[Cells]:
    """Columns in `numbers` are converted here if they all can be; the rest stay text."""
    if not body.size:
        return [pa.nulls(0) for _ in positions]

    def attempt(numbers: Collection[int]) -> list[Cells]:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=[str(k) for k in range(width)], block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=multiline),
            pyarrow.csv.ConvertOptions(
                include_columns=[str(k) for k in positions],
                column_types={str(k): pa.float64() if k in numbers else pa.string() for k in positions},
                null_values=list(MISSING_NUMBERS),
                decimal_point=decimal,
            ),
        )
        return list(table.columns)

    try:
        return attempt(numbers)
    except pa.ArrowInvalid:
        if not numbers:
            raise
        return attempt(())

"""CSV and its kin: finds the separator and the header from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import median_high

from reportgen.config.decoding import ENCODINGS, to_utf8
from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.data import grid
from reportgen.data.raw_table import Cells, RawTable, Unsettled, Wanted
from reportgen.data.spelling import MISSING_NUMBERS, NO_VALUE, has_decimal_commas, is_reading, marks_shown
from reportgen.data.text_rows import TextRows, lines_of, split

MAX_LINE = 2_000_000  # characters

# Of two that split the lines equally well the earlier wins, since commas and spaces also occur inside cells.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def decoded(content: bytes, source: DataSource, name: str) -> tuple[bytes, str]:
    try:
        text, encoding = to_utf8(content, source.encoding)
    except UnicodeError:
        raise DataError(
            f"{name} is not text in {source.encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Name its encoding with `encoding` under `data`, or save it as UTF-8."
        ) from None
    if 4 * text[:1000].count(0) > len(text[:1000]):
        raise DataError(f"{name} holds NUL bytes. If it is text, set `encoding` under `data`, such as utf-16-le.")
    return text, ENCODINGS.get(encoding, encoding)


def open_delimited(content: bytes, source: DataSource, name: str, hints: Collection[str]) -> RawTable:
    text, encoding = decoded(content, source, name)
    skip = (source.header_row or 1) - 1
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html|table|meta)\b", text):
        raise DataError(f"{name} is a web page or XML. Open it in a spreadsheet program, and save it as xlsx or CSV.")
    lines = list(islice(lines_of(text), skip + grid.HEAD_ROWS))
    if long := [number for number, line in enumerate(lines, 1) if len(line) > MAX_LINE]:
        raise DataError(f"{name}, line {long[0]}: over the limit of {MAX_LINE:,} characters. Export fewer columns.")
    declared = re.fullmatch(r'(?i)"?sep=([\t !#-~])"?[\s,;]*', lines[0]) if lines else None
    skip = max(skip, 1 if declared else 0)
    given = {"tab": "\t", "\\t": "\t"}.get(source.delimiter or "", source.delimiter) or (declared and declared[1])
    # A tab is always tried, which leaves the lines of a one-column file whole.
    present = [each for each in _DELIMITERS if each == "\t" or any(each in line for line in lines[skip:])]
    heads = [_Head.of(lines[skip:], delimiter, hints, source.header_row) for delimiter in given or present]
    head = max(heads, key=lambda head: head.merit(hints))
    grid.check_header(head.rows, head.index, name)

    line = skip + head.starts[head.index]
    table = grid.table_start(head.rows, head.index, source, hints, f"line {line + 1}")
    notes = [f"Read as {encoding} text, separated by {_DELIMITERS.get(head.delimiter, repr(head.delimiter))}."]
    notes += table.notes
    above = skip + head.starts[table.first]
    start = sum(len(line.encode()) for line in lines[:above])
    header, sample = table.names, [row for row in head.rows[table.first :] if row]
    if head.delimiter == " " and source.header_row != 0 and _is_out_of_line(lines[line], lines[above:]):
        raise Unsettled(
            f"{name}, line {line + 1}: the names in the header do not stand above the columns one for one. "
            "Give each column a name of one word, or set `header_row: 0` under `data` to number them.",
            "header_row",
            0,
        )
    if _has_row_names(lines[skip:], head.delimiter, header, sample):
        header.insert(0, "")
    records = TextRows(text, start, above, head.delimiter, header, sample, source, name, notes)
    comma_country = has_decimal_commas(sample) or (head.delimiter == ";" and "." not in marks_shown(sample, "."))
    decimal = source.decimal or ("," if comma_country else ".")

    def read(wanted: Wanted) -> Sequence[Cells]:
        doubtful = comma_country and not source.decimal
        numbers = {k for k, as_text in wanted.items() if not as_text and _is_plain(sample, k, decimal, doubtful)}
        if decimal == "," and any("," in cell for row in sample for k, cell in enumerate(row) if k in numbers):
            notes.append("Its decimal mark is a comma.")
        return records.read(wanted, numbers, decimal)

    def read_typed(wanted: Wanted) -> Sequence[Cells]:
        marks = "|".join(map(re.escape, NO_VALUE))
        marked = text[:start] + re.sub(f'(?<!")"({marks})"(?!")'.encode(), rb'"""\1"""', text[start:])
        return replace(records, text=marked, notes=[], last_rows=[]).read(wanted, (), decimal)

    quoted = partial(_is_quoted, lines[above:], head.delimiter)
    raw = RawTable(records.header, read, notes, sample, records.last_rows, comma_country)
    return replace(raw, quoted=quoted, read_typed=read_typed, headless=partial(grid.is_record, header, sample))


def _is_quoted(lines: Sequence[str], delimiter: str, position: int) -> bool:
    """Whether the file quotes text that needs no quotes, and leaves none of this column's bare."""
    # Each quoted cell becomes one character: \2 if it needs its quotes, and else \3.
    text = re.sub(
        r'"((?:[^"]|"")*+)"?', lambda cell: "\2" if {*cell[1]} & {delimiter, *'"\r\n'} else "\3", "".join(lines)
    )
    rows = [row for row, _ in split(text.splitlines(), delimiter) if position < len(row)]
    cells = {row[position].strip() for row in rows} - MISSING_NUMBERS
    return cells <= {"\2", "\3"} and "\3" in text


def _is_out_of_line(header: str, lines: Sequence[str]) -> bool:
    """Whether a comment is padded to stand above the columns, and yet one of its words is above another's column."""
    if not header.lstrip().startswith("#") or "  " not in header.strip():
        return False
    names = [word.span() for word in re.finditer(r"[^\s#]\S*", header)]
    cells = next(([cell.span() for cell in re.finditer(r"\S+", line)] for line in lines if line.strip()), [])
    under = [[k for k, (left, right) in enumerate(cells) if left < end and start < right] for start, end in names]
    if len(cells) == len(names) + 1 and cells[0][0] <= header.index("#") + 2 and under[:1] == [[1]]:
        under.insert(0, [0])  # the # itself names a column
    return bool(under) and len(cells) - 1 in under[-1] and any(own and k not in own for k, own in enumerate(under))


def _has_row_names(lines: Sequence[str], delimiter: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R's write.table starts each line with a quoted name, and gives that column no heading."""
    longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    return delimiter in " \t" and longer and all(line[0] == '"' for line in lines if line.strip())


def _is_plain(sample: Sequence[Sequence[str]], position: int, decimal: str, doubtful: bool) -> bool:
    """Whether the first rows suggest that Arrow can convert a column. It declines if a later row says otherwise."""
    cells = {row[position].strip() for row in sample[:30] if position < len(row)} - MISSING_NUMBERS
    if doubtful and not any(re.search(r",(\d\d?|\d{4,})$", cell) for cell in cells):
        return False
    plain = re.compile(rf"(?!0\d\.)[-+]?(\d+|\d*[{decimal}]\d+)([eE][-+]?\d+)?")  # 01.2026 is a month
    return all(map(plain.fullmatch, cells))


def _counts_rows(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first line's # is the name of a column that numbers the rows."""
    below = rows[1:4]
    return bool(below) and all(row[:1] == [str(k)] and len(row) == len(rows[0]) for k, row in enumerate(below, 1))


def _without_prose(rows: Sequence[list[str]], delimiter: str, hints: Collection[str]) -> list[list[str]]:
    """A comment, or a line split at its spaces, is a header only with the config's names or the rows' width."""
    width = median_high([len(row) for row in rows[len(rows) // 2 :] if row] or [0])
    below = next((row for row in rows if len(row) == width and not grid.is_commented(row)), [])

    def is_prose(index: int, row: Sequence[str]) -> bool:
        if grid.is_commented(row):
            seems = len(row) != width or not any(map(is_reading, below))
        else:
            seems = delimiter == " " and len(row) > width and not is_reading(row[0])
        return seems and not (hints and grid.names_found(grid.names_at(rows, index, hints), hints) == len(hints))

    kept = [[] if is_prose(index, row) else row for index, row in enumerate(rows)]
    return kept if any(kept) else list(rows)


@dataclass
class _Head:
    """The first lines, split at one delimiter."""

    delimiter: str
    rows: list[list[str]]
    starts: list[int]  # the lines above each row, and above what follows the last
    index: int  # of the header

    @classmethod
    def of(cls, lines: Sequence[str], delimiter: str, hints: Collection[str], header_row: int | None) -> "_Head":
        rows, starts = [], [0]
        with suppress(csv.Error):  # under the wrong delimiter, a long line is one overlong cell
            for row, end in split(lines, delimiter):
                rows.append(row[: grid.filled(row)[-1] + 1] if delimiter == " " and grid.filled(row) else row)
                starts.append(end)
        if delimiter == " " and not _counts_rows(rows):
            rows = [[f"# {row[1]}", *row[2:]] if row[1:] and set(row[0]) == {"#"} else row for row in rows]
        if header_row:
            return cls(delimiter, rows, starts, 0)
        plain = _without_prose(rows, delimiter, hints)
        return cls(
            delimiter,
            rows,
            starts,
            grid.find_first_record(plain) if header_row == 0 else grid.find_header(plain, hints),
        )

    def merit(self, hints: Collection[str]) -> tuple[bool, bool, int, int]:
        """Whether it brings out the config's names and splits most rows, then how many it splits alike."""
        header = grid.names_at(self.rows, self.index, hints) if self.rows else []
        rows = [row for row in self.rows[self.index :] if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1 and len(header) > 1)
        found = grid.names_found(header, hints)
        splits = self.delimiter != " " and 2 * widths.total() >= max(len(rows), 1)
        return found == len(hints), splits, found, max(widths.values(), default=0)

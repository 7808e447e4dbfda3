"""A first look at a file that has no config yet: its usable columns, and the keys that it seems to need."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError
from reportgen.data.raw_table import BadCell, Unsettled
from reportgen.data.reading import header_of, open_source, read_cells
from reportgen.data.table import Column
from reportgen.data.uses import ColumnReader

# Another word, such as "trace", may stand for a value.
_NO_VALUE = re.compile(
    r"(?i)\W+|\W*(n\W?[adr]|unknown|missing|none|nil|no data|not \w+|x|[-+]?inf)\W*|#[A-Z/0]+[!?]|: \w+"
)
_MOST_MARKS = 8


@dataclass
class Survey:
    keys: dict[str, Any]  # for `data`
    columns: dict[str, Column] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # of the other columns


def survey(path: Path, hints: tuple[str, ...]) -> Survey:
    keys: dict[str, Any] = {}
    while True:
        try:
            found = _look(DataSource(path, **keys), hints, dict(keys))
        except Unsettled as question:
            if question.key in keys:
                raise
            keys[question.key] = question.answer
            continue
        if found.keys == keys:
            return found
        keys = found.keys


def _look(source: DataSource, hints: tuple[str, ...], keys: dict[str, Any]) -> Survey:
    raw = open_source(source, hints, Path.cwd())
    header = header_of(raw)
    named = hints and all(map(header.find, hints))
    if "header_row" not in keys and not named and raw.headless():
        return Survey(keys | {"header_row": 0})
    wanted = {
        k: False for k in header.named if header.names[k].isprintable() and len(header.find(header.names[k])) == 1
    }
    found, marks = Survey(keys), list(source.missing)
    reader = ColumnReader(raw, source)
    for k, cells in read_cells(raw, source, wanted or {0: False}).items():
        name = header.names[k]
        try:
            found.columns[name] = reader.read(cells, k, "term", name)[0]
        except BadCell as error:
            found.faults.append(f'column "{name}", row {error.position + 1}: {error}')
            if _NO_VALUE.fullmatch(error.cell) and error.cell not in marks and len(marks) < _MOST_MARKS:
                marks.append(error.cell)
        except DataError as error:
            found.faults.append(str(error).removeprefix(f"{raw.name}, "))
    return replace(found, keys=keys | {"missing": tuple(marks)}) if marks else found

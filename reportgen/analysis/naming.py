"""Matches what a config calls things (columns, levels, rows) to what a table holds."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen.config.names import Names
from reportgen.config.problems import Problems
from reportgen.config.settings import ColumnSpec, DataSource, ModelSpec
from reportgen.core.errors import did_you_mean
from reportgen.core.wording import count, listed
from reportgen.data.header import Header
from reportgen.data.levels import as_levels
from reportgen.data.table import Table
from reportgen.formula.tree import Node

_MOST_COMPARED = 5_000  # levels searched for a near match
_ENCODINGS = ("utf-8", *(f"cp125{k}" for k in range(9)), "iso8859-2", "iso8859-15", "cp850", "cp852", "cp866", "koi8-r")
_ENCODINGS += ("mac-roman", "cp874", "cp932", "gbk", "big5", "cp949", "euc-jp")


def column_names(described: Mapping[str, ColumnSpec], table: Table, header: Header, problems: Problems) -> Names:
    """The config's `columns` over the file's own labels, under the names by which this model knows them."""
    keys = {position: key for key in described for position in header.find(key)}
    specs = {}
    for name, column in {**table.keys, **table.values}.items():
        position = header.position(name)
        spec = described[keys[position]] if position in keys else ColumnSpec()
        spec = replace(spec, label=spec.label or table.source.labels.get(header.names[position]))
        if spec.reference is not None and column.kind == "text":
            spec = replace(spec, reference=as_levels([spec.reference], column.levels)[0])
            if spec.reference not in column.levels:
                near = _near(spec.reference or "", column.levels) or f" Its levels are {listed(column.levels)}."
                problems.add(f"columns.{keys[position]}.reference", f'"{name}" has no level "{spec.reference}".{near}')
        if spec.levels and column.kind == "text":
            spelt = as_levels([*spec.levels], column.levels)
            spec = replace(spec, levels=dict(zip(spelt, spec.levels.values(), strict=True)))
        if spec != ColumnSpec():
            specs[name] = spec
    return Names(specs)


def unmatched_omits(spec: ModelSpec, table: Table) -> Iterator[str]:
    size = len(table.rows)
    labels = table.keys[spec.label].levels if spec.label and spec.omit else ()
    known = set(labels)
    for entry in spec.omit:
        if isinstance(entry, int) and entry > size:
            quoted = f" To omit the row with that label, write '{entry}' in quotes." if str(entry) in known else ""
            yield f"there is no row {entry}: {table.source.name} has {count(size, 'row')}.{quoted}"
        elif isinstance(entry, str) and entry not in known:
            yield f'no row has the label "{entry}" in the column "{spec.label}".{_near(entry, labels)}'
            labels = ()  # a search for each of thousands would be slow


def garbled_levels(expressions: Iterable[Node], table: Table, source: DataSource | None) -> Iterator[str]:
    """A quoted level that the data holds only as a wrong encoding spells it would match no row."""
    read_as = (source and source.encoding) or "cp1252"
    for node in expressions:
        texts = [part.word for part in node.walk() if part.kind == "string" and not part.word.isascii()]
        levels = {level for name in node.variables for level in table.values[name].levels} if texts else set()
        for text in (text for text in texts if text not in levels):
            spelt = {encoding: _misread(text, encoding, read_as) for encoding in _ENCODINGS}
            lossy = re.compile("".join(re.escape(c) if c.isascii() else f"[{c}?\ufffd]" for c in text))
            if encoding := next((encoding for encoding in spelt if spelt[encoding] in levels), None):
                yield (
                    f'no row has "{text}", but some have "{spelt[encoding]}": the same word in a wrong encoding. '
                    f"Try `encoding: {encoding}` under `data`, or export the data again as UTF-8."
                )
            elif lost := next(filter(lossy.fullmatch, sorted(levels - {"?"})), None):
                yield f'no row has "{text}", but some have "{lost}", whose encoding lost letters. Export it as UTF-8.'


def _misread(text: str, written: str, read_as: str) -> str:
    try:
        return text.encode(written).decode(read_as, "replace").replace("\xa0", " ").strip()
    except UnicodeError:
        return text


def _near(word: str, levels: Sequence[str]) -> str:
    return did_you_mean(word, levels[:_MOST_COMPARED])

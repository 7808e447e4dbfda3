"""Matches what a config calls things (columns, levels, rows) to what a table holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen.config.problems import Problems
from reportgen.config.settings import ColumnSpec, ModelSpec
from reportgen.data.header import Header, folded
from reportgen.data.table import Table
from reportgen.errors import did_you_mean
from reportgen.wording import Names, count, listed

_MOST_COMPARED = 5_000  # levels searched for a near match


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
        if spec != ColumnSpec():
            specs[name] = spec
    return Names(specs)


def as_levels(typed: Sequence[str], levels: Sequence[str]) -> list[str]:
    """Each as the data spells it, where just one level is the same number or the same but for letter case."""
    exact = set(levels)
    if exact.issuperset(typed):
        return list(typed)
    alike: dict[str, str | None] = {}
    for level in levels:
        alike[_gist(level)] = None if _gist(level) in alike else level
    return [text if text in exact else alike.get(_gist(text)) or text for text in typed]


def _gist(level: str) -> str:
    """4 and 4.0 are one level; 7 and 007 are not, nor are two long codes that round to one float."""
    return folded(level).removesuffix(".0")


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


def _near(word: str, levels: Sequence[str]) -> str:
    return did_you_mean(word, levels[:_MOST_COMPARED])

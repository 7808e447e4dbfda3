"""Typed columns, as every later stage sees them. Plain numpy, so a worker needs no pandas to receive one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, Ints, Mask

Kind = Literal["number", "date", "text"]


@dataclass(frozen=True)
class Column:
    """Numbers, and dates as days since 1970, are float64 with NaN for missing. Text is codes into `levels`, or -1."""

    kind: Kind
    values: NDArray[Any]
    # A factor's are sorted (by value if all are numbers), or in a categorical's order. Some may be unused.
    levels: tuple[str, ...] = ()

    @property
    def missing(self) -> Mask:
        return self.values < 0 if self.kind == "text" else np.isnan(self.values)

    @cached_property
    def used(self) -> Ints:
        """The levels that some cell has."""
        seen = np.zeros(len(self.levels) + 1, bool)  # the last place takes the -1 of missing cells
        seen[self.values] = True
        return np.flatnonzero(seen[:-1])

    def take(self, index: Ints | Mask | slice) -> "Column":
        return replace(self, values=self.values[index])

    def recoded(self, levels: Sequence[str], spelt: Sequence[str] | None = None) -> "Column":
        """Text coded by other `levels`. `spelt` gives each present level's name among them, if that differs."""
        codes = {level: code for code, level in enumerate(levels)}
        new = np.array([*(codes[level] for level in spelt or self.levels), -1], np.int32)
        return Column("text", new[self.values], tuple(levels))

    def text(self, position: int) -> str:
        """One cell, as a person would type it; empty if missing."""
        value = self.values[position]
        if self.kind == "text":
            return self.levels[value] if value >= 0 else ""
        if np.isnan(value):
            return ""
        if self.kind == "date":
            return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00").replace("T", " ")
        return f"{value:.0f}" if 1e15 <= abs(value) < 1e16 else f"{value:.15g}"  # a long code keeps its digits


def compact_dates(values: Floats) -> Floats | None:
    """Days since 1970, if every number spells a date as 20260423 does."""
    if not (19e6 < np.fmin.reduce(values) < 21e6 and np.fmax.reduce(values) < 1e8):
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    try:
        dates = [date.fromisoformat(f"{value:.15g}") for value in distinct if not np.isnan(value)]
    except ValueError:
        return None
    return np.array([*((day - date(1970, 1, 1)).days for day in dates), np.nan])[codes]


@dataclass(frozen=True)
class Source:
    """Where a table came from, for the report. It holds no secret."""

    name: str
    checksum: str = ""
    notes: tuple[str, ...] = ()  # how it was read, in sentences
    labels: Mapping[str, str] = field(default_factory=dict)  # variable labels stored in the file
    likely_order: str | None = None  # a date or year column, used or not
    warnings: tuple[str, ...] = ()  # for the log alone, since they may name any group


@dataclass(frozen=True)
class Table:
    """The columns that a run uses, under the names that the config gives them."""

    source: Source
    names: tuple[str, ...]  # what `.` in a formula stands for
    rows: Ints  # record numbers from 1, before any filter
    values: Mapping[str, Column]  # for formulas, filters, weights and order
    keys: Mapping[str, Column]  # always text as typed, for labels, groups and clusters
    whole: bool = True  # False for one group's rows
    times: Mapping[str, Column] = field(default_factory=dict)  # a few columns that date the rows, used or not
    blanked: frozenset[str] = frozenset()  # the columns of text in which NA was taken for missing

    def take(self, index: Ints | Mask) -> "Table":
        return replace(
            self,
            whole=False,
            rows=self.rows[index],
            values={name: column.take(index) for name, column in self.values.items()},
            keys={name: column.take(index) for name, column in self.keys.items()},
            times={name: column.take(index) for name, column in self.times.items()},
        )


@dataclass(frozen=True)
class ModelInput:
    """All that one model's analysis needs. The spec no longer holds its `data`, which may hold a password."""

    spec: ModelSpec
    table: Table
    names: Names
    cases: Table | None  # the rows to predict


def without_unused(column: Column) -> Column:
    if column.kind != "text":
        return column
    if len(column.values) < len(column.levels):  # a small group's labels, among those of all groups
        kept, places = np.unique(np.append(-1, column.values), return_inverse=True)
        return Column("text", places[1:].astype(np.int32) - 1, tuple(column.levels[code] for code in kept[1:].tolist()))
    kept = column.used
    if len(kept) == len(column.levels):
        return column
    codes = np.full(len(column.levels) + 1, -1, np.int32)
    codes[kept] = np.arange(len(kept))
    return Column("text", codes[column.values], tuple(column.levels[code] for code in kept.tolist()))

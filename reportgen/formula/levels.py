"""Columns as factors: their levels, in order, and new cases matched to them."""

import math
import re
from contextlib import suppress

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.data.spelling import NO_VALUE
from reportgen.data.table import Column, without_unused
from reportgen.formula.syntax import TRUTH


def number_in(text: str) -> float:
    """The number that a level spells, with true and false as 1 and 0; else NaN."""
    with suppress(ValueError):
        return TRUTH[text] if text in TRUTH else float(text)
    return math.nan


def truth_as_numbers(column: Column) -> Column:
    """True and false as 1 and 0. Any other column is returned as it is."""
    if not column.levels or not all(level in TRUTH for level in column.levels):
        return column
    return Column("number", np.array([*(TRUTH[level] for level in column.levels), np.nan])[column.values])


def date_in(text: str) -> float:
    """The days since 1970 of an ISO date, with or without a time; else NaN."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", text):
        with suppress(ValueError):
            return int(np.datetime64(text, "s").astype(np.int64)) / 86400
    return math.nan


def as_factor(column: Column) -> Column:
    """A text column with only the levels in use. Numbers and dates become levels in order of value."""
    if column.kind == "text":
        return without_unused(column)
    values, codes = np.unique(column.values, return_inverse=True)
    distinct = Column(column.kind, values + 0.0)  # adding zero turns -0 into 0
    texts = tuple(map(distinct.text, range(len(values))))
    return with_levels(Column("text", codes, texts), tuple(dict.fromkeys(filter(None, texts))))


def positions(texts: tuple[str, ...], levels: tuple[str, ...]) -> Ints:
    """Where each text is among the levels, or -1. Failing its spelling its value counts, so "6" finds "6.0"."""
    by_text = {level: code for code, level in enumerate(levels)}
    unmatched = [text for text in texts if text not in by_text]
    if unmatched:
        by_value = {number_in(level): code for level, code in by_text.items() if not math.isnan(number_in(level))}
        by_text |= {text: by_value.get(number_in(text), -1) for text in unmatched}
    return np.array([by_text[text] for text in texts], np.int32)


def with_levels(column: Column, levels: tuple[str, ...]) -> Column:
    """The column coded by these levels; a cell that is none of them becomes missing."""
    if column.kind != "text":
        column = as_factor(column)
    if column.levels == levels:
        return column
    return Column("text", np.append(positions(column.levels, levels), np.int32(-1))[column.values], levels)


def reference_first(levels: tuple[str, ...], reference: str | None) -> tuple[str, ...]:
    """Unless it is chosen, a level such as NA is not what the others are compared with."""
    at = -1 if reference is None else int(positions((reference,), levels)[0])
    if at < 0:
        at = next((k for k, level in enumerate(levels) if level not in NO_VALUE), 0)
    return (levels[at], *levels[:at], *levels[at + 1 :]) if at > 0 else levels

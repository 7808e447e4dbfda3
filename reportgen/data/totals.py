"""Finds rows that sum up other rows. Fitted as a record, a total would outweigh all the rest."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.data.raw_table import BadCell, RawTable
from reportgen.data.table import Column

MOST_COLUMNS = 20  # the first so many are searched for titles, and summed for proof

_TOTAL = (
    r"(?:grand |overall |column |sub[- ]?)?(?:totals?|totale|totaal|totalt|sum|summe|summa|suma|razem|celkem)"
    r"|total g[ée]n[ée]ral|(?:ins)?gesamt(?:summe|ergebnis)?|zwischensumme|ergebnis|[合小总總][計计]|итого|всего"
)
_MEAN = r"average|avg|mean|overall|all|mittelwert|durchschnitt|moyenne|media|promedio"
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    _MEAN: np.mean,
    "median": np.median,
    "min(?:imum)?": np.min,
    "max(?:imum)?": np.max,
    "count|n": len,
    r"s\.?d|std|stdev|std\.? dev|standard deviation": lambda values: values.std(ddof=1),
    r"s\.?e": lambda values: values.std(ddof=1) / len(values) ** 0.5,
    "variance": lambda values: values.var(ddof=1),
}
_HOLDS_TOTAL = re.compile(rf"(?i)\b(?:{_TOTAL})\b")


def _named(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\s*(?:{names})[\s.:]*")


_IS_TOTAL, _IS_MEAN, _IS_SUMMARY = map(_named, (_TOTAL, _MEAN, "|".join([_TOTAL, *_STATISTICS])))
_IS_SUBTOTAL = re.compile(r"(?i)sub|zwischen|小")
# How far a printed total may be from the true one, as a share. A last row called just Total may be further off.
_ROUNDING, _ROUNDING_OF_LAST = 1e-4, 2e-3
_ROUNDING_OF_STATISTIC = 0.02  # in standard deviations
_MOST_CLOSING, _MOST_PASSED = 20, 6  # rows
_FEWEST_PARTS, _FEWEST_DIGITS = 5, 4  # of a total with no name
_SMALL_COUNT = 20  # whole numbers below this often add up by chance


def title_column(raw: RawTable) -> int | None:
    """The first column in which one of the first or last rows is named like a total, or a last row like a mean."""
    for k in range(min(len(raw.header), MOST_COLUMNS)):
        first, last = ([row[k] for row in rows if k < len(row)] for rows in (raw.first_rows, raw.last_rows))
        if any(map(_HOLDS_TOTAL.search, {*first, *last})):
            return k
        if any(_IS_MEAN.fullmatch(cell) and first.count(cell) < 2 for cell in last):
            return k
    return None


def unnamed_total(numbers: Sequence[Floats], raw: RawTable) -> list[int]:
    """A row that dwarfs the others and is their sum: in two columns, or in one if it is the first or last row.

    Small counts and round shares add up by chance, so the sums must have enough digits between them.
    """
    sums = defaultdict[int, set[str]](set)
    for values in numbers:
        top = np.fmax.reduce(values)
        if abs(values.sum(where=~np.isnan(values)) - 2 * top) < _ROUNDING * top:
            large = np.flatnonzero(values >= top / 2)
            if len(large) == 1 and (values > 0).sum() > _FEWEST_PARTS:
                sums[int(large[0])].add(f"{top:e}".partition("e")[0].replace(".", "").rstrip("0"))
    found = []
    for row, digits in sums.items():
        last = row == len(numbers[0]) - 1
        unlabelled = last and not raw.last_rows[-1][0].strip()
        if unlabelled or ((last or row == 0 or len(digits) > 1) and len("".join(digits)) >= _FEWEST_DIGITS):
            found.append(row)
    return found


def named_summaries(titles: Column, numbers: Sequence[Floats], in_use: bool, trusted: bool) -> list[int]:
    """Totals and subtotals that add up, and the closing statistics from the first that its numbers bear out.

    If the config has the titles `in_use`, one that recurs, as Total does beside Men and Women, is a level.
    If they are `trusted`, a name is enough, but for a lone one that merely holds the word.
    """
    uses = np.bincount(titles.values + 1, minlength=len(titles.levels) + 1)[1:]
    totals = {
        code
        for code, title in enumerate(titles.levels)
        if _HOLDS_TOTAL.search(title) and (uses[code] == 1 or trusted or not in_use or _IS_SUBTOTAL.match(title))
    }
    size = start = len(titles.values)
    while start and (code := titles.values[start - 1]) >= 0:
        if code not in totals and (uses[code] > 1 or not _IS_SUMMARY.fullmatch(titles.levels[code])):
            break
        start -= 1
    summary = _subtotals(np.flatnonzero(np.isin(titles.values, list(totals))), numbers, size)
    if trusted:
        longer = {code for code in totals if not _IS_TOTAL.fullmatch(titles.levels[code])}
        lone = longer - {titles.values[-1]} if len(longer) == 1 else set()
        summary |= np.isin(titles.values, list(totals - lone))
    closing = {
        row: titles.text(row) for row in range(max(start, size - _MOST_CLOSING), size) if uses[titles.values[row]] == 1
    }
    for first, title in closing.items():
        records = ~summary & (np.arange(size) < first)
        borne_out = [
            row for row in closing if row >= first and (summary[row] or _bears_out(closing[row], row, numbers, records))
        ]
        # A person called Max may well have the top score, so a total or a mean must be among them.
        sure = any(_HOLDS_TOTAL.search(closing[row]) or _IS_MEAN.fullmatch(closing[row]) for row in borne_out)
        if (first in borne_out and (sure or trusted)) or (trusted and _IS_MEAN.fullmatch(title)):
            summary[first:] = True
            break
    for row, title in closing.items():
        if _IS_TOTAL.fullmatch(title) and not summary[row]:
            raise BadCell(
                row,
                f'"{title}" names a total, but the row is not the sum of the others. Check that no rows are missing, '
                "then settle it with `totals: skip` or `totals: keep` under `data`.",
            )
    return list(np.flatnonzero(summary))


def _bears_out(title: str, row: int, numbers: Sequence[Floats], records: Mask) -> bool:
    """Whether a closing row is what its title says: a total in any column, or another statistic in most."""
    pairs = [(values[row], values[records & ~np.isnan(values)]) for values in numbers if not np.isnan(values[row])]
    pairs = [(value, rest) for value, rest in pairs if len(rest) > 1 and np.ptp(rest)]
    if _HOLDS_TOTAL.search(title):
        rounding, least = (_ROUNDING_OF_LAST, 0) if _IS_TOTAL.fullmatch(title) else (_ROUNDING, _SMALL_COUNT)
        return any(abs(value - rest.sum()) < rounding * abs(value) and abs(value) >= least for value, rest in pairs)
    statistic = next(function for names, function in _STATISTICS.items() if _named(names).fullmatch(title))
    close = sum(abs(value - statistic(rest)) < _ROUNDING_OF_STATISTIC * rest.std() for value, rest in pairs)
    return bool(2 * close > len(pairs))


def _subtotals(rows: Ints, numbers: Sequence[Floats], size: int) -> Mask:
    """Those of the rows that add up in the columns that bear sums. The others are records with such a name."""
    votes, strong, columns = np.zeros(len(rows)), np.zeros(len(rows)), 0
    for values in {values[rows].tobytes(): values for values in numbers}.values() if len(rows) else ():
        adds_up, of_several = _adds_up(values, rows)
        telling = of_several & ((np.abs(values[rows]) >= _SMALL_COUNT) | (values[rows] % 1 > 0))
        strong += telling
        if telling.any() and 2 * adds_up.sum() >= len(rows):
            votes, columns = votes + adds_up, columns + 1
    found = np.zeros(size, bool)
    found[rows] = (strong > 1) | (2 * votes >= max(columns, 1))
    return found


def _adds_up(values: Floats, rows: Ints) -> tuple[Mask, Mask]:
    """Whether each row is the sum of a run of rows beside it, or of all records; and whether of several rows.

    A run ends at another of the `rows`, and may pass over a few, which may be records.
    """
    own, parts = values[rows], np.nan_to_num(values)
    before, ends, places = np.append(0, parts.cumsum()), np.array([-1, *rows, len(values)]), np.arange(len(rows)) + 1
    adds_up, of_several = np.zeros((2, len(rows)), bool)
    for step in range(1, min(_MOST_PASSED, len(rows)) + 1):
        above, below = ends[np.maximum(places - step, 0)], ends[np.minimum(places + step, len(ends) - 1)]
        for first, last in ((above + 1, rows), (rows + 1, below)):
            close = np.abs(own - (before[last] - before[first])) < _ROUNDING * np.abs(own)
            adds_up |= close
            of_several |= close & (last - first > 1)
    grand = np.abs(own - (before[-1] - parts[rows[adds_up]].sum() - own)) < _ROUNDING * np.abs(own)
    return adds_up | grand, of_several | grand

"""Finds rows that sum up other rows. Fitted as a record, a total would outweigh all the rest."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.opened import BadCell, Opened
from reportgen.data.table import Column

MOST_COLUMNS = 20  # the first so many are searched for titles, and summed for proof

_TOTAL = (
    r"(?:grand |overall |column |sub[- ]?)?(?:totals?|totale|totaal|totalt|sum|summe|summa|suma|razem|celkem)"
    r"|total g[ée]n[ée]ral|(?:ins)?gesamt(?:summe|ergebnis)?|zwischensumme|ergebnis|[合小总總][計计]|итого|всего"
)
_MEAN = r"average|avg|mean|overall|all|mittelwert|durchschnitt|moyenne|media|promedio"
_OTHERS = r"median|min(?:imum)?|max(?:imum)?|count|n|s\.?d|s\.?e|std|stdev|std\.? dev|standard deviation|variance"
_HOLDS_TOTAL = re.compile(rf"(?i)\b(?:{_TOTAL})\b")
_IS_TOTAL, _IS_MEAN, _IS_SUMMARY = (
    re.compile(rf"(?i)\s*(?:{names})[\s.:]*") for names in (_TOTAL, _MEAN, f"{_TOTAL}|{_MEAN}|{_OTHERS}")
)
_IS_SUBTOTAL = re.compile(r"(?i)sub|zwischen|小")
# How far a printed total may be from the true one, as a share. A last row called just Total may be further off.
_ROUNDING, _ROUNDING_OF_LAST = 1e-4, 2e-3
_ROUNDING_OF_MEAN = 0.02  # in standard deviations
_FEWEST_PARTS, _FEWEST_DIGITS = 5, 4  # of a total with no name
_SMALL_COUNT = 20  # whole numbers below this often add up by chance


def title_column(opened: Opened) -> int | None:
    """The first column in which one of the first or last rows is named like a total, or a last row like a mean."""
    for k in range(min(len(opened.header), MOST_COLUMNS)):
        first, last = ([row[k] for row in rows if k < len(row)] for rows in (opened.first_rows, opened.last_rows))
        if any(map(_HOLDS_TOTAL.search, {*first, *last})):
            return k
        if any(_IS_MEAN.fullmatch(cell) and first.count(cell) < 2 for cell in last):
            return k
    return None


def unnamed_total(numbers: Sequence[Floats], opened: Opened) -> list[int]:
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
        unlabelled = last and not opened.last_rows[-1][0].strip()
        if unlabelled or ((last or row == 0 or len(digits) > 1) and len("".join(digits)) >= _FEWEST_DIGITS):
            found.append(row)
    return found


def named_summaries(titles: Column, numbers: Sequence[Floats], in_use: bool, trusted: bool) -> list[int]:
    """Totals and subtotals that add up, and a closing block of statistics of which one does.

    If the config has the titles `in_use`, one that recurs, as Total does beside Men and Women, is a level.
    If they are `trusted`, a name is enough.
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
    named = np.isin(titles.values, list(totals))
    named[start:] = True
    rows = np.flatnonzero(named)
    if trusted:
        return list(rows)
    proven = np.zeros(len(rows), bool)
    for values in numbers:
        adds_up = _adds_up(values, rows)
        telling = values[rows[adds_up]]
        if 2 * len(telling) > (rows < start).sum() and ((np.abs(telling) >= _SMALL_COUNT) | (telling % 1 > 0)).any():
            proven |= adds_up
    found: list[int] = rows[proven & (rows < start)].tolist()
    closing = {row: titles.text(row) for row in range(start, size) if uses[titles.values[row]] == 1}
    if proven[rows >= start].any() or any(_sums_up(title, row, numbers, ~named) for row, title in closing.items()):
        return [*found, *range(start, size)]
    for row, title in closing.items():
        if _IS_TOTAL.fullmatch(title):
            raise BadCell(
                row,
                f'"{title}" names a total, but the row is not the sum of the others. Check that no rows are missing, '
                "then settle it with `totals: skip` or `totals: keep` under `data`.",
            )
    return found


def _sums_up(title: str, row: int, numbers: Sequence[Floats], records: Mask) -> bool:
    """Whether a closing row is what its title says: a total in any column, or a mean in most."""
    pairs = [(values[row], values[records & ~np.isnan(values)]) for values in numbers if not np.isnan(values[row])]
    pairs = [(value, rest) for value, rest in pairs if len(rest) > 1 and np.ptp(rest)]
    if _IS_TOTAL.fullmatch(title):
        return any(abs(value - rest.sum()) < _ROUNDING_OF_LAST * abs(value) for value, rest in pairs)
    means = sum(abs(value - rest.mean()) < _ROUNDING_OF_MEAN * rest.std() for value, rest in pairs)
    return bool(_IS_MEAN.fullmatch(title) and 2 * means > len(pairs))


def _adds_up(values: Floats, rows: Ints) -> Mask:
    """Whether each of these rows is the sum of all the records, or of those up to the next such row on one side."""
    parts = np.nan_to_num(values)
    parts[rows] = 0
    runs = np.add.reduceat(np.append(0, parts), np.append(0, rows + 1))
    sums = np.stack([runs[:-1], runs[1:], np.full(len(rows), runs.sum())])
    close = np.abs(values[rows] - sums) < _ROUNDING * np.abs(sums)
    # Two records often share a value, so at least one of the sums must be of several.
    several = np.diff([-1, *rows, len(values)]) > 2
    proof = close[0, several[:-1]].any() or close[1, several[1:]].any() or close[2].any()
    return np.asarray(close.any(axis=0) & proof)

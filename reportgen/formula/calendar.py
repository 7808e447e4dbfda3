"""Factors made from a column of times: the place in a cycle, and the parts of a date."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.data.table import Column, without_unused
from reportgen.formula.levels import as_factor

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
QUARTERS = ("Q1", "Q2", "Q3", "Q4")
EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday


def clock_of(times: Floats) -> Floats:
    """The first time and the usual step. Months and rounded times differ in length, so the step is an average."""
    distinct = np.unique(times[np.isfinite(times)])
    if len(distinct) < 2:
        return np.array([distinct[0] if len(distinct) else 0, 1.0])
    gaps = np.diff(distinct)
    steps = np.round(gaps / np.quantile(gaps, 0.25, method="lower")).sum()
    if np.ptp(gaps) < 0.15 * gaps.max():
        steps = len(gaps)
    return np.array([distinct[0], np.ptp(distinct) / steps])


def season(times: Floats, clock: Floats, length: int) -> Column:
    return _factor(np.round((times - clock[0]) / clock[1]) % length, tuple(str(k + 1) for k in range(length)))


def date_part(part: str, days: Floats) -> Column:
    months = np.floor(np.nan_to_num(days)).astype("datetime64[D]").astype("datetime64[M]").astype(int) + 0 * days
    if part == "year":
        return as_factor(Column("number", months // 12 + 1970))
    if part == "weekday":
        return _factor((np.floor(days) + EPOCH_WEEKDAY) % 7, WEEKDAYS)
    return _factor(months % 12, MONTHS) if part == "month" else _factor(months % 12 // 3, QUARTERS)


def _factor(places: Floats, levels: tuple[str, ...]) -> Column:
    return without_unused(Column("text", np.where(np.isfinite(places), places, -1).astype(np.int32), levels))

"""Round values along an axis, and their labels."""

import math
from typing import NamedTuple

import numpy as np

from reportgen.core.wording import decimals_for, fixed, number, round_up
from reportgen.report.charts.chart import Axis

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWERS_IN_WORDS = {6: "millions", 9: "billions"}
_SECONDS_A_DAY = 86400
# numpy's unit, its length in days, and the steps that fall on round dates and times
_CALENDAR = (
    ("s", 1 / _SECONDS_A_DAY, (1, 5, 15, 30)),
    ("m", 1 / 1440, (1, 5, 15, 30, 60, 180, 360, 720)),
    ("D", 1, (1, 2, 7, 14)),
    ("M", 30.44, (1, 2, 3, 6)),
    ("Y", 365.25, (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)),
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Ticks(NamedTuple):
    at: list[float]
    labels: list[str]
    note: str = ""  # to follow the axis's label


def ticks(axis: Axis, low: float, high: float, most: int) -> Ticks:
    """No more than about `most` ticks between the limits."""
    if axis.kind == "levels":
        shown = range(0, len(axis.levels), math.ceil(len(axis.levels) / most))
        return Ticks(list(shown), [axis.levels[position] for position in shown])
    if axis.kind == "date":
        return _dates(low, high, most)
    if axis.kind == "log":
        return _logarithms(low, high, most)
    return _numbers(low, high, most, whole=axis.kind == "count")


def _numbers(low: float, high: float, most: int, *, whole: bool = False) -> Ticks:
    step = max(round_up((high - low) / most), whole)
    at = [multiple * step for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if len(at) < 2 and step > whole:
        return _numbers(low, high, most + 1, whole=whole)
    largest = max(map(abs, at), default=0)
    power = 3 * math.floor(math.log10(largest) / 3) if (step >= 1e5 and largest >= 1e6) or 0 < largest < 1e-3 else 0
    labels = [fixed(value / 10.0**power, decimals_for(1.01 * step / 10.0**power, 1)) for value in at]
    if largest < 1e4:  # years take no comma
        labels = [label.replace(",", "") for label in labels]
    return Ticks(at, labels, f", {_POWERS_IN_WORDS.get(power) or '×' + _ten_to(power)}" if power else "")


def _logarithms(low: float, high: float, most: int) -> Ticks:
    if high - low < 1:
        plain = _numbers(10**low, 10**high, most)
        return Ticks([math.log10(value) for value in plain.at], plain.labels, plain.note + ", log scale")
    powers = range(math.floor(low), math.ceil(high) + 1)
    choices = [
        [(lead, power) for power in powers for lead in leads if low <= power + math.log10(lead) <= high]
        for leads in ((1, 2, 5), (1, 3), (1,))
    ]
    choices = [each for each in choices if len(each) > 1]
    found = next((each for each in choices if len(each) <= most + 1), choices[-1])
    found = found[:: math.ceil(len(found) / (most + 1))]
    if all(-5 < power < 7 for _, power in found):
        labels = [number(lead * 10.0**power) for lead, power in found]
    else:
        labels = [f"{lead}×{_ten_to(power)}".removeprefix("1×") for lead, power in found]
    return Ticks([power + math.log10(lead) for lead, power in found], labels, ", log scale")


def _ten_to(power: int) -> str:
    return "10" + str(power).translate(_SUPERSCRIPT)


def _dates(low: float, high: float, most: int) -> Ticks:
    choices = [
        (unit, step) for unit, days, steps in _CALENDAR for step in steps if (high - low) / (days * step) <= most
    ]
    unit, step = choices[0]
    first, last = (
        np.datetime64(round(end * _SECONDS_A_DAY), "s").astype(f"M8[{unit}]").astype(int) for end in (low, high)
    )
    origin = {"Y": -1970, "D": 4}.get(unit, 0)  # round years, and Mondays
    moments = np.arange(first - (first - origin) % step, last + 1, step).astype(f"M8[{unit}]").astype("M8[s]")
    days = moments.astype(float) / _SECONDS_A_DAY
    inside = (low <= days) & (days <= high)
    if inside.sum() < 2 and most < 8:
        return _dates(low, high, most + 1)
    labels, wholes = [], []
    for moment in moments[inside]:
        date, time = str(moment).split("T")
        year, month, day = date.rsplit("-", 2)
        month, day = _MONTHS[int(month) - 1], day.lstrip("0")
        labels.append({"Y": year, "M": f"{month} {year}", "D": f"{day} {month}", "m": time[:5], "s": time}[unit])
        wholes.append(year if unit == "D" else f"{day} {month} {year}")
    period = " to ".join(dict.fromkeys(wholes[:1] + wholes[-1:]))
    return Ticks(days[inside].tolist(), labels, f", {period}" if period and unit not in "YM" else "")

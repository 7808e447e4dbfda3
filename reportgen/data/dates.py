"""Text to days since 1970, when every cell of a column fits one order of day, month and year."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.settings import DataSource
from reportgen.core.arrays import Floats, Mask
from reportgen.data.arrow import from_mask, to_mask
from reportgen.data.numbers import IF_LEVELS, stray_cell
from reportgen.data.words import Words, floats

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|januar[yi]?|jän|jänner|janv|janvier|ene|enero|gen|gennaio|janeiro",
    "feb|februar[yi]?|f[ée]vr?|février|febrero|febbraio|fevereiro",
    "mar|march|mär|märz|mrz|mars|marzo|março|mrt|maart",
    "apr|aprile?|avr|avril|abr|abril",
    "may|mai|mayo|mag|maggio|maio|mei",
    "jun|june|juni|juin|junio|giu|giugno|junho",
    "jul|july|juli|juil|juillet|julio|lug|luglio|julho",
    "aug|august|août|ago|agosto|augustus",
    "sept?|september|septembre|septiembre|set|settembre|setembro",
    "oct|october|okt|oktober|octobre|octubre|ott|ottobre|out|outubro",
    "nov|november|novembre|noviembre|novembro",
    "dec|december|dez|dezember|déc|décembre|dic|diciembre|dicembre|dezembro",
)
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"'?(?P<y>\d{4}|\d\d)"
_BAR = r"(?:[-/]|\. ?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +|[\pL-]{2,13}\.?, +)?"
_TIME = (
    r"(?:(?:t|,? +|:)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r"[ \x{202f}]?(?P<half>[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_PLAIN = (
    rf"(?P<y>\d{{4}})[-/.年] ?(?P<m>\d\d?)[-/.月] ?(?P<d>\d\d?)[日.]?{_TIME}",
    r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_DAY}(?:[-/ ]| de )?{_MONTH},?(?:[-/ ]| de )?{_YEAR}{_TIME}",
    rf"{_MONTH} +{_DAY}{_TIME} (?P<y>\d{{4}})",
    rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}{_TIME}",
    rf"(?P<y>\d{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?{_TIME}",
    rf"{_MONTH},?[-/ ]?(?P<y>\d{{4}})",
    rf"{_MONTH}(?:-| ?')(?P<y>\d\d)",  # in "Nov 24" it would more likely be a day
    r"(?P<y>(?:19|20)\d\d)[-/m](?P<m>0?[1-9]|1[0-2])",
    r"(?P<m>\d\d?)[-/.](?P<y>(?:19|20)\d\d)",
    r"(?P<y>\d{4})[- ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[- ]?(?P<y>\d{4})",
    r"(?P<y>\d{4})[- ]?w(?P<week>[0-4]\d|5[0-3])",
)
_ORDERED = {
    "dmy": rf"(?P<d>\d\d?){_BAR}(?P<m>\d\d?){_BAR}{_YEAR}{_TIME}",
    "mdy": rf"(?P<m>\d\d?){_BAR}(?P<d>\d\d?){_BAR}{_YEAR}{_TIME}",
    "ymd": rf"(?P<y>\d\d){_BAR}(?P<m>\d\d){_BAR}(?P<d>\d\d){_TIME}",
}
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LATEST_YEAR = 2049  # that two digits mean, unless the config says otherwise


def read_dates(words: Words, source: DataSource, required: bool) -> tuple[Floats, str] | None:
    """The values and a phrase on their order, or None if the column is not one of dates."""
    if not required and (not words.mostly(words.matching(r"\d\d")) or _are_seasons(words)):
        return None
    order, latest = source.date_order, source.latest_year or _LATEST_YEAR
    plain = np.full(len(words.distinct), np.nan)
    for pattern in _PLAIN:
        if (np.isnan(plain) & words.present).any():
            plain = np.fmin(plain, _days(words, pattern, latest))
    if np.isfinite(plain[words.present]).all():
        if not required and not source.latest_year:
            _refuse_doubtful_years(words, plain)
        return words.spread(plain), ""
    readings = {name: np.fmin(plain, _days(words, _ORDERED[name], latest)) for name in ([order] if order else _ORDERED)}
    if not order and _span(readings["ymd"]) >= min(_span(readings["dmy"]), _span(readings["mdy"])) > -1:
        del readings["ymd"]  # 04.11.24 is taken for 2004 only if that would put the dates closer together
    best = max(readings, key=lambda name: np.isfinite(readings[name]).sum())
    valid = np.isfinite(readings[best])
    if not required and not words.mostly(valid | words.matching(_whole(_ORDERED["dmy"]))):
        return None
    if (stray := words.present & ~valid).any():
        written = f" written {_ORDER_WORDS[best]}" if (valid & np.isnan(plain)).any() or order else ""
        raise stray_cell(words, stray, f"a date{written}", required)
    for name, other in readings.items():
        if np.isfinite(other[valid]).all() and (differs := valid & (other != readings[best])).any():
            raise words.bad_cell(
                differs,
                f"has two readings, as has every date here: {_ORDER_WORDS[best]} or {_ORDER_WORDS[name]}. "
                f"Settle it with `date_order: {best}` or `date_order: {name}` under `data`, or write 2026-04-03.",
            )
    if not required and not source.latest_year:
        _refuse_doubtful_years(words, readings[best])
    _refuse_swapped(words, plain, readings[best])
    return words.spread(readings[best]), _ORDER_WORDS[best] if np.isnan(plain[valid]).any() else ""


def _are_seasons(words: Words) -> bool:
    """Such as 2009-10 and 2010-11, which are not October and November."""
    if not words.all_match(r"^\d{4}[-/]\d\d$"):
        return False
    cells = words.distinct.filter(from_mask(words.present)).to_pylist()
    return all((int(cell[:4]) + 1) % 100 == int(cell[5:]) for cell in cells)


def _refuse_doubtful_years(words: Words, days: Floats) -> None:
    """Two digits are a year only if they cannot well be a day, and of this century only if that year has come."""
    short, year = words.present & ~words.matching(r"\d{4}"), date.today().year
    if not short.any():
        return
    if words.all_match(rf"(?i)^{_MONTH}-(0[1-9]|[12]\d|3[01])$"):
        months = days[words.present].astype("int64").astype("datetime64[D]").astype("datetime64[M]").astype(int)
        years, within = np.unique(months // 12), np.unique(months % 12)
        # A monthly or quarterly series: several months, in an unbroken run of years too short to be a month's days.
        if not (np.ptp(years) + 1 == len(years) < 28 and len(within) >= min(4, len(years) + 1)):
            raise words.bad_cell(
                short,
                "has two readings: a month and a day, or a month and a year. For a year, set "
                f"`latest_year: {year}` under `data`. For a day, write the dates with their year. {IF_LEVELS}",
            )
    if (future := short & (days >= (date(year + 2, 1, 1) - date(1970, 1, 1)).days)).any():
        raise words.bad_cell(
            future,
            "has a two-digit year, which may lie ahead or in the last century. Under `data`, set "
            f"`latest_year: {year}` if all are past, or else to a year that no date is later than.",
        )


def _refuse_swapped(words: Words, plain: Floats, days: Floats) -> None:
    """`plain` has the dates that need no order, and `days` has all."""
    converted, left = np.isfinite(plain), np.isnan(plain) & words.present
    if converted.sum() > 1 and left.any():
        dates = np.nan_to_num(days).astype("int64").astype("datetime64[D]")
        late = (dates - dates.astype("datetime64[M]")).astype(int) >= 12
        if late[left].all() and not late[converted].any():
            raise words.bad_cell(
                converted,
                "may have its day and month swapped: the dates up to the 12th are spelt one way and later ones "
                "another, as when Excel opens another country's file. Import the original again as text.",
            )


def _span(days: Floats) -> float:
    valid = days[np.isfinite(days)]
    return float(np.ptp(valid)) if len(valid) else np.inf


def _whole(pattern: str) -> str:
    return f"(?i)^{_WEEKDAY}{pattern}$"


def _days(words: Words, pattern: str, latest_year: int) -> Floats:
    """NaN where the pattern does not fit, or the calendar has no such day."""
    fits = words.matching(_whole(pattern))
    if not fits.any():
        return np.full(len(fits), np.nan)
    found = pc.extract_regex(words.distinct, _whole(pattern))
    parts = {field.name: found.field(field.name) for field in found.type}
    year, month, day = _part(parts, "y", 1970), _part(parts, "m", 1), _part(parts, "d", 1)
    year = np.where(_has(parts["y"], "^..$"), latest_year - (latest_year - year) % 100, year)
    month += 3 * (_part(parts, "quarter", 1) - 1)
    if "name" in parts:
        month = 1.0 + np.argmax([_has(parts["name"], f"(?i)^({name})$") for name in _MONTHS], axis=0)
    first, following = (_first_of_month(12 * (year - 1970) + month + step) for step in (-1, 0))
    if "week" in parts:  # its Monday; week 1 holds 4 January
        first += 3 - (first + 6) % 7 + 7 * (_part(parts, "week", 1) - 1)
        following = first + 1
    fits &= (month >= 1) & (month <= 12) & (day >= 1) & (first + day <= following)
    # By way of seconds, so that a moment is the same float wherever it is read.
    return np.where(fits, (86400 * (first + day - 1) + (_seconds(parts) if "hour" in parts else 0)) / 86400, np.nan)


def _first_of_month(months_since_1970: Floats) -> Floats:
    return months_since_1970.astype("int64").astype("datetime64[M]").astype("datetime64[D]").astype(float)


def _seconds(parts: Mapping[str, pa.Array]) -> Floats:
    """Since midnight, in UTC where a zone is given. Midnight throughout means days, which keep their date."""
    hour, minute, second = (_part(parts, name, 0) for name in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(_has(parts["half"], "."), hour % 12 + 12 * _has(parts["half"], "[pP]"), hour)
    if (hour + minute + second).any():
        zone = _part(parts, "zone", 0)
        minute -= 60 * zone + np.copysign(_part(parts, "zone_minute", 0), zone)
    return np.where(valid, 3600 * hour + 60 * minute + second, np.nan)


def _part(parts: Mapping[str, pa.Array], name: str, default: float) -> Floats:
    if name not in parts:
        return np.full(len(parts["y"]), float(default))
    return np.nan_to_num(floats(parts[name], _has(parts[name], ".")), nan=default)


def _has(strings: pa.Array, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(strings, pattern))

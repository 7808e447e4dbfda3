"""A label and a unit for readers, from a column's name."""

import re

from reportgen.core.wording import capitalized

_SIGNS = {"usd": "$", "dollars": "$", "eur": "€", "gbp": "£", "pct": "%", "percent": "%", "m2": "m²"}
_UNITS = {"mg", "g", "kg", "lb", "lbs", "mm", "cm", "km", "ml", "sqft", "mph", "kWh", "°C", "°F", *"$€£¥₹%"}
# At the end of a bare name these may be anything, as in temp_min or wave_m.
_UNITS_IN_BRACKETS = {"m", "m²", "s", "h", "l", "t", "ft", "in", "min", "minutes", "hours", "days", "weeks", "years"}
_WORD_BREAK = re.compile(r"[_\s]+|(?<=\w)\.+(?=[^\W\d])|(?<=[a-z]{2})(?=[A-Z][a-z])")


def label_and_unit(name: str) -> tuple[str, str | None]:
    """body_mass_g is "Body mass" in g, and `Ad spend ($)` is "Ad spend" in $."""
    stem, unit = name, None
    if bracketed := re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", name):
        unit = _unit(bracketed[2], _UNITS | _UNITS_IN_BRACKETS)
        stem = bracketed[1] if unit else name
    first, *rest = [*filter(None, _WORD_BREAK.split(stem))] or [name]
    if rest and not unit and (unit := _unit(rest[-1], _UNITS)):
        rest.pop()
    if " " not in stem:  # the capitals of AdSpend only part its words
        rest = [word.lower() if word.istitle() and len(word) > 1 else word for word in rest]
    return " ".join([capitalized(first) if first.islower() else first, *rest]), unit


def _unit(word: str, known: set[str]) -> str | None:
    return _SIGNS.get(word.lower()) or (word if word in known else None)

"""Numbers and lists as they stand in a sentence."""

import math
import re
from collections.abc import Sequence
from datetime import date


def decimals_for(size: float, digits: int = 2) -> int:
    """The decimal places that show `size` to so many digits; negative for tens, hundreds and so on."""
    return digits - 1 - math.floor(math.log10(abs(size))) if size and math.isfinite(size) else 0


def fixed(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, with no exponent and no trailing zeros."""
    text = fixed(value, decimals_for(value, digits))
    return text.rstrip("0").rstrip(".") if "." in text else text


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value * (1 - 1e-9))


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def _head_noun(phrase: str) -> str:
    return re.split(r" (?:of|per|in|on|at|to|for|since|with|from|by) | \(", phrase)[0]


def is_plural(phrase: str) -> bool:
    """A guess from the spelling of its main noun, as in "years of service"."""
    noun = _head_noun(phrase)
    return bool(re.fullmatch(r"(?i)(.*[ _.])?([a-z]{2,}[b-hj-rtvwy](?<!ic)s|children|people)", noun)) and not re.search(
        "[a-z][A-Z]+$", noun
    )


def singular(phrase: str) -> str:
    if not is_plural(phrase):
        return phrase
    head = _head_noun(phrase)
    if irregular := {"children": "child", "people": "person"}.get(head.lower()):
        return irregular + phrase[len(head) :]
    return re.sub(r"(?:(?<=ch|sh|ss)e)?s$", "", re.sub(r"(?<=\w{3})ies$", "y", head)) + phrase[len(head) :]


def is_code(level: str) -> bool:
    """It means little without its column's name, as "2" or "B" does."""
    return len(level) <= 2 or not re.search(r"[^\W\d]{2}", level)


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def were_left_out(rows: int) -> str:
    return "1 row was left out" if rows == 1 else f"{rows:,} rows were left out"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Items joined as "a, b and c", or "a, b and 7 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def bare(expression: str) -> str:
    """Without the I() and the backticks that only a formula needs."""
    return re.sub(r"^I\((.*)\)$", r"\1", expression).replace("`", "")


def times(ratio: float) -> str:
    return f"{number(ratio, 2)} times"


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"

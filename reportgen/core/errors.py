"""Every error that a user can cause. A message names the place, the cause and the likely fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReportgenError(Exception):
    """The root of this package's errors."""


class ConfigError(ReportgenError):
    """The config cannot be used: a key, a value, a formula or a column's name."""


class DataError(ReportgenError):
    """The data cannot be read, or is not what the config expects."""


class ModelError(ReportgenError):
    """One model cannot be fitted to these rows."""


class RenderError(ReportgenError):
    """A page cannot be made."""


class DeliveryError(ReportgenError):
    """A file cannot be written or a mail cannot be sent."""


def did_you_mean(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest choice, with a leading space; empty if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), folded, n=1, cutoff=likeness)
    return f' Did you mean "{folded[near[0]]}"?' if near else ""

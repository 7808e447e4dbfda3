"""A file with two readings, where a key under `data` says which is meant."""

from reportgen.core.errors import DataError


class Unsettled(DataError):
    """Carries the likelier answer, for a starter config to offer."""

    def __init__(self, message: str, key: str = "", answer: str | int = "") -> None:
        super().__init__(message)
        self.key, self.answer = key, answer

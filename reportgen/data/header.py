"""A table's column names, and which column a name in the config means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from reportgen.core.errors import ConfigError, did_you_mean
from reportgen.core.wording import listed
from reportgen.data.spelling import is_number

_NO_NAME = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Header:
    def __init__(self, cells: Sequence[str], source: str, data_columns: int) -> None:
        cleaned = [" ".join(cell.replace("\u200b", "").split()) for cell in cells]
        self.source = source
        self.named = [k for k, name in enumerate(cleaned[:data_columns]) if not _NO_NAME.fullmatch(name)]
        self.names = [name or f"column{k + 1}" for k, name in enumerate(cleaned)]
        self._positions = defaultdict(list)
        for k, name in enumerate(self.names):
            self._positions[folded(name)].append(k)

    def find(self, name: str) -> list[int]:
        """The columns spelt exactly so, or else those that differ only in letter case and spaces."""
        alike = self._positions.get(folded(name), [])
        return [k for k in alike if self.names[k] == name] or alike

    def position(self, name: str) -> int:
        found = self.find(name)
        if len(found) > 1:
            places = listed([str(k + 1) for k in found])
            raise ConfigError(f'columns {places} of {self.source} are each named "{name}". Rename all but one.')
        if not found:
            raise ConfigError(f'{self.source} has no column "{name}".{self._advice(name)}')
        return found[0]

    def _advice(self, name: str) -> str:
        quoted = [f'"{each:.40}"' for each in self.names]
        if len(self.names) == 1 and re.search(r"[,;|]", self.names[0]):
            return f" It has one column, {quoted[0]}: check `delimiter`, and that whole lines are not in quotes."
        if 2 * sum(map(is_number, self.names)) >= len(self.names) or re.fullmatch(r"column\d+", name):
            return (
                f" Its header is {listed(quoted)}. If that is data, `header_row: 0` gives column1, column2 and so on."
            )
        return did_you_mean(name, self.names) or f" It has {listed(quoted, 12)}."

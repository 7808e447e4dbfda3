"""Whether NA in a column of text is a level, such as North America, or the file's mark for no value."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.arrow import from_strings, to_mask
from reportgen.data.raw_table import RawTable
from reportgen.data.spelling import MISSING_NUMBERS, NO_VALUE, is_number, mostly_readings
from reportgen.data.table import Column, without_unused

_SPELLINGS = [*NO_VALUE, *(f'"{mark}"' for mark in NO_VALUE)]


class Marks:
    def __init__(self, raw: RawTable) -> None:
        self._raw = raw

    def blanked(self, column: Column, position: int) -> Column:
        """A mark is missing if it is bare among quoted text, or stands just so among numbers too."""
        cells = self._typed([position])[0]
        found = set(cells.unique().to_pylist()).intersection(_SPELLINGS)
        meant = found & NO_VALUE if self._raw.quoted(position) else set()
        if found - meant:
            meant |= found & self._among_numbers
        if not meant:
            return column
        gone = to_mask(pc.is_in(cells, value_set=from_strings(list(meant))))
        gone = gone if self._raw.kept is None else gone[self._raw.kept]
        return without_unused(Column("text", np.where(gone, np.int32(-1), column.values), column.levels))

    @cached_property
    def _among_numbers(self) -> set[str]:
        columns = zip_longest(*self._raw.first_rows, fillvalue="")
        likely = [
            k
            for k, column in zip(range(len(self._raw.header)), columns, strict=False)
            if mostly_readings(column) or MISSING_NUMBERS.issuperset(column)
        ]
        found: set[str] = set()
        for cells in self._typed(likely) if likely else ():
            marked = pc.is_in(cells, value_set=from_strings(_SPELLINGS))
            if marks := set(cells.filter(marked).unique().to_pylist()) - found:
                others = [cell for cell in cells.filter(pc.invert(marked)).unique()[:50].to_pylist() if cell]
                found |= marks if 2 * sum(map(is_number, others)) > len(others) else set()
        return found

    def _typed(self, positions: Sequence[int]) -> list[pa.Array]:
        columns = (self._raw.read_typed or self._raw.read)(dict.fromkeys(positions, True))
        whole = (cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells for cells in columns)
        return [pc.utf8_trim_whitespace(cells) for cells in whole]

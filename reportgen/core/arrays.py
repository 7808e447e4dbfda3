"""Names for the array types that pass between stages, and ways to go through a long array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.cores import in_parts

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

GOLDEN_RATIO = (1 + 5**0.5) / 2


def sketch(n: int, most: int) -> Ints:
    """Positions spread over all the rows. Not a fixed stride, which can fall in step with a panel or a season."""
    if n < 2 * most:
        return np.arange(n)
    steps = np.arange(most)
    return steps * n // most + (steps * GOLDEN_RATIO % 1 * (n // most)).astype(np.intp)


def sketch_without(rows: Ints, n: int, most: int) -> Ints:
    return np.setdiff1d(sketch(n, most), rows, assume_unique=True)


def by_rows(work: Callable[[slice], Floats], rows: int, columns: int = 1) -> Floats:
    """A number for each row, worked out part by part."""
    found = np.empty(rows)
    in_parts(lambda part: np.copyto(found[part], work(part)), rows, columns)
    return found


def part_of(values: Floats | float, part: slice | Ints | Mask) -> Floats | float:
    """One number may stand for every row's."""
    return values[part] if isinstance(values, np.ndarray) else values

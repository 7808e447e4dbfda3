"""Names for the array types that pass between stages, and a quick look at a long array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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

"""Small pieces of linear algebra on a few columns."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.basis import row_squares


def independent_part(columns: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Orthonormal columns for `rest`, less what is only rounding beside `columns`, and the transform to them."""
    lengths = np.sqrt(row_squares(columns.T)) + 1e-150
    variances, directions = np.linalg.eigh(rest.T @ rest / np.outer(lengths, lengths))
    real = variances > 1e-11
    transform = directions[:, real] / np.sqrt(variances[real]) / lengths[:, None]
    return rest @ transform, transform


def unit_rows(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(row_squares(centred))[:, None]
    return centred / np.where(lengths > 1e-12 * np.abs(centred).max(initial=0), lengths, np.inf)


def added_share(q: Floats, errors: Floats, columns: Floats) -> tuple[float, int]:
    """The share of the errors' sum of squares that these columns explain beside `q`, and how many of them are new."""
    extra, _ = independent_part(columns, columns - q @ (q.T @ columns))
    left = errors @ errors - np.sum((errors @ q) ** 2)
    return float(np.sum((errors @ extra) ** 2) / (left or np.nan)), extra.shape[1]

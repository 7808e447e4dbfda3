"""The one factorisation of a design: an orthonormal basis for its columns, from which all else follows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.core.cores import in_parts

# A column is aliased when this little of it, centred, is left after the columns before it. NIST's Filip leaves 4e-8.
RANK_TOLERANCE = 1e-10
# Or when what is left is no more than the rounding of its uncentred values.
ROUNDING = 50 * np.finfo(float).eps
# Or when it is this small beside the multiples of those columns that must cancel to leave it.
CANCELLATION = 1e-12
# Past this size of R's inverse, rounding leaves the columns short of orthonormal, and they are factorised again.
SECOND_PASS = 1e5
# Up to this size of R's inverse, Cholesky gives the same R as Householder to ten digits, several times faster.
WELL_CONDITIONED = 300
BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Basis:
    """`q` equals `coordinates(x)` with each row times its root weight."""

    q: Floats
    kept: Mask
    shift: Floats  # the multiple of the intercept taken from each column
    scale: Floats
    transform: Floats  # centred columns to coordinates; zero rows for aliased columns
    loadings: Floats  # the coordinates of each centred, scaled column
    well_conditioned: bool

    @property
    def rank(self) -> int:
        return int(self.transform.shape[1])

    def centred(self, rows: Floats) -> Floats:
        return rows - rows[:, :1] * self.shift

    def coordinates(self, rows: Floats) -> Floats:
        return self.centred(rows) @ self.transform

    def coefficients(self, coordinates: Floats) -> Floats:
        """The design's coefficients for a vector, or a matrix of columns, in this basis."""
        beta = self.transform @ coordinates
        beta[0] -= self.shift @ beta
        return beta

    def null_space(self) -> Floats:
        """For each aliased column, a combination of centred columns that is zero on every row."""
        aliased = np.flatnonzero(~self.kept)
        null: Floats = -self.transform @ (self.loadings * self.scale)[:, aliased]
        null[aliased, np.arange(len(aliased))] = 1
        return null


def blocks(matrix: Floats) -> Iterator[slice]:
    """Runs of rows that fit in the cache, so that no temporary is as large as the design."""
    step = max(BLOCK_CELLS // max(matrix.shape[1], 1), 8 * matrix.shape[1])
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def row_products(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products


def row_squares(matrix: Floats) -> Floats:
    return row_products(matrix, matrix)


def scaled_gram(matrix: Floats, factor: Floats) -> Floats:
    """M'M for the matrix with each row times its factor."""

    def of_part(part: slice) -> Floats:
        rows, own, gram = matrix[part], factor[part], np.zeros((matrix.shape[1],) * 2)
        for block in blocks(rows):
            scaled = rows[block] * own[block, None]
            gram += np.dot(scaled.T, scaled)  # `@` holds the interpreter when its result is small
        return gram

    return np.asarray(sum(in_parts(of_part, *matrix.shape)))


def factorise(x: Floats, *, intercept: bool, root_weights: Floats | None = None) -> Basis:
    """Aliased columns are dropped left to right, as R does."""
    weights = np.ones(len(x)) if root_weights is None else root_weights**2
    shift, work = np.zeros(x.shape[1]), np.empty(x.shape, order="F")
    if intercept:
        shift[1:] = weights @ x[:, 1:] / weights.sum()

    def centre(part: slice) -> Floats:
        rows = np.subtract(x[part], shift, order="F")
        if root_weights is not None:
            rows *= root_weights[part, None]
        work[part] = rows
        return np.asarray(np.dot(rows.T, rows))

    gram = np.asarray(sum(in_parts(centre, *x.shape)))
    lengths = np.sqrt(np.diag(gram))
    scale = np.where(lengths > 0, lengths, 1)
    floor = np.maximum(RANK_TOLERANCE, ROUNDING * np.abs(shift) * np.sqrt(weights.sum()) / scale)

    loadings = _cholesky(gram / np.outer(scale, scale), floor)
    well_conditioned, kept = loadings is not None, np.ones(len(scale), bool)
    if loadings is None:
        loadings, kept = _drop_aliased(_householder(work) / scale, floor)
    transform = np.zeros(loadings.shape[::-1])
    transform[kept] = np.linalg.inv(np.triu(loadings[:, kept])) / scale[kept, None]
    q = _times(work, transform)
    if np.abs(transform * scale[:, None]).max(initial=0) > SECOND_PASS:
        again = _householder(q)
        inverse = np.linalg.inv(again)
        q, transform, loadings = _times(q, inverse), transform @ inverse, again @ loadings
    return Basis(q, kept, shift, scale, transform, loadings, well_conditioned)


def _times(matrix: Floats, transform: Floats) -> Floats:
    """The product, in the matrix's own memory."""
    product = matrix[:, : transform.shape[1]]

    def multiply(part: slice) -> None:
        rows = matrix[part]
        for block in blocks(rows):
            product[part][block] = (transform.T @ rows[block].T).T

    in_parts(multiply, *matrix.shape)
    return product


def _cholesky(correlation: Floats, floor: Floats) -> Floats | None:
    try:
        r = np.linalg.cholesky(correlation).T
    except np.linalg.LinAlgError:
        return None
    return r if np.abs(np.linalg.inv(r)).max() < WELL_CONDITIONED and (np.diag(r) > floor).all() else None


def _householder(matrix: Floats) -> Floats:
    r: Floats = np.empty((0, matrix.shape[1]))
    for block in blocks(matrix):
        r = np.asarray(np.linalg.qr(np.vstack([r, matrix[block]]), mode="r"))
    return r


def _drop_aliased(r: Floats, floor: Floats) -> tuple[Floats, Mask]:
    directions = np.empty((r.shape[1], r.shape[0]))
    recipes = np.zeros((r.shape[1],) * 2)  # each direction as a combination of the columns
    kept, rank = np.zeros(r.shape[1], bool), 0
    for j, column in enumerate(r.T):
        overlap = directions[:rank] @ column
        rest, recipe = column - overlap @ directions[:rank], -overlap @ recipes[:rank]
        rest -= (directions[:rank] @ rest) @ directions[:rank]  # a second pass restores orthogonality
        length, recipe[j] = np.linalg.norm(rest), 1
        if length > max(floor[j], CANCELLATION * np.linalg.norm(recipe)):
            directions[rank], recipes[rank], kept[j] = rest / length, recipe / length, True
            rank += 1
    return directions[:rank] @ r, kept

"""Sets of rows that may be bad, found by high-breakdown fits, so that the rows cannot hide one another."""

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Ints, Mask, sketch_without
from reportgen.diagnosis.predictors import MOST_BAD_ROWS
from reportgen.diagnosis.refit import Refit
from reportgen.models.basis import row_products, row_squares
from reportgen.models.subsets import RIDGE, Subsets, search_rows

SUBSET_ROWS = 250
CORE_SHARE = 0.6  # of the rows, to which each trimmed fit is made
RANDOM_STARTS = 100
MOST_FITS = 5  # of the best trimmed fits, which are followed to the end
MOST_RIVALS, RIVAL_SQUARES = 3, 10.0  # and of those least like them, with at most this many times their sum of squares
GROSS_JUMP = 1.5  # the ratio between one row's distance and the next that sets them apart
FIRST_CUT = 2.8  # standard deviations
# How many good rows may be expected among those named: a fifth of one, or a hundredth of them all.
WRONGLY_NAMED, WRONGLY_NAMED_SHARE = 0.2, 0.01
# The variance of the central 60% of a normal distribution.
CORE_VARIANCE = 0.2146


class Masking:
    """Works on the refit's columns with its spread divided out, for every row, whether kept so far or not."""

    def __init__(self, refit: Refit) -> None:
        self.refit, self.n, self.floor = refit, refit.working.n, refit.layout.floor
        q, self.y = refit.layout.q, refit.layout.residual / refit.spread
        # The refit has the same cross-products, unless it left out rows or allowed for correlation.
        same = isinstance(refit.kept, slice) and not refit.noise.correlated
        self.gram = refit.gram if same else refit.levelled_gram
        self.cross, self.total = q.T @ (self.y / refit.spread), float(self.y @ self.y)

    def _q(self, rows: Ints) -> Floats:
        return self.refit.layout.q[rows] / self.refit.spread[rows, None]

    def searched(self) -> list[Ints]:
        """From least trimmed squares, with several solutions kept: the best-fitting may pass through the cluster."""
        rng = np.random.default_rng(0)
        rows = search_rows(self.n, max(SUBSET_ROWS, 5 * len(self.gram)), rng)
        subsets = Subsets(self._q(rows), self.y[rows])
        size = max(int(CORE_SHARE * subsets.n), (subsets.n + subsets.p + 1) // 2)
        cores = np.vstack([subsets.directed_starts(size, rng), subsets.random_starts(RANDOM_STARTS, rng)])
        for _ in range(2):
            fits = subsets.solve(cores)
            cores, squares = subsets.nearest(fits, size)
        ranked = np.argsort(squares, kind="stable")[: np.count_nonzero(squares <= RIVAL_SQUARES * squares.min())]
        rivals = ranked[_furthest_apart(fits[ranked])]
        cores = np.vstack([_unlike(cores[ranked], MOST_FITS, (subsets.n - size) // 4), cores[rivals]])
        cores, squares = subsets.nearest(subsets.solve(_unlike(cores, len(cores), 0)), size)
        variance = squares / max(size - subsets.p, 1) / CORE_VARIANCE
        for _ in range(2):
            squared = subsets.residuals(cores) ** 2
            cores = squared <= FIRST_CUT**2 * np.maximum(variance, self.floor)[:, None]
            variance = (squared * cores).sum(axis=1) / np.maximum(cores.sum(axis=1) - subsets.p, 1)
        return [self.around(rows[core]) for core in _unlike(cores, len(cores), subsets.n // 50)]

    def around(self, core: Ints) -> Ints:
        """The rows that disagree with the fit to these good ones."""
        q = self._q(core)
        step = np.linalg.solve(q.T @ q + RIDGE * np.eye(len(self.gram)), q.T @ self.y[core])
        residual = self.y - self.refit.layout.q @ step / self.refit.spread
        variance = max(float(residual[core] @ residual[core]) / max(len(core) - len(step), 1), self.floor)
        return self.confirmed(np.flatnonzero(residual**2 > FIRST_CUT**2 * variance))

    def confirmed(self, rows: Ints) -> Ints:
        """Readmits each row that the fit to the others predicts as well as a good row may be expected to."""
        while len(rows):
            q, y = self._q(rows), self.y[rows]
            inverse, cross = np.linalg.inv(self.gram - q.T @ q), self.cross - q.T @ y
            df = self.n - len(rows) - len(self.gram)
            if df < 2:
                return rows[:0]
            variance = max((self.total - y @ y - cross @ inverse @ cross) / df, self.floor)
            squares = (y - q @ (inverse @ cross)) ** 2 / (variance * (1 + np.abs(row_products(q @ inverse, q))))
            wrongly_named = max(WRONGLY_NAMED, WRONGLY_NAMED_SHARE * len(rows))
            stay = squares > special.stdtrit(df, wrongly_named / self.n / 2) ** 2
            if stay.all():
                break
            rows = rows[stay]
        return rows

    def gross_part(self, rows: Ints) -> Ints:
        """Without any that are much nearer than the rest: good rows that chance put past the cut."""
        q, y = self._q(rows), self.y[rows]
        sizes = np.abs(y - q @ np.linalg.solve(self.gram - q.T @ q, self.cross - q.T @ y))
        ordered = np.sort(sizes)
        jumps = (ordered[1:] / (ordered[:-1] + 1e-300))[: len(rows) // 2]
        return rows[sizes > ordered[jumps.argmax()]] if jumps.max(initial=0) > GROSS_JUMP else rows

    def beyond_gap(self) -> Ints:
        """Rows far beyond all the others, whatever the errors' shape, and even if only their innovations show it."""
        refit = self.refit
        errors, places = refit.errors, np.arange(self.n)[refit.kept]
        sizes = np.abs(errors)
        if refit.noise.rho > 0:  # a wild value also spoils the next innovation, in the other direction
            sizes[1:][(errors[1:] * errors[:-1] < 0) & (sizes[:-1] > np.maximum(0.7 * sizes[1:], 3 * refit.sigma))] = 0
        most = max(1, min(self.n // 10, 50))
        top = np.argpartition(-sizes, most)[: most + 1]
        top = top[np.argsort(-sizes[top], kind="stable")]
        gaps = np.log(sizes[top][:-1] / np.maximum(sizes[top][1:], 1e-300)) * (sizes[top][:-1] > 2 * refit.sigma)
        return np.union1d(refit.bad_rows, places[top[: gaps.argmax() + 1]]) if gaps.max() > 0 else refit.bad_rows

    def most_influential(self) -> list[Ints]:
        """The one, two and three rows that move the fit most, each found with the ones before left out."""
        q, scale, rows = self.refit.layout.q, 1 / self.refit.spread, list[int]()
        inverse = np.linalg.inv(self.gram)
        leverage = row_products(q @ inverse, q) * scale**2 if self.refit.parts else self.refit.layout.leverage
        residual = self.y - scale * (q @ (inverse @ self.cross))
        for _ in range(min(3, self.n - len(self.gram) - 1)):
            bounded = np.minimum(leverage, 0.999)
            pull = residual**2 * bounded / (1 - bounded) ** 2
            pull[rows] = -1
            rows.append(row := int(pull.argmax()))
            towards = inverse @ q[row] * scale[row]
            shared, freedom = scale * (q @ towards), 1 - bounded[row]
            inverse = inverse + np.outer(towards, towards) / freedom
            leverage, residual = leverage + shared**2 / freedom, residual + shared * residual[row] / freedom
        return [np.sort(rows[: k + 1]) for k in range(len(rows))]

    def plausible(self, rows: Ints) -> bool:
        """Whether the rest could be the norm: most of the rows and of each group, and not one value repeated."""
        if not 0 < len(rows) <= min(MOST_BAD_ROWS * self.n, self.n - len(self.gram) - 3):
            return False
        for codes, sizes in self.refit.working.groupings.values():
            if (2 * np.bincount(codes[rows], minlength=len(sizes)) > sizes + 1).any():
                return False
        rest = np.sort(self.refit.working.y[sketch_without(rows, self.n, SUBSET_ROWS)])
        return bool(rest[len(rest) // 10] < rest[-1 - len(rest) // 10])


def _furthest_apart(fits: Floats) -> list[int]:
    """After the first, each is the fit that is least like all those before it."""
    distances, taken = row_squares(fits - fits[0]), list[int]()
    for _ in range(MOST_RIVALS):
        taken.append(int(distances.argmax()))
        distances = np.minimum(distances, row_squares(fits - fits[taken[-1]]))
    return taken


def _unlike(cores: Mask, most: int, fewest_changes: int) -> Mask:
    """The first few, skipping any that is nearly one already taken."""
    flags = cores.astype(float)
    sizes = row_squares(flags)
    apart = sizes[:, None] + sizes - 2 * flags @ flags.T > 2 * fewest_changes
    taken, free = list[int](), np.ones(len(cores), bool)
    while free.any() and len(taken) < most:
        taken.append(int(free.argmax()))
        free &= apart[taken[-1]]
    return cores[taken]

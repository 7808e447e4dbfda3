"""The errors' spread and correlation under a set of faults, and how they are divided out."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.models.clusters import group_sums
from reportgen.models.sequence import decorrelate

# No row's standard deviation is taken to be more than e to this power from the typical one.
LARGEST_LOG_SPREAD = 3.5


@dataclass(frozen=True)
class Noise:
    """Every array has one entry for each row that is kept."""

    time: Ints | None
    clusters: Ints | None
    spread: Floats | None = None  # relative standard deviations
    rho: float = 0.0  # the correlation of successive errors
    shared: float = 0.0  # the variance of a cluster's common part, over that of the rest
    along: Floats | None = None  # the column that that part multiplies, if not one of ones
    absorbed: bool = False  # the clusters' levels are fitted freely, as if `shared` had no bound

    @property
    def correlated(self) -> bool:
        return bool(self.rho or self.shared)

    def levelled(self, values: Floats) -> Floats:
        if self.spread is None:
            return values
        return values / (self.spread if values.ndim == 1 else self.spread[:, None])

    def whitened(self, values: Floats) -> Floats:
        levelled = self.levelled(values)
        values = self.decorrelated(levelled)
        if not (self.shared or self.absorbed) or self.clusters is None:
            return values
        common, sizes = self.common_part()
        pull = (1 - (not self.absorbed) / np.sqrt(1 + self.shared * sizes)) / np.maximum(sizes, 1e-300)
        means = group_sums(values.reshape(len(values), -1), self.clusters, common) * pull[:, None]
        values = values - (means[self.clusters] * common[:, None]).reshape(values.shape)
        if self.absorbed and self.along is not None:  # the overall level stays, for the intercept
            values += np.multiply.outer(self.along, self.along @ levelled) / (self.along @ self.along)
        return values

    def log_determinant(self) -> float:
        total = 0.0 if self.spread is None else 2 * np.log(self.spread).sum()
        if self.rho:
            total += np.log1p(-(self._correlations() ** 2)).sum()
        if self.shared:
            total += np.log1p(self.shared * self.common_part()[1]).sum()
        if self.absorbed:
            total += np.log(self.common_part()[1] / replace(self, rho=0).common_part()[1]).sum()
        return float(total)

    def with_shared_part(self, errors: Floats) -> "Noise":
        """Its variance by moments, from errors of equal spread."""
        assert self.clusters is not None
        errors, (common, sizes) = self.decorrelated(errors), self.common_part()
        real = sizes > 1e-9
        sums, sizes = np.bincount(self.clusters, errors * common)[real], sizes[real]
        between = np.sum(sums**2 / sizes)
        within = (errors @ errors - between) / max(len(errors) - len(sizes), 1)
        shared = np.clip((between / within - len(sizes)) / sizes.sum(), 0, 1e4) if within > 0 and len(sizes) else 0
        return replace(self, shared=float(shared))

    def design_effect(self) -> float:
        """The factor by which that part raises the variance of an effect that it goes with."""
        sizes = replace(self, rho=0).common_part()[1]
        return float((1 + self.shared * (sizes @ sizes) / sizes.sum()) / (1 + self.shared))

    def _correlations(self) -> Floats:
        assert self.time is not None
        return np.concatenate([[0], self.rho ** np.minimum(np.diff(self.time), 10**4)])

    def decorrelated(self, values: Floats) -> Floats:
        return decorrelate(values, np.roll(values, 1, axis=0), self._correlations()) if self.rho else values

    def common_part(self) -> tuple[Floats, Floats]:
        """What a cluster's common part looks like once decorrelated, and its sum of squares in each cluster."""
        assert self.clusters is not None
        common = self.decorrelated(np.ones(len(self.clusters)) if self.along is None else self.along)
        return common, np.bincount(self.clusters, common**2).astype(float)


def log_spread_slopes(columns: Floats, sizes: Floats) -> Floats:
    """Fits the log of the errors' mean absolute size. Squares would be more efficient, and at the mercy of one row."""
    centred = columns - columns.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred)) + 1e-150
    inverse = np.linalg.pinv(centred.T @ centred / np.outer(lengths, lengths), 1e-10, hermitian=True)
    inverse /= np.outer(lengths, lengths)
    slopes: Floats = inverse @ (np.log(sizes + 0.05 * sizes.mean() + 1e-300) @ centred)
    for _ in range(3):
        relative = sizes / relative_spread(centred @ slopes)
        slopes = slopes + 0.8 * inverse @ (np.minimum(relative / (relative.mean() or 1), 8) @ centred)
    return slopes


def relative_spread(log_spread: Floats) -> Floats:
    bounded: Floats = np.clip(log_spread - log_spread.mean(), -LARGEST_LOG_SPREAD, LARGEST_LOG_SPREAD)
    return np.exp(bounded)

"""The errors' spread and correlation under an account, estimated from residuals and then divided out."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.fit.clusters import group_sums
from reportgen.fit.sequence import decorrelate

LARGEST_CORRELATION = 0.98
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

    @property
    def plain(self) -> bool:
        return self.spread is None and not self.correlated

    @property
    def correlated(self) -> bool:
        return bool(self.rho or self.shared)

    def levelled(self, values: Floats) -> Floats:
        if self.spread is None:
            return values
        return values / (self.spread if values.ndim == 1 else self.spread[:, None])

    def whitened(self, values: Floats) -> Floats:
        values = self._decorrelated(self.levelled(values))
        if not self.shared or self.clusters is None:
            return values
        common, sizes = self._common()
        pull = (1 - 1 / np.sqrt(1 + self.shared * sizes)) / np.maximum(sizes, 1e-300)
        means = group_sums(values.reshape(len(values), -1), self.clusters, common) * pull[:, None]
        return values - (means[self.clusters] * common[:, None]).reshape(values.shape)

    def log_determinant(self) -> float:
        total = 0.0 if self.spread is None else 2 * np.log(self.spread).sum()
        if self.rho:
            total += np.log1p(-(self._correlations() ** 2)).sum()
        if self.shared:
            total += np.log1p(self.shared * self._common()[1]).sum()
        return float(total)

    def with_correlation(self, residual: Floats, *, serial: bool, clustered: bool) -> "Noise":
        noise, errors = self, self.levelled(residual)
        if serial:
            noise = replace(noise, rho=self._serial_correlation(errors, within=clustered))
        return replace(noise, shared=noise._shared_variance(errors)) if clustered else noise

    def _correlations(self) -> Floats:
        assert self.time is not None
        return np.concatenate([[0], self.rho ** np.minimum(np.diff(self.time), 10**4)])

    def _decorrelated(self, values: Floats) -> Floats:
        return decorrelate(values, np.roll(values, 1, axis=0), self._correlations()) if self.rho else values

    def _common(self) -> tuple[Floats, Floats]:
        """What a cluster's common part looks like once decorrelated, and its sum of squares in each cluster."""
        assert self.clusters is not None
        common = self._decorrelated(np.ones(len(self.clusters)))
        return common, np.bincount(self.clusters, common**2).astype(float)

    def _serial_correlation(self, errors: Floats, *, within: bool) -> float:
        assert self.time is not None
        if not within or self.clusters is None:
            return float(np.clip(autocorrelation(errors, self.time, 1)[0], -LARGEST_CORRELATION, LARGEST_CORRELATION))
        # Differences are free of the cluster's part, and their own correlation is (rho - 1) / 2.
        adjacent = np.diff(self.time) == 1
        of_differences = autocorrelation(np.diff(errors)[adjacent], self.time[1:][adjacent], 1)[0]
        return float(np.clip(1 + 2 * of_differences, 0, LARGEST_CORRELATION))

    def _shared_variance(self, errors: Floats) -> float:
        assert self.clusters is not None
        errors, (common, sizes) = self._decorrelated(errors), self._common()
        sums, sizes = np.bincount(self.clusters, errors * common)[sizes > 0], sizes[sizes > 0]
        between = np.sum(sums**2 / sizes)
        within = (errors @ errors - between) / max(len(errors) - len(sizes), 1)
        return float(np.clip((between / within - len(sizes)) / sizes.sum(), 0, 1e4)) if within > 0 else 0.0


def autocorrelation(errors: Floats, time: Ints, lag: int) -> tuple[float, int]:
    """Over the pairs of rows that are `lag` steps apart in one series, and how many those are."""
    paired = time[lag:] - time[:-lag] == lag
    later, earlier = errors[lag:][paired], errors[:-lag][paired]
    return float(later @ earlier / (np.sqrt((later @ later) * (earlier @ earlier)) or 1)), len(later)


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

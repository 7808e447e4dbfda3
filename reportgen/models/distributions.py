"""The densities and deviances that several families share."""

import math

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats

NEARLY_POISSON = 1e7  # a negative binomial's size past which its density loses more digits than Poisson's differs by
FEW_VALUES = 10_000  # whole numbers up to this are looked up in a table, which is ten times as fast


def log_gamma(y: Floats, shift: Floats | float) -> Floats:
    """Of `y + shift`."""
    if isinstance(shift, float | int) and len(y) > FEW_VALUES > y.max() and ((whole := y.astype(np.intp)) == y).all():
        table: Floats = special.gammaln(np.arange(whole.max() + 1) + shift)[whole]
        return table
    values: Floats = special.gammaln(y + shift)
    return values


def y_log_ratio(y: Floats, mean: Floats) -> Floats:
    """y log(y / mean), which is 0 at y = 0."""
    return y * np.log(np.maximum(y, 1e-300) / mean)


def poisson_deviance(y: Floats, mean: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mean) - y + mean)


def binomial_deviance(y: Floats, mean: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mean) + y_log_ratio(1 - y, 1 - mean))


def poisson_density(y: Floats, mean: Floats) -> Floats:
    return y * np.log(mean) - mean - log_gamma(y, 1)


def negative_binomial_density(y: Floats, mean: Floats, size: Floats | float) -> Floats:
    size = np.minimum(size, NEARLY_POISSON) if isinstance(size, np.ndarray) else min(size, NEARLY_POISSON)
    ways: Floats = log_gamma(y, size) - special.gammaln(size) - log_gamma(y, 1)
    return np.asarray(ways + y * np.log(mean / size) - (size + y) * np.log1p(mean / size))


def negative_binomial_cdf(y: Floats, mean: Floats, size: Floats | float) -> Floats:
    size = np.minimum(size, NEARLY_POISSON)
    return np.where(y < 0, 0, special.betainc(size, np.floor(y).clip(0) + 1, size / (size + mean)))


def poisson_cdf(y: Floats, mean: Floats) -> Floats:
    return np.where(y < 0, 0, special.pdtr(y.clip(0), mean))


def binomial_ways(successes: Floats, trials: Floats | float) -> Floats:
    ways: Floats = special.gammaln(trials + 1) - log_gamma(successes, 1) - log_gamma(trials - successes, 1)
    return ways


def binomial_density(y: Floats, mean: Floats, trials: Floats | float) -> Floats:
    kernel = y * np.log(mean) + (1 - y) * np.log1p(-mean)
    return kernel * trials + binomial_ways(y * trials, trials) if isinstance(trials, np.ndarray) else kernel


def narrowed(density: Floats, deviance: Floats, dispersion: float) -> Floats:
    """Efron's double exponential form, for a spread below what a discrete family allows."""
    return density + deviance / 2 * (1 - 1 / dispersion) - math.log(dispersion) / 2

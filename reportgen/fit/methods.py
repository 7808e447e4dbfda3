"""From a sample to its fit, by the method that its settings name."""

from collections.abc import Callable

from reportgen.config.settings import Method
from reportgen.errors import ModelError
from reportgen.fit.basis import row_squares
from reportgen.fit.components import principal_components
from reportgen.fit.covariance import covariance
from reportgen.fit.estimate import Estimate, Weighted, weighted
from reportgen.fit.gls import gls
from reportgen.fit.least_squares import least_squares
from reportgen.fit.result import Fit
from reportgen.fit.robust import huber, mm, ransac
from reportgen.formula.sample import Sample

METHODS: dict[Method, Callable[[Weighted], Estimate]] = {
    "ols": least_squares,
    "huber": huber,
    "mm": mm,
    "ransac": ransac,
    "gls": gls,
    "pcr": principal_components,
}


def fit_model(sample: Sample) -> Fit:
    return fit_weighted(weighted(sample))


def fit_weighted(data: Weighted) -> Fit:
    if not data.basis.rank:
        raise ModelError("Every term of the formula is zero on these rows, so there is nothing to fit.")
    if len(data.y) <= data.basis.rank:
        raise ModelError(f"{len(data.y)} rows are too few for {data.basis.rank} coefficients. Use fewer terms.")
    estimate = METHODS[data.sample.spec.method](data)
    leverage = row_squares(estimate.q)
    return Fit(data, estimate, leverage, covariance(data.sample, estimate, leverage))

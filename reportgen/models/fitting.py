"""From a sample to its fit, by the method that its settings name."""

from reportgen.core.errors import ModelError
from reportgen.formula.sample import Sample
from reportgen.models.basis import row_squares
from reportgen.models.covariance import covariance
from reportgen.models.estimate import Weighted, weighted
from reportgen.models.fit import Fit
from reportgen.models.method import method_named


def fit_model(sample: Sample) -> Fit:
    return fit_weighted(weighted(sample))


def fit_weighted(data: Weighted) -> Fit:
    if not data.basis.rank:
        raise ModelError("Every term of the formula is zero on these rows, so there is nothing to fit.")
    if len(data.y) <= data.basis.rank:
        raise ModelError(f"{len(data.y)} rows are too few for {data.basis.rank} coefficients. Use fewer terms.")
    method = method_named(data.sample.spec.method)
    estimate = method.fit(data)
    leverage = row_squares(estimate.q)
    return Fit(data, method.traits, estimate, leverage, covariance(data.sample, estimate, leverage))

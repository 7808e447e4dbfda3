"""A fit as the history keeps it."""

import math
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.formula.replay import remember
from reportgen.models.covariance import covariance
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_weighted
from reportgen.results.snapshot import Measured, Snapshot

_NORMAL_SQUARES = math.sqrt(2)  # the coefficient of variation of squared normal errors
_AS_GOOD_AS_Z = 1e12  # degrees of freedom, since JSON has no infinity
SCALE_SETTINGS = ("family", "link", "trials")
_SETTINGS = (*SCALE_SETTINGS, "where", "weights", "order", "cluster", "errors", "lags", "method", "components", "omit")


def take_snapshot(fit: Fit) -> Snapshot:
    sample = fit.sample
    centre = sample.x.mean(axis=0)
    coefficients, level = estimates(fit, centre)
    error, error_noise = scatter(fit)
    predictors = {name: sample.variables[name] for term in sample.terms for name in term.variables}
    settings = {key: getattr(sample.spec, key) for key in _SETTINGS} | {"cluster": ", ".join(sample.spec.clusters)}
    return Snapshot(
        formula=sample.spec.formula,
        settings={key: str(value) for key, value in settings.items() if value and value != "gaussian"},
        rows=len(sample.y),
        df=min(float(fit.df), _AS_GOOD_AS_Z),
        error=error,
        error_noise=error_noise,
        design=remember(sample),
        beta=fit.beta.tolist(),
        coefficients=coefficients,
        centre=centre.tolist(),
        level=level or Measured(float(centre @ fit.beta), None),
        deciles={
            name: np.quantile(column.values, np.linspace(0, 1, 11)).tolist()
            for name, column in predictors.items()
            if column.kind != "text"
        },
        levels={
            name: {column.levels[code]: rows for code, rows in enumerate(np.bincount(column.values).tolist()) if rows}
            for name, column in predictors.items()
            if column.kind == "text"
        },
        told={},
    )


def scatter(fit: Fit) -> tuple[float, float]:
    """The typical error, and the standard error of its logarithm, which heavy tails make larger."""
    squares = fit.residual**2
    variation = max(float(squares.std() / (squares.mean() or 1)), _NORMAL_SQUARES)
    return math.sqrt(squares.sum() / fit.df_resid), variation / 2 / math.sqrt(fit.df_resid)


def estimates(fit: Fit, centre: Floats) -> tuple[dict[str, Measured], Measured | None]:
    """The coefficients and the prediction at `centre`, as far as the rows determine them."""
    rows = np.vstack([np.eye(len(fit.beta)), centre])
    errors = [se if math.isfinite(se) else None for se in _widest_errors(fit, rows).tolist()]
    found = zip(map(Measured, (rows @ fit.beta).tolist(), errors), fit.estimable(rows), strict=True)
    *slopes, level = [measured if known else None for measured, known in found]
    return {name: slope for name, slope in zip(fit.sample.column_names, slopes, strict=True) if slope}, level


def _widest_errors(fit: Fit, rows: Floats) -> Floats:
    """The widest of the standard errors that apply. A model with a fault understates its own, and would cry wolf."""
    spec = fit.sample.spec
    if fit.estimate.diverging is not None:
        return fit.standard_error(rows)
    if not fit.method.has_errors:
        fit = fit_weighted(replace(fit.data, sample=replace(fit.sample, spec=replace(spec, method="mm"))))
    others = [replace(spec, errors="HC3")]
    if spec.order:
        others.append(replace(spec, errors="HAC", lags=math.isqrt(len(fit.residual))))
    covariances = [covariance(replace(fit.sample, spec=other), fit.estimate, fit.leverage) for other in others]
    widest: Floats = np.fmax.reduce(
        [replace(fit, covariance=c).standard_error(rows) for c in (fit.covariance, *covariances)]
    )
    return widest

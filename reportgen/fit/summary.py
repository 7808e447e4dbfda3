"""The tables that describe a fit: by coefficient, and for the model as a whole."""

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Mask
from reportgen.fit.result import Fit
from reportgen.results import Coefficient, FitSummary


def coefficients(fit: Fit) -> tuple[Coefficient, ...]:
    estimate = np.where(fit.kept, fit.beta, np.nan)
    se = np.where(fit.kept, fit.standard_error(np.eye(len(estimate))), np.nan)
    t = estimate / np.where((se > 0) & (not fit.perfect), se, np.nan)
    reach = special.stdtrit(fit.df, 0.975) * se
    table = np.column_stack(
        [estimate, se, t, 2 * special.stdtr(fit.df, -np.abs(t)), estimate - reach, estimate + reach]
    )
    return tuple(Coefficient(term, *row) for term, row in zip(fit.sample.column_names, table.tolist(), strict=True))


def fit_summary(fit: Fit) -> FitSummary:
    data, n, df = fit.data, len(fit.leverage), fit.df_resid
    errors, constant = data.weigh(fit.residual), data.weigh(np.ones(n))
    centred = data.has_constant
    about_mean = data.y - constant * (constant @ data.y) / (constant @ constant) if centred else data.y
    sse, sst = float(errors @ errors), float(about_mean @ about_mean)
    r2 = 1 - sse / sst if n - df > centred else 0.0
    f, f_p = _overall_test(fit, constant if centred else None)
    loglik, parameters = _log_likelihood(fit), n - df + 1 + fit.estimate.extra_parameters
    return FitSummary(
        n=n,
        df_resid=df,
        sse=sse,
        sst=sst,
        r2=r2,
        adj_r2=1 - (1 - r2) * (n - centred) / df,
        sigma=fit.sigma,
        f=f,
        f_p=f_p,
        loglik=loglik,
        aic=2 * parameters - 2 * loglik,
        bic=float(np.log(n)) * parameters - 2 * loglik,
        press=float(np.sum((errors / fit.freedom) ** 2)),
        cv_rmse=cross_validated_error(fit),
        centred=centred,
    )


def cross_validated_error(fit: Fit, rows: Mask | None = None) -> float:
    """The root mean square of leave-one-out errors, on the response's own scale."""
    sample = fit.sample
    misses = sample.undo(sample.y) - sample.undo(sample.y - fit.residual / fit.freedom)
    usable = np.isfinite(misses) if rows is None else np.isfinite(misses) & rows
    return float(np.sqrt(np.mean(misses[usable] ** 2))) if usable.any() else np.nan


def _log_likelihood(fit: Fit) -> float:
    if fit.perfect:
        return np.nan
    errors, weights = fit.estimate.errors, fit.sample.weights
    log_weights = 0 if weights is None else np.log(weights).sum()
    deviance = len(errors) * (np.log(2 * np.pi * np.mean(errors**2)) + 1) + fit.estimate.log_determinant - log_weights
    return float(-deviance / 2)


def _overall_test(fit: Fit, constant: Floats | None) -> tuple[float, float]:
    """Wald's test that the mean is the same on every row, under the model's own standard errors."""
    q, to_basis = fit.data.basis.q, fit.estimate.to_basis
    if constant is not None:
        to_basis = np.linalg.qr((q.T @ constant)[:, None], mode="complete")[0][:, 1:].T @ to_basis
    spread = to_basis @ fit.covariance.matrix @ to_basis.T
    tested = len(fit.leverage) - fit.df_resid - (constant is not None)
    if not tested or fit.perfect or np.isnan(spread).any():
        return np.nan, np.nan
    coordinates = np.linalg.lstsq(fit.estimate.to_basis, q.T @ fit.data.weigh(fit.fitted))[0]
    variances, directions = np.linalg.eigh(spread)
    if variances[-tested] <= 1e-12 * variances[-1]:  # fewer clusters than coefficients
        return np.nan, np.nan
    f = float(np.mean((to_basis @ coordinates @ directions[:, -tested:]) ** 2 / variances[-tested:]))
    return f, float(special.fdtrc(tested, fit.df, f))

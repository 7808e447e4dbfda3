"""The tables that describe a fit: by coefficient, and for the model as a whole."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.formula.tree import BASES, Node
from reportgen.models.contrast import JointTest
from reportgen.models.family import Outcomes, outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.group_summary import with_group_measures
from reportgen.models.irls import first_guess, maximise
from reportgen.results.estimates import Coefficient, FitSummary, TermPart


def coefficients(fit: Fit) -> tuple[Coefficient, ...]:
    found = fit.profiled(np.eye(len(fit.beta)))
    t, p = (np.full_like(fit.beta, np.nan),) * 2 if fit.exact else (found.t, found.p)
    table = np.where(fit.kept, [found.estimate, found.se, t, p, found.low, found.high], np.nan).T
    columns = zip(fit.sample.column_names, table.tolist(), fit.sample.recipe.columns(), strict=True)
    dfs = np.broadcast_to(found.df if fit.sample.mixed else np.nan, len(fit.beta)).tolist()
    each = (replace(_coefficient(*column), df=df) for column, df in zip(columns, dfs, strict=True))
    return tuple(each)[fit.sample.absorbs :]


def _coefficient(label: str, figures: list[float], column: list[tuple[Node, str | None]]) -> Coefficient:
    estimate, se, t, p, low, high = figures
    variables = tuple(dict.fromkeys(name for node, _ in column for name in node.variables))
    parts = tuple(
        TermPart((node if level is None else node.within("I", "C")).plain, level, node.operator in BASES)
        for node, level in column
    )
    return Coefficient(label, estimate, se, t, p, low, high, variables, parts)


def fit_summary(fit: Fit) -> FitSummary:
    summary = _linear_summary(fit) if fit.linear else _generalised_summary(fit)
    return with_group_measures(summary, fit) if fit.estimate.groups else summary


def _linear_summary(fit: Fit) -> FitSummary:
    data, n, df = fit.data, len(fit.leverage), fit.df_resid
    centred, target = data.has_constant, fit.sample.target
    level = np.average(target, weights=fit.sample.weights) if centred else 0
    sse, sst = _sum_of_squares(data.weigh(fit.residual)), _sum_of_squares(data.weigh(target - level))
    r2 = 1 - sse / sst if n - df > centred else 0.0
    overall = _overall_test(fit)
    loglik, parameters = _log_likelihood(fit), n - df + 1 + fit.estimate.extra_parameters
    return FitSummary(
        n=n,
        df_resid=df,
        sse=sse,
        sst=sst,
        r2=r2,
        adj_r2=1 - (1 - r2) * (n - centred) / df,
        sigma=fit.sigma,
        f=overall.f,
        f_p=overall.p,
        loglik=loglik,
        aic=2 * parameters - 2 * loglik,
        bic=float(np.log(n)) * parameters - 2 * loglik,
        press=_sum_of_squares(data.weigh(fit.residual / fit.freedom)),
        cv_rmse=cross_validated_error(fit),
        centred=centred,
        deviance=sse,
        null_deviance=sst,
        dispersion=sse / df,
    )


def _sum_of_squares(values: Floats) -> float:
    return float(values @ values)


def _generalised_summary(fit: Fit) -> FitSummary:
    sample, family, outcomes, n = fit.sample, fit.family, outcomes_of(fit.sample), len(fit.leverage)
    loglik = family.log_likelihood(outcomes, fit.fitted) if family.has_likelihood else np.nan
    parameters, yes_or_no = n - fit.df_resid + family.shapes, family.traits.response == "chance" and sample.binary
    return FitSummary(
        n=n,
        df_resid=fit.df_resid,
        loglik=loglik,
        aic=2 * parameters - 2 * loglik,
        bic=float(np.log(n)) * parameters - 2 * loglik,
        cv_rmse=cross_validated_error(fit),
        centred=fit.data.has_constant,
        family=sample.spec.family or "",
        link=family.link.name,
        deviance=family.deviance(outcomes, fit.fitted),
        null_deviance=family.deviance(outcomes, _null_mean(fit)),
        dispersion=float(fit.estimate.errors @ fit.estimate.errors) / (fit.df_resid or np.nan),
        theta=family.theta,
        auc=_area_under_roc(outcomes, fit.fitted) if yes_or_no else np.nan,
        brier=outcomes.average(fit.residual**2) if yes_or_no else np.nan,
    )


def _null_mean(fit: Fit) -> Floats:
    """With no term but the intercept, if there is one, and the offset."""
    sample, link, outcomes = fit.sample, fit.family.link, outcomes_of(fit.sample)
    offset = np.zeros_like(sample.y) if sample.offset is None else sample.offset
    if not sample.intercept:
        return link.mean(offset)
    if sample.offset is None:
        return np.full_like(sample.y, np.average(sample.y, weights=sample.prior_weights))
    start = first_guess(fit.family, outcomes, sample.x[:, :1], offset)
    return maximise(fit.family, outcomes, sample.x[:, :1], offset, start, 1e-10, keep_shape=True).mean


def _area_under_roc(outcomes: Outcomes, chances: Floats) -> float:
    """The chance that an event has a higher fitted value than a non-event; a tie counts half."""
    if isinstance(outcomes.weights, float):  # sorting values is several times as fast as ranking them
        events, others = (np.sort(chances[outcomes.y == value].round(12)) for value in (1, 0))
        below = np.searchsorted(others, events, "left") + np.searchsorted(others, events, "right")
        return float(below.mean() / 2 / len(others))
    places = np.unique(chances.round(12), return_inverse=True)[1]
    events, others = (np.bincount(places, outcomes.weights * (outcomes.y == value)) for value in (1, 0))
    return float(events @ (np.cumsum(others) - others / 2) / events.sum() / others.sum())


def cross_validated_error(fit: Fit, rows: Mask | None = None) -> float:
    """The root mean square of leave-one-out errors, on the response's own scale."""
    sample = fit.sample
    misses = sample.undo(sample.y) - sample.undo(fit.held_out)
    usable = np.isfinite(misses) if rows is None else np.isfinite(misses) & rows
    return float(np.sqrt(np.mean(misses[usable] ** 2))) if usable.any() else np.nan


def _log_likelihood(fit: Fit) -> float:
    if fit.exact:
        return np.nan
    errors, weights = fit.estimate.errors, fit.sample.weights
    log_weights = 0 if weights is None else np.log(weights).sum()
    deviance = len(errors) * (np.log(2 * np.pi * np.mean(errors**2)) + 1) + fit.estimate.log_determinant - log_weights
    return float(-deviance / 2)


def _overall_test(fit: Fit) -> JointTest:
    """That the mean is the same on every row, under the model's own standard errors."""
    sample, basis = fit.sample, fit.data.basis
    directions = np.eye(basis.rank)
    if fit.data.has_constant:
        constant = basis.q.T @ fit.data.weigh(np.ones(len(sample.y)))
        directions = np.linalg.qr(constant[:, None], mode="complete")[0][:, 1:].T
    # The design rows whose coordinates are those directions.
    rows = directions @ (basis.loadings * basis.scale)
    return fit.joint_test(rows + rows[:, :1] * basis.shift)

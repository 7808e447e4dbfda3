"""Today's model beside its recorded past: what changed, how the last model predicts, and the trend."""

import math
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from reportgen.arrays import Floats
from reportgen.batch.terms import main_coefficients
from reportgen.data.table import ModelInput
from reportgen.errors import ModelError
from reportgen.fit.covariance import covariance
from reportgen.fit.methods import fit_model, fit_weighted
from reportgen.fit.result import Fit
from reportgen.formula.prepare import prepare
from reportgen.formula.replay import remember, replay
from reportgen.formula.sample import Sample
from reportgen.history import changes
from reportgen.history.snapshot import Estimate, Snapshot
from reportgen.history.store import Entry, Past
from reportgen.results import Change, History, ModelResult, Trend
from reportgen.wording import Names, count

_TRENDS = 3
_NORMAL_SQUARES = math.sqrt(2)  # the coefficient of variation of squared normal errors
_SETTINGS = ("where", "weights", "order", "cluster", "errors", "lags", "method", "components", "omit")


@np.errstate(all="ignore")
def review(model: ModelInput, result: ModelResult, past: Past, created: datetime) -> tuple[History, Entry | None]:
    """The history to show, and today's entry for it.

    A rerun that fits what a failed run did tells the same news, which may have reached nobody, and adds no entry.
    """
    if not result.analysis:
        entry = Entry(created, result.verdict, model.spec.formula, {})
        return _history(past, entry, result, None), entry
    fit = fit_model(prepare(model.spec, model.table, model.names))
    today = _snapshot(fit)
    entry = Entry(created, result.verdict, model.spec.formula, main_coefficients(result), today)
    if past.before and past.baseline and past.recent[-1].verdict != "error" and past.baseline.snapshot == today:
        return _history(past.before, entry, result, fit), None
    return _history(past, entry, result, fit), entry


def _history(past: Past, today: Entry, result: ModelResult, fit: Fit | None) -> History:
    if not past.recent:
        return History()
    last, baseline, forecast = past.recent[-1], past.baseline, ""
    found = changes.of_verdict(last.verdict, result)
    if fit and today.snapshot and baseline and baseline.snapshot:
        moved, forecast = _against(baseline.snapshot, today.snapshot, fit, result.names)
        found += moved
        if last.verdict == "error":
            forecast = f"The last run failed, so this is set against {baseline.created:%Y-%m-%d}. {forecast}"
    return History(last.created, tuple(found), forecast, _trends(past, today))


def _against(last: Snapshot, today: Snapshot, fit: Fit, names: Names) -> tuple[list[Change], str]:
    found = changes.of_settings(last, today) + changes.of_rows(last, today)
    found += changes.of_predictors(last, today, fit.sample, names)
    if not changes.same_formula(last.formula, today.formula):
        return found, "The last model had another formula, so its coefficients and predictions are not compared."
    if last == today:
        return found, "The fit is exactly that of the last run, so there are no new rows to test the last model on."
    try:
        # Polynomials, splines, scaling and levels are coded from the data. Only on the last run's coding
        # do its coefficients apply to today's rows, or mean the same as today's.
        sample = fit.sample if last.design == today.design else replay(last.design, fit.sample)
        alike = fit if sample is fit.sample else fit_model(sample)
    except ModelError as error:
        found.append(Change("model", "The model’s terms or levels have changed too much to compare coefficients."))
        return found, f"The last model cannot be tried on today’s rows. {error}"
    found += changes.of_coefficients(last, *_estimates(alike, np.array(last.centre)), alike, names)
    found += changes.of_scatter(last, *_scatter(alike), alike, names)
    return found, _forecast(last, sample, today.rows, names)


def _snapshot(fit: Fit) -> Snapshot:
    sample = fit.sample
    centre = sample.x.mean(axis=0)
    coefficients, level = _estimates(fit, centre)
    error, error_noise = _scatter(fit)
    predictors = {name: sample.variables[name] for term in sample.terms for name in term.variables}
    return Snapshot(
        formula=sample.spec.formula,
        settings={key: str(value) for key in _SETTINGS if (value := getattr(sample.spec, key))},
        rows=len(sample.y),
        df=float(fit.df),
        error=error,
        error_noise=error_noise,
        design=remember(sample),
        beta=fit.beta.tolist(),
        coefficients=coefficients,
        centre=centre.tolist(),
        level=level or (float(centre @ fit.beta), None),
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
    )


def _scatter(fit: Fit) -> tuple[float, float]:
    """The typical error, and the standard error of its logarithm, which heavy tails make larger."""
    squares = fit.residual**2
    variation = max(float(squares.std() / (squares.mean() or 1)), _NORMAL_SQUARES)
    return math.sqrt(squares.sum() / fit.df_resid), variation / 2 / math.sqrt(fit.df_resid)


def _estimates(fit: Fit, centre: Floats) -> tuple[dict[str, Estimate], Estimate | None]:
    """The coefficients and the prediction at `centre`, as far as the rows determine them."""
    rows = np.vstack([np.eye(len(fit.beta)), centre])
    found = zip((rows @ fit.beta).tolist(), _noise(fit, rows).tolist(), fit.estimable(rows), strict=True)
    *slopes, level = [(value, se if math.isfinite(se) else None) if known else None for value, se, known in found]
    return {name: slope for name, slope in zip(fit.sample.column_names, slopes, strict=True) if slope}, level


def _noise(fit: Fit, rows: Floats) -> Floats:
    """The widest of the standard errors that apply. A model with a fault understates its own, and would cry wolf."""
    spec = fit.sample.spec
    if spec.method == "ransac":  # which has none
        fit = fit_weighted(replace(fit.data, sample=replace(fit.sample, spec=replace(spec, method="mm"))))
    others = [replace(spec, errors="HC3")]
    if spec.order:
        others.append(replace(spec, errors="HAC", lags=math.isqrt(len(fit.residual))))
    covariances = [covariance(replace(fit.sample, spec=other), fit.estimate, fit.leverage) for other in others]
    widest: Floats = np.fmax.reduce(
        [replace(fit, covariance=c).standard_error(rows) for c in (fit.covariance, *covariances)]
    )
    return widest


def _forecast(last: Snapshot, sample: Sample, rows_today: int, names: Names) -> str:
    misses = sample.y - sample.x @ np.array(last.beta)
    error, bias = math.sqrt(np.mean(misses**2)), float(misses.mean())
    amount = partial(changes.on_response_scale, sample, names)
    text = f"The last model predicts today’s {count(len(misses), 'row')} with a typical error of {amount(error)}"
    text += f", against {amount(last.error)} on its own rows."
    if abs(bias) > error / 2 and error > last.error:
        text += f" On average today’s values lie {amount(bias)} {'above' if bias > 0 else 'below'} its predictions."
    if unseen := rows_today - len(misses):
        text += f" It cannot predict {count(unseen, 'other row')}, with levels that it never saw."
    return text


def _trends(past: Past, today: Entry) -> tuple[Trend, ...]:
    alike = [entry for entry in past.recent if changes.same_formula(entry.formula, today.formula)]
    trends = []
    for term in list(today.coefficients)[:_TRENDS]:
        runs = [entry for entry in (*alike, today) if term in entry.coefficients]
        if len(runs) > 1:
            estimate, low, high = np.array([entry.coefficients[term] for entry in runs], dtype=float).T.tolist()
            trends.append(Trend(term, tuple(e.created for e in runs), tuple(estimate), tuple(low), tuple(high)))
    return tuple(trends)

"""Today's model beside its recorded past: what changed, how the last model predicts, and the trend."""

import math
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from reportgen.analysis.main_coefficients import main_coefficients
from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.core.wording import count
from reportgen.data.table import ModelInput
from reportgen.effects.sentences import long_date
from reportgen.formula.prepare import prepare
from reportgen.formula.replay import remember, replay
from reportgen.formula.sample import Sample
from reportgen.history import changes
from reportgen.history.changes import News
from reportgen.history.snapshot import Estimate, Snapshot
from reportgen.history.store import Past, RunRecord
from reportgen.models.covariance import covariance
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_model, fit_weighted
from reportgen.results.history import History, Trend
from reportgen.results.model import ModelResult

_TRENDS = 3
_REPEATED = 3  # changes of a report that may have been missed
_OUTGROWN = 4  # times the rows: a run with twice today's noise would hide a drift
_NORMAL_SQUARES = math.sqrt(2)  # the coefficient of variation of squared normal errors
_SETTINGS = ("where", "weights", "order", "cluster", "errors", "lags", "method", "components", "omit")


@np.errstate(all="ignore")
def review(model: ModelInput, result: ModelResult, past: Past, created: datetime) -> tuple[History, RunRecord | None]:
    """The history to show, and today's entry for it.

    A rerun that fits what a failed run did tells the same news, which may have reached nobody, and adds no entry.
    """
    if not result.analysis:
        entry = RunRecord(created, result.verdict, model.spec.formula, {})
        return _history(past, entry, result, None)
    fit = fit_model(prepare(model.spec, model.table, model.names))
    today = _snapshot(fit)
    entry = RunRecord(created, result.verdict, model.spec.formula, main_coefficients(result), today)
    if past.before and past.baseline and past.recent[-1].verdict != "error" and past.baseline.snapshot == today:
        return _history(past.before, entry, result, fit)[0], None
    return _history(past, entry, result, fit)


def _history(past: Past, today: RunRecord, result: ModelResult, fit: Fit | None) -> tuple[History, RunRecord]:
    if not past.recent:
        return History(), today
    last, baseline, forecast = past.recent[-1], past.baseline, ""
    found = changes.of_verdict(last.verdict, result)
    if fit and today.snapshot and baseline and baseline.snapshot:
        moved, forecast = _against(baseline.snapshot, today.snapshot, fit, result.names)
        drifted, told = _drift(past, today.snapshot, moved, fit, result.names)
        found += changes.of_settings(baseline.snapshot, today.snapshot) + moved + drifted
        news = tuple(change.summary for change in changes.abridged(found))
        today = replace(today, snapshot=replace(today.snapshot, news=news, told=told))
        if last.verdict == "error":
            forecast = f"The last run failed, so this is set against {baseline.created:%Y-%m-%d}. {forecast}"
        if not baseline.settled and (missed := baseline.snapshot.news[:_REPEATED]):
            forecast = f"In case the last report was missed, it said: {' '.join(missed)}\n{forecast}"
    return History(last.created, changes.abridged(found), forecast, _trends(past, today)), today


def _drift(past: Past, today: Snapshot, moved: list[News], fit: Fit, names: Names) -> tuple[list[News], dict[str, int]]:
    """What moved by small steps since it was last told, and the run that last told each of the other subjects.

    Each subject has its own, or one that changes often would hide another's drift.
    """
    assert past.baseline and past.baseline.snapshot
    last, untold, drifted = past.baseline.snapshot, dict[str, int](), list[News]()
    since = dict.fromkeys(last.subjects, past.baseline.id) | (last.told or {})
    for news in moved:
        since.pop(news.subject, None)
    for run in (past.baseline, *past.told):
        own = {subject for subject in since if since[subject] == run.id}
        if not (own and run.snapshot):
            continue
        found = moved if run is past.baseline else _against(run.snapshot, today, fit, names)[0]
        when = f"Since {long_date(run.created)}, "
        drifted += [News(subject, when + text[0].lower() + text[1:]) for subject, text in found if subject in own]
        subjects = {news.subject for news in found}
        comparable = changes.same_formula(run.formula, today.formula) and "model" not in subjects
        if comparable and today.rows < _OUTGROWN * run.snapshot.rows:
            untold |= dict.fromkeys(sorted(own - subjects), run.id)
    return drifted, untold


def _against(last: Snapshot, today: Snapshot, fit: Fit, names: Names) -> tuple[list[News], str]:
    found = changes.of_rows(last, today) + changes.of_predictors(last, today, fit.sample, names)
    if not changes.same_formula(last.formula, today.formula):
        return found, "The last model had another formula, so its coefficients and predictions are not compared."
    last = _named_like(today, last)
    if last == today:
        return found, "The fit is exactly that of the last run, so there are no new rows to test the last model on."
    try:
        # Polynomials, splines, scaling and levels are coded from the data. Only on the last run's coding
        # do its coefficients apply to today's rows, or mean the same as today's.
        sample = fit.sample if last.design == today.design else replay(last.design, fit.sample)
        alike = fit if sample is fit.sample else fit_model(sample)
    except ModelError as error:
        found.append(News("model", "The model’s terms or levels have changed too much to compare coefficients."))
        return found, f"The last model cannot be tried on today’s rows. {error}"
    found += changes.of_coefficients(last, *_estimates(alike, np.array(last.centre)), alike, names)
    found += changes.of_scatter(last, *_scatter(alike), alike, names)
    return found, _forecast(last, sample, today.rows, names)


def _named_like(today: Snapshot, last: Snapshot) -> Snapshot:
    """A group's term spells a value out only while its rows have it, and is the same term either way."""
    was, now = last.design["columns"], today.design["columns"]
    renamed = {old: new for old, new in zip(was, now, strict=False) if old != new}
    if (
        len(was) != len(now)
        or last.design["levels"] != today.design["levels"]
        or not all("(" in old for old in renamed)
    ):
        return last
    coefficients = {renamed.get(term, term): estimate for term, estimate in last.coefficients.items()}
    return replace(last, design=last.design | {"columns": now}, coefficients=coefficients)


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
        told={},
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


def _trends(past: Past, today: RunRecord) -> tuple[Trend, ...]:
    alike = [entry for entry in past.recent if changes.same_formula(entry.formula, today.formula)]
    trends = []
    for term in list(today.coefficients)[:_TRENDS]:
        runs = [entry for entry in (*alike, today) if term in entry.coefficients]
        if len(runs) > 1:
            estimate, low, high = np.array([entry.coefficients[term] for entry in runs], dtype=float).T.tolist()
            trends.append(Trend(term, tuple(e.created for e in runs), tuple(estimate), tuple(low), tuple(high)))
    return tuple(trends)

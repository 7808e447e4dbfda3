"""Today's model beside its recorded past: what changed, how the last model predicts, and the trend."""

import math
from datetime import datetime

import numpy as np

from reportgen.arrays import Floats
from reportgen.batch.terms import main_coefficients
from reportgen.data.table import ModelInput
from reportgen.errors import ModelError
from reportgen.fit.methods import fit_model
from reportgen.fit.result import Fit
from reportgen.formula.prepare import prepare
from reportgen.formula.replay import remember, replay
from reportgen.formula.sample import Sample
from reportgen.history import changes
from reportgen.history.snapshot import Estimate, Snapshot
from reportgen.history.store import Entry, Past
from reportgen.results import Change, History, ModelResult, Trend
from reportgen.wording import Names, count, number

_TRENDS = 3
_SETTINGS = ("where", "weights", "order", "cluster", "errors", "method", "components")


def review(model: ModelInput, result: ModelResult, past: Past, created: datetime) -> tuple[History, Entry]:
    """The history to show, and today's entry for it."""
    found = changes.of_verdict(past.recent[-1].verdict, result) if past.recent else []
    last_run, forecast = past.recent[-1].created if past.recent else None, ""
    if not result.analysis:
        return History(last_run, tuple(found)), Entry(created, result.verdict, model.spec.formula, {})
    fit = fit_model(prepare(model.spec, model.table, model.names))
    today = _snapshot(fit)
    if past.baseline and past.baseline.snapshot:
        moved, forecast = _against(past.baseline.snapshot, today, fit, model.names)
        found += moved
        if past.recent[-1].verdict == "error":
            forecast = f"The last run failed, so this is set against {past.baseline.created:%Y-%m-%d}. {forecast}"
    entry = Entry(created, result.verdict, model.spec.formula, main_coefficients(result), today)
    return History(last_run, tuple(found), forecast, _trends(past, entry)), entry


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
        found.append(Change("model", "The model's terms or levels have changed too much to compare coefficients."))
        return found, f"The last model cannot be tried on today's rows. {error}"
    level = _estimates(alike, np.array([last.centre]))[0]
    found += changes.of_coefficients(last, _coefficients(alike), level, alike, names)
    return found, _forecast(last, sample, today.rows, names)


def _snapshot(fit: Fit) -> Snapshot:
    sample = fit.sample
    centre = sample.x.mean(axis=0)
    predictors = {name: sample.variables[name] for term in sample.terms for name in term.variables}
    return Snapshot(
        formula=sample.spec.formula,
        settings={key: str(value) for key in _SETTINGS if (value := getattr(sample.spec, key))},
        rows=len(sample.y),
        df=float(fit.df),
        error=math.sqrt(fit.residual @ fit.residual / fit.df_resid),
        design=remember(sample),
        beta=fit.beta.tolist(),
        coefficients=_coefficients(fit),
        centre=centre.tolist(),
        level=_estimates(fit, centre[None])[0] or (float(centre @ fit.beta), None),
        deciles={
            name: np.quantile(column.values, np.linspace(0, 1, 11)).tolist()
            for name, column in predictors.items()
            if column.kind != "text"
        },
        levels={name: list(column.levels) for name, column in predictors.items() if column.kind == "text"},
    )


def _coefficients(fit: Fit) -> dict[str, Estimate]:
    estimates = _estimates(fit, np.eye(len(fit.beta)))
    return {name: found for name, found in zip(fit.sample.column_names, estimates, strict=True) if found}


def _estimates(fit: Fit, rows: Floats) -> list[Estimate | None]:
    """None where the rows do not determine it, as for a level that is gone."""
    found = zip((rows @ fit.beta).tolist(), fit.standard_error(rows).tolist(), fit.estimable(rows), strict=True)
    return [(value, se if math.isfinite(se) else None) if determined else None for value, se, determined in found]


def _forecast(last: Snapshot, sample: Sample, rows_today: int, names: Names) -> str:
    misses = sample.y - sample.x @ np.array(last.beta)
    error, bias = math.sqrt(np.mean(misses**2)), float(misses.mean())
    column = sample.response.variables[0]
    plain = sample.response.text.strip("`") == column

    def amount(value: float) -> str:
        return names.amount(column, number(value)) if plain else number(value)

    text = f"The last model predicts today's {count(len(misses), 'row')} with a typical error of {amount(error)}"
    text += "" if plain else f" in {sample.response.text}"
    text += f", against {amount(last.error)} on its own rows."
    if abs(bias) > error / 2 and error > last.error:
        text += f" On average it runs {amount(abs(bias))} too {'low' if bias > 0 else 'high'}."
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

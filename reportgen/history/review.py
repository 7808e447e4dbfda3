"""Today's model beside its recorded past: what changed, how the last model predicts, and the trend."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from reportgen.analysis.main_coefficients import main_coefficients
from reportgen.config.names import Names
from reportgen.core.wording import count, long_date
from reportgen.history import changes
from reportgen.history.changes import News
from reportgen.history.store import Past, RunRecord
from reportgen.results.backtest import Backtest, Retrospect
from reportgen.results.history import History, Trend
from reportgen.results.model import Analysis, ModelResult
from reportgen.results.snapshot import Snapshot, same_formula

_TRENDS = 3
_REPEATED = 3  # changes of a report that may have been missed
_OUTGROWN = 4  # times the rows: a run with twice today's noise would hide a drift


def review(
    result: ModelResult, seen: Retrospect | None, past: Past, created: datetime
) -> tuple[History, RunRecord | None]:
    """The history to show, and today's record for it. `seen` is None if the model could not be fitted.

    A rerun that fits what a failed run did tells the same news, which may have reached nobody, and adds no record.
    """
    if seen is None:
        return _history(past, RunRecord(created, result.verdict, result.spec.formula, {}), result, None)
    today = RunRecord(created, result.verdict, result.spec.formula, main_coefficients(result), seen.snapshot)
    if past.before and past.baseline and past.recent[-1].verdict != "error" and past.baseline.snapshot == seen.snapshot:
        history, _ = _history(past.before, today, result, seen)
        return history, None
    return _history(past, today, result, seen)


def _history(past: Past, today: RunRecord, result: ModelResult, seen: Retrospect | None) -> tuple[History, RunRecord]:
    if not past.recent:
        return History(), today
    last, baseline, forecast = past.recent[-1], past.baseline, ""
    found = changes.of_verdict(last.verdict, result)
    if seen and baseline and baseline.snapshot:
        moved, forecast = _against(baseline, seen, result)
        drifted, told = _drift(past, moved, seen, result)
        found += changes.of_settings(baseline.snapshot, seen.snapshot) + moved + drifted
        if result.spec.focus:
            found = changes.about_focus(found, changes.of_answers(baseline.coefficients, result), result.spec.focus)
        news = tuple(change.summary for change in changes.abridged(found))
        today = replace(today, snapshot=replace(seen.snapshot, news=news, told=told))
        if last.verdict == "error":
            forecast = f"The last run failed, so this is set against {baseline.created:%Y-%m-%d}. {forecast}"
        if not baseline.settled and (missed := baseline.snapshot.news[:_REPEATED]):
            forecast = f"In case the last report was missed, it said: {' '.join(missed)}\n{forecast}"
    return History(last.created, changes.abridged(found), forecast, _trends(past, today)), today


def _drift(past: Past, moved: list[News], seen: Retrospect, result: ModelResult) -> tuple[list[News], dict[str, int]]:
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
        found = moved if run is past.baseline else _against(run, seen, result).news
        when = f"Since {long_date(run.created)}, "
        drifted += [news.after(when) for news in found if news.subject in own]
        subjects = {news.subject for news in found}
        comparable = same_formula(run.formula, result.spec.formula) and "model" not in subjects
        if comparable and seen.snapshot.rows < _OUTGROWN * run.snapshot.rows:
            untold |= dict.fromkeys(sorted(own - subjects), run.id)
    return drifted, untold


class _Differences(NamedTuple):
    news: list[News]
    forecast: str  # how well the earlier model predicts today's rows


def _against(run: RunRecord, seen: Retrospect, result: ModelResult) -> _Differences:
    assert run.snapshot and result.analysis
    last, today, analysis, names = run.snapshot, seen.snapshot, result.analysis, result.names
    found = changes.of_rows(last, today) + changes.of_predictors(last, today, analysis.observations.variables, names)
    if test := seen.backtests.get(run.id):
        found += changes.of_coefficients(last, test, analysis, names) + changes.of_scatter(last, test, analysis, names)
        forecast = _forecast(last, test, analysis, names)
    elif run.id in seen.obstacles:
        found.append(News("model", "The model’s terms or levels have changed too much to compare coefficients."))
        forecast = f"The last model cannot be tried on today’s rows. {seen.obstacles[run.id]}"
    elif same_formula(last.formula, today.formula):
        forecast = "The fit is exactly that of the last run, so there are no new rows to test the last model on."
    else:
        forecast = "The last model had another formula, so its coefficients and predictions are not compared."
    return _Differences(found, forecast)


def _forecast(last: Snapshot, test: Backtest, analysis: Analysis, names: Names) -> str:
    miss, own, bias = (changes.size_of(value, test, analysis, names) for value in (test.miss, last.error, test.bias))
    text = f"The last model predicts today’s {count(test.rows, 'row')} with a typical error of {miss}"
    text += f", against {own} on its own rows."
    if abs(test.bias) > test.miss / 2 and test.miss > last.error:
        text += f" On average today’s values lie {bias} {'above' if test.bias > 0 else 'below'} its predictions."
    if unseen := analysis.fit.n - test.rows:
        text += f" It cannot predict {count(unseen, 'other row')}, with levels that it never saw."
    return text


def _trends(past: Past, today: RunRecord) -> tuple[Trend, ...]:
    alike = [entry for entry in past.recent if same_formula(entry.formula, today.formula)]
    trends = []
    for term in list(today.coefficients)[:_TRENDS]:
        runs = [entry for entry in (*alike, today) if term in entry.coefficients]
        if len(runs) > 1:
            estimate, low, high = np.array([entry.coefficients[term] for entry in runs], dtype=float).T.tolist()
            trends.append(Trend(term, tuple(e.created for e in runs), tuple(estimate), tuple(low), tuple(high)))
    return tuple(trends)

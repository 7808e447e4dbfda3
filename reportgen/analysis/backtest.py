"""Sets today's fit against the snapshots of earlier runs."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.analysis.snapshot import SCALE_SETTINGS, estimates, scatter, take_snapshot
from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.errors import ModelError
from reportgen.effects.response import describe_response
from reportgen.formula.replay import replay
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_model
from reportgen.results.backtest import Backtest, Pair, Retrospect
from reportgen.results.snapshot import Snapshot, same_formula

_ROUNDING = 1e-9  # of the response's largest value


@np.errstate(all="ignore")
def look_back(fit: Fit, spec: ModelSpec, names: Names, earlier: Mapping[int, Snapshot]) -> Retrospect:
    """`spec` is the model as configured: an `order` that was found in the data is not one of its settings."""
    fit = replace(fit, data=replace(fit.data, sample=replace(fit.sample, spec=spec)))
    today, backtests, obstacles = take_snapshot(fit), {}, {}
    for run, stored in earlier.items():
        last = _named_like(today, stored)
        if last == today or not same_formula(last.formula, today.formula):
            continue
        if any(last.settings.get(key) != today.settings.get(key) for key in SCALE_SETTINGS):
            obstacles[run] = "It was of another family, or had another link."
            continue
        try:
            # Polynomials, splines, scaling and levels are coded from the data. Only on the last run's coding
            # do its coefficients apply to today's rows, or mean the same as today's.
            alike = fit if last.design == today.design else fit_model(replay(last.design, fit.sample))
        except ModelError as error:
            obstacles[run] = str(error)
        else:
            backtests[run] = _backtest(last, alike, names)
    return Retrospect(today, backtests, obstacles)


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


def _backtest(last: Snapshot, fit: Fit, names: Names) -> Backtest:
    sample, response = fit.sample, describe_response(fit, names)
    coefficients, level = estimates(fit, np.array(last.centre))
    rounding = _ROUNDING * float(np.abs(sample.y).max())
    sizes = dict(zip(sample.column_names, np.maximum(sample.x.max(axis=0), -sample.x.min(axis=0)), strict=True))
    offset = np.zeros(1) if sample.offset is None else sample.offset
    was, now = fit.to_response(np.array([last.level.value, level.value if level else np.nan]) + offset.mean())
    misses = sample.y - fit.family.link.mean(sample.x @ np.array(last.beta) + offset + fit.group_part)
    focus = set(sample.spec.focus)
    asked = [term for term in sample.terms if not focus or focus & set(term.variables)]
    watched = {sample.column_names[j] for term in asked for j in term.columns}
    error, error_noise = scatter(fit)
    return Backtest(
        coefficients={
            term: Pair(last.coefficients[term], measured, rounding / (sizes[term] or 1))
            for term, measured in coefficients.items()
            if term in last.coefficients and term in watched
        },
        level=Pair(last.level, level, rounding) if level else None,
        level_undone=(was, now),
        error=error,
        error_noise=error_noise,
        df=fit.df,
        rounding=rounding,
        rows=len(misses),
        miss=math.sqrt(np.mean(misses**2)),
        bias=float(misses.mean()),
        log_of_base=response.slope if fit.linear and response.scale == "relative" and response.slope > 0 else None,
    )

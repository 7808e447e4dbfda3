"""Estimates with their intervals: a model's terms, one term over time, and one term across groups."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import count, decimals_for, fixed
from reportgen.report.charts.chart import LARGE, MOST_LISTED, Axis, Chart, Label, Plot, list_size, size_for
from reportgen.report.charts.marks import BRAND, GUIDE, Band, Line, Mark, Pen, Points, floats, whiskers
from reportgen.report.labels import fixed_effects, term_label
from reportgen.results.digest import Digest
from reportgen.results.estimates import Coefficient, Interval
from reportgen.results.history import Trend
from reportgen.results.model import Analysis

MOST_TERMS = 25
_MOST_GROUPS = 300
_OVERVIEW_CHARTS = 12  # in all, though each model gets at least one
_ABSENT = Interval(np.nan, np.nan, np.nan)
_MOST_RUNS = 260  # five years of weeks
_UNCLEAR = Pen(symbol="ring")


def forest(analysis: Analysis, names: Names, axis: Axis) -> Iterator[Chart]:
    """Coefficients times the spread of their columns, which puts every term on the response's scale.

    A single term, or the levels of one factor, need no such help and are drawn as the table has them.
    """
    spreads = zip(analysis.coefficients, analysis.column_spread, strict=True)
    terms = [(each, spread) for each, spread in spreads if spread > 0 and np.isfinite(each.estimate) and each.parts]
    if not terms:
        return
    background = fixed_effects(analysis.coefficients)
    main = [(each, spread) for each, spread in terms if each.term not in background]
    partial, terms = 0 < len(main) < len(terms), main or terms
    as_they_are = len(terms) == 1 or (len(analysis.predictors) == 1 and any(each.levels for each in analysis.effects))
    if as_they_are:
        terms, axis = [(each, 1.0) for each, _ in terms], Axis("Coefficient")
    shown = sorted(terms, key=lambda term: -abs(term[0].estimate * term[1]))[:MOST_TERMS]
    estimate, low, high = _scaled(shown)
    at, clear = np.arange(len(shown), dtype=float), ~((low <= 0) & (high >= 0))
    marks: list[Mark] = [
        whiskers(at, low, high),
        Points(at[clear], estimate[clear], replace(BRAND, weight=1.15)),
        Points(at[~clear], estimate[~clear], replace(_UNCLEAR, weight=1.15)),
    ]
    labels = tuple(term_label(each, names) for each, _ in shown)
    name = "Coefficients with 95% intervals" + "; a ring if zero is inside" * (not clear.all())
    if len(shown) < len(terms):
        name = f"The {len(shown)} largest of {len(terms):,} c{name[1:]}"
    plot = Plot(name, Axis("", "levels", labels), axis, tuple(marks), baseline=0, sideways=True)
    title = _forest_title([each for each, _ in terms], f"“{labels[0]}”")
    caption = "Each coefficient is multiplied by its term’s standard deviation, so that their sizes can be compared."
    caption = (caption * (not as_they_are) + " Factors with many levels are left out." * partial).strip()
    yield Chart("forest", "forest", title, plot, list_size(len(shown)), caption=caption)


def _scaled(terms: list[tuple[Coefficient, float]]) -> Floats:
    return np.array([(each.estimate * spread, each.low * spread, each.high * spread) for each, spread in terms]).T


def _forest_title(terms: list[Coefficient], largest: str) -> str:
    clear = sum(each.low > 0 or each.high < 0 for each in terms)
    if not any(np.isfinite(each.low) for each in terms):
        return f"The largest term is {largest}; this fit gives no intervals"
    if len(terms) == 1:
        return f"The interval for {largest} {'excludes' if clear else 'includes'} zero"
    if not clear:
        return "Every term’s interval includes zero"
    some = (
        "Every term’s interval excludes"
        if clear == len(terms)
        else f"{clear:,} of {len(terms):,} intervals exclude{'s' * (clear == 1)}"
    )
    return f"{some} zero; the largest term is {largest}"


def _usual(widths: Floats) -> float:
    known = widths[np.isfinite(widths)]
    return float(np.median(known)) if known.size else 0


def _rounded(estimates: Floats, widths: Floats) -> list[str]:
    """To the digits that their intervals support, and never more than four."""
    decimals = decimals_for(max(_usual(widths), np.abs(estimates).max() / 100))
    return [fixed(estimate, decimals) for estimate in estimates]


def trend_charts(trends: Sequence[Trend], names: Names) -> Iterator[Chart]:
    trends = [trend for trend in trends if np.isfinite(trend.estimate).sum() > 1]
    for place, trend in enumerate(trends, 1):
        estimate, low, high = (floats(*values[-_MOST_RUNS:]) for values in (trend.estimate, trend.low, trend.high))
        days = [
            (date.replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(days=1) for date in trend.dates[-_MOST_RUNS:]
        ]
        at, x = floats(*days), Axis("Date of the run", "date")
        if np.diff(at).min() <= 0:  # runs that share a date would hide one another
            at, x = np.arange(1.0, len(at) + 1), Axis("Run", "count")
        marks = Band(at, low, high), Line(at, estimate), Points(at, estimate, Pen(weight=1 if len(at) < 30 else 0.4))
        plot = Plot(f"Over {count(len(at), 'run')}, with its 95% interval", x, Axis("Coefficient"), marks)
        before, now = _rounded(estimate[np.isfinite(estimate)][-2:], high - low)
        change = f"stays at {now}" if before == now else f"is now {now}, against {before} before"
        yield Chart(
            f"trend-{place}",
            "trend",
            f"The coefficient of {names.prose(trend.term)} {change}",
            plot,
            size_for(len(trends)),
        )


def overview_charts(groups: Sequence[Digest]) -> dict[str, list[Chart]]:
    """For each model, the coefficients that most groups have, in the formula's order."""
    models = list(dict.fromkeys(model.name for group in groups for model in group.models))
    charts: dict[str, list[Chart]] = {}
    for position, name in enumerate(models):
        found = {group.group or "": model for group in groups for model in group.models if model.name == name}
        terms = Counter(term for model in found.values() for term in model.coefficients)
        doubtful = [model.verdict == "fail" for model in found.values()]
        for rank, (term, _) in enumerate(terms.most_common(max(_OVERVIEW_CHARTS // len(models), 1))):
            intervals = {group: model.coefficients.get(term, _ABSENT) for group, model in found.items()}
            charts.setdefault(name, []).append(across_groups(f"across-{position}-{rank}", term, intervals, doubtful))
    return charts


def across_groups(key: str, term: str, intervals: Mapping[str, Interval], doubtful: Sequence[bool] = ()) -> Chart:
    """One coefficient in every group, highest first. A group whose estimate is NaN is counted and not drawn."""
    groups, values = list(intervals), np.reshape(list(intervals.values()), (-1, 3)).T
    known, unsure = np.flatnonzero(np.isfinite(values[0])), np.isin(np.arange(len(groups)), np.flatnonzero(doubtful))
    name = "Each group’s coefficient and 95% interval; the median is dashed"
    name += "; a ring is not to be relied on" * bool(unsure[known].any())
    if len(known) < len(groups):
        name += f"; none for {count(len(groups) - len(known), 'group')}"
    if not known.size:
        blank = Axis("", "levels", ("",))
        return Chart(key, "groups", f"No group has a coefficient of {term}", Plot(name, blank, blank, ()), list_size(1))
    ranked = known[np.argsort(-values[0, known], kind="stable")]
    at = np.unique(np.linspace(0, len(ranked) - 1, _MOST_GROUPS).round().astype(int))
    middle, lows, highs = values[:, ranked[at]]
    rings, trusted = unsure[ranked[at]], ranked[~unsure[ranked]]
    ends = (trusted if trusted.size else ranked)[[0, -1]]
    top, bottom = (groups[end] for end in ends)
    highest, lowest = _rounded(values[0, ends], highs - lows)
    title = f"The coefficient of {term} runs from {lowest} in {bottom} to {highest} in {top}"
    if highest == lowest:
        title = f"The coefficient of {term} is {highest} in {top if top == bottom else 'every group'}"
    title += ", rings aside" * (0 < len(trusted) < len(ranked))
    y = Axis(f"Coefficient of {term}", limits=_without_wild_intervals(middle, lows, highs))
    median = Line(floats(-1, len(ranked) + 1), np.median(values[0, known]).repeat(2), GUIDE, cropped=True)
    if len(ranked) <= MOST_LISTED:
        x = Axis("", "levels", tuple(groups[group] for group in ranked))
        marks = median, whiskers(at, lows, highs), *_dots_and_rings(at.astype(float), middle, rings, 1)
        return Chart(key, "groups", title, Plot(name, x, y, marks, sideways=True), list_size(len(ranked)))
    marks = (
        median,
        whiskers(at + 1, lows, highs, Pen(weight=0.5, opacity=0.35)),
        *_dots_and_rings(at + 1.0, middle, rings, 0.5),
    )
    labels = tuple(Label(at[end] + 1, middle[end], groups[ranked[at[end]]]) for end in (0, -1, 1, -2, 2, -3))
    x = Axis("Groups in rank order" + f" ({len(at)} of {len(ranked):,} drawn)" * (len(at) < len(ranked)), "count")
    return Chart(key, "groups", title, Plot(name, x, y, marks, labels), LARGE)


def _dots_and_rings(x: Floats, y: Floats, rings: Mask, weight: float) -> tuple[Points, Points]:
    return Points(x[rings], y[rings], replace(_UNCLEAR, weight=weight)), Points(
        x[~rings], y[~rings], Pen(weight=weight)
    )


def _without_wild_intervals(estimate: Floats, low: Floats, high: Floats) -> tuple[float, float] | None:
    """Limits that let one tiny group's vast interval run off the plot, and not flatten all the others."""
    margin = _usual(high - low)
    return (estimate.min() - margin, estimate.max() + margin) if margin and (high - low > 4 * margin).any() else None

"""Estimates with their intervals: a model's terms, one term over time, and one term across groups."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import count, decimals_for, fixed
from reportgen.report.charts.chart import LARGE, MOST_LISTED, Axis, Chart, Label, Plot, list_size, size_for
from reportgen.report.charts.marks import GUIDE, Band, Line, Pen, Points, floats, whiskers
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
_EPOCH = datetime(1970, 1, 1)


def forest(analysis: Analysis, names: Names, axis: Axis) -> Iterator[Chart]:
    """Coefficients times the spread of their columns, which puts every term on the response's scale.

    A single term, or the levels of one factor, need no such help and are drawn as the table has them.
    """
    spreads = {each.term: spread for each, spread in zip(analysis.coefficients, analysis.column_spread, strict=True)}
    known = [c for c in analysis.coefficients if c.parts and spreads[c.term] > 0 and np.isfinite(c.estimate)]
    if not known:
        return
    background = fixed_effects(analysis.coefficients)
    terms = [each for each in known if each.term not in background] or known
    caption = "Each coefficient is multiplied by its term’s standard deviation, so that their sizes can be compared."
    if len(terms) == 1 or (len(analysis.predictors) == 1 and any(each.levels for each in analysis.effects)):
        spreads, axis, caption = dict.fromkeys(spreads, 1.0), Axis("Coefficient"), ""
    if len(terms) < len(known):
        caption = f"{caption} Factors with many levels are left out.".strip()
    shown = sorted(terms, key=lambda each: -abs(each.estimate * spreads[each.term]))[:MOST_TERMS]
    estimate, low, high = np.array([floats(c.estimate, c.low, c.high) * spreads[c.term] for c in shown]).T
    at, rings = np.arange(len(shown), dtype=float), (low <= 0) & (high >= 0)
    unclear, clear = _rings_and_dots(at, estimate, rings, 1.15)
    marks = whiskers(at, low, high), clear, unclear
    labels = tuple(term_label(each, names) for each in shown)
    name = "Coefficients" if len(shown) == len(terms) else f"The {len(shown)} largest of {len(terms):,} coefficients"
    name += " with 95% intervals; a ring if zero is inside" if rings.any() else " with 95% intervals"
    plot = Plot(name, Axis("", "levels", labels), axis, marks, baseline=0, sideways=True)
    title = _forest_title(terms, f"“{labels[0]}”")
    yield Chart("forest", "forest", title, plot, list_size(len(shown)), caption=caption)


def _forest_title(terms: list[Coefficient], largest: str) -> str:
    clear = sum(each.low > 0 or each.high < 0 for each in terms)
    if not any(np.isfinite(each.low) for each in terms):
        return f"The largest term is {largest}; this fit gives no intervals"
    if len(terms) == 1:
        return f"The interval for {largest} {'excludes' if clear else 'includes'} zero"
    if not clear:
        return "Every term’s interval includes zero"
    some = f"{clear:,} of {len(terms):,} intervals {'excludes' if clear == 1 else 'exclude'}"
    if clear == len(terms):
        some = "Every term’s interval excludes"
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
        days = [(date.replace(tzinfo=None) - _EPOCH) / timedelta(days=1) for date in trend.dates[-_MOST_RUNS:]]
        at, x = floats(*days), Axis("Date of the run", "date")
        if np.diff(at).min() <= 0:  # runs that share a date would hide one another
            at, x = np.arange(1.0, len(at) + 1), Axis("Run", "count")
        marks = Band(at, low, high), Line(at, estimate), Points(at, estimate, Pen(weight=1 if len(at) < 30 else 0.4))
        plot = Plot(f"Over {count(len(at), 'run')}, with its 95% interval", x, Axis("Coefficient"), marks)
        before, now = _rounded(estimate[np.isfinite(estimate)][-2:], high - low)
        change = f"stays at {now}" if before == now else f"is now {now}, against {before} before"
        title = f"The coefficient of {names.prose(trend.term)} {change}"
        yield Chart(f"trend-{place}", "trend", title, plot, size_for(len(trends)))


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
    if unsure[known].any():
        name += "; a ring is not to be relied on"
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
    if 0 < len(trusted) < len(ranked):
        title += ", rings aside"
    y = Axis(f"Coefficient of {term}", limits=_without_wild_intervals(middle, lows, highs))
    median = Line(floats(-1, len(ranked) + 1), np.median(values[0, known]).repeat(2), GUIDE, cropped=True)
    if len(ranked) <= MOST_LISTED:
        x = Axis("", "levels", tuple(groups[group] for group in ranked))
        marks = median, whiskers(at, lows, highs), *_rings_and_dots(at.astype(float), middle, rings, 1)
        return Chart(key, "groups", title, Plot(name, x, y, marks, sideways=True), list_size(len(ranked)))
    bars = whiskers(at + 1, lows, highs, Pen(weight=0.5, opacity=0.35))
    marks = median, bars, *_rings_and_dots(at + 1.0, middle, rings, 0.5)
    labels = tuple(Label(at[end] + 1, middle[end], groups[ranked[at[end]]]) for end in (0, -1, 1, -2, 2, -3))
    some = f" ({len(at)} of {len(ranked):,} drawn)" if len(at) < len(ranked) else ""
    x = Axis(f"Groups in rank order{some}", "count")
    return Chart(key, "groups", title, Plot(name, x, y, marks, labels), LARGE)


def _rings_and_dots(x: Floats, y: Floats, rings: Mask, weight: float) -> tuple[Points, Points]:
    ring, dot = Pen(symbol="ring", weight=weight), Pen(weight=weight)
    return Points(x[rings], y[rings], ring), Points(x[~rings], y[~rings], dot)


def _without_wild_intervals(estimate: Floats, low: Floats, high: Floats) -> tuple[float, float] | None:
    """Limits that let one tiny group's vast interval run off the plot, and not flatten all the others."""
    margin = _usual(high - low)
    return (estimate.min() - margin, estimate.max() + margin) if margin and (high - low > 4 * margin).any() else None

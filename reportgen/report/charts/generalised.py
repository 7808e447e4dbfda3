"""Plots that suit a yes or no, or a count."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, sketch
from reportgen.core.wording import count
from reportgen.report.charts.chart import Axis, Plot, Size
from reportgen.report.charts.marks import BRAND, DARK, GUIDE, SHADE, Band, Line, Pen, Points, bars, floats, whiskers
from reportgen.report.charts.scatter import jittered, scatter
from reportgen.report.charts.summaries import binned_means
from reportgen.report.charts.view import Variable, View

_MOST_BINS = 30
_THRESHOLDS, _SKETCH_ROWS = 200, 20_000


def binned_residuals(view: View, x: Variable) -> Plot:
    """The mean miss of rows that are alike along x, inside twice its standard error."""
    seen, cases = view.analysis.observations, view.cases
    bins = len(x.axis.levels) or int(np.clip(np.sqrt(view.size) * 0.7, 3, _MOST_BINS))
    found = binned_means(x.values, seen.residual, cases, bins)
    spread = 1 if view.analysis.family.fixed_dispersion else view.analysis.fit.dispersion
    variance = binned_means(x.values, (seen.fitted * (1 - seen.fitted)).clip(0), cases, bins).y
    limit = 200 * np.sqrt(spread * variance / found.weight)
    chance = (
        whiskers(found.x, -limit, limit, Pen("dark", weight=5, opacity=0.14))
        if x.axis.levels
        else Band(found.x, -limit, limit, SHADE)
    )
    y = Axis("Observed less fitted (points)")
    return Plot("Binned residuals; the grey is chance", x.axis, y, (chance, Points(found.x, 100 * found.y)), baseline=0)


def calibration(view: View) -> Plot:
    seen = view.analysis.observations
    found = binned_means(seen.fitted, seen.observed, view.cases, int(np.clip(view.size // 15, 3, 10)))
    low, high = _wilson(found.y, found.weight)
    ends = floats(0, 100 * max(found.x.max(), high.max()))
    marks = (
        Line(ends, ends, GUIDE),
        whiskers(100 * found.x, 100 * low, 100 * high),
        Points(100 * found.x, 100 * found.y),
    )
    return Plot(
        "With 95% ranges; the dashes are a perfect match", Axis("Fitted chance (%)"), Axis("Observed share (%)"), marks
    )


def _wilson(share: Floats, cases: Floats) -> tuple[Floats, Floats]:
    z2 = 1.96**2
    centre, reach = share * cases + z2 / 2, np.sqrt(z2 * (cases * share * (1 - share) + z2 / 4))
    return (centre - reach) / (cases + z2), (centre + reach) / (cases + z2)


def roc(view: View) -> Plot:
    seen = view.analysis.observations
    edges = np.unique(
        np.quantile(seen.fitted[sketch(view.size, _SKETCH_ROWS)], np.linspace(0, 1, _THRESHOLDS), method="lower")
    )
    bins = np.searchsorted(edges, seen.fitted)
    found, alarms = (
        np.cumsum(np.r_[0, np.bincount(bins, view.cases * share)[::-1]]) for share in (seen.observed, 1 - seen.observed)
    )
    marks = (
        Line(floats(0, 100), floats(0, 100), GUIDE),
        Line(100 * alarms / alarms[-1], 100 * found / found[-1], replace(BRAND, weight=1.2)),
    )
    return Plot("At each threshold; the dashes are guessing", Axis("False alarms (%)"), Axis("Events found (%)"), marks)


def rootogram(view: View, expected: Floats) -> Plot:
    """Hanging: each bar drops from the rows expected by the rows seen, on a square-root scale."""
    counts = view.analysis.observations.observed
    at, inside = np.arange(len(expected), dtype=float), counts < len(expected)
    top, seen = np.sqrt(expected.clip(0)), np.sqrt(np.bincount(counts[inside].astype(np.intp), minlength=len(expected)))
    beyond = view.size - int(inside.sum())
    name = "Hanging rootogram" + (f"; {count(beyond, 'row')} beyond its end" if beyond else "")
    marks = bars(at, top - seen, top), Line(at, top, DARK), Points(at, top, replace(DARK, weight=0.6))
    return Plot(name, Axis(view.response, "count"), Axis("√ rows"), marks, baseline=0)


def shows_counts(view: View) -> Floats | None:
    """The rows expected at each count, unless most of the counts are too large for that to reach them."""
    expected = view.analysis.observations.frequencies
    return expected if expected is not None and len(expected) > 1 and expected.sum() > 0.7 * view.size else None


def outcomes(view: View, x: Variable, size: Size) -> Plot:
    """The response itself along x, with yeses and noes spread out so that they can be counted."""
    y = Variable(Axis(view.response), view.analysis.observations.observed)
    if view.outcome.chance and view.analysis.observations.trials is None:
        spread = jittered(Variable(Axis("", "levels"), y.values[::-1])).values[::-1]
        mixed = y.values + np.random.default_rng(0).permutation(spread - y.values)
        y = Variable(
            Axis(f"Whether {view.outcome.event}" if view.outcome.event else "Outcome", "levels", ("No", "Yes")), mixed
        )
    return scatter(view, "Each row’s outcome", x, y, size)

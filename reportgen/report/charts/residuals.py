"""Plots of the residuals' course, spread and shape, and of the rows' pull on the fit."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import count, number, round_up
from reportgen.report.charts.chart import Axis, Label, Plot, Size
from reportgen.report.charts.generalised import binned_residuals
from reportgen.report.charts.marks import BRAND, DARK, FLAGGED, GUIDE, SHADE, Band, Grid, Line, Points, bars, whiskers
from reportgen.report.charts.scatter import MOST_POINTS, average, point_pen, scatter, with_marks
from reportgen.report.charts.summaries import group_means, normal_envelope, normal_quantile, plotted_ranks, smooth
from reportgen.report.charts.view import Variable, View
from reportgen.report.labels import term_label

_HISTOGRAM_HALF_WIDTH = 6  # standard deviations; with many rows, a few beyond it would squeeze the rest into one bar
_WILD = 2  # times the size that 99% of the residuals stay within
_MOST_CLUSTERS = 30


def residuals_along(view: View, name: str, x: Variable, size: Size, stiffness: float = 1) -> Plot:
    plot = scatter(view, name, x, view.residual, size)
    return replace(with_marks(plot, *average(view, x, view.residual, stiffness)), baseline=0)


def course(view: View, x: Variable, size: Size, stiffness: float = 1) -> Plot:
    """Whether the misses stay about zero along x, as suits the response."""
    if view.analysis.family.response == "chance":
        return binned_residuals(view, x)
    name = "With their mean at each level" if x.axis.levels else "With their running average"
    return residuals_along(view, name, x, size, stiffness)


def scale_location(view: View, size: Size) -> Plot:
    root = Variable(Axis("√|standardized residual|"), np.sqrt(np.abs(view.standardized.values)))
    return with_marks(scatter(view, "Scale–location", view.fitted, root, size), *average(view, view.fitted, root))


def spread_along(view: View, x: Variable, size: Size) -> Plot:
    """Residuals between limits at twice their local standard deviation."""
    name, y = "Residuals, and twice their usual spread", view.residual
    across, up = x.values[view.sample], y.values[view.sample]
    edge = _WILD * float(np.quantile(np.abs(up), 0.99))
    if view.size > MOST_POINTS and 0 < 2 * edge < max(map(abs, y.range)):  # or the bulk would be one thin line
        name, y = f"{name}; the wildest are drawn at the edge", Variable(y.axis, y.values.clip(-edge, edge))
    plot = replace(scatter(view, name, x, y, size), baseline=0)
    half_width = 2 * np.sqrt(np.pi / 2) * np.abs(up)  # a normal error's mean size is √(2/π) standard deviations
    if x.axis.kind == "levels":
        limit, _ = group_means(across.astype(np.intp), half_width, len(x.axis.levels))
        at = np.add.outer(np.arange(len(limit)), [-0.35, 0.35, np.nan]).ravel()
        return with_marks(plot, Line(at, limit.repeat(3), DARK), Line(at, -limit.repeat(3), DARK))
    if (course := smooth(across, half_width)) is None:
        return plot
    limit = course.y.clip(0)
    plot = with_marks(plot, Line(course.x, limit, DARK), Line(course.x, -limit, DARK))
    return with_marks(plot, Band(course.x, -limit, limit, SHADE)) if view.size <= MOST_POINTS else plot


def normal_quantiles(view: View) -> Plot:
    values = view.standardized.values
    ordered = np.sort(values)
    ranks = plotted_ranks(view.size)
    # The line goes through the bulk, so that a few wild rows stand off it and do not tilt it.
    trimmed = view.size // 20
    bulk = ordered[trimmed : view.size - trimmed]
    expected = np.abs(normal_quantile(np.linspace(trimmed, view.size - trimmed - 1, min(len(bulk), 500)), view.size))
    centre = bulk.mean()
    spread = np.abs(bulk - centre).mean() / expected.mean()
    at, low, high = normal_envelope(view.size)

    def quantile_of(positions: list[int]) -> Floats:
        return normal_quantile(np.searchsorted(ordered, values[positions]), view.size)

    flagged = view.flagged[:: len(view.flagged) // MOST_POINTS + 1].tolist()
    marks = (
        Band(at, centre + spread * low, centre + spread * high, SHADE, cropped=True),
        Line(at, centre + spread * at, replace(DARK, weight=0.7)),
        Points(normal_quantile(ranks, view.size), ordered[ranks], replace(point_pen(len(ranks)), opacity=0.75)),
        Points(quantile_of(flagged), values[flagged], FLAGGED),
    )
    named = view.flagged[:3].tolist() or view.notable[:2] or [int(np.abs(values).argmax())]
    labels = tuple(Label(x, values[row], view.row_name(row)) for x, row in zip(quantile_of(named), named, strict=True))
    return Plot("Normal Q–Q, with a 95% envelope", Axis("Normal quantile"), view.standardized.axis, marks, labels)


def histogram(view: View) -> Plot:
    values, axis = view.residual.values, view.residual.axis
    mean, (low, high) = values.mean(), view.residual.range
    unit = max(-low, high) or 1
    spread = (values / unit).std() * unit or unit
    if view.size > MOST_POINTS:
        low, high = max(low, mean - _HISTOGRAM_HALF_WIDTH * spread), min(high, mean + _HISTOGRAM_HALF_WIDTH * spread)
    low, high = min(low, mean - 3 * spread), max(high, mean + 3 * spread)
    counts, edges = np.histogram(values, int(np.clip(2.6 * view.size ** (1 / 3), 7, 45)), (low, high))
    width = edges[1] - edges[0]
    heights = np.where(counts, np.maximum(counts, counts.max() / 100), 0)  # a lone row must still show
    columns = bars(edges[:-1] + width / 2, np.zeros(len(heights)), heights, width)
    at = np.linspace(low, high, 100)
    normal = view.size * width / spread / np.sqrt(2 * np.pi) * np.exp(-(((at - mean) / spread) ** 2) / 2)
    beyond = view.size - int(counts.sum())
    name = f"Histogram; {count(beyond, 'row')} beyond its ends" if beyond else "Histogram, with a normal curve"
    rows = Axis("Rows", "count", limits=(0, 1.05 * max(counts.max(), normal.max())))
    return Plot(name, axis, rows, (columns, Line(at, normal, DARK)))


def leverage(view: View, size: Size) -> Plot:
    rows, fit = view.analysis.observations, view.analysis.fit
    x = Variable(Axis("Leverage"), rows.leverage)
    largest = np.max(rows.cooks_distance, where=np.isfinite(rows.cooks_distance), initial=1e-12)
    # Where the usual contours would lie off the plot, draw the one that holds every row.
    levels = (0.5, 1.0) if largest > 0.2 else (round_up(float(largest)),)
    name = f"Cook’s distance: {number(levels[0])} dashed{', 1 dotted' if len(levels) > 1 else ''}"
    rank, y = max(fit.n - fit.df_resid, 1), view.standardized
    if not view.analysis.family.linear:  # Cook's distance is not made of quantile residuals
        sizes = np.sqrt(rows.cooks_distance * rank * (1 - rows.leverage) / rows.leverage)
        y = Variable(Axis("Standardized residual"), np.nan_to_num(np.sign(rows.residual) * sizes, posinf=0, neginf=0))
    plot = scatter(view, name, x, y, size)
    at = np.linspace(0, min(1.06 * x.range.high, 1), 80)[1:]
    contours = []
    for level, pen in zip(levels, (GUIDE, replace(GUIDE, dash="dotted")), strict=False):
        height = np.sqrt(level * rank * (1 - at) / at)
        contours += [Line(at, sign * height, pen, cropped=True) for sign in (1, -1)]
    from_zero = Axis("Leverage", limits=(0, 1.06 * x.range.high or 1))
    return replace(with_marks(plot, *contours), x=from_zero, baseline=0)


def by_cluster(view: View, clusters: Variable) -> Plot:
    """Clusters in the order of their mean residual; of many, a selection spread evenly over that order."""
    residual = view.residual
    names, codes = clusters.axis.levels, clusters.values.astype(np.intp)
    means, sizes = group_means(codes, residual.values, len(names))
    ranks = np.linspace(0, len(names) - 1, min(len(names), _MOST_CLUSTERS)).round().astype(int)
    shown = np.argsort(means, kind="stable")[ranks]
    error = 2 * residual.values.std() / np.sqrt(sizes[shown])
    at = np.arange(len(shown), dtype=float)
    x = replace(clusters.axis, levels=tuple(names[cluster] for cluster in shown))
    chance = Band(np.add.outer(at, [-0.5, 0.5]).ravel(), -error.repeat(2), error.repeat(2), SHADE)
    marks = chance, whiskers(at, 0, means[shown], replace(BRAND, weight=0.6)), Points(at, means[shown])
    name = "Each group" if len(shown) == len(names) else f"{len(shown)} of {len(names):,} groups"
    y = replace(residual.axis, label="Mean " + residual.axis.label[0].lower() + residual.axis.label[1:])
    return Plot(f"{name}; the band is chance", x, y, marks, baseline=0)


def correlations(view: View, size: Size) -> Plot:
    """The lower triangle. Columns go by number where their names would not fit side by side."""
    terms, matrix = view.analysis.correlations
    places = [terms.index(each.term) for each in view.correlated]
    matrix = matrix[np.ix_(places, places)]
    names = [term_label(each, view.names) for each in view.correlated]
    across, down = names[:-1], names[1:]
    if max(map(len, names)) * len(across) > 0.36 * size.width:
        across = [f"({position})" for position in range(1, len(names))]
        down = [f"{name}  ({position})" for position, name in enumerate(names, 1)]
    shades = np.where(np.tri(len(names), k=-1, dtype=bool), matrix, np.nan)[-len(down) :, : len(across)].T
    grid = Grid((-0.5, len(across) - 0.5), (-0.5, len(down) - 0.5), shades, numbered=True)
    x, y = Axis("", "levels", tuple(across)), Axis("", "levels", tuple(down))
    return Plot("Correlations between terms", x, y, (grid,))

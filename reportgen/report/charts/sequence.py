"""Plots of the residuals in time order. In a panel, each cluster is a series of its own."""

import math
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.models.sequence import autocorrelation
from reportgen.report.charts.chart import THIRD, Axis, Plot, Size
from reportgen.report.charts.marks import BRAND, DARK, SHADE, Band, Line, Pen, Points, whiskers
from reportgen.report.charts.scatter import average, cloud, scatter, with_marks
from reportgen.report.charts.view import Variable, View

_MOST_JOINED = 400  # rows; with more, the line that joins them is a smear
_MOST_LAGS = 20
_MOST_PAIRED, _STRETCH = 50_000, 500  # rows; of more, evenly spaced stretches give the correlations to about 0.01


class ResidualSeries:
    def __init__(self, view: View) -> None:
        self.view = view
        self.time = view.order
        cluster = view.analysis.observations.cluster
        self.order = np.argsort(self.time.values, kind="stable")
        self.series = None
        if cluster is not None:
            self.order = self.order[np.argsort(cluster.values[self.order], kind="stable")]
            self.series = cluster.values[self.order]
        self.residuals = view.residual.values[self.order]
        time = np.arange(view.size)
        if self.series is not None:
            time += (_MOST_LAGS + 1) * self.series  # a gap between clusters that no lag can span
        self.correlations, self._pairs = _autocorrelations(self.residuals, time)

    @property
    def readable(self) -> bool:
        """Whether the eye can follow runs from row to row."""
        return self.view.size <= _MOST_JOINED

    @property
    def _within(self) -> str:
        return "" if self.series is None else " within clusters"

    def sequence(self, size: Size = THIRD) -> Plot:
        plot = scatter(self.view, f"Residuals in order{self._within}", self.time, self.view.residual, size)
        plot = replace(plot, baseline=0)
        if not self.readable:
            return with_marks(plot, *average(self.view, self.time, self.view.residual))
        starts = np.flatnonzero(np.diff(self.series)) + 1 if self.series is not None else np.array([], dtype=int)
        x, y = (np.insert(values, starts, np.nan) for values in (self.time.values[self.order], self.residuals))
        return with_marks(plot, Line(x, y, Pen(weight=0.5, opacity=0.7)))

    def autocorrelation(self) -> Plot:
        lags = np.arange(1.0, len(self.correlations) + 1)
        edges, limit = np.add.outer(lags, [-0.5, 0.5]).ravel(), 1.96 / np.sqrt(self._pairs.repeat(2))
        marks = (
            Band(edges, -limit, limit, SHADE),
            whiskers(lags, 0, self.correlations, replace(BRAND, weight=0.8)),
            Points(lags, self.correlations, replace(BRAND, weight=0.8)),
        )
        height = max(0.3, 1.1 * np.abs(self.correlations).max(), 1.1 * limit.max())
        name = f"Autocorrelation{self._within or '; the band is chance'}"
        return Plot(name, Axis("Rows apart", "count"), Axis("Correlation", limits=(-height, height)), marks, baseline=0)

    def against_previous(self, size: Size) -> Plot:
        together = slice(None) if self.series is None else self.series[1:] == self.series[:-1]
        earlier = Variable(Axis("The residual before it"), self.residuals[:-1][together])
        later = Variable(self.view.residual.axis, self.residuals[1:][together])
        ends = np.array(earlier.range)
        marks = (*cloud(earlier, later, size), Line(ends, self.correlations[0] * ends, DARK))
        return Plot(
            f"Each residual against the one before it{self._within}", earlier.axis, later.axis, marks, baseline=0
        )


def _autocorrelations(residuals: Floats, time: Ints) -> tuple[Floats, Floats]:
    """From lag 1, for as long as there are rows so far apart: each correlation, and its number of pairs."""
    kept = np.arange(len(time)) // _STRETCH % math.ceil(len(time) / _MOST_PAIRED) == 0
    residuals, time, lags = residuals[kept], time[kept], min(max(len(time) // 4, 1), _MOST_LAGS)
    found = [each for lag in range(1, lags + 1) if (each := autocorrelation(residuals, time, lag)).pairs]
    return np.array([each.size for each in found]), np.array([each.pairs for each in found])

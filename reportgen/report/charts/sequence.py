"""Plots of the residuals in time order. In a panel, each cluster is a series of its own."""

import math
from dataclasses import replace

import numpy as np

from reportgen.models.sequence import autocorrelation
from reportgen.report.charts.chart import Axis, Plot, Size
from reportgen.report.charts.marks import BRAND, DARK, SHADE, Band, Line, Pen, Points, floats, whiskers
from reportgen.report.charts.scatter import average, cloud, scatter, with_marks
from reportgen.report.charts.view import Variable, View

_MOST_JOINED = 400  # rows; with more, the line that joins them is a smear
_MOST_LAGS = 20
_MOST_PAIRED, _STRETCH = 50_000, 500  # rows; of more, evenly spaced stretches give the correlations to about 0.01


class ResidualSeries:
    def __init__(self, view: View) -> None:
        self.view = view
        self.time = view.order
        cluster = view.analysis.observations.unit or view.analysis.observations.cluster
        self.order = np.argsort(self.time.values, kind="stable")
        self.series = None
        if cluster is not None:
            self.order = self.order[np.argsort(cluster.values[self.order], kind="stable")]
            self.series = cluster.values[self.order]
        self.residuals = view.residual.values[self.order]

    @property
    def readable(self) -> bool:
        """Whether the eye can follow runs from row to row."""
        return self.view.size <= _MOST_JOINED

    @property
    def _within(self) -> str:
        return "" if self.series is None else " within groups"

    def sequence(self, size: Size) -> Plot:
        plot = scatter(self.view, f"Residuals in order{self._within}", self.time, self.view.residual, size)
        plot = replace(plot, baseline=0)
        if not self.readable:
            return with_marks(plot, *average(self.view, self.time, self.view.residual))
        starts = np.flatnonzero(np.diff(self.series)) + 1 if self.series is not None else np.array([], dtype=int)
        x, y = (np.insert(values, starts, np.nan) for values in (self.time.values[self.order], self.residuals))
        return with_marks(plot, Line(x, y, Pen(weight=0.5, opacity=0.7)))

    def autocorrelations(self) -> Plot | None:
        """From lag 1, for as long as there are rows so far apart."""
        time = np.arange(self.view.size)
        kept = time // _STRETCH % math.ceil(len(time) / _MOST_PAIRED) == 0
        if self.series is not None:
            time += (_MOST_LAGS + 1) * self.series  # a gap between series that no lag can span
        residuals, time, most = self.residuals[kept], time[kept], min(max(int(kept.sum()) // 4, 1), _MOST_LAGS)
        found = [each for lag in range(1, most + 1) if (each := autocorrelation(residuals, time, lag)).pairs]
        if not found:
            return None
        lags, sizes = np.arange(1.0, len(found) + 1), floats(*(each.size for each in found))
        edges, limit = np.add.outer(lags, [-0.5, 0.5]).ravel(), 1.96 / np.sqrt([each.pairs for each in found]).repeat(2)
        pen, height = replace(BRAND, weight=0.8), max(0.3, 1.1 * np.abs(sizes).max(), 1.1 * limit.max())
        marks = Band(edges, -limit, limit, SHADE), whiskers(lags, 0, sizes, pen), Points(lags, sizes, pen)
        x, y = Axis("Rows apart", "count"), Axis("Correlation", limits=(-height, height))
        return Plot(f"As first fitted{self._within}; the band is chance", x, y, marks, baseline=0)

    def against_previous(self, size: Size) -> Plot:
        together = slice(None) if self.series is None else self.series[1:] == self.series[:-1]
        earlier = Variable(Axis("The residual before it"), self.residuals[:-1][together])
        later = Variable(self.view.residual.axis, self.residuals[1:][together])
        ends = np.array(earlier.range)
        slope = earlier.values @ later.values / (earlier.values @ earlier.values or 1)
        marks = (*cloud(earlier, later, size), Line(ends, slope * ends, DARK))
        return Plot(
            f"Each residual against the one before it{self._within}", earlier.axis, later.axis, marks, baseline=0
        )

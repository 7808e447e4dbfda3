import pickle
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from reportgen.config.settings import Style
from reportgen.report.charts.intervals import overview_charts
from reportgen.report.charts.marks import Points
from reportgen.report.charts.selection import charts
from reportgen.report.overview import Overview
from reportgen.results.digest import Digest, ModelDigest
from reportgen.results.figures import Figure
from reportgen.results.history import History, Trend
from tests.built_reports import CREATED

MODEL = ModelDigest("m", "pass", "pass", "firm", 50, "", False, "", "", asked=("Price",), subject="sales")


def charts_across(figures):
    models = (replace(MODEL, figures={"Price": figure}) for figure in figures)
    groups = [Digest("pass", (model,), group=str(k)) for k, model in enumerate(models)]
    return overview_charts(Overview("Title", CREATED, Style(), ["store"], groups, 0, ()))


def groups_chart(estimate, half_width=1.0):
    estimate = np.array(estimate, dtype=float)
    return next(iter(charts_across(map(Figure, estimate, estimate - half_width, estimate + half_width))), None)


def test_few_groups_are_all_named_highest_first(written):
    chart = groups_chart([2, np.nan, 5, -1])
    assert [text for text in written(chart) if text in chart.plot.x.levels] == ["store 2", "store 0", "store 3"]
    assert "no figure for 1 group" in chart.blank.alt


@pytest.mark.parametrize("groups", [40, 41, 3000])
def test_many_groups_stay_small_and_name_the_extremes(written, groups):
    chart = groups_chart(np.arange(groups))
    assert {"store 0", f"store {groups - 1}"} <= set(written(chart))
    assert len(pickle.dumps(chart)) < 30_000 and chart.size.height < 230


@pytest.mark.parametrize("estimate", [[], [np.nan], [3], [3, np.nan]])
def test_one_figure_or_none_makes_no_chart(estimate):
    assert groups_chart(estimate) is None


def test_equal_figures_without_ranges_are_drawn(written):
    assert {"Price", "store 0", "store 1"} <= set(written(groups_chart([3, 3], np.nan)))


def test_one_vast_range_does_not_flatten_the_others_and_its_cuts_are_marked():
    plot = groups_chart([1, 2, 3, 4], np.array([1, 1, 1, 1e6])).plot
    arrows = {mark.pen.symbol: mark.y for mark in plot.marks if isinstance(mark, Points)}
    [low], [high] = arrows["left"], arrows["right"]
    assert -10 < low < 0 and 5 < high < 15 and "arrow" in plot.name
    assert all(low <= np.nanmin(mark.y, initial=0) and np.nanmax(mark.y, initial=0) <= high for mark in plot.marks)


def test_a_group_that_is_not_to_be_relied_on_is_a_ring(written):
    [chart] = charts_across([Figure(1, 0, 2), Figure(2, 1, 3), Figure(9, 8, 10, ruling="fail")])
    rings, dots = chart.plot.marks[-2:]
    assert "A ring is not to be relied on" in chart.caption and written(chart)
    assert (rings.pen.symbol, rings.y.tolist(), dots.y.tolist()) == ("ring", [9], [2, 1])


def trend(estimate, days_apart):
    dates = tuple(datetime(2025, 1, 6, tzinfo=UTC) + timedelta(days_apart * run) for run in range(len(estimate)))
    return Trend("price", dates, tuple(estimate), tuple(v - 1 for v in estimate), tuple(v + 1 for v in estimate))


def trend_charts(built, *trends):
    return [
        chart for chart in charts(replace(built.results[0], history=History(trends=trends))) if chart.section == "trend"
    ]


def test_a_trend_runs_along_dates(written, sound):
    [chart] = trend_charts(sound, trend([3, 3.2, np.nan, 4.5], 7))
    assert "price" in chart.title and "13 Jan" in written(chart)
    assert chart.plot.marks[-1].y == pytest.approx([3, 3.2, np.nan, 4.5], nan_ok=True)


def test_runs_on_one_date_are_numbered_and_one_run_is_no_trend(written, sound):
    [chart] = trend_charts(sound, trend([3], 7), trend([3, 3], 0))
    assert {"Run", "1", "2"} <= set(written(chart))

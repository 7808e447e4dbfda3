import pickle
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from reportgen.config.names import Names
from reportgen.report.charts.intervals import across_groups, trend_charts
from reportgen.results.estimates import Interval
from reportgen.results.history import Trend


def groups_chart(estimate, half_width=1.0):
    estimate = np.array(estimate, dtype=float)
    intervals = map(Interval, estimate, estimate - half_width, estimate + half_width)
    return across_groups("key", "price", {f"store {k}": interval for k, interval in enumerate(intervals)})


def test_few_groups_are_all_named_highest_first(written):
    chart = groups_chart([2, np.nan, 5, -1])
    assert [text for text in written(chart) if text in chart.plot.x.levels] == ["store 2", "store 0", "store 3"]
    assert "from −1.0 in store 3 to 5.0 in store 2" in chart.title and "none for 1 group" in chart.blank.alt


@pytest.mark.parametrize("groups", [40, 41, 3000])
def test_many_groups_stay_small_and_name_the_extremes(written, groups):
    chart = groups_chart(np.arange(groups))
    assert {"store 0", f"store {groups - 1}"} <= set(written(chart))
    assert len(pickle.dumps(chart)) < 30_000 and chart.size.height < 200


@pytest.mark.parametrize("estimate", [[], [np.nan], [3], [3, 3]])
def test_groups_with_little_to_show(written, estimate):
    chart = groups_chart(estimate, np.nan)
    assert chart.title in written(chart)


def test_one_vast_interval_does_not_flatten_the_others():
    low, high = groups_chart([1, 2, 3, 4], np.array([1, 1, 1, 1e6])).plot.y.limits
    assert -10 < low < 0 and 5 < high < 15


def trend(estimate, days_apart):
    dates = tuple(datetime(2025, 1, 6, tzinfo=UTC) + timedelta(days_apart * run) for run in range(len(estimate)))
    return Trend("price", dates, tuple(estimate), tuple(v - 1 for v in estimate), tuple(v + 1 for v in estimate))


def test_a_trend_runs_along_dates(written):
    (chart,) = trend_charts([trend([3, 3.2, np.nan, 4.5], 7)], Names())
    assert "now 4.5, against 3.2" in chart.title and "13 Jan" in written(chart)


def test_runs_on_one_date_are_numbered_and_one_run_is_no_trend(written):
    (chart,) = trend_charts([trend([3], 7), trend([3, 3], 0)], Names())
    assert {"Run", "1", "2"} <= set(written(chart)) and "stays at 3" in chart.title


def test_a_group_that_is_not_to_be_relied_on_is_a_ring_and_no_extreme(written):
    intervals = {"a": Interval(1, 0, 2), "b": Interval(2, 1, 3), "c": Interval(9, 8, 10)}
    chart = across_groups("key", "x", intervals, doubtful=[False, False, True])
    rings, dots = chart.plot.marks[-2:]
    assert "to 2.0 in b" in chart.title and written(chart)
    assert (rings.pen.symbol, rings.y.tolist(), dots.y.tolist()) == ("ring", [9], [2, 1])

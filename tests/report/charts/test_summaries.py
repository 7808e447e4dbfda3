import numpy as np
import pytest
from scipy import stats

from reportgen.report.charts.summaries import cell_counts, normal_envelope, normal_quantile, plotted_ranks, smooth


def test_cells_hold_what_numpy_counts():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    counts = cell_counts(x, y, (x.min(), x.max()), (y.min(), y.max()), (21, 11))
    edges = [(v.min() - np.ptp(v) / steps / 2, v.max() + np.ptp(v) / steps / 2) for v, steps in ((x, 20), (y, 10))]
    assert np.array_equal(counts, np.histogram2d(x, y, (21, 11), edges)[0])


@pytest.mark.parametrize("unit", [1e-150, 1, 1e150])
def test_the_smoother_follows_a_curve_at_any_magnitude(unit):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 6, 5000)
    course = smooth(x * unit, (np.sin(x) + rng.normal(0, 0.3, len(x))) * unit)
    assert course.y / unit == pytest.approx(np.sin(course.x / unit), abs=0.1)


@pytest.mark.parametrize("rows", [20, 300])
def test_the_smoothers_band_holds_a_flat_truth_most_of_the_way(rows):
    rng = np.random.default_rng(2)
    courses = [smooth(rng.uniform(size=rows), rng.normal(size=rows)) for _ in range(300)]
    assert 0.91 < np.mean([np.abs(course.y) <= 2 * course.error for course in courses]) < 0.98


def test_few_distinct_values_are_joined_by_their_means():
    course = smooth(np.repeat([1.0, 2, 5], 4), np.arange(12.0))
    assert (course.x, course.y) == (pytest.approx([1, 2, 5]), pytest.approx([1.5, 5.5, 9.5]))


def test_too_few_rows_or_one_value_get_no_smoother():
    assert smooth(np.arange(5.0), np.arange(5.0)) is None
    assert smooth(np.ones(50), np.arange(50.0)) is None


@pytest.mark.parametrize("rows", [12, 100, 2000])
def test_whole_normal_samples_stay_inside_the_envelope_about_95_times_in_100(rows):
    samples = np.sort(np.random.default_rng(3).normal(size=(1500, rows)))
    at, low, high = normal_envelope(rows)
    quantiles = normal_quantile(np.arange(rows), rows)
    inside = (samples >= np.interp(quantiles, at, low)) & (samples <= np.interp(quantiles, at, high))
    assert 0.925 < inside.all(axis=1).mean() < 0.975


def test_quantiles_are_bloms():
    assert normal_quantile(np.arange(9), 9) == pytest.approx(stats.norm.ppf((np.arange(1, 10) - 3 / 8) / 9.25))


def test_plotted_ranks_are_few_and_keep_both_tails():
    ranks = set(plotted_ranks(10**7))
    assert len(ranks) <= 600 and {*range(100), *range(10**7 - 100, 10**7)} <= ranks

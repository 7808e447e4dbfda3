from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.analyse import analyse_keeping_fit
from reportgen.analysis.backtest import look_back
from reportgen.analysis.inputs import frame_input
from reportgen.history.review import review
from reportgen.history.store import Store


def rows(n=400, slope=1.0, other=1.0, level=0.0, noise=1.0, high=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(-1, high, 400)[:n], rng.normal(size=400)[:n]
    return pd.DataFrame({"x": x, "z": z, "y": level + slope * x + other * z + noise * rng.normal(size=400)[:n]})


@pytest.fixture
def weeks(tmp_path):
    """What each of these weeks' runs told."""

    def told(frames, formula="y ~ x + z"):
        with closing(Store(tmp_path, "report", date.max)) as store:
            for week, frame in enumerate(frames):
                model, day = frame_input(formula, frame), datetime(2026, 1, 5, tzinfo=UTC) + timedelta(weeks=week)
                (result, fit), past = analyse_keeping_fit(model), store.past("", "y")
                history, entry = review(result, look_back(fit, model.spec, model.names, past.snapshots), past, day)
                assert history.forecast or not week  # or the runs were not compared
                store.record("", {"y": entry})
                store.settle([""])
                yield " ".join(change.summary for change in history.changes if change.kind != "verdict")

    return lambda *arguments: list(told(*arguments))


@pytest.mark.parametrize(
    ("key", "start", "step", "words"),
    [
        ("slope", 1, 0.06, "the coefficient of x rose"),
        ("level", 0, 0.035, "with the predictors at their earlier averages, y rose"),
        ("noise", 1, 0.04, "the model’s typical error rose"),
        ("n", 400, -6, "the rows used fell from 400"),
        ("high", 1, 0.04, "the range of x is now"),
    ],
)
def test_a_slow_drift_is_told_once_from_where_it_began(weeks, key, start, step, words):
    told = weeks([rows(**{key: start + step * week}) for week in range(11)])
    [news] = filter(None, told)
    assert news.startswith(f"Since 5 January 2026, {words}")


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ scale(x) + poly(z, 2)"])
def test_other_news_does_not_hide_a_drift(weeks, formula):
    told = weeks([rows(400 - 60 * (week % 2), 1 + 0.08 * week, other=week % 2) for week in range(11)], formula)
    assert all(told[1:]) and sum("Since 5 January 2026, the coefficient" in news for news in told) == 1


def test_a_small_first_run_does_not_hide_a_drift(weeks):
    told = weeks([rows(12), *(rows(slope=1 + 0.06 * week) for week in range(11))])
    assert any("Since 12 January 2026, the coefficient of x rose" in news for news in told)


def test_fresh_rows_from_one_process_seldom_drift(weeks):
    assert sum(map(bool, weeks([rows(seed=seed) for seed in range(30)]))) <= 1

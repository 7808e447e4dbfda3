"""The same rows give the same result, whichever library holds them."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import reportgen

MANUAL = Path(__file__).parents[2] / "docs/python.md"
FORMULA = "y ~ x + day + size + area + shop + open + price"
SIZES = ["S", "M", "L"]


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    return {
        "y": rng.normal(size=60).tolist(),
        "x": [None, float("nan"), *rng.uniform(1, 9, 58).tolist()],
        "day": [dt.date(2026, 1, 1) + dt.timedelta(k) for k in range(60)],
        "size": SIZES * 20,
        "area": rng.choice(["south", "north"], 60).tolist(),
        "shop": [*rng.choice(["Zürich", "Leeds"], 59).tolist(), None],
        "open": (rng.random(60) > 0.5).tolist(),
        "price": [Decimal(k) / 100 for k in rng.integers(100, 900, 60).tolist()],
        "account": [2**60 + k for k in range(60)],
        "unused": [[k] for k in range(60)],
    }


def in_pandas(columns):
    return pd.DataFrame(columns | {"size": pd.Categorical(columns["size"], SIZES)})


def in_polars(columns):
    frame = pl.DataFrame(columns, schema_overrides={"size": pl.Enum(SIZES), "area": pl.Categorical})
    return pl.concat([frame[:3], frame[3:]], rechunk=False)


def in_arrow(columns):
    sizes = pa.DictionaryArray.from_arrays([SIZES.index(size) for size in columns["size"]], SIZES, ordered=True)
    return pa.table(columns | {"size": sizes})


def in_batches(columns):
    return in_arrow(columns).to_reader(max_chunksize=7)


@pytest.mark.parametrize("held", [in_polars, in_arrow, in_batches])
def test_polars_and_arrow_give_what_pandas_gives(columns, held):
    cases = {name: cells[2:7] for name, cells in columns.items()}
    found, expected = (
        reportgen.diagnose(FORMULA, form(columns), label="account", predict=form(cases)) for form in (held, in_pandas)
    )
    assert found.to_dict() == expected.to_dict() and len(found.predictions) == 5
    assert {"size[M]", "size[L]", "area[south]"} < set(found.coefficients.term)
    assert found.rows.label.tolist() == list(map(str, columns["account"][2:59]))


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_a_file_that_polars_wrote(project, columns, suffix):
    frame, path = in_polars(columns), project.folder / f"d.{suffix}"
    (frame.write_parquet if suffix == "parquet" else frame.write_ipc)(path)
    [model] = project.run(model=FORMULA, data=path.name).models
    assert model.coefficients.equals(reportgen.diagnose(FORMULA, frame).coefficients)


@pytest.mark.parametrize(
    "held",
    [pd.DataFrame, lambda columns: pd.DataFrame(columns, dtype=object), pl.DataFrame, pa.table],
    ids=["pandas", "objects", "polars", "arrow"],
)
def test_no_digit_is_lost(held):
    rng = np.random.default_rng(0)
    y = [1.234e-17, *(rng.normal(size=199) * 10.0 ** rng.integers(-9, 3, 199)).tolist()]
    for cells in (y, list(map(repr, y))):
        assert reportgen.diagnose("y ~ x", held({"y": cells, "x": rng.random(200)})).rows.observed.tolist() == y


@pytest.mark.parametrize(
    ("frame", "told"),
    [
        (pl.LazyFrame({"y": [1]}), r"collect\(\)"),
        (pl.Series([1.0]), "whole table"),
        (pl.DataFrame({"y": pl.Series([1], dtype=pl.Int128)}), "Int128"),
        ({"y": [1]}, "not dict"),
    ],
)
def test_what_is_no_table_is_refused_with_advice(frame, told):
    with pytest.raises(reportgen.DataError, match=told):
        reportgen.diagnose("y ~ 1", frame)


def test_the_answers_are_a_table(project):
    frame = project.line().assign(z=np.random.default_rng(1).normal(size=60))
    result = reportgen.diagnose("y ~ x + z", frame, focus="x", columns={"x": {"step": 1}})
    [answer] = result.answers.to_dict("records")
    assert answer["estimate"] == pytest.approx(result.coefficients.set_index("term").estimate["x"])
    assert (answer["variable"], answer["basis"], answer["standing"]) == ("x", "fitted", "firm")
    assert all(f"`{column}`" in MANUAL.with_name("answers.md").read_text(encoding="utf-8") for column in answer)


def test_a_polars_frame_needs_no_pandas(project):
    project.write()
    script = (
        "import sys, polars, reportgen; frame = polars.read_csv('data.csv'); "
        "reportgen.diagnose('y ~ x', frame, predict=frame[:2]).to_html('r.html'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=project.folder, text=True).split()
    assert "polars" in loaded and "pandas" not in loaded

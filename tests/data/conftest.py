import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config


@pytest.fixture
def clean():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "shop": [f"Café Müller {k}" for k in range(30)],
            "day": pd.date_range("2024-11-04", periods=30, freq="7D"),
            "area": ["NA", "South East", "None"] * 10,
            "spend": rng.uniform(-900, 9000, 30).round(2),
            "sales": rng.uniform(900, 3e6, 30).round(2),
        }
    )


@pytest.fixture
def read(tmp_path):
    """read(contents, model, ...) is one model's input. `contents` is text, bytes, or None if the file is there."""

    def read(contents, model="y ~ x", *, name="d.csv", data=None, **keys):
        if contents is not None:
            (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        source = data if data and "url" in data else {"path": tmp_path / name, **(data or {})}
        return load_inputs(load_config({"data": source, "models": [model], **keys}))[0]

    return read


@pytest.fixture
def assert_clean(read, clean):
    """The file gives exactly the clean frame."""

    def assert_clean(contents, **keys):
        table = read(contents, {"formula": "sales ~ spend + area", "order": "day"}, label="shop", **keys).table
        assert table.rows.tolist() == list(range(1, 31))
        assert table.values["spend"].values.tolist() == clean.spend.tolist()
        assert table.values["sales"].values.tolist() == clean.sales.tolist()
        columns = {"shop": table.keys["shop"], "area": table.values["area"], "day": table.values["day"]}
        for name, column in columns.items():
            assert [column.text(k) for k in range(30)] == clean[name].astype(str).tolist()
        assert table.values["day"].kind == "date"
        return table

    return assert_clean


@pytest.fixture
def column(read):
    """column(cells) is how a CSV's column x of these cells is read."""

    def column(cells, formula="y ~ x", sep=",", **data):
        text = pd.DataFrame({"y": range(len(cells)), "x": cells}).to_csv(index=False, sep=sep)
        return read(text, formula, data=data).table.values["x"]

    return column

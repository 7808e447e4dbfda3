"""The reference pages and the schema say what the product does."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen
from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.config.schema import json_schema
from reportgen.formula.prepare import prepare

DOCS = Path(__file__).parents[2] / "docs"
NAMES = ("config", "report", "data", "formulas", "python")
PAGES = "\n".join((DOCS / f"{page}.md").read_text("utf-8") for page in NAMES)
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL)
CELLS = re.findall(r"^\| `([^`]+)` \| (-?\d[-\d.: ]*) \|$", PAGES.partition("## Cells")[2], re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SMTP_PASSWORD", "secret")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(900, 9000, (30, 2)), columns=["spend", "revenue"]).assign(
        store=[f"Store {k}" for k in range(30)],
        region=["North", "South"] * 15,
        week=pd.date_range("2026-01-05", periods=30, freq="7D"),
    )
    frame.to_csv(tmp_path / "sales.csv", index=False)
    export = frame.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    (tmp_path / "export.csv").write_bytes(f"Tržby\n\n{export}".encode("cp1250"))
    with closing(sqlite3.connect(tmp_path / "sales.db")) as connection:
        frame.to_sql("weeks", connection)
    return tmp_path


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_loads_and_fits_the_schema(folder, example):
    (folder / "config.yaml").write_text(example, encoding="utf-8")
    for model in load_inputs(load_config(folder / "config.yaml")):
        assert len(prepare(model.spec, model.table, model.names).y) >= 15
    jsonschema.validate(yaml.safe_load(example), json_schema())


def test_the_python_examples_run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    frame = pd.read_csv("sales.csv").assign(revenue=lambda f: f.revenue + f.spend**2 / 300)
    names = {"frame": frame}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES, re.DOTALL)), names)
    assert names["mended"].causes == names["result"].remedies[0]["causes_after"]
    assert (folder / "revenue.pdf").exists() and capsys.readouterr().out.startswith("0 ")


def test_the_table_of_cells(column):
    assert len(CELLS) > 10
    assert [column([cell]).text(0) for cell, _ in CELLS] == [value for _, value in CELLS]


@pytest.mark.parametrize("keys", [{"wieghts": "w"}, {"errors": "HC9"}, {"lags": -1}])
def test_the_schema_refuses_mistakes(keys):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": "d.csv", "models": [{"formula": "y ~ x", **keys}]}, json_schema())


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from keys_in(part)


def test_every_key_is_documented():
    assert [key for key in keys_in(json_schema()) if f"`{key}`" not in PAGES] == []


def test_every_key_of_the_results_is_documented(folder):
    models = [{"formula": f"revenue ~ {terms}", "focus": "spend"} for terms in ("spend", "spend + region")]
    config = {"data": str(folder / "sales.csv"), "models": models}
    results = reportgen.run(config, output=folder / "out", formats=["json"]).to_dict()
    model, [comparison] = results["models"][1], results["comparisons"]
    lists = [model[key][0] for key in ("answers", "coefficients", "terms", "means", "pairs", "effects")]
    keys = {key for part in (results, model, model["fit"], comparison, *comparison["nested"], *lists) for key in part}
    text = PAGES + (DOCS / "answers.md").read_text("utf-8")
    assert [key for key in keys if not re.search(rf"`{key}(\[\]|\.NAME)?`", text)] == []

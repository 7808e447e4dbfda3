import os
import time
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.inputs import frame_input, load_inputs, with_data_problems
from reportgen.cli.starter import starter_config
from reportgen.config.load import InvalidConfig, load_config
from reportgen.core.errors import ConfigError, DataError
from reportgen.formula.prepare import prepare

TABLE = "id,Y,x,size,kind,when\n007,1,2,4.0,South East,13/01/2026\n008,3,4,6.0,North,14/01/2026\n"


def test_every_error_comes_at_once_with_its_line(tmp_path):
    (tmp_path / "d.csv").write_text(TABLE)
    (tmp_path / "c.yaml").write_text(
        "data: d.csv\ntitel: A\ncolumns:\n  sise: {unit: m}\nmodels:\n"
        "- formula: y ~ x +\n- formula: y ~ kinds\n  where: x >\n  errors: HC9\n  cluster: firm\n"
    )
    with pytest.raises(InvalidConfig) as raised:
        load_config(tmp_path / "c.yaml")
    lines = str(with_data_problems(raised.value)).splitlines()
    assert lines[0] == "7 problems:"
    for line, words in {2: '"title"?', 4: '"size"?', 6: "x +", 7: '"kind"?', 8: "x >", 9: "HC9", 10: "firm"}.items():
        assert any(f"line {line}," in each and words in each for each in lines)


def test_models_of_one_source_share_its_columns(tmp_path):
    (tmp_path / "d.csv").write_text(TABLE)
    first, second = load_inputs(load_config({"data": tmp_path / "d.csv", "models": ["y ~ x", "size ~ X"], "by": "id"}))
    assert first.table.values["x"] is second.table.values["X"] and first.table.keys["id"] is second.table.keys["id"]
    assert set(first.table.values) == {"y", "x"} and first.table.keys["id"].levels == ("007", "008")


def test_a_dot_leaves_out_keys_and_uses_the_models_spelling(read):
    table = read(TABLE, "y ~ . - WHEN", label="id", by="kind").table
    assert table.names == ("y", "x", "size", "WHEN") and set(table.values) == {"y", "x", "size"}


def test_a_column_may_be_a_key_and_a_number(read):
    table = read(TABLE, "y ~ id", label="id").table
    assert table.values["id"].values.tolist() == [7, 8] and table.keys["id"].text(0) == "007"


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ({"omit": [3]}, {}, "no row 3: d.csv has 2 rows"),
        ({"omit": ["0077"]}, {"label": "id"}, 'Did you mean "007"'),
        ({"formula": "y ~ Y"}, {}, '"y" and "Y" are the same column'),
        ({}, {"columns": {"x": {"reference": 2}}}, r"write C\(x\)"),
        ({"order": "kind"}, {}, "no time order"),
        ({}, {"columns": {"kind": {"reference": "Nort"}}}, 'Did you mean "North"'),
        ({"predict": [{"xx": 1, "kind": "North"}]}, {}, 'case 1 gives no "x". It gives "xx"'),
        ({"predict": [{"x": "big", "kind": "North"}]}, {}, '"big" is not a number'),
    ],
)
def test_what_the_table_does_not_hold_is_refused(read, model, keys, message):
    with pytest.raises(ConfigError, match=message):
        read(TABLE, {"formula": "y ~ x + kind", **model}, **keys)


@pytest.mark.parametrize(
    ("contents", "formula", "message"),
    [
        ("y,ad-spend\n1,2\n", "y ~ ad-spend", "backticks: `ad-spend`"),
        ('"y,x"\n"1,2"\n', "y ~ x", "whole lines are not in quotes"),
        ("1,2\n3,4\n", "y ~ x", "`header_row: 0`"),
    ],
)
def test_an_absent_column_comes_with_its_likely_cause(read, contents, formula, message):
    with pytest.raises(ConfigError, match=message):
        read(contents, formula)


def test_decimal_settles_a_case_written_with_a_comma(read):
    for cell, value in (("1,500", 1.5), ("2.500", 2.5)):
        model = read("y;x\n1;2,5\n", {"formula": "y ~ x", "predict": [{"x": cell}]}, data={"decimal": ","})
        assert model.cases.values["x"].values.tolist() == [value]


def test_a_reference_takes_the_tables_spelling(read):
    assert read(TABLE, "y ~ C(size)", columns={"Size": {"reference": 6}}).names.spec("size").reference == "6.0"


def test_cases_are_typed_like_the_models_columns(read):
    cases = [
        {"X": "$1,200", "size": 4, "kind": "north", "when": "2026-02-03", "other": "ignored", "id": "008"},
        {"x": 1.234, "size": 5, "kind": "North", "when": date(2026, 2, 4)},
    ]
    found = read(TABLE, {"formula": "y ~ x + C(size) + kind + when", "predict": cases}, by="id").cases
    shown = [[column.text(k) for column in (*found.values.values(), found.keys["id"])] for k in range(2)]
    assert shown == [["1200", "4.0", "North", "2026-02-03", "008"], ["1.234", "5", "North", "2026-02-04", ""]]


@pytest.mark.parametrize(("name", "cell", "shown"), [("kind", "South East", "South East"), ("x", "1,5", "1.5")])
def test_cases_from_a_file_of_one_column(read, tmp_path, name, cell, shown):
    (tmp_path / "new.csv").write_text(f"{name}\n{cell}\n")
    assert read(TABLE, {"formula": f"y ~ {name}", "predict": tmp_path / "new.csv"}).cases.values[name].text(0) == shown


def test_an_unused_date_is_the_likely_order(read):
    assert read(TABLE).table.source.likely_order == "when"
    assert read("y,x,Year\n1,2,1999\n").table.source.likely_order == "Year"
    assert read("y,x,years_served\n1,2,19\n").table.source.likely_order is None


def test_min_rows(read):
    assert read(TABLE, data={"expect": {"min_rows": 2}})
    with pytest.raises(DataError, match=r"has 2 rows.* is 3"):
        read(TABLE, data={"expect": {"min_rows": 3}})


def test_the_age_of_a_file(read, tmp_path):
    assert read(TABLE, data={"expect": {"max_age_days": 2}})
    os.utime(tmp_path / "d.csv", (0, time.time() - 3 * 86400))
    with pytest.raises(DataError, match="3 days old"):
        read(None, data={"expect": {"max_age_days": 2}})


def test_the_age_of_the_newest_date(read):
    contents = f"y,x,day\n1,2,2001-01-01\n1,2,{date.today() - timedelta(10)}\n1,2,\n"
    assert read(contents, data={"expect": {"max_age_days": 12, "date_column": "day"}})
    with pytest.raises(DataError, match='newest "day"'):
        read(contents, data={"expect": {"max_age_days": 7, "date_column": "day"}})


def test_a_frame_is_read_and_left_untouched():
    frame = pd.DataFrame(
        {
            "y": [1.0, -999, 3],
            "count": pd.array([1, None, 3], "Int8"),
            "mixed": [1.5, "2", None],
            "size": pd.Categorical([10, 9, None]),
            "band": pd.cut([1, 5, 9], [0, 4, 8]),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "stamp": pd.to_datetime(["2024-01-01 12:00", None, "2024-01-03 00:00"], utc=True),
            7: [True, False, True],
        },
        index=["a", "b", "c"],
    )
    before = frame.copy()
    model = frame_input("y ~ .", frame, omit=["b"], predict=frame[1:], columns={"y": {"unit": "kg"}})
    table = model.table
    assert [c.text(0) for c in table.values.values()] == [
        *("1", "1", "1.5", "10", "(0, 4]", "2024-01-01", "2024-01-01 12:00:00", "True")
    ]
    assert table.values["size"].levels == ("9", "10") and table.keys[model.spec.label].levels == ("a", "b", "c")
    assert model.names.axis("y") == "y (kg)" and model.cases.values["count"].missing.tolist() == [True, False]
    assert not np.shares_memory(table.values["y"].values, frame.y.to_numpy())
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_after_grouping_binning_and_localising():
    columns = {
        ("y", "mean"): [1.0, 2, 3],
        ("band", ""): pd.cut([50, 1, 9], [0, 5, 20, 100]),
        ("day", ""): pd.date_range("2024-01-01", periods=3, freq="100D", tz="Asia/Tokyo"),
        ("week", ""): pd.period_range("2024-01-01", periods=3, freq="W"),
        ("kind", ""): [b"a", b"b", b"a"],
    }
    values = frame_input("y_mean ~ .", pd.DataFrame(columns, index=[7, 7, 8])).table.values
    assert [column.text(0) for column in values.values()] == ["1", "(20, 100]", "2024-01-01", "2024-01-01", "a"]
    assert values["band"].levels == ("(0, 5]", "(5, 20]", "(20, 100]")


@pytest.mark.parametrize("limit", ["20260201", '"2026-02-01"'])
def test_compact_dates_are_days_apart_and_can_be_filtered(read, limit):
    contents = "y,x\n1,20260130\n2,20260201\n4,20260228\n3,20260301\n"
    model = read(contents, {"formula": "y ~ x", "where": f"x >= {limit}", "predict": [{"x": 20260302}]})
    days = prepare(model.spec, model.table, model.names).x[:, 1]
    assert np.diff([*days, *model.cases.values["x"].values]).tolist() == [27, 1, 1]


def test_a_nearly_right_level_in_a_filter_is_pointed_out(read):
    contents = "y,x,area\n1,2,North\n2,3,South\n4,4,South\n"
    for level, notes in (("Nort", 1), ("West", 0)):
        model = read(contents, {"formula": "y ~ x", "where": f"area != '{level}'"})
        assert " ".join(prepare(model.spec, model.table, model.names).notes).count('value is "North"') == notes


def test_another_response_shares_the_design(read):
    model = read("y,x\n1,2\n2,3\n4,4\n3,7\n5,9\n", "y ~ poly(x, 2)")
    first = prepare(model.spec, model.table, model.names)
    logged, straight = (
        prepare(replace(model.spec, formula=formula), model.table, model.names, like=first)
        for formula in ("log(y) ~ poly(x, 2)", "y ~ x")
    )
    assert logged.x is first.x and straight.x.shape == (5, 2) and logged.y == pytest.approx(np.log(first.y))
    assert logged.design({"x": model.table.values["x"].take([0])})[0] == pytest.approx(first.x[0])


def test_a_frames_keys_are_checked(clean):
    with pytest.raises(ConfigError, match='Did you mean "weights"'):
        frame_input("sales ~ spend", clean, wieghts="spend")


@pytest.mark.parametrize("formula", [None, "log(`no: #1`) ~ spend"])
def test_a_starter_config_runs(clean, tmp_path, monkeypatch, formula):
    monkeypatch.chdir(tmp_path)
    frame = clean.rename(columns={"sales": "no: #1"}).assign(row=range(30))
    (tmp_path / "my data.csv").write_text("Title\n" + frame.to_csv(sep=";", decimal=","), encoding="utf-8")
    (tmp_path / "c.yaml").write_text(starter_config("my data.csv", formula), encoding="utf-8")
    spec = load_inputs(load_config("c.yaml"))[0].spec
    assert (spec.formula, spec.label) == (formula or "`no: #1` ~ spend + day + area", "shop")


def test_a_case_that_equals_the_sum_of_the_others_is_still_predicted(read):
    cases = [{"x": x} for x in (1, 2, 3, 4, 5, 6, 21)]
    assert len(read("y,x\n1,2\n2,5\n", {"formula": "y ~ x", "predict": cases}).cases.rows) == 7

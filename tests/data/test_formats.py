import io
import re
from datetime import date, datetime
from decimal import Decimal
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from reportgen.core.errors import DataError


def as_csv(frame, path):
    frame.to_csv(path, index=False)


def zstd(frame, path):
    with pa.output_stream(path, "zstd") as stream:
        stream.write(frame.to_csv().encode())


WRITERS = {
    "d.csv.gz": as_csv,
    "d.csv.bz2": as_csv,
    "d.csv.xz": as_csv,
    "d.csv.zip": as_csv,
    "d.csv.zst": zstd,
    "text.xls": lambda f, p: f.to_csv(p, sep="\t"),
    "d.xlsx": lambda f, p: f.to_excel(p, startrow=2, startcol=1),
    "d.ods": lambda f, p: f.to_excel(p, index=False, engine="odf"),
    "d.parquet": lambda f, p: f.astype({"area": "category"}).to_parquet(p),
    "d.feather": lambda f, p: f.to_feather(p),
    "d.jsonl": lambda f, p: f.to_json(p, orient="records", lines=True, date_format="iso", double_precision=2),
    "d.jsonl.gz": lambda f, p: f.to_json(p, orient="records", lines=True, date_format="iso", double_precision=2),
    "d.json": lambda f, p: f.to_json(p, orient="records", date_format="iso", double_precision=2),
    "d.dta": lambda f, p: f.to_stata(p, version=118, convert_dates={"day": "td"}),
    "d.sav": lambda f, p: pyreadstat.write_sav(f, p),
    "d.xpt": lambda f, p: pyreadstat.write_xport(f, p),
}


@pytest.mark.parametrize("name", WRITERS)
def test_format(assert_clean, clean, tmp_path, name):
    WRITERS[name](clean, tmp_path / name)
    assert_clean(None, name=name)


@pytest.mark.parametrize("name", ["d.csv.gz", "d.xlsx", "d.parquet", "d.feather", "d.jsonl", "d.dta", "d.sav"])
def test_a_truncated_file_is_refused(read, clean, tmp_path, name):
    WRITERS[name](clean, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    with pytest.raises(DataError, match=name):
        read(whole[: len(whole) * 3 // 4], "sales ~ spend", name=name)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for title, rows in {
        "2024": [["id", "y", "x", 2024], ["007", 1, 1.234, 5], [8, 2, "n/a", 6], [], [9.5, 3, "$2", 7], [], ["Draft"]],
        "Later": [["id", "y", "x"], ["a", 10, 20]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "d.xlsx")


def test_the_first_sheet_with_the_columns_is_read(read, workbook):
    table = read(None, "y ~ x + `2024`", name="d.xlsx", label="id").table
    assert [table.keys["id"].text(k) for k in range(3)] == ["007", "8", "9.5"]
    assert [table.values["x"].text(k) for k in range(3)] == ["1.234", "", "2"]
    assert len(table.rows) == 3 and 'sheet "2024"' in table.source.notes[0]


def test_a_sheet_by_name(read, workbook):
    assert read(None, name="d.xlsx", data={"sheet": "later"}).table.values["x"].values.tolist() == [20]
    with pytest.raises(DataError, match='Did you mean "Later"'):
        read(None, name="d.xlsx", data={"sheet": "Latter"})


def test_a_cell_merged_down_belongs_to_each_of_its_rows(read, tmp_path):
    frame = pd.DataFrame({"area": list("NNNSS"), "shop": list("abcde"), "x": range(5), "y": range(5)})
    frame.set_index(["area", "shop"]).to_excel(tmp_path / "d.xlsx")
    assert read(None, "y ~ area", name="d.xlsx").table.values["area"].values.tolist() == [0, 0, 0, 1, 1]


def test_records_that_are_two_merged_rows_tall_count_once(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["y", "x"], [1, 2], [], [3, 5], [], [4, 9]):
        book.active.append(row)
    for cells in ("A2:A3", "B2:B3", "A4:A5", "B4:B5"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "d.xlsx")
    assert read(None, name="d.xlsx").table.values["x"].values.tolist() == [2, 5, 9]


def test_codes_stored_as_floats(read, tmp_path):
    codes = [1234567890123451.0, 1234567890123452.0]
    frame = pd.DataFrame({"y": [1, 2], "dose": [0.1, 0.3], "id": codes, "hash": [1e19, 2e19]})
    frame.astype({"dose": "float32"}).to_stata(tmp_path / "d.dta")
    table = read(None, "y ~ C(dose)", name="d.dta", label="id").table
    assert table.values["dose"].levels == ("0.1", "0.3")
    assert table.keys["id"].levels == ("1234567890123451", "1234567890123452")
    with pytest.raises(DataError, match="too long to be kept exactly"):
        read(None, "y ~ dose", name="d.dta", label="hash")


@pytest.mark.parametrize("last", ["3", '"3"'])
def test_nested_json_fields(read, last):
    contents = '{"y": 1, "m": {"x": 2}}\n{"y": 2, "m": {"x": ' + last + "}}"
    assert read(contents, "y ~ m.x", name="d.txt").table.values["m.x"].values.tolist() == [2, 3]


def test_json_by_columns_is_refused(read, clean):
    with pytest.raises(DataError, match="one JSON object for each row"):
        read(clean.to_json(date_format="iso"), "sales ~ spend", name="d.json")


def test_ordered_categories_keep_their_order(read, tmp_path):
    grades = pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True)
    pd.DataFrame({"y": range(3), "x": grades}).to_parquet(tmp_path / "d.parquet")
    found = read(None, name="d.parquet").table.values["x"]
    assert (found.levels, found.values.tolist()) == (("low", "high"), [1, -1, 0])


@pytest.mark.parametrize(("cell", "streamed"), [("XFD1048576", False), ("CA1000000", False), ("XFD2000", True)])
def test_a_far_stray_cell_is_refused(read, tmp_path, cell, streamed):
    book = openpyxl.Workbook(write_only=streamed)  # such a sheet does not declare its size
    sheet = book.create_sheet()
    sheet.append(["y", "x"])
    if streamed:
        for row in [*[[1, 2]] * 1998, [*[None] * 16383, "x"]]:
            sheet.append(row)
    else:
        sheet[cell] = "x"
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(DataError, match=f"reaches cell {cell}"):
        read(None, name="d.xlsx")


def test_a_far_cell_that_is_only_formatted_does_not_count(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["y", "x"], [1, 2]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0%"
    book.save(tmp_path / "d.xlsx")
    assert read(None, name="d.xlsx").table.values["x"].values.tolist() == [2]


def test_variable_and_value_labels(read, tmp_path):
    frame = pd.DataFrame({"y": [1.0, 2, 2], "sex": [1.0, 2, 1], "age": [30.0, 40, 99], "grade": [1.0, 2, 2]})
    labels = {"y": {1: "low", 2: "high"}, "sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    pyreadstat.write_sav(
        frame,
        tmp_path / "d.sav",
        column_labels={"y": "Mood", "age": "Age"},
        variable_value_labels=labels | {"grade": labels["y"]},
    )
    model = read(None, "y ~ sex + age + log(grade)", name="d.sav", columns={"age": {"label": "Years", "unit": "a"}})
    assert model.table.values["sex"].levels == ("female", "male")
    assert {model.table.values[name].kind for name in ("y", "age", "grade")} == {"number"}
    assert [model.names.axis(name) for name in ("y", "age")] == ["Mood", "Years (a)"]


def test_arrow_types(read, tmp_path):
    table = pa.table(
        {
            "y": pa.array([Decimal("0.30"), None]),
            "small": pa.array([120, None], pa.int8()),
            "flag": [True, None],
            "id": [2**60 + 1, None],
            "code": [123456789012.0, float("nan")],
            "nested": [[1], [2]],
        }
    )
    pyarrow.parquet.write_table(table, tmp_path / "d.parquet")
    found = read(None, "y ~ small + flag + C(code)", name="d.parquet", label="id").table
    columns = [*found.values.values(), found.keys["id"]]
    assert [column.text(0) for column in columns] == ["0.3", "120", "True", "123456789012", str(2**60 + 1)]
    assert all(column.missing[1] for column in columns) and found.values["y"].values[0] == 0.3
    with pytest.raises(DataError, match='"nested", row 1: holds list'):
        read(None, "y ~ nested", name="d.parquet")


def test_json_lines_with_mixed_types_and_absent_keys(read):
    found = read('{"y": 1, "x": 2.5}\n\n{"y": 2, "x": "NA"}\n{"y": 3}\n', name="d.jsonl").table.values["x"]
    assert [found.text(k) for k in range(3)] == ["2.5", "", ""]


def test_a_file_that_unpacks_past_the_limit_is_refused(read, clean, tmp_path, monkeypatch):
    as_csv(pd.concat([clean] * 100), tmp_path / "d.csv.gz")
    monkeypatch.setattr("reportgen.data.files.MAX_BYTES", 50_000)
    with pytest.raises(DataError, match="holds over"):
        read(None, name="d.csv.gz")


def test_an_absent_file_gets_a_near_match(read, tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(DataError, match=r'Did you mean "sales\.csv"'):
        read(None, name="sale.csv")


def test_a_formula_with_no_stored_value_matters_only_if_it_is_used(read, tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Data")
    for row in (["y", "x", "z"], [1, 2, 3], [2, 3, "=A3*2"], [4, 5, "=A4*2"]):
        book["Data"].append(row)
    book.save(tmp_path / "d.xlsx")
    assert len(read(None, name="d.xlsx").table.rows) == 3
    with pytest.raises(DataError, match='"z", row 2: holds a formula with no stored value'):
        read(None, "y ~ z", name="d.xlsx")


@pytest.mark.parametrize(("stored", "expected"), [(b"<v>4</v>", 4), (b"<v>0</v>", None)])
def test_formulas_that_all_store_zero_were_never_worked_out(read, tmp_path, stored, expected):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["y", "x"], [2, "=A2*2"]):
        book.active.append(row)
    book.save(saved)
    with ZipFile(saved) as old, ZipFile(tmp_path / "d.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", stored, old.read(name)))
    if expected:
        assert read(None, name="d.xlsx").table.values["x"].values.tolist() == [expected]
    else:
        with pytest.raises(DataError, match="no stored value"):
            read(None, name="d.xlsx")


@pytest.mark.parametrize("hidden", [False, True])
def test_hidden_rows_are_read_and_mentioned(read, tmp_path, hidden):
    book = openpyxl.Workbook()
    for row in (["y", "x"], [1, 2], [3, 4]):
        book.active.append(row)
    book.active.row_dimensions[2].hidden, book.active.column_dimensions["B"].hidden = hidden, True
    book.save(tmp_path / "d.xlsx")
    table = read(None, name="d.xlsx").table
    assert len(table.rows) == 2 and ("hidden" in table.source.notes[-1]) == bool(table.source.warnings) == hidden


def test_old_parquet_timestamps_reach_past_2262(read, tmp_path):
    table = pa.table({"y": [1], "x": [datetime(9999, 12, 31)]})
    pyarrow.parquet.write_table(table, tmp_path / "d.parquet", use_deprecated_int96_timestamps=True)
    assert read(None, name="d.parquet").table.values["x"].text(0) == "9999-12-31"


def test_a_parquet_categorical_of_numbers_is_a_factor(read, tmp_path):
    pd.DataFrame({"y": range(4), "x": pd.Categorical([10, 9, None, 30])}).to_parquet(tmp_path / "d.parquet")
    found = read(None, name="d.parquet").table.values["x"]
    assert (found.levels, found.values.tolist()) == (("9", "10", "30"), [1, 0, -1, 2])


@pytest.mark.parametrize("form", ["td", "tc", "tw", "tm", "tq", "th"])
def test_stata_dates_agree_with_pandas(read, tmp_path, form):
    frame = pd.DataFrame({"y": range(3), "x": pd.to_datetime(["1955-08-17", "2024-11-20", None])})
    frame.to_stata(tmp_path / "d.dta", convert_dates={"x": form})
    found, expected = read(None, name="d.dta").table.values["x"], pd.read_stata(tmp_path / "d.dta").x
    assert [found.text(k) for k in range(3)] == [*expected[:2].dt.strftime("%Y-%m-%d"), ""]


@pytest.mark.parametrize(
    ("suffix", "form"), [("sav", "MOYR8"), ("sav", "QYR8"), ("sav", "WKYR10"), ("xpt", "MONYY7."), ("xpt", "YYQ6.")]
)
def test_months_and_quarters_of_spss_and_sas_are_dates(read, tmp_path, suffix, form):
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_xport
    write(pd.DataFrame({"y": [1.0], "x": [date(2024, 4, 1)]}), tmp_path / f"d.{suffix}", variable_format={"x": form})
    assert read(None, name=f"d.{suffix}").table.values["x"].text(0) == "2024-04-01"


@pytest.mark.parametrize("encoding", ["cp1250", "iso8859_2", "utf_8"])
def test_a_stata_file_takes_any_encoding_that_python_knows(read, tmp_path, encoding):
    stand_in = "Łódź".encode(encoding).decode("latin-1")
    frame = pd.DataFrame({"y": [1.0], "x": [stand_in], "z": pd.Categorical([stand_in])})
    frame.to_stata(tmp_path / "d.dta", version=114, variable_labels={"y": stand_in})
    model = read(None, "y ~ x + z", name="d.dta", data={"encoding": encoding})
    assert model.table.values["x"].levels == model.table.values["z"].levels == (model.names.label("y"),) == ("Łódź",)


def test_a_portable_file_needs_no_encoding(read, tmp_path):
    pyreadstat.write_por(pd.DataFrame({"y": [1.0], "x": ["a"]}), tmp_path / "d.por")
    assert read(None, name="d.por", data={"encoding": "cp1250"}).table.values["x"].levels == ("a",)

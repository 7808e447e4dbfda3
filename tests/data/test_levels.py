"""Which cells of text are one level, which are missing, and what a filter matches."""

import pandas as pd
import pytest

from reportgen.core.errors import ConfigError, DataError, ModelError
from reportgen.formula.prepare import prepare


def fitted(model):
    return prepare(model.spec, model.table, model.names)


QUOTED = '"x","y"\n"f",1\n"m",2\n"f",3\n"m",5\n'
BARE = "x,y,z\nf,1,1\nm,2,1\nf,3,1\nm,5,1\n"


@pytest.mark.parametrize(
    "contents",
    [
        QUOTED + "NA,4\n",
        BARE + "NA,4,NA\n",
        BARE + "NULL,4,NULL\n",
        BARE + "NA,4,1\n" + "f,1,1\n" * 200 + "f,1,NA\n",
        BARE + "NA,4,NA\nTotal,15,\n",
        '"x","y","z"\n"f","1","1"\n"m","2","1"\n"f","3","1"\n"m","5","1"\n"NA","4","NA"\n',
    ],
)
def test_na_is_missing_where_the_file_shows_it(read, contents):
    sample = fitted(read(contents))
    assert sample.variables["x"].levels == ("f", "m") and [left.rows for left in sample.left_out] == [(5,)]
    assert sample.notes[0].startswith("1 row was left out for want of a value for x")
    kept = fitted(read(None, data={"keep_na": "x"}))
    assert len(kept.variables["x"].levels) == 3 and not kept.left_out


@pytest.mark.parametrize("contents", [QUOTED + '"NA",4\n"f",NA\n', BARE + "NA,4,\n", BARE + "NA,4,N/A\n"])
def test_na_is_otherwise_a_level_but_not_the_reference(read, contents):
    assert fitted(read(contents)).variables["x"].levels == ("f", "NA", "m")
    assert fitted(read(None, columns={"x": {"reference": "NA"}})).variables["x"].levels[0] == "NA"


def test_quoted_and_bare_na_differ_in_one_column(read):
    column = read(QUOTED + '"NA",4\nNA,6\n').table.values["x"]
    assert [column.text(4), column.text(5)] == ["NA", ""]


def test_na_among_quoted_text_of_several_lines(read):
    column = read('"id","x","y"\n' + '"a","one,\ntwo\nthree",1\n' * 40 + '"b",NA,2\n').table.values["x"]
    assert column.missing.tolist() == [False] * 40 + [True]


def test_na_in_a_sheet(read, tmp_path):
    pd.DataFrame({"x": ["f", None, "m"], "y": [1, 2, None]}).to_excel(tmp_path / "d.xlsx", na_rep="NA")
    assert read(None, name="d.xlsx").table.values["x"].missing.tolist() == [False, True, False]


def towns(**rows):
    return "y,x,town\n" + "".join(f"{k},{k % 3},{town}\n" for town, size in rows.items() for k in range(size))


@pytest.mark.parametrize("key", ["by", "cluster"])
def test_a_rare_spelling_is_joined_in_keys_and_named_only_in_the_log(read, key):
    keys = {"model": {"formula": "y ~ x", "cluster": "town"}} if key == "cluster" else {"by": "town"}
    table = read(towns(Leeds=9, leeds=2, York=5), **keys).table
    assert table.keys["town"].levels == ("Leeds", "York") and '"leeds" (2 rows)' in table.source.warnings[0]
    assert "joined" in table.source.notes[-1] and "leeds" not in " ".join(table.source.notes).lower()


def test_two_common_spellings_have_two_readings(read):
    with pytest.raises(DataError, match=r'"Leeds" \(8 rows\) and "LEEDS" \(2 rows\).*`spellings: join`'):
        read(towns(Leeds=8, LEEDS=2), "y ~ town")
    for way, levels in (("join", ("Leeds",)), ("keep", ("LEEDS", "Leeds"))):
        assert read(None, "y ~ town", data={"spellings": way}).table.values["town"].levels == levels
    table = read(None, {"formula": "y ~ x", "where": 'town != "York"'}, by="town").table
    assert table.keys["town"].levels == ("LEEDS", "Leeds") and "kept apart" in table.source.warnings[0]


@pytest.mark.parametrize("rows", [{"MW": 20, "mW": 1}, {"AA": 30, "Aa": 4, "aa": 1}])
def test_case_that_carries_meaning_is_kept_however_rare(read, rows):
    assert read(towns(**rows), "y ~ town").table.values["town"].levels == tuple(rows)


CODE = 1234567890123456789
CODES = "y,x,id,other\n" + "".join(f"{k * k},{k},{CODE + k},{CODE + 2}\n" for k in range(6))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (f"id != {CODE + 1}", [1, 3, 4, 5, 6]),
        (f'id != "{CODE + 1}"', [1, 3, 4, 5, 6]),
        (f"id not in (7, {CODE}, {CODE + 5})", [2, 3, 4, 5]),
        (f"{CODE} < id <= {CODE + 3}", [2, 3, 4]),
        ("C(id) != C(other)", [1, 2, 4, 5, 6]),
        ("id > 1000000000000000000", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_a_filter_sees_every_digit_of_a_long_code(read, where, rows):
    assert fitted(read(CODES, {"formula": "y ~ x", "where": where})).rows.tolist() == rows


def test_long_codes_are_never_compared_as_floats(read):
    with pytest.raises(ModelError, match="too long to be compared exactly"):
        fitted(read(CODES, {"formula": "y ~ x", "where": "id != other"}))


@pytest.mark.parametrize(("town", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251"), ("Köln", "cp850")])
def test_a_filter_on_a_garbled_level_names_the_encoding(read, town, encoding):
    model = {"formula": "y ~ x", "where": f'town != "{town}"'}
    with pytest.raises(ConfigError, match=f"`encoding: {encoding}`"):
        read(towns(**{town: 3, "York": 5}).encode(encoding), model)
    assert len(fitted(read(None, model, data={"encoding": encoding})).rows) == 5


def test_a_level_that_lost_letters_is_told_from_one_that_is_absent(read):
    model = {"formula": "y ~ x", "where": 'town != "Łódź"'}
    with pytest.raises(ConfigError, match="lost letters"):
        read(towns(**{"?ód?": 3, "York": 5}), model)
    assert len(fitted(read(towns(Gdańsk=5), model)).rows) == 5

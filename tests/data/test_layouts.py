"""Where a table starts and ends."""

import pandas as pd
import pytest

from reportgen.core.errors import ConfigError, DataError

FIRST = "id,y,x\na,1,2\nb,2,3\nc,3,5\n"
BELOW = {
    "title and header": ",,\nBy year,,\nid,y,x\nd,7,8\n",
    "bare title": "\nBy year\nid,y,x\nd,7,8\n",
    "no gap": "Annual,,\nid,y,x\nd,7,8\n",
    "no title": "\nid,y,x\nd,7,8\n",
    "no header": "\nBy year,,\nd,7,8\n",
    "comment": "# next\nid,y,x\nd,7,8\n",
    "other columns": "\nshop,cost,size\nd,7,8\n",
    "narrower": "\nshop,cost\nd,7\ne,8\n",
    "wider": "\nid,y,x,z\n" + "d,7,8,9\n" * 9,
    "years for names": "\nshop,2023,2024,2025\nd,7,8,9\n",
    "far from the end": "\nid,y,x\n" + "d,7,8\n" * 20_000,
}


def xs(model):
    return model.table.values["x"].values.tolist()


@pytest.mark.parametrize("name", BELOW)
def test_a_second_table_is_asked_about(read, name):
    with pytest.raises(DataError, match=r"second table seems to start below row 3.*`tables: first`"):
        read(FIRST + BELOW[name])
    assert xs(read(None, data={"tables": "first"})) == [2, 3, 5]


def test_keys_pool_the_tables_or_pick_the_second(read):
    assert xs(read(FIRST + BELOW["title and header"], data={"tables": "all"})) == [2, 3, 5, 8]
    assert xs(read(None, data={"header_row": 7})) == [8]


def test_tables_whose_columns_are_years_are_not_pooled(read):
    with pytest.raises(DataError, match="second table"):
        read("region,2023,2024\na,1,2\nb,2,3\n\nsector,2023,2024\n" + "c,4,5\n" * 30, "`2024` ~ `2023`")


def test_a_second_table_in_a_sheet(read, tmp_path):
    rows = [["y", "x"], [1, 2], [2, 3], [None, None], ["By year", None], ["y", "x"], [7, 8]]
    pd.DataFrame(rows).to_excel(tmp_path / "d.xlsx", header=False, index=False)
    with pytest.raises(DataError, match="second table"):
        read(None, name="d.xlsx")
    assert xs(read(None, name="d.xlsx", data={"tables": "first"})) == [2, 3]


READABLE = {
    "commented header": "# made today\n# x y\n2 1\n3 2\n5 3\n",
    "aligned comment": "#     x      y\n   2.00   1.00\n   3.00   2.00\n   5.00   3.00\n",
    "no space after the sign": "#x\ty\n#mm\tkg\n2\t1\n3\t2\n5\t3\n",
    "bare sign": "# x,y\n#\n2,1\n#\n3,2\n# redone, twice, today\n5,3\n#\n",
    "padded comment": "x,y\n2,1\n# moved,\n3,2\n5,3\n",
    "the sign as a name": "# x y\n1 2 1\n2 3 2\n3 5 3\n",
    "remarks": "x y\n2 1\n3 2 Provisional\n5 3 site moved in 2005 again\n",
    "remark first": "id,x,y,z\na,2,1,n,see note\nb,3,2,n\nc,5,3,n\n",
    "station data": "A station\nA * marks an estimate.\n  yyyy   x    y\n       degC   mm\n  1990   2    1\n"
    "  1991   3*   2\n  1992   5    3#  Provisional\n",
}


@pytest.mark.parametrize("name", READABLE)
def test_comments_and_remarks_move_no_column(read, name):
    model = read(READABLE[name])
    assert xs(model) == [2, 3, 5] and model.table.values["y"].values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "contents",
    [
        "#         x   y  long run\n 1  1   2.5   4   7.5\n 1  2   3.5   5   8.5\n",
        "#         x   y  long run\n 1      2.5   4       7.5\n 1      3.5   5       8.5\n",
        "x,y\nr1,1,late\nr2,2,early\n",
        "id,y,x\na,1,2\nSmith, J,2,3\n",
        "id,y,x\na,1,2\nSmith, J,2,NA\n",
    ],
)
def test_cells_that_may_be_out_of_place_are_refused(read, contents):
    with pytest.raises(DataError, match="`header_row: 0`"):
        read(contents)


def test_text_cut_by_a_separator_is_no_remark(read):
    with pytest.raises(DataError, match="row 2: 3 cells"):
        read("y,x\n1,Leeds\n2,Washington, DC\n")


def test_a_name_may_start_with_the_sign(read):
    assert read("# of rooms,y\n3,1\n", "y ~ `# of rooms`").table.values["# of rooms"].values.tolist() == [3]


def test_a_second_header_row_is_no_level(read):
    table = read("id,y,x\n,Response,Response\n" + "r1,yes,f\nr2,no,m\n" * 4, 'I(y == "yes") ~ x').table
    assert table.values["x"].levels == ("f", "m") and len(table.rows) == 8


@pytest.mark.parametrize("above", ["", "A title\n\n", "# two, columns\n"])
def test_a_file_with_no_header(read, above):
    with pytest.raises(ConfigError, match="`header_row: 0`"):
        read(above + "1.5,,a\n2.5,4,b\n3.5,7,a\n", "column2 ~ column1")
    table = read(None, "column2 ~ .", data={"header_row": 0}).table
    assert table.values["column1"].values.tolist() == [1.5, 2.5, 3.5] and len(table.names) == 3


def test_a_sheet_with_no_header(read, tmp_path):
    pd.DataFrame([[1, 2], [3, 4]]).to_excel(tmp_path / "d.xlsx", header=False, index=False)
    table = read(None, "column2 ~ column1", name="d.xlsx", data={"header_row": 0}).table
    assert table.values["column1"].values.tolist() == [1, 3]

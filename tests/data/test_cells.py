from datetime import datetime

import numpy as np
import pytest

from reportgen.core.errors import DataError

NUMBERS = [
    (["1,234.5", "12", "-1,000,000"], [1234.5, 12, -1e6]),
    (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
    (["1,234", "0,125"], [1.234, 0.125]),
    (["1,234", "1,234,567"], [1234, 1234567]),
    (["912", "1.25", "2.317"], [912, 1.25, 2.317]),
    (["1.234", "5.678"], [1.234, 5.678]),
    (["$1,234", "-$5", "$-6", "($7)", "$ (8)"], [1234, -5, -6, -7, -8]),
    ([" $ -   ", " $ 1,200.50 "], [0, 1200.5]),
    (["1 234,5 zł", "2\u202f000 zł"], [1234.5, 2000]),
    (["€ 12,-", "€ 1.200,--", "€ -3,-", "€ 4,50-"], [12, 1200, -3, -4.5]),
    (["12.-", "1'200.–", "0.5"], [12, 1200, 0.5]),
    (["20260131", "20260199"], [20260131, 20260199]),
    (["1.2024", "1.1987"], [1.2024, 1.1987]),
    (["CHF 1'234.50", "CHF 2"], [1234.5, 2]),
    (["₹12,34,567.5", "₹3"], [1234567.5, 3]),
    (["120", "131 p", "128*", "125 ep", "140 (r)", "135  # redone"], [120, 131, 128, 125, 140, 135]),
    (["59.1#", "66.2#"], [59.1, 66.2]),
    (["12.5%", "7 %", "0"], [12.5, 7, 0]),
    (["−3", "4-", "+5", ".5", "1e-3", "2E+2", "7."], [-3, -4, 5, 0.5, 0.001, 200, 7]),
    (["0.00000000000000001234", "0.1234567890123456789"], [1.234e-17, 0.1234567890123456789]),
]


@pytest.mark.parametrize(("cells", "expected"), NUMBERS)
def test_spellings_of_numbers(column, cells, expected):
    assert column(cells).values.tolist() == expected


@pytest.mark.parametrize("mark", ["", " ", "NA", "n/a", "NaN", "#N/A", "NULL", ".", "-"])
@pytest.mark.parametrize("number", ["2.5", "$2.5"])
def test_missing_marks(column, mark, number):
    np.testing.assert_array_equal(column([number, mark]).values, [2.5, np.nan])


def test_further_missing_marks(column):
    assert column(["1", "-999", "-999.0"], missing=[-999]).missing.tolist() == [False, True, True]
    assert column(["a", "?", "NA"], missing=["?"]).missing.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "12O0"], 'row 3: "12O0" is not a number'),
        (["1", "2", "3", *["none seen"] * 20], 'row 4: "none seen"'),
        ([*["1"] * 20, "a", "b"], 'row 21: "a"'),
        ([*["1"] * 50, "inf"], 'row 51: "inf"'),
        (["1.5", "2.25", "3,5"], 'row 3: "3,5" does not use "."'),
        (["(5", "6", "7"], r'row 1: "\(5" is not a number'),
        ([f"{sign}{k}.5" for sign in ("<", "about ", "") for k in range(20)], 'row 1: "<0.5" is not a number'),
        (["$5", "$6", "€7"], 'row 3: "€7" is in €'),
        (["5%", "0.06"], 'row 2: "0.06" has no % sign'),
        ([f"{k} kg" for k in range(20)], 'row 1: "0 kg" is a number with a unit'),
        ([f"{k}.5K" for k in range(20)], 'row 1: "0.5K" is a number with a unit'),
        ([f"1:{k:02}:07" for k in range(60)], "row 1.*a time or a duration"),
        (["13/01/49", "13/01/55"], "row 1.*two-digit year.*`latest_year"),
        ([f"Mar-{day:02}" for day in range(1, 20)], "row 1.*a month and a day, or a month and a year"),
        (["Jan-01", "Jan-15", "Feb-01", "Feb-15", "Mar-01", "Apr-01"], "row 1.*a month and a day"),
        (["20100101", "20100102", "20100205"] * 3, "row 1.*a date or a code.*`date_order`"),
        (["2019-1", "2019-2", "2020-1"] * 3, "row 1.*a date or a code"),
        ([f"{k // 6}:{k % 6}5" for k in range(20)] * 5, "row 1.*a duration"),
        ([f"{k}h {k + 5}m" for k in range(10)] + ["45m"], "row 1.*a duration"),
        (["0 days 01:00:00", "1 days 02:00:00"] * 5, "row 1.*a duration"),
        (["PT5M", "PT1H"] * 5, "row 1.*a duration"),
        ([f"{k} p" for k in range(50, 70)], "row 1.*a unit or a flag.*`flags`"),
        (["5", "7", "9", "6 k"], 'row 4: "6 k" is not a number.*`flags`'),
        (["500", "510", "520", "2 b"], 'row 4: "2 b" is far from'),
        ([f"{k}{flag}" for k in range(9) for flag in ("", " x")] + [":"] * 2, 'row 2: "0 x"'),
        (["2024-01-02", "2024-02-02", "13/02/2024"], "row 1.*day and month swapped"),
        (["912", "1,234"], r'row 2: "1,234" has two readings.*`decimal'),
        (["912", "1.250", "2.317"], r'row 2: "1.250" has two readings'),
        ([f"R 1 {k}00,50" for k in range(10)] + ["R 5,25", "R 6,25", "R 7,25"], "row 1.*a number with a unit"),
        (["03/04/2026", "05/06/2026"], r"row 1.*two readings.*`date_order"),
        (["24/11/04", "24/11/21"], "two readings.*ymd"),
        (["13/04/2026", "14/04/2026", "04/15/2026"], 'row 3: "04/15/2026" is not a date written day first'),
        (["2026-02-27", "2026-02-28", "2026-02-29"], 'row 3: "2026-02-29" is not a date'),
        (["2026-02-27", "2026-02-28", "soon"], 'row 3: "soon" is not a date'),
    ],
)
def test_a_doubtful_cell_is_shown(column, cells, message):
    with pytest.raises(DataError, match=f'column "x", {message}' if message.startswith("row") else message):
        column(cells)


def test_flags_are_named_where_they_could_be_units(column):
    assert column(["5 s", "7ds", "900 d"], flags=["s", "d"]).values.tolist() == [5, 7, 900]


def test_repeated_dates_need_a_name_or_a_key(read, column):
    cells = ["20100101", "20100102"] * 3
    assert column(cells, date_order="ymd").text(0) == "2010-01-01"
    assert read("y,day\n" + "".join(f"1,{cell}\n" for cell in cells), "y ~ day").table.values["day"].kind == "date"


def test_decimal_settles_two_readings(column):
    assert column(["1,234"], decimal=".").values[0] == 1234
    assert column(["1,234"], decimal=",").values[0] == 1.234
    assert column(["1.234"], decimal=",").values[0] == 1234


def test_a_dot_is_doubted_among_semicolons_however_late_it_comes(column):
    with pytest.raises(DataError, match=r'row 301: "1\.234" has two readings'):
        column([*map(str, range(300)), "1.234"], sep=";")


def test_another_column_that_uses_the_same_mark_settles_it(read):
    assert read("y\tx\n2.000.000\t1.234\n").table.values["x"].values[0] == 1234
    assert read("y;x\n2.5;1.234\n").table.values["x"].values[0] == 1.234
    assert read("y;x\n2,5;1,234\n").table.values["x"].values[0] == 1.234


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y"),
        *(
            "%A, %B %d, %Y",
            "%Y-%m-%dT%H:%M:%SZ",
            "%m/%d/%Y %I:%M %p",
            "%Y-%m",
            "%b %Y",
            "%Y %b",
            "%b-%y",
            "%m/%Y",
            "%m.%Y",
            "%Y%m%d",
            "%Y年%m月%d日",
        ),
    ],
)
def test_spellings_of_dates_agree_with_strptime(column, spelling):
    cells = [
        datetime(*parts).strftime(spelling) for parts in ((2024, 2, 29, 0, 5), (2023, 12, 1, 12), (2024, 7, 9, 23))
    ]
    expected = [(datetime.strptime(cell, spelling) - datetime(1970, 1, 1)).total_seconds() / 86400 for cell in cells]
    found = column(cells)
    assert found.kind == "date" and found.values == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("cell", "keys", "expected"),
    [
        ("2024Q3", {}, "2024-07-01"),
        ("Q2 2024", {}, "2024-04-01"),
        ("2021-W01", {}, "2021-01-04"),
        ("2020-W53", {}, "2020-12-28"),
        ("5. März 2024", {}, "2024-03-05"),
        ("7 de dic. de 2024", {}, "2024-12-07"),
        ("05-JAN-55 01.30.00.000000 PM", {}, "1955-01-05 13:30:00"),
        ("Fri Jan  5 10:30:00 2024", {}, "2024-01-05 10:30:00"),
        ("Di, 16.01.2024", {}, "2024-01-16"),
        ("2024-01-01 00:00:00+01:00", {}, "2024-01-01"),
        ("3rd March 1950", {}, "1950-03-03"),
        ("2024-01-01 01:00:00+05:30", {}, "2023-12-31 19:30:00"),
        ("03/04/2026", {"date_order": "dmy"}, "2026-04-03"),
        ("03/04/2026", {"date_order": "mdy"}, "2026-03-04"),
        ("13/03/34", {"latest_year": 2026}, "1934-03-13"),
        ("13/03/34", {"latest_year": 2040}, "2034-03-13"),
        ("Mar-01", {"latest_year": 2026}, "2001-03-01"),
        ("Mar-98", {}, "1998-03-01"),
        ("03/04/26", {"date_order": "ymd"}, "2003-04-26"),
    ],
)
def test_other_dates(column, cell, keys, expected):
    assert column([cell], **keys).text(0) == expected


@pytest.mark.parametrize(
    "levels",
    [
        ("18-24", "25-34"),
        ("36 months", "60 months"),
        ("May 10", "May 17"),
        ("-", "NA", "a"),
        ("2009-10", "2010-11"),
        ("1", "2", "3+"),
        ("AABB", "AaBb"),
        ("MW", "mW"),
        ("50-", "55-", "60-"),
        tuple(f"{hour:02}:00" for hour in range(24)),
        ("CAD1", "CAD2"),
        ("NPK", "Npk", "nPk", "none", "npk"),
    ],
)
def test_levels_stay_text(column, levels):
    assert column(list(levels)).levels == levels


def test_a_level_takes_its_commonest_spelling_unless_kept_as_typed(column):
    cells = ["no", *["No"] * 5, "YES", *["Yes"] * 5]
    assert column(cells).levels == ("No", "Yes") and column(cells).values.tolist() == [0] * 6 + [1] * 6
    assert len(column(cells, "y ~ C(x)").levels) == 4


def test_a_moment_is_one_value_however_it_is_spelt(column):
    moments = [datetime(2024, 1, 13, hour, minute) for hour in range(24) for minute in range(0, 60, 7)]
    plain, local = (column([f"{moment:{form}}" for moment in moments]) for form in ("%F %T", "%d/%m/%Y %H:%M"))
    assert plain.values.tolist() == local.values.tolist()


def test_na_among_truth_values_is_missing(column):
    assert column(["TRUE", "NA", "FALSE"]).values.tolist() == [1, -1, 0]


def test_a_factor_of_numbers_keeps_its_text_and_sorts_by_value(column):
    found = column(["10", "007", "NA", "9", "12345678901234567891"], "y ~ C(x)")
    assert found.levels == ("007", "9", "10", "12345678901234567891")
    assert found.values.tolist() == [2, 0, -1, 1, 3]

import csv
import hashlib
import subprocess
import sys

import pytest

from reportgen.core.errors import ConfigError, DataError


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def spelled(frame, spell, **options):
    return text(frame.assign(spend=frame.spend.map(spell), sales=frame.sales.map(spell)), **options)


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


GROUPS = [(0, 12), (12, 13), (13, 30)]
SAVED = {
    "plain": text,
    "bom and crlf": lambda f: text(f, lineterminator="\r\n").encode("utf-8-sig"),
    "old mac": lambda f: text(f, lineterminator="\r").replace("Café Müller 7,", ",,,,\rCafé Müller 7,"),
    "windows": lambda f: text(f).encode("cp1252"),
    "utf-16 tabs": lambda f: text(f, sep="\t").encode("utf-16"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL) + "\n\n",
    "space before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padded": lambda f: text(f).replace(",", " , "),
    "no-break spaces": lambda f: text(f).replace(" ", "\xa0"),
    "decimal comma": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal comma": lambda f: text(f, decimal=","),
    "european thousands": lambda f: spelled(f, lambda v: european(v) + " €", sep=";"),
    "dollars": lambda f: spelled(f, lambda v: f"${v:,.2f}"),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "titles": lambda f: "Sales\nPrinted,2 January\n,,,,\n\n" + text(f),
    "title with commas": lambda f: "Sales, by shop, 2024\n" + text(f, sep=";", decimal=","),
    "comments": lambda f: "# made by a script, today\n" + text(f) + "# the end, at last\n",
    "empty rows": lambda f: text(f).replace("Café Müller 7,", ",,,,\n\nCafé Müller 7,") + ",,,,\n",
    "footnotes": lambda f: text(f) + "\nSource: the ledger, 2024\n(30 rows)\n",
    "signed off": lambda f: text(f) + ",,,,\nPrepared by Finance,2025-06-02 10:00,,,\n",
    "end-of-file mark": lambda f: text(f).rstrip() + "\x1a",
    "compact dates": lambda f: text(f, date_format="%Y%m%d"),
    "total": lambda f: text(f) + f"Total,,,{f.spend.sum():.2f},{f.sales.sum():.0f}\nNote: unaudited,,,,\n",
    "average": lambda f: text(f) + f"Average,,,{f.spend.mean():.2f},{f.sales.mean():.0f}\n",
    "total far above the end": lambda f: text(f) + f"Total,,,{f.spend.sum()},{f.sales.sum()}\n" + ",,,,\n" * 20_000,
    "total with no name": lambda f: text(f) + f",,,{f.spend.sum():.2f},{f.sales.sum():.2f}\n",
    "total first": lambda f: text(f).replace("\n", f"\nWorld,,,{f.spend.sum():.2f},{f.sales.sum():.2f}\n", 1),
    "subtotals": lambda f: (
        "".join(text(f[a:b], header=not a) + f"Subtotal,,,,{f.sales[a:b].sum():.2f}\n" for a, b in GROUPS)
        + f"Grand Total,,,,{f.sales.sum():.2f}\n"
    ),
    "statistics": lambda f: text(f) + f"\nN,,,30,30\nMean,,,{f.spend.mean():.1f},{f.sales.mean():.0f}\nSD,,,1,2\n",
    "units": lambda f: text(f).replace("\n", "\n,,,EUR,EUR\n", 1),
    "header of two rows": lambda f: "shop,day,area,Money,\n,,,spend,sales\n" + text(f, header=False),
    "rules": lambda f: text(f, sep="|").replace("\n", "\n----+----+----\n", 1) + "----+----\n(30 rows)\n",
    "R's row names": lambda f: f.rename(str).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "pounds from Windows": lambda f: spelled(f, lambda v: f"£{v:.2f}").encode("cp1252"),
    "decomposed accents": lambda f: text(f).replace("é", "e\u0301", 3),
    "text kept for Excel": lambda f: text(f.assign(shop='="' + f.shop + '"')),
    "levels typed by hand": lambda f: text(f).replace("South East", "SOUTH  EAST.", 1),
    "joined files": lambda f: text(f[:9]) + text(f[9:]),
    "header's case": lambda f: text(f).replace("shop,day,area,spend,sales", "Shop, Day ,AREA, Spend ,SALES"),
    "trailing commas": lambda f: text(f).replace("\n", ",\n"),
    "trailing commas on rows": lambda f: text(f).replace("\n", ",\n").replace("sales,", "sales", 1),
    "trailing comma on header": lambda f: text(f).replace("sales", "sales,"),
    "trailing comma on one row": lambda f: text(f).replace("\nCafé Müller 7,", ",\nCafé Müller 7,"),
    "index": lambda f: f.to_csv(),
    "line break in a cell": lambda f: text(f.assign(remark=["a,b\n\nc", *[""] * 29])),
    "empty last cells left off": lambda f: text(f.assign(remark=["late", *[""] * 29])).replace(",\n", "\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_saved_gives_the_clean_table(assert_clean, clean, name):
    assert_clean(SAVED[name](clean))


@pytest.mark.parametrize("name", ["titles", "title with commas", "comments", "index", "trailing commas", "sep line"])
def test_a_dot_finds_the_header_from_one_name(read, clean, name):
    assert read(SAVED[name](clean), "sales ~ .", label="shop").table.names == ("day", "area", "spend", "sales")


def test_keys_settle_what_cannot_be_found(assert_clean, clean):
    contents = ("shop~day~area~spend~sales\n" * 2 + text(clean, sep="~")).encode("mac_roman")
    assert_clean(contents, data={"encoding": "mac_roman", "delimiter": "~", "header_row": 3})


def test_the_source_says_how_it_was_read(assert_clean, clean):
    contents = ("Title\n" + SAVED["european thousands"](clean)).encode("cp1252")
    source = assert_clean(contents).source
    assert source.checksum == "sha256:" + hashlib.sha256(contents).hexdigest()
    for words in ("Windows-1252", "semicolons", "line 2", "decimal comma", "€"):
        assert words in " ".join(source.notes)


ROWS = "".join(f"{k},{k * k},a\n" for k in range(1, 9))
DAMAGED = {
    "long row": ("y,x,z\n" + ROWS + "9,1,234,a\n" + ROWS, "row 9: 4 cells"),
    "long row, empty last cell": ("y,x,z\n" + ROWS + "9,1,234,\n9,1,\n", "row 9: 4 cells"),
    "long row, trailing commas": (("y,x,z\n" + ROWS + "9,1,234,a\n").replace("\n", ",\n"), "row 9: 5 cells"),
    "every row long": ("y,x\n" + ROWS, "row 1: 3 cells"),
    "short row": ("y,x,z\n" + ROWS + "9,a\n" + ROWS, "row 9: fewer cells"),
    "every row short": ("y,cost, net,x\n" + ROWS, "row 1: fewer cells"),
    "cut short": ("y,x,z\n" + ROWS + "9,8", "row 9: fewer cells"),
    "unclosed quote": ("y,x,z\n" + ROWS + '9,81,"a\n' + ROWS, "line 10: a quotation mark"),
    "no rows": ("y,x\n,\n", "no rows"),
    "web page": ("<html><table><tr><td>y</td></tr></table>", "is a web page"),
    "empty": (" \n", "is empty"),
    "utf-16 with no mark": ("y,x\n1,2\n".encode("utf-16-le"), "`encoding`"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused(read, name):
    contents, message = DAMAGED[name]
    with pytest.raises(DataError, match=message):
        read(contents)


def test_a_repeated_name_matters_only_if_it_is_used(read):
    assert read("y,x,z,z\n1,2,3,4\n").table.values["x"].values.tolist() == [2]
    with pytest.raises(ConfigError, match=r"columns 3 and 4 of d\.csv"):
        read("y,x,z,z\n1,2,3,4\n", "y ~ z")


def test_a_title_does_not_name_the_index_column_below_it(read):
    assert read("Sales\n,sales,x\n0,5,2\n1,7,3\n", "Sales ~ x").table.values["Sales"].values.tolist() == [5, 7]


def test_an_exact_name_outranks_another_letter_case(read):
    assert read("y,X,x\n1,2,3\n").table.values["x"].values.tolist() == [3]


def test_a_row_that_is_empty_only_in_the_used_columns_keeps_its_number(read):
    assert read("id,y,x\na,1,2\nb,,\nc,3,4\n").table.rows.tolist() == [1, 2, 3]


GRADES = "z,y,x\nAverage,1,10\nGood,2,20\nPoor,3,30\nGood,4,45\n"


@pytest.mark.parametrize("last", ["Total Wine,10,3", "Average,2.5,26.25", "N,10,1", "Max,2.5,26.25"])
def test_a_real_row_with_the_name_of_a_summary_is_kept(read, last):
    assert len(read(GRADES + last).table.rows) == 5


def test_a_total_that_does_not_add_up_is_asked_about(read):
    with pytest.raises(DataError, match=r'row 5: "Total" names a total.*`totals: skip`'):
        read(GRADES + "Total,7,3")
    assert [len(read(None, data={"totals": way}).table.rows) for way in ("skip", "keep")] == [4, 5]


def test_a_total_is_proven_by_a_column_that_is_not_in_use(read):
    assert len(read("z,y,x,cost\na,1,2,50\nb,2,3,60\nc,4,1,70\nTotal,2.2,2.1,180\n").table.rows) == 3


def test_total_as_a_level_is_data_only_where_the_config_uses_it(read):
    contents = "sex,y,x\n" + "".join(f"Men,{k},1\nWomen,30,2\nTotal,{k + 30},3\n" for k in range(4))
    assert len(read(contents).table.rows) == 8
    assert len(read(contents, {"formula": "y ~ x", "where": 'sex == "Total"'}).table.rows) == 12


def sales(names, closing=""):
    rows = [(name, 31 + 7 * k % 23, 100.5 + 13 * k % 47) for k, name in enumerate(names)]
    total = f"Total,{sum(row[1] for row in rows)},{sum(row[2] for row in rows)}\n"
    return "".join("{},{},{}\n".format(*row) for row in rows), total + closing


@pytest.mark.parametrize("totals", [None, "skip"])
@pytest.mark.parametrize("names", ["a,b,c,Colgate Total,Max", "a,Colgate Total,b,c,N", "Colgate Total,a,b,Min,All"])
def test_a_total_takes_no_record_with_it(read, names, totals):
    table = read("id,y,x\n" + "".join(sales(names.split(","))), data={"totals": totals}, label="id").table
    assert len(table.rows) == 5 - (totals == "skip" and names.endswith("All"))


def test_subtotals_are_told_from_products_of_that_name(read):
    groups = [sales(["a", "Colgate Total", "b", "Total Care", "c"][:size]) for size in (3, 5, 4)]
    contents = "".join(f"{rows}Aisle {k} {total}" for k, (rows, total) in enumerate(groups))
    assert len(read("id,y,x\n" + contents).table.rows) == 12


def test_a_closing_statistic_goes_if_its_numbers_bear_it_out(read):
    assert len(read(GRADES + "Max,4,45\nMean,2.5,26.25\n").table.rows) == 4
    assert len(read(GRADES + "Max,5,20\nMean,3,25\n").table.rows) == 5


def test_a_doubling_dose_is_no_total(read):
    assert len(read("y,x\n" + "".join(f"{3 * 2**k},{2**k}\n" for k in range(20))).table.rows) == 20


@pytest.mark.parametrize(("first", "rest"), [(11, [1, 2, 1, 3, 1, 1, 2]), (0.5, [0.2, 0.1, 0.08, 0.07, 0.03, 0.02])])
def test_a_count_or_share_that_is_half_of_all_by_chance_is_no_total(read, first, rest):
    rows = "".join(f"s{k},{y},{y * 100}\n" for k, y in enumerate([first, *rest]))
    assert read("id,y,x\n" + rows).table.values["y"].values.tolist() == [first, *rest]


RECORDS = "a,1,2\nb,2,3\nc,3,5\n"


@pytest.mark.parametrize("first", ["Ohio,,lost", ",,1O", ",<0.5,<0.1", "Ohio,withheld,withheld", "b,lost,late"])
def test_a_first_row_with_stray_text_is_not_taken_for_units(read, first):
    with pytest.raises(DataError, match=r"row 1: .* is not a number"):
        read(f"id,y,x\n{first}\n{RECORDS}")


def test_a_first_row_of_missing_marks_keeps_its_number(read):
    table = read(f"id,y,x\nOhio,(D),(S)\n{RECORDS}", data={"missing": ["(D)", "(S)"]}, label="id").table
    assert table.keys["id"].text(0) == "Ohio" and len(table.rows) == 4


@pytest.mark.parametrize(
    "units", ["Unit,kg,kg", "name,%,%", "name,kg,cm", ",%,#", ",[kg],", ",,$", ",days,", "Unit,,kg"]
)
def test_a_row_of_units_is_skipped(read, units):
    assert read(f"id,y,x\n{units}\n{RECORDS}").table.values["x"].values.tolist() == [2, 3, 5]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_last_record_whose_label_reads_like_a_note_is_kept(read, gap):
    assert len(read(f"id,y,x,z\na,1,2,3\n{gap}Store: North,4,5,\n").table.rows) == 2


def test_very_long_lines(read):
    header = "y,x," + ",".join(f"gene_{k}" for k in range(20_000))
    assert read(header + ("\n1,2" + ",0.123456" * 20_000) * 3).table.values["x"].values.tolist() == [2, 2, 2]


def test_a_fault_far_down_a_long_file_is_found(read):
    with pytest.raises(DataError, match='"x", row 600001: "see note"'):
        read("y,x\n" + "1.25,2.5\n" * 600_000 + "1,see note\n")


def test_a_csv_is_read_without_pandas(tmp_path, clean):
    (tmp_path / "d.csv").write_text(SAVED["dollars"](clean) + ",,,,\n", encoding="utf-8")
    config = {"data": "d.csv", "label": "shop", "models": [{"formula": "sales ~ .", "order": "day"}]}
    script = (
        f"import sys; from reportgen.config.load import load_config; config = load_config({config});"
        "assert 'numpy' not in sys.modules; from reportgen.analysis.inputs import load_inputs; load_inputs(config);"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)

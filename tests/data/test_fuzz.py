import csv
import io
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.core.errors import DataError, ReportgenError

quick = settings(
    max_examples=250,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PIECES = [
    *',;\t|" \n\r.-%$()0123456789eEyxé\0',
    "\r\n",
    "NA",
    "1,234",
    "2024-01-31",
    "13/1/24",
    "Jan",
    "Total",
    "sep=",
    "9" * 30,
]
scraps = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def written(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def only_our_errors(read, contents, formula):
    with suppress(ReportgenError):
        try:
            table = read(contents, formula).table
        except DataError as error:
            assert error.__cause__ is None  # it is kept only for a library's failure, which says little
            raise
        assert all(len(column.values) == len(table.rows) for column in table.values.values())


@quick
@given(st.sampled_from(["", "y,x\n", "y;x\n1;2\n", "x y\n"]), st.lists(scraps, max_size=6).map("".join))
def test_any_text(read, start, rest):
    only_our_errors(read, start + rest, "y ~ .")


@quick
@given(st.lists(scraps, min_size=1, max_size=4), st.sampled_from(["y ~ x", "y ~ C(x)"]))
def test_any_cells(read, cells, formula):
    only_our_errors(read, written([["y", "x"], *enumerate(cells)]), formula)


@quick
@given(
    st.binary(max_size=40), st.sampled_from([b"", b"PK\x03\x04", b"PAR1", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"[", b"{"])
)
def test_any_bytes(read, rest, magic):
    for name in ("d.csv", "d.jsonl", "d.dta"):
        with suppress(ReportgenError):
            assert len(read(magic + rest, name=name).table.rows)


@quick
@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5),
    st.integers(0, 4),
    st.sampled_from([("", "."), (",", "."), (" ", ","), ("", ","), (".", ","), ("'", ".")]),
    st.sampled_from(",;\t"),
)
def test_numbers_come_back_right_or_are_asked_about(read, values, decimals, marks, delimiter):
    cells = [f"{value:,.{decimals}f}".translate({44: marks[0], 46: marks[1]}) for value in values]
    contents = written([["y", "x"], *enumerate(cells)], delimiter)
    expected = [float(f"{value:.{decimals}f}") for value in values]
    assert read(contents, data={"decimal": marks[1]}).table.values["x"].values.tolist() == expected
    if marks[0] == "." and not decimals and delimiter != ";":
        return  # 1.234 with no sign of decimal commas is an ordinary number
    try:
        assert read(contents).table.values["x"].values.tolist() == expected
    except DataError as error:
        assert "two readings" in str(error) and decimals in (0, 3)

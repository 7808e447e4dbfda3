import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.formats.png.ticks import ticks
from reportgen.report.charts.chart import Axis


def days(text):
    return np.datetime64(text, "s").astype(float) / 86400


@pytest.mark.parametrize(
    ("kind", "low", "high", "labels", "note"),
    [
        ("number", -0.25, 0.45, ["−0.2", "0.0", "0.2", "0.4"], ""),
        ("number", 1988, 2021, ["1990", "2000", "2010", "2020"], ""),
        ("number", 0, 31_000, ["0", "10,000", "20,000", "30,000"], ""),
        ("number", 0, 7e6, ["0", "2", "4", "6"], ", millions"),
        ("number", 0, 7e-9, ["0", "2", "4", "6"], ", ×10⁻⁹"),
        ("count", -0.05, 1.05, ["0", "1"], ""),
        ("log", -1.1, 3.2, ["0.1", "1", "10", "100", "1,000"], ", log scale"),
        ("date", days("2019-06-01"), days("2023-02-01"), ["2020", "2021", "2022", "2023"], ""),
        ("date", days("2023-12-10"), days("2024-03-05"), ["Jan 2024", "Feb 2024", "Mar 2024"], ""),
        ("date", days("2024-01-03"), days("2024-01-25"), ["8 Jan", "15 Jan", "22 Jan"], ", 2024"),
        ("date", days("1969-05-02T08:30"), days("1969-05-02T11:10"), ["09:00", "10:00", "11:00"], ", 2 May 1969"),
    ],
)
def test_labels(kind, low, high, labels, note):
    found = ticks(Axis("", kind), low, high, 5)
    assert (found.labels, found.note) == (labels, note)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(-200, 200), st.floats(-1e4, 1e4), st.integers(2, 8))
def test_each_label_reads_as_its_ticks_value(power, offset, most):
    low, high = offset * 10.0**power, (offset + 1.7) * 10.0**power
    found = ticks(Axis(""), low, high, most)
    read = np.array([float(label.replace(",", "").replace("−", "-")) for label in found.labels])
    exponent = found.note.removeprefix(", ×10").translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
    unit = 10.0 ** int({"": 0, ", millions": 6, ", billions": 9}.get(found.note, exponent))
    assert len(set(found.labels)) == len(found.at) >= 2
    assert read * unit == pytest.approx(found.at, rel=1e-9, abs=0)

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.report.cells import as_typed, cell, p_value, places, share, significant


@pytest.mark.parametrize(
    ("estimate", "se", "shown"),
    [
        (41.2345, 3.07, "41.2"),
        (-0.0012345, 0.00031, "−0.00123"),
        (1234567.0, 4321.0, "1,234,600"),
        (2.0, 3e-16, "2.0000000"),
        (3.14159, math.nan, "3.142"),
        (1.2345e-15, 2e-17, "1.235e−15"),
        (math.nan, math.nan, "–"),
    ],
)
def test_digits_follow_the_uncertainty(estimate, se, shown):
    assert cell(estimate, places(estimate, se)) == shown


@settings(derandomize=True, max_examples=300)
@given(st.floats(-1e200, 1e200).filter(lambda value: abs(value) > 1e-200))
def test_any_number_is_short_and_reads_back(value):
    text = significant(value)
    assert len(text) <= 13
    assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(value, rel=0.006)


def test_a_value_is_shown_as_typed_unless_it_is_long():
    assert [as_typed(text) for text in ("007", "4957.8", "12345678901")] == ["007", "4957.8", "12345678901"]
    assert as_typed("-0.445828153011232") == "−0.445828" and len(as_typed("東" * 200)) == 60


def test_no_probability_or_share_is_rounded_to_certainty():
    assert [p_value(p) for p in (0.0, 0.00096, 0.04, math.nan)] == ["< 0.001", "< 0.001", "0.040", "–"]
    assert [share(part) for part in (0.001, 0.62, 0.9999, 1)] == ["under 1%", "62%", "over 99%", "100%"]

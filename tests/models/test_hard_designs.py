"""Ill-conditioned, aliased and contaminated designs."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from statsmodels import datasets

import reportgen


def powers(degree):
    return "y ~ x + " + " + ".join(f"I(x^{k})" for k in range(2, degree + 1))


def exact_least_squares(x, y):
    """The normal equations in rational arithmetic."""
    x, y = (np.vectorize(Fraction, otypes=[object])(each) for each in (x, y))
    system = np.column_stack([x.T @ x, x.T @ y])
    for k in range(len(system)):
        pivot = system[k] / system[k, k]
        system = system - np.outer(system[:, k], pivot)
        system[k] = pivot
    return system[:, -1].astype(float)


def test_longley_has_nists_certified_values():
    frame = datasets.longley.load_pandas().data
    table = reportgen.diagnose("TOTEMP ~ GNPDEFL + GNP + UNEMP + ARMED + POP + YEAR", frame).coefficients
    certified = [-3482258.63459582, 15.0618722713733, -0.0358191792925910, -2.02022980381683]
    certified += [-1.03322686717359, -0.0511041056535807, 1829.15146461355]
    assert list(table.estimate) == pytest.approx(certified, rel=1e-11)
    assert table.se[0] == pytest.approx(890420.383607373, rel=1e-10)


def test_nists_wampler1_is_exact_and_called_so():
    x = np.arange(21.0)
    result = reportgen.diagnose(powers(5), pd.DataFrame({"x": x, "y": np.vander(x, 6).sum(axis=1)}))
    assert list(result.coefficients.estimate) == pytest.approx([1] * 6, rel=1e-10)
    assert result.to_dict()["checks"]["outliers"]["verdict"] == "skipped"


def test_a_tenth_degree_polynomial_keeps_every_term_to_seven_digits():
    rng = np.random.default_rng(0)
    x = rng.integers(-72, -24, 82) / 8  # so that its powers are exact in floating point
    y = np.tanh(x + 6) + rng.normal(0, 0.01, 82)
    expected = exact_least_squares(np.vander(x, 11, increasing=True), y)
    found = reportgen.diagnose(powers(10), pd.DataFrame({"x": x, "y": y})).coefficients.estimate
    assert list(found) == pytest.approx(expected, rel=1e-7)


def test_splines_with_almost_no_rows_under_them_keep_their_leverages_true():
    rng = np.random.default_rng(0)
    group = rng.integers(8, size=600)
    x = rng.lognormal(0.6 * group, 0.25)
    result = reportgen.diagnose("y ~ bs(x, df=8) * C(g)", pd.DataFrame({"x": x, "g": group, "y": rng.normal(size=600)}))
    rows, rank = result.rows, result.coefficients.estimate.notna().sum()
    assert rows.leverage.sum() == pytest.approx(rank, rel=1e-9) and rows.leverage.max() <= 1 + 1e-9
    assert rows.residual.groupby(group).mean().abs().max() < 1e-4


def test_the_later_of_aliased_terms_is_kept_as_null_and_the_dependence_written_out():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=["a", "b", "c", "y"])
    frame["total"] = frame.a + 2 * frame.b
    full, reduced = (reportgen.diagnose(f, frame).to_dict() for f in ("y ~ a + b + total + c", "y ~ a + b + c"))
    assert full["coefficients"].pop(3) == {"term": "total"} | dict.fromkeys(["estimate", "se", "t", "p", "low", "high"])
    assert full["coefficients"] == [pytest.approx(each) for each in reduced["coefficients"]]
    assert "total = a + 2 × b" in full["checks"]["collinearity"]["summary"]


@pytest.mark.parametrize("method", ["mm", "ransac"])
@pytest.mark.parametrize("seed", range(5))
def test_resistant_fits_ignore_a_remote_third(method, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(150, 3))
    y = x.sum(axis=1) + rng.normal(0, 0.3, 150)
    x[:50], y[:50] = rng.normal(6, 0.3, (50, 3)), rng.normal(-10, 0.3, 50)
    table = reportgen.diagnose("y ~ .", pd.DataFrame(x, columns=list("abc")).assign(y=y), method=method).coefficients
    assert list(table.estimate) == pytest.approx([0, 1, 1, 1], abs=0.15)
    assert table.se.isna().all() if method == "ransac" else table.se.between(0.015, 0.07).all()

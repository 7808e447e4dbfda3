"""The search's quick refit, with a fault allowed for, equals the real fit of the model that allows for it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from reportgen.analysis.inputs import frame_input
from reportgen.diagnosis.sampling import working_problems
from reportgen.diagnosis.score import Scorer
from reportgen.faults.curve.bend import Bend
from reportgen.faults.dependence.serial import Serial
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.scale.rescale import Rescale
from reportgen.faults.spread.spread import Spread
from reportgen.formula.prepare import prepare
from reportgen.models.fitting import fit_model

N = 400


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 9, N), "z": rng.normal(size=N), "g": rng.choice(list("abc"), N)})
    noise = lfilter([1], [1, -0.5], rng.normal(size=N)) * np.exp(0.1 * frame.x)
    return frame.assign(y=40 + 0.3 * frame.x**2 + frame.z + noise, w=rng.uniform(0.5, 2, N), t=np.arange(N))


def real(formula, frame, **keys):
    model = frame_input(formula, frame, **keys)
    return fit_model(prepare(model.spec, model.table, model.names))


def quick(frame, *faults, **keys):
    fit = real("y ~ x + z + g", frame, **keys)
    return Scorer(working_problems(fit)[0], []).refit(frozenset(faults))


def in_file_order(refit, values):
    return values[refit.working.place_of(np.arange(N))]


def t_of_z(fit):
    return fit.beta[2] / fit.standard_error(np.eye(len(fit.beta))[[2]])[0]


@pytest.mark.parametrize("keys", [{}, {"weights": "w"}])
@pytest.mark.parametrize(
    ("bend", "terms"),
    [
        (Bend("square", ("x",)), "I(x^2)"),
        (Bend("cubic", ("x",)), "I(x^2) + I(x^3)"),
        (Bend("log", ("x",)), "log(x)"),
        (Bend("step", ("x",), at=4.0), "I(x > 4)"),
        (Bend("interaction", ("x", "g")), "x:g"),
    ],
)
def test_added_columns_with_rows_left_out(frame, bend, terms, keys):
    refit = quick(frame, bend, BadRows((3, 77)), **keys)
    rows = refit.working.in_sample(refit.bad_rows) + 1
    fit = real(f"y ~ x + z + g + {terms}", frame, omit=rows.tolist(), **keys)
    assert np.delete(in_file_order(refit, refit.expected), rows - 1) == pytest.approx(fit.fitted)
    assert (refit.sigma, refit.df, refit.t[2]) == pytest.approx((fit.sigma, fit.df_resid, t_of_z(fit)))


@pytest.mark.parametrize(
    ("scale", "formula"),
    [(Rescale(0, logged=("x",)), "log(y) ~ log(x) + z + g"), (Rescale(0.5), "sqrt(y) ~ x + z + g")],
)
def test_another_scale(frame, scale, formula):
    refit, fit = quick(frame, scale), real(formula, frame)
    assert in_file_order(refit, refit.expected) == pytest.approx(fit.sample.undo(fit.fitted))
    assert refit.t[2] == pytest.approx(t_of_z(fit))


def test_a_spread_is_a_set_of_weights(frame):
    refit = quick(frame, Bend("square", ("x",)), Spread("linear", "x"))
    spread = in_file_order(refit, refit.spread)
    fit = real("y ~ x + z + g + I(x^2)", frame.assign(w=spread**-2), weights="w")
    assert in_file_order(refit, refit.expected) == pytest.approx(fit.fitted)
    assert np.polyfit(frame.x, np.log(spread), 1)[0] == pytest.approx(0.1, abs=0.03)


def test_serial_errors_come_near_generalised_least_squares(frame):
    refit = quick(frame, Bend("square", ("x",)), Serial(), order="t")
    fit = real("y ~ x + z + g + I(x^2)", frame, order="t", method="gls")
    assert (refit.beta[2], refit.t[2]) == pytest.approx((fit.beta[2], t_of_z(fit)), rel=0.01)

"""What must hold for every method of fitting a line, on a model of each kind of fault."""

import json
import pkgutil

import numpy as np
import pytest

import reportgen
from benchmarks.calibration.run import models
from reportgen.models import methods

METHODS = [module.name for module in pkgutil.iter_modules(methods.__path__) if module.name != "firth"]
FAMILY_OF_CHECK = {
    "linearity": "kink",
    "outliers": "missing_value_codes",
    "influence": "remote_cluster",
    "homoscedasticity": "shrinking_spread",
    "independence": "serial",
    "normality": "left_skew",
    "collinearity": "parts_and_their_total",
}
each_method = pytest.mark.parametrize("method", METHODS)
each_fault = pytest.mark.parametrize("check", FAMILY_OF_CHECK)


def diagnosed(check, method, change=lambda frame: frame):
    model = next(models(FAMILY_OF_CHECK[check], 1, seed=3))
    frame = change(model.frame.assign(t=np.arange(len(model.frame))))
    return reportgen.diagnose(model.formula, frame, **model.keys | {"method": method, "order": "t"}).to_dict()


def estimable(result):
    return [each for each in result["coefficients"] if each["estimate"] is not None]


def slopes(result):
    return np.array([each["estimate"] for each in estimable(result)[1:]])


def test_each_check_has_a_model_that_fails_it():
    assert FAMILY_OF_CHECK.keys() == diagnosed("linearity", "ols")["checks"].keys()
    assert all(check in diagnosed(check, "ols")["causes"] for check in FAMILY_OF_CHECK)


@each_method
@each_fault
def test_the_result_is_whole_and_agrees_with_itself(check, method):
    result = diagnosed(check, method)
    json.dumps(result, allow_nan=False)
    verdicts = [result["checks"][name]["verdict"] for name in result["causes"]]
    assert result["verdict"] == next((each for each in ("fail", "warn") if each in verdicts), "pass")
    assert all(each["summary"].endswith(".") for each in result["checks"].values())
    assert all(each["explained_by"] in (None, *result["causes"]) for each in result["checks"].values())
    ranges = [(each["low"], each["estimate"], each["high"]) for each in estimable(result)]
    assert all(low < middle < high if method != "ransac" else low is None for low, middle, high in ranges)


@each_method
@each_fault
def test_units_and_the_order_of_the_file_change_nothing(check, method):
    before = diagnosed(check, method)
    after = diagnosed(check, method, lambda frame: frame.assign(y=1000 * frame.y).iloc[::-1])
    assert slopes(after) == pytest.approx(1000 * slopes(before), rel=1e-3)
    assert after["causes"] == before["causes"]

import json
from io import BytesIO

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from reportgen.formats.csv import rows_csv
from reportgen.formats.json.encoding import model_json, report_json


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def test_json_is_strict_and_at_full_precision(build, shops):
    built = build(shops.assign(twice=2 * shops.spend), [{"formula": "sound ~ spend + twice"}])
    [result] = built.results
    [model] = json.loads(report_json(built.holding((), {}), [model_json(result)]), parse_constant=refuse)["models"]
    assert model["coefficients"][1]["estimate"] == result.analysis.coefficients[1].estimate
    assert model["coefficients"][2] == {"term": "twice"} | dict.fromkeys(("estimate", "se", "t", "p", "low", "high"))


def test_a_failed_model_has_every_key(many):
    fitted, failed = (json.loads(model_json(many.results[k])) for k in (0, -1))
    assert failed["verdict"] == "error" and failed["error"]
    assert failed.keys() == fitted.keys()
    for key in ("rows", "fit", "checks"):
        assert failed[key].keys() == fitted[key].keys()


def test_rows_equal_statsmodels_and_labels_stay_text(build, shops):
    labels = ["=1+1", "+1", "-x", "@SUM(A1)", 'say "a, b"', "007", "", "Zoë"]
    frame = shops.assign(shop=labels + list(shops.shop[8:]))
    [result] = build(frame, [{"formula": "fan ~ spend"}], label="shop").results
    rows = pd.read_csv(BytesIO(rows_csv(result.analysis.observations)), dtype={"label": str}, keep_default_na=False)
    assert list(rows.label[:8]) == ["'=1+1", "'+1", "'-x", "'@SUM(A1)", 'say "a, b"', "007", "", "Zoë"]
    assert list(rows.row) == list(range(1, 151))
    influence = smf.ols("fan ~ spend", frame).fit().get_influence()
    np.testing.assert_allclose(rows.studentized, influence.resid_studentized_external, rtol=1e-8)
    np.testing.assert_allclose(rows.cooks_distance, influence.cooks_distance[0], rtol=1e-8)

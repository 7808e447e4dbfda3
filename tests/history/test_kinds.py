"""Every kind of model, through a stored history."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


def rows(seed, slope):
    rng, n = np.random.default_rng(seed), 900
    frame = pd.DataFrame({"x": rng.uniform(0, 4, n), "shop": np.arange(n) % 30, "tries": 6})
    link = slope * frame.x - 0.5
    return frame.assign(
        won=rng.binomial(1, expit(link)),
        hits=rng.binomial(6, expit(link)),
        calls=rng.poisson(np.exp(link)),
        spent=rng.gamma(5, np.exp(link)),
        y=link + np.sin(frame.shop) + rng.normal(size=n),
    )


@pytest.mark.parametrize("focus", [[], ["x"]])
@pytest.mark.parametrize(
    "model",
    [
        {"formula": "won ~ x", "family": "binomial"},
        {"formula": "won ~ x", "family": "binomial", "method": "firth"},
        {"formula": "hits ~ x", "family": "quasibinomial", "trials": "tries"},
        {"formula": "calls ~ x", "family": "poisson"},
        {"formula": "calls ~ x", "family": "negative_binomial"},
        {"formula": "spent ~ x", "family": "gamma"},
        {"formula": "calls ~ x | shop", "family": "poisson"},
        {"formula": "y ~ x | shop"},
        {"formula": "y ~ x + (1 | shop)"},
    ],
    ids=lambda model: " ".join(model.values()),
)
def test_fresh_rows_are_no_news_and_a_new_slope_is(project, model, focus):
    def told(seed, slope):
        done = project.run(rows(seed, slope), models=[model | {"focus": focus}], history="history")
        assert done.status == 0, done.failures
        return {change["kind"]: change["summary"] for change in done.to_dict()["models"][0]["changes"]}

    kind = "answer" if focus else "coefficient"
    first, second, third = told(1, 0.3), told(2, 0.3), told(3, 0.9)
    assert not first and kind not in second and "rose from" in third[kind]
    assert ("percentage points" in third[kind]) == (
        bool(focus) and model.get("family") in ("binomial", "quasibinomial")
    )

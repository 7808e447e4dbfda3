"""Keys that do not go with a model's method are refused before anything is fitted."""

import pandas as pd
import pytest

import reportgen


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "gls"}, "needs `order`"),
        ({"components": 2}, "only with `method: pcr`"),
        ({"method": "ransac", "errors": "HC3"}, "no standard errors"),
    ],
)
def test_keys_that_do_not_go_together(keys, message):
    with pytest.raises(reportgen.ConfigError, match=message):
        reportgen.diagnose("y ~ x", pd.DataFrame({"x": [1, 2, 3, 4], "y": [2, 1, 4, 4]}), **keys)

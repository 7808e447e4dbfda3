"""Ranges hold the truth where the plain formulas do not, and are absent where none can be had."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels import datasets

import reportgen
from reportgen.analysis.inputs import frame_input
from reportgen.formula.prepare import prepare
from reportgen.models.fitting import fit_model
from reportgen.models.summary import coefficients

FIRMS = datasets.grunfeld.load_pandas().data


def table(formula, frame, **keys):
    model = frame_input(formula, pd.DataFrame(frame), **keys)
    return {each.term: each for each in coefficients(fit_model(prepare(model.spec, model.table, model.names)))}


def coverage(draw, formula="y ~ x", truth=1.0, **keys):
    found = [table(formula, draw(np.random.default_rng(seed)), **keys)["x"] for seed in range(200)]
    return np.mean([each.low <= truth <= each.high for each in found])


def test_a_robust_fits_sandwich_is_rs():
    # sandwich::sandwich(MASS::rlm(foodexp ~ income, acc = 1e-12, maxit = 500))
    found = table("foodexp ~ income", datasets.engel.load_pandas().data, method="huber", errors="HC0")
    assert [each.se for each in found.values()] == pytest.approx([25.80724551, 0.03251762363], rel=1e-5)


@pytest.mark.parametrize("method", ["huber", "mm"])
def test_a_robust_fits_robust_errors_cover_under_a_fan(method):
    def fan(rng):
        x = rng.normal(size=300)
        return {"x": x, "y": x + rng.normal(0, 0.2 + abs(x))}

    assert coverage(fan, method=method, errors="HC3") >= 0.9


def test_the_cluster_jackknife_is_rs():
    # sandwich::vcovJK(m, cluster = ~firm, center = "estimate")
    found = table("invest ~ value + capital", FIRMS, cluster="firm")
    assert [each.se for each in found.values()] == pytest.approx([30.99519341, 0.01667870095, 0.1465018424], rel=1e-7)


def test_the_jackknifes_degrees_of_freedom_are_satterthwaites():
    x, firm = np.column_stack([np.ones(len(FIRMS)), FIRMS.value, FIRMS.capital]), FIRMS.firm.to_numpy()
    moves = []
    for name in np.unique(firm):  # each move of the last coefficient, as a function of the response
        without = np.zeros(len(x))
        without[firm != name] = np.linalg.pinv(x[firm != name])[2]
        moves.append(without - np.linalg.pinv(x)[2])
    products = np.array(moves) @ np.array(moves).T
    found = table("invest ~ value + capital", FIRMS, cluster="firm")["capital"]
    df = np.trace(products) ** 2 / np.sum(products**2)
    assert (found.high - found.estimate) / found.se == pytest.approx(stats.t.ppf(0.975, df))


def offices(rng, clusters, treated):
    office = np.arange(12 * clusters) // 12
    x = 1.0 * (office < treated)
    return {"x": x, "office": office, "y": x + rng.normal(size=clusters)[office] + rng.normal(size=len(x))}


@pytest.mark.parametrize(("clusters", "treated"), [(4, 2), (30, 2), (30, 4)])
def test_ranges_cover_however_few_the_clusters(clusters, treated):
    assert coverage(lambda rng: offices(rng, clusters, treated), cluster="office") >= 0.92


def test_many_clusters_keep_the_plain_formula():
    frame = offices(np.random.default_rng(0), 400, 200)
    assert table("y ~ x", frame, cluster="office") == table("y ~ x", frame, cluster="office", errors="cluster")


@pytest.mark.parametrize("errors", [None, "cluster"])
def test_what_rests_on_one_cluster_has_no_error_and_says_why(errors):
    frame = pd.DataFrame(offices(np.random.default_rng(0), 20, 1)).assign(z=lambda d: np.sin(d.index))
    result = reportgen.diagnose("y ~ x + z", frame, cluster="office", errors=errors).to_dict()
    assert [each["se"] is None for each in result["coefficients"]] == [False, True, False]
    assert "no range for x" in " ".join(result["notes"])


def test_hac_sums_the_rows_of_each_time():
    # sandwich::vcovPL(m, cluster = ~firm, order.by = ~year, lag = 3, adjust = FALSE), times 20 / 19 for the 20 years
    found = table("invest ~ value + capital", FIRMS.sample(frac=1, random_state=0), order="year", errors="HAC", lags=3)
    assert [each.se * (19 / 20) ** 0.5 for each in found.values()] == pytest.approx(
        [10.88921277, 0.01254380068, 0.04975922374], rel=1e-7
    )


def test_gls_asks_for_the_cluster_where_rows_share_a_time():
    with pytest.raises(reportgen.ModelError, match="`cluster`"):
        table("invest ~ value", FIRMS, order="year", method="gls")


@pytest.mark.parametrize("noise", [0.05, 0.2])
def test_principal_components_ranges_allow_for_their_bias(noise):
    def twins(rng):
        x = rng.normal(size=100)
        return {"x": x, "twin": x + rng.normal(0, noise, 100), "y": 2 * x + rng.normal(size=100)}

    assert coverage(twins, "y ~ x + twin", truth=2, method="pcr") >= 0.93

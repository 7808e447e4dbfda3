"""Steps for errors that move together."""

import math

from reportgen.checks.finding import Case, Finding
from reportgen.faults.correlation import echo
from reportgen.faults.kinds import Serial
from reportgen.faults.noise import autocorrelation
from reportgen.fit.clusters import many_clusters
from reportgen.fit.covariance import default_lags
from reportgen.fit.sequence import timeline
from reportgen.remedies.step import Step

# Above this correlation least squares wastes much of the data and HAC errors run small, so GLS comes first.
STRONG = 0.5


def steps(case: Case, finding: Finding) -> list[Step]:
    spec, found = case.spec, []
    if spec.cluster and spec.method != "ransac":
        assert case.fit.sample.cluster is not None
        plain = many_clusters(case.fit.sample.cluster.values, case.fit.leverage)
        words = f"use standard errors that allow for links within each {case.names.prose(spec.cluster)}"
        found.append(Step("cluster", words, {"errors": "cluster" if plain else "cluster_jackknife"}))
    refit = case.searched.refit(frozenset())
    if refit.noise.time is None:
        return found
    rho = min(abs(autocorrelation(refit.errors, refit.noise.time, 1)[0]), 0.9)
    if not spec.cluster and spec.method != "ransac":
        words = "use standard errors that allow for linked errors (HAC)"
        found.append(Step("HAC", words, {"order": spec.order, "errors": "HAC", "lags": _lags(case, rho)}))
    if Serial() in finding.faults and spec.method == "ols":
        first = not spec.cluster and rho >= STRONG
        step = Step(
            "gls", "use a fit that allows for errors carrying over (GLS)", {"order": spec.order, "method": "gls"}
        )
        found.insert(0 if first else len(found), step)
    return found


def _lags(case: Case, rho: float) -> int:
    """Andrews's (1991) rule for Bartlett weights, and twice the lag of any echo."""
    n, (echo_lag, _) = 1 + int((~timeline(case.fit.sample).tied).sum()), echo(case.refit) or (0, 0.0)
    andrews = 1.1447 * math.cbrt(n * (2 * rho / (1 - rho**2)) ** 2)
    return max(min(max(round(andrews), default_lags(n), 2 * echo_lag), n // 4, 10_000), 1)

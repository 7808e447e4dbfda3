"""Steps for errors that move together."""

import math

from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet
from reportgen.diagnosis.step import Step
from reportgen.faults.dependence.serial import Serial, echo
from reportgen.models.clusters import many_clusters
from reportgen.models.covariance import default_lags
from reportgen.models.sequence import autocorrelation, timeline

# Above this correlation least squares wastes much of the data and HAC errors run small, so GLS comes first.
STRONG = 0.5


def steps(evidence: Evidence, faults: FaultSet) -> list[Step]:
    spec, found = evidence.spec, []
    if spec.cluster and evidence.fit.method.has_errors:
        assert evidence.fit.sample.cluster is not None
        plain = many_clusters(evidence.fit.sample.cluster.values, evidence.fit.leverage)
        words = f"use standard errors that allow for links within each {evidence.names.prose(spec.cluster)}"
        found.append(Step("cluster", words, {"errors": "cluster" if plain else "cluster_jackknife"}))
    refit = evidence.searched.refit(frozenset())
    if refit.noise.time is None:
        return found
    rho = min(abs(autocorrelation(refit.errors, refit.noise.time, 1).size), 0.9)
    if not spec.cluster and evidence.fit.method.has_errors:
        words = "use standard errors that allow for linked errors (HAC)"
        found.append(Step("HAC", words, {"order": spec.order, "errors": "HAC", "lags": _lags(evidence, rho)}))
    if Serial() in faults and evidence.fit.method.plain:
        first = not spec.cluster and rho >= STRONG
        step = Step(
            "gls", "use a fit that allows for errors carrying over (GLS)", {"order": spec.order, "method": "gls"}
        )
        found.insert(0 if first else len(found), step)
    return found


def _lags(evidence: Evidence, rho: float) -> int:
    """Andrews's (1991) rule for Bartlett weights, and twice the lag of any echo."""
    n, (echo_lag, _) = 1 + int((~timeline(evidence.fit.sample).tied).sum()), echo(evidence.refit) or (0, 0.0)
    andrews = 1.1447 * math.cbrt(n * (2 * rho / (1 - rho**2)) ** 2)
    return max(min(max(round(andrews), default_lags(n), 2 * echo_lag), n // 4, 10_000), 1)

"""Errors that share a part within each cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import count, number
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, LinkedErrors
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.refit import Refit
from reportgen.results.checks import Check

CLUSTER_LEVEL = 0.007  # one-sided, like that of serial correlation
DESIGN_EFFECT = 1.5  # variances are this many times too small for a predictor that is constant within clusters
FEWEST_CLUSTERS = 3  # to tell a common part from the predictors' effects


@dataclass(frozen=True)
class Clustered(LinkedErrors):
    stage = 5  # its part is estimated from errors that are already decorrelated

    @property
    def checks(self) -> tuple[str, ...]:
        return ("independence",)

    def estimated(self, noise: Noise, errors: Floats, faults: FaultSet) -> Noise:
        assert noise.clusters is not None
        errors, (common, sizes) = noise.decorrelated(errors), noise.common_part()
        sums, sizes = np.bincount(noise.clusters, errors * common)[sizes > 0], sizes[sizes > 0]
        between = np.sum(sums**2 / sizes)
        within = (errors @ errors - between) / max(len(errors) - len(sizes), 1)
        shared = np.clip((between / within - len(sizes)) / sizes.sum(), 0, 1e4) if within > 0 else 0
        return replace(noise, shared=float(shared))


def within_cluster_correlation(refit: Refit) -> float:
    return refit.noise.shared / (1 + refit.noise.shared)


def design_effect(refit: Refit) -> float:
    assert refit.noise.clusters is not None
    sizes = np.bincount(refit.noise.clusters)
    return 1 + (float(sizes @ sizes / sizes.sum()) - 1) * within_cluster_correlation(refit)


def cluster_findings(evidence: Evidence, *, handled: bool) -> Iterator[Finding]:
    if Clustered() in evidence.fault_set and (column := evidence.spec.cluster):
        name, refit = evidence.names.prose(column), evidence.refit
        worth = count(round(len(refit.errors) / design_effect(refit)), "independent row")
        check = Check(
            "pass" if handled else "warn",
            f"Errors are shared within each {name}",
            f"Rows of the same {name} miss in the same direction (a correlation of "
            f"{number(within_cluster_correlation(refit), 2)}), so the data can be worth as little as {worth}.",
            pattern="clustered",
            variables=(column,),
        )
        yield Finding("independence", check, frozenset([Clustered()]))

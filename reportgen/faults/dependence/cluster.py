"""Errors that share a part within each cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import count, number
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, LinkedErrors
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.working import Working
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

    def estimated(self, noise: Noise, errors: Floats, faults: FaultSet, working: Working, kept: Mask | slice) -> Noise:
        return noise if noise.absorbed else noise.with_shared_part(errors)


def within_cluster_correlation(refit: Refit) -> float:
    return refit.noise.shared / (1 + refit.noise.shared)


def cluster_findings(evidence: Evidence, *, handled: bool) -> Iterator[Finding]:
    if Clustered() in evidence.fault_set and (column := evidence.spec.cluster):
        name, refit = evidence.names.prose(column), evidence.refit
        worth = count(round(len(refit.errors) / refit.noise.design_effect()), "independent row")
        check = Check(
            "pass" if handled else "warn",
            f"Errors are shared within each {name}",
            f"Rows of the same {name} miss in the same direction (a correlation of "
            f"{number(within_cluster_correlation(refit), 2)}), so the data can count for as few as {worth}.",
            pattern="clustered",
            variables=(column,),
        )
        yield Finding("independence", check, frozenset([Clustered()]))

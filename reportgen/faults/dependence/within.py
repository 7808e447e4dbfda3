"""Errors that move together within an absorbed level, in whatever order its rows come."""

import math

import numpy as np
from scipy import special

from reportgen.core.wording import times
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.step import clustered_errors
from reportgen.faults.dependence.cluster import CLUSTER_LEVEL, DESIGN_EFFECT
from reportgen.results.checks import Check


def within_levels(evidence: Evidence) -> list[Finding]:
    """Sets each slope's clustered variance against the one that allows only for unequal spread."""
    sample, refit = evidence.fit.sample, evidence.refit
    if not sample.absorbs or sample.cluster or refit.noise.correlated:
        return []
    grouping = sample.unit or sample.groupings[0]
    codes = refit.working.take(grouping.codes)[refit.kept]
    to_beta = (refit.layout.to_beta @ refit.inverse_root @ refit.inverse_root.T)[1:]
    gains = 1 / (1 - 1 / np.bincount(codes).clip(2))  # a level's own effect takes this much from its errors
    slopes, worst = to_beta[to_beta.any(axis=1)], 1.0
    for slope in slopes:
        pulls = refit.white @ slope * refit.errors
        apart = np.bincount(codes, pulls**2) * gains
        ratio, df = np.sum(np.bincount(codes, pulls) ** 2) / apart.sum(), apart.sum() ** 2 / (apart @ apart)
        if special.chdtrc(df, df * ratio) < CLUSTER_LEVEL / len(slopes):
            worst = max(worst, float(ratio))
    if worst < DESIGN_EFFECT or len(grouping.variables) > 1:
        return []
    name = evidence.names.prose(grouping.name)
    summary = (
        f"Rows of the same {name} miss together in a way that its own level does not take up, so a range should be "
        f"{times(math.sqrt(worst))} as wide."
    )
    check = Check("warn", f"Errors are linked within each {name}", summary, pattern="within_levels")
    return [Finding("independence", check, covering=[clustered_errors(evidence.fit, grouping, evidence.names)])]

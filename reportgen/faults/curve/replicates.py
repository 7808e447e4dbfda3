"""The lack-of-fit test: where rows share their predictors, their scatter shows how large the errors really are."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.wording import times
from reportgen.diagnosis.evidence import MATERIAL_DEPARTURE, Evidence
from reportgen.diagnosis.finding import Finding
from reportgen.faults.curve.bend import Bend
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, Test

LACK_OF_FIT_LEVEL = 0.002
FEWEST_REPLICATES = 4  # degrees of freedom
MOST_ROWS = 100_000


class LackOfFit(NamedTuple):
    test: Test
    departure: float  # of the groups' means from the fit, in standard deviations of the replicates


def lack_of_fit(fit: Fit) -> LackOfFit:
    sample, n = fit.sample, len(fit.leverage)
    if not fit.least_squares or fit.exact or sample.groupings or n > MOST_ROWS or sample.spec.error_kind != "classical":
        return LackOfFit(Test(), 0)
    # Rows with the same predictors have the same value of any combination of them.
    mixture = sample.x @ (np.sin(np.arange(1.0, len(fit.beta) + 1)) / fit.data.basis.scale)
    groups = np.unique(mixture.round(12), return_inverse=True)[1]
    pure_df, misfit_df = n - groups.max() - 1, groups.max() + 1 - fit.data.basis.rank
    if pure_df < max(FEWEST_REPLICATES, n / 4) or misfit_df < 1:
        return LackOfFit(Test(), 0)
    weights = np.ones(n) if sample.weights is None else sample.weights
    misfit = float(np.sum(np.bincount(groups, weights * fit.residual) ** 2 / np.bincount(groups, weights)))
    pure = (float(fit.estimate.errors @ fit.estimate.errors) - misfit) / pure_df
    if pure <= 1e-12 * misfit:  # copies, and not replicates
        return LackOfFit(Test(), 0)
    f = misfit / misfit_df / pure
    return LackOfFit(Test(f, float(special.fdtrc(misfit_df, pure_df, f))), math.sqrt(max(f - 1, 0) * misfit_df / n))


def replicates_finding(evidence: Evidence) -> Finding | None:
    """It has a say only where no fault explains it."""
    found = lack_of_fit(evidence.fit) if not evidence.fault_set else LackOfFit(Test(), 0)
    if not found.test.p < LACK_OF_FIT_LEVEL or found.departure < MATERIAL_DEPARTURE:
        return None
    summary = (
        "Rows with the same predictors agree with one another far better than with the fit: "
        f"the misfit is {times(found.departure)} their own scatter."
    )
    numeric = [
        name for name, each in evidence.scorer.working.predictors.items() if not each.levels and each.distinct > 3
    ]
    consequence = "The formula misses part of the pattern, or the repeated rows share an error."
    check = Check(
        "warn", "The replicates show a misfit", summary, consequence, "curve", evidence.variables(*numeric[:1])
    )
    return Finding("linearity", check, frozenset(Bend("cubic", (name,)) for name in numeric[:1]))

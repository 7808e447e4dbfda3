"""Are there more zeros than the counts' own spread explains?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import percent
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import NO_FAULT, Fault, FaultSet, OtherFamily
from reportgen.diagnosis.finding import CheckSpec, Finding
from reportgen.diagnosis.generalised import GeneralisedRefit
from reportgen.diagnosis.kind import FaultKind, Kinds, Plan, Rivals
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared
from reportgen.diagnosis.step import Step
from reportgen.models.family import Family, Outcomes, Pull
from reportgen.models.fit import Fit
from reportgen.results.checks import Check
from reportgen.results.estimates import FamilyTraits

ZEROS_LEVEL = 0.004  # the chance that a sound model is said to have too many
EXTRA_ZEROS = 0.08  # of the rows: fewer move the mean of the rest by less than its usual range

ZEROS = CheckSpec(
    "zeros",
    "Zeros",
    "too many zeros",
    mending_order=57,
    symptom=("There seem to be too many zeros", "There seem to be too many zeros"),
    mended="the extra zeros are set aside",
)


@dataclass(frozen=True, kw_only=True)
class ZeroInflated(Family):
    """A share of the rows is zero whatever the predictors. It serves only to score the fault."""

    counts: Family
    share: float = 0.25  # a start from above reaches the estimate in fewer rounds

    traits = FamilyTraits("count")

    def _counted(self, outcomes: Outcomes, mean: Floats) -> Outcomes:
        """With each zero weighted by the chance that it is a count like the others."""
        zero = (1 - self.share) * np.exp(self.counts.log_density(Outcomes(np.zeros_like(mean)), mean))
        return replace(outcomes, weights=outcomes.weights * np.where(outcomes.y > 0, 1, zero / (zero + self.share)))

    def variance(self, mean: Floats) -> Floats:
        return self.counts.variance(mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return np.where(y > 0, self.counts.unit_deviance(y, mean), -2 * self.log_density(Outcomes(0 * y), mean))

    def log_density(self, outcomes: Outcomes, mean: Floats) -> Floats:
        counted = self.counts.log_density(outcomes, mean) + math.log1p(-self.share)
        return np.where(outcomes.y > 0, counted, np.logaddexp(counted, math.log(self.share)))

    def pull(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Pull:
        return self.counts.pull(self._counted(outcomes, mean), linear, mean)

    def information(self, outcomes: Outcomes, linear: Floats, mean: Floats) -> Floats:
        return self.counts.information(self._counted(outcomes, mean), linear, mean)

    def refined(self, outcomes: Outcomes, mean: Floats, rank: int) -> Self:
        """By a few rounds of expectation and maximisation."""
        found = self
        for _ in range(3):
            counted = found._counted(outcomes, mean)
            share = 1 - outcomes.average(np.asarray(counted.weights / outcomes.weights))
            counts = found.counts.refined(counted, mean, rank)
            found = replace(found, counts=counts, share=min(max(share, 1e-6), 0.99), dispersion=counts.dispersion)
        return found


@dataclass(frozen=True)
class ExtraZeros(OtherFamily):
    @property
    def checks(self) -> tuple[str, ...]:
        return ("zeros",)

    def family(self, family: Family) -> Family:
        return ZeroInflated(family.link, counts=family)


class Zeros(FaultKind):
    checks = (ZEROS,)

    def applies_to(self, fit: Fit) -> bool:
        return fit.family.traits.response == "count"

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        if ExtraZeros() in fault_set or (scorer.working.y % 1).any():
            return []
        seen, expected = _zeros(scorer.refit(fault_set))
        # Extra spread can make up the number of zeros while it puts them on the wrong rows, so a match is no proof.
        return [fault_set | {ExtraZeros()}] if seen > max(EXTRA_ZEROS, 0.9 * expected) else []

    def price(self, refit: Refit) -> float:
        return chi_squared(1, 2 * ZEROS_LEVEL) if ExtraZeros() in refit.fault_set else 0

    def matters(self, refit: Refit, fault: Fault) -> bool:
        if not isinstance(fault, ExtraZeros):
            return True
        assert isinstance(refit, GeneralisedRefit) and isinstance(refit.family, ZeroInflated)
        return refit.family.share >= EXTRA_ZEROS

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        if ExtraZeros() not in evidence.fault_set:
            yield evidence.no_sign("zeros", "No sign of extra zeros", "There is no sign of more zeros than expected.")
            return
        seen, expected = _zeros(evidence.scorer.refit(NO_FAULT))
        check = Check(
            "warn",
            "There are more zeros than the model expects",
            f"{evidence.subject} is zero in {percent(seen)} of the rows, where the model expects {percent(expected)}.",
            "The effects are those on the overall average. To tell whether it happens at all from how often, and for "
            "the range of a single case, a two-part (hurdle or zero-inflated) model is needed.",
            "zeros",
        )
        yield Finding("zeros", check, frozenset([ExtraZeros()]), weight=evidence.scorer.working.n * (seen - expected))

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        if "zeros" not in causes or "dispersion" in causes or not diagnosis.fit.family.traits.fixed_dispersion:
            return Rivals()
        words = "use the negative binomial family, which expects more zeros"
        return Rivals(
            after=[Plan((Step("negative_binomial", words, {"family": "negative_binomial"}),), ("zeros",), True)]
        )


def _zeros(refit: Refit) -> tuple[float, float]:
    """The share of the rows that are zero, and the share that the refit expects."""
    assert isinstance(refit, GeneralisedRefit)
    outcomes, mean = refit.outcomes, refit.mean[refit.kept]
    chances = np.exp(refit.family.log_density(Outcomes(np.zeros_like(mean)), mean))
    return outcomes.average((outcomes.y == 0).astype(float)), outcomes.average(chances)

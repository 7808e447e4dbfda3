"""Does the chance follow the model's link, or would another describe it without a curve?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import AddedColumns, Fault, FaultSet, OtherFamily, every, only
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared, refitted
from reportgen.diagnosis.step import Step
from reportgen.diagnosis.working import Working
from reportgen.models.family import Family
from reportgen.models.fit import Fit
from reportgen.results.checks import Check

LINK_LEVEL = 0.003  # the chance that a sound model's link is called wrong
LINK_DEPARTURE = 0.2  # root mean square of the gap between the two fits, in residual standard deviations


@dataclass(frozen=True)
class OtherLink(OtherFamily):
    name: str

    stage = -3

    @property
    def checks(self) -> tuple[str, ...]:
        return ("linearity",)

    def family(self, family: Family) -> Family:
        return replace(family, link=next(link for link in family.links if link.name == self.name))


class WrongLink(FaultKind):
    def applies_to(self, fit: Fit) -> bool:
        return len(fit.family.links) > 1 and fit.method.plain

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        """Only where the residuals bow along the linear predictor, as they do under a wrong link."""
        family, refit = scorer.working.fit.family, scorer.refit(fault_set)
        if only(fault_set, OtherLink) or refit.gain_from(_Bow()).deviance < chi_squared(1, 10 * LINK_LEVEL):
            return []
        return [fault_set | {OtherLink(link.name)} for link in family.links if link is not family.link]

    def price(self, refit: Refit) -> float:
        return chi_squared(1, LINK_LEVEL) * len(every(refit.fault_set, OtherLink))

    def matters(self, refit: Refit, fault: Fault) -> bool:
        if not isinstance(fault, OtherLink):
            return True
        gain = refitted(refit.working, refit.fault_set - {fault}).deviance - refit.deviance
        return math.sqrt(max(gain, 0) / len(refit.errors)) * refit.size_factor >= LINK_DEPARTURE

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        if fault := only(evidence.fault_set, OtherLink):
            faults = frozenset([fault])
            gap = evidence.typical_gap(evidence.lacking(faults).expected, evidence.refit.expected)
            check = Check(
                "warn",
                "The chance rises along another curve than the model’s",
                f"{evidence.subject} nears its limits at another pace than the model assumes. That puts a typical row "
                f"out by about {gap}.",
                "Predictions are off where the chance is very low or very high.",
                "curve",
            )
            step = Step("link", f"use the {fault.name} link", {"link": fault.name})
            yield Finding("linearity", check, faults, lambda: [[step]])


@dataclass(frozen=True)
class _Bow(AddedColumns):
    def columns(self, working: Working) -> Floats:
        linear = working.take(working.fit.linear_predictor).clip(-8, 8)
        return np.column_stack([linear**2, linear**3])

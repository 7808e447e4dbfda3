"""Do a mixed model's random effects suit its groups?"""

from collections.abc import Iterator

from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import Fault, FaultSet, every
from reportgen.diagnosis.finding import CheckSpec, Finding
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.groups import between, slopes
from reportgen.faults.groups.levels import level_findings
from reportgen.models.fit import Fit

GROUPS = CheckSpec(
    "groups",
    "Groups",
    "random effects that do not suit the groups",
    mending_order=15,
    symptom=("The groups seem to differ", "The groups seem to differ in a way that the model lacks"),
    mended="the groups’ differences are allowed for",
)


class Groups(FaultKind):
    checks = (GROUPS,)
    most_offers = 2

    def applies_to(self, fit: Fit) -> bool:
        return fit.sample.mixed

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        return [*slopes.propose(scorer, fault_set), *between.propose(scorer, fault_set)]

    def price(self, refit: Refit) -> float:
        return slopes.price(refit) + between.price(refit)

    def matters(self, refit: Refit, fault: Fault) -> bool:
        if isinstance(fault, between.GroupMean):
            return between.matters(refit, fault)
        return not isinstance(fault, slopes.OwnSlopes) or slopes.matters(refit)

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        yield from (slopes.finding(evidence, fault) for fault in every(evidence.fault_set, slopes.OwnSlopes))
        if means := every(evidence.fault_set, between.GroupMean):
            yield between.finding(evidence, means)
        yield from level_findings(evidence)
        summary = "There is no sign that the groups differ in a way that the random effects do not allow for."
        yield evidence.no_sign("groups", "The random effects suit the groups", summary)

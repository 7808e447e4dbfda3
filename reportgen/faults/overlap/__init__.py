"""Can the predictors' effects be told apart?"""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.config.names import Names
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import AddedColumns, every
from reportgen.diagnosis.finding import CheckSpec, Finding
from reportgen.diagnosis.kind import FaultKind
from reportgen.faults.overlap.steps import steps
from reportgen.faults.overlap.tangle import variance_inflation
from reportgen.faults.overlap.words import judge, judge_fit, lost_components
from reportgen.models.fit import Fit
from reportgen.results.checks import Check

COLLINEARITY = CheckSpec(
    "collinearity", "Collinearity", "overlapping predictors", mending_order=20, narrows_ranges=False
)


class Overlap(FaultKind):
    checks = (COLLINEARITY,)

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        yield _with_needs(judge(evidence), evidence.fit, evidence.names)
        if not every(evidence.fault_set, AddedColumns) and (lost := lost_components(evidence)):
            yield lost

    def design_findings(self, fit: Fit, model: ModelInput) -> Iterator[Finding]:
        yield _with_needs(judge_fit(fit, model.names), fit, model.names)

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        return replace(check, vif=variance_inflation(diagnosis.fit))


def _with_needs(finding: Finding, fit: Fit, names: Names) -> Finding:
    return replace(finding, needs=lambda: [steps(fit, names, finding.check)])

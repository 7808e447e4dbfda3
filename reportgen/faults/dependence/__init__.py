"""Does each row bring its own information, or do errors move together?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import Fault, FaultSet
from reportgen.diagnosis.finding import CheckSpec, Finding, merged, skipped
from reportgen.diagnosis.kind import FaultKind, Plan
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared
from reportgen.diagnosis.step import Step
from reportgen.faults.dependence.cluster import (
    CLUSTER_LEVEL,
    DESIGN_EFFECT,
    FEWEST_CLUSTERS,
    Clustered,
    cluster_findings,
)
from reportgen.faults.dependence.serial import (
    Serial,
    serial_findings,
    serial_hint,
    serial_matters,
    serial_price,
    serial_tests,
)
from reportgen.faults.dependence.steps import steps
from reportgen.faults.dependence.within import within_levels
from reportgen.formula.syntax import quote
from reportgen.results.checks import Check

INDEPENDENCE = CheckSpec(
    "independence",
    "Independence",
    "related errors",
    mending_order=50,
    symptom=("Errors look linked", "Neighbouring errors look linked"),
    mended="the link between rows is allowed for",
)


class Dependence(FaultKind):
    checks = (INDEPENDENCE,)
    most_offers = 2

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        working, found = scorer.working, []
        if working.time is not None and Serial() not in fault_set:
            found.append(fault_set | {Serial()})
        if working.clusters is not None and FEWEST_CLUSTERS <= working.clusters.max() + 1 < working.n:
            found.append(fault_set | {Clustered()})
        return found

    def price(self, refit: Refit) -> float:
        serial = serial_price(refit) if Serial() in refit.fault_set else 0
        return serial + (chi_squared(1, 2 * CLUSTER_LEVEL) if Clustered() in refit.fault_set else 0)

    def matters(self, refit: Refit, fault: Fault) -> bool:
        if isinstance(fault, Serial):
            return serial_matters(refit)
        return not isinstance(fault, Clustered) or refit.noise.design_effect() >= DESIGN_EFFECT

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        spec = evidence.spec
        if spec.order is None and spec.cluster is None and not evidence.fit.sample.absorbs:
            reason = "No `order` or `cluster` column is set, so it is not known which rows are neighbours."
            yield skipped("independence", reason)
            return
        handled = spec.serial_errors or spec.cluster_errors
        found = [*serial_findings(evidence, handled=handled), *cluster_findings(evidence, handled=spec.cluster_errors)]
        found += [] if handled or found else within_levels(evidence)
        found.sort(key=lambda each: not each.faults)
        if not found:
            summary = "There is no sign of a link between neighbouring rows that would matter."
            hint = None if handled else serial_hint(evidence)
            finding = hint or evidence.no_sign("independence", "No sign of correlated errors", summary)
        elif not (finding := merged(found, evidence.weight)).is_open:
            who = "The standard errors allow" if handled else "The fit allows"
            summary = " ".join([*(each.check.summary for each in found), f"{who} for this."])
            finding = Finding("independence", replace(found[0].check, summary=summary))
        else:
            consequence = "The ranges cannot be taken as printed."
            finding = replace(finding, check=replace(finding.check, consequence=consequence))
        unmet = [*finding.covering] or (
            steps(evidence, finding.faults) if finding.is_open or finding.check.hint else []
        )
        yield replace(finding, needs=lambda: [unmet], covering=unmet)

    def further_plans(self, diagnosis: Diagnosis) -> list[Plan]:
        fit, cluster = diagnosis.fit, diagnosis.fit.sample.spec.cluster
        if not cluster or Clustered() not in diagnosis.findings["independence"].faults or not fit.least_squares:
            return []
        words = f"give each {diagnosis.model.names.prose(cluster)} a random intercept"
        return [Plan((Step("random_intercept", words, added=(f"(1 | {quote(cluster)})",)),), ("independence",))]

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        model, summary = diagnosis.model, check.summary
        if (order := diagnosis.fit.sample.spec.order) and not model.spec.order:
            summary = f"The rows were taken in order of {model.names.prose(order)}. {summary}"
        elif diagnosis.evidence and check.verdict == "skipped" and (likely := _likely_order(diagnosis, model)):
            summary += f" If the rows follow one another in time, set `order: {likely}`."
        return replace(check, summary=summary, tests=serial_tests(diagnosis.fit))


def _likely_order(diagnosis: Diagnosis, model: ModelInput) -> str | None:
    """Not a column that a filter has left with one value."""
    name, table = model.table.source.likely_order, model.table
    if name is None or name not in table.values:
        return name
    used = table.values[name].values[np.searchsorted(table.rows, diagnosis.fit.sample.rows)]
    return None if (used == used[0]).all() else name

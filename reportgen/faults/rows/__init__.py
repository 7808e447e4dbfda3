"""Is the response of any row far from what the others predict, and does the fit rest on a few rows?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.core.wording import count
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import NO_FAULT, AddedColumns, FaultSet, NewScale, VaryingSpread, only, without
from reportgen.diagnosis.finding import CheckSpec, Finding, Needs, skipped
from reportgen.diagnosis.kind import FaultKind, Kinds, Plan, Rivals
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.rows import proposals
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.damage import damage
from reportgen.faults.rows.influence import judge_influence
from reportgen.faults.rows.lookup import bonferroni, with_lookups, with_notable_rows
from reportgen.faults.rows.price import price_of_rows
from reportgen.faults.rows.steps import steps
from reportgen.faults.rows.support import Support
from reportgen.faults.rows.wild import wild_rows
from reportgen.faults.rows.words import harm, judge_rows
from reportgen.models.fit import Fit
from reportgen.results.checks import Check

OUTLIERS = CheckSpec(
    "outliers",
    "Outliers",
    "rows far from the rest",
    mending_order=30,
    symptom=("Some rows look extreme", "Some rows look extreme"),
    mended="the outliers are set aside",
    drastic=True,
)
INFLUENCE = CheckSpec(
    "influence",
    "Influence",
    "rows that pull the fit",
    mending_order=40,
    symptom=("Some rows seem to pull the fit", "Some rows seem to pull the fit their own way"),
    mended="the influential rows are set aside",
    same_as="outliers",
    drastic=True,
)
NEAR_MISS = 10.0  # a start that scores this much worse than no fault at all is still followed: another may mask it


class Rows(FaultKind):
    """Bad rows stay in a set of faults even when harmless, so that they cannot pass for something else."""

    checks = (OUTLIERS, INFLUENCE)

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        return proposals.propose(scorer, fault_set)

    def propose_costly(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        return proposals.propose_masked(scorer, fault_set)

    def starts(self, scorer: Scorer) -> list[FaultSet]:
        if len(wild := wild_rows(scorer)):
            return [frozenset([BadRows(tuple(wild.tolist()))])]
        best = min(self._first_offers(scorer), key=scorer.score, default=NO_FAULT)
        return [best] if best and scorer.score(best) < scorer.score(NO_FAULT) + NEAR_MISS else []

    def _first_offers(self, scorer: Scorer) -> list[FaultSet]:
        return scorer.memory.once(Rows, lambda: self.propose(scorer, NO_FAULT) + self.propose_costly(scorer, NO_FAULT))

    def price(self, refit: Refit) -> float:
        return price_of_rows(refit)

    def doubted(self, scorer: Scorer, fault_set: FaultSet, score: float) -> float:
        wild = wild_rows(scorer)
        if len(wild) and (only(fault_set, NewScale) or not np.isin(wild, scorer.refit(fault_set).bad_rows).all()):
            return max(score, scorer.score(NO_FAULT))
        return scorer.memory.once(Support, lambda: Support(scorer, self._first_offers(scorer))).cost(fault_set, score)

    def margin(self, scorer: Scorer, richer: FaultSet, plainer: FaultSet) -> float:
        """That bad rows become cheaper to describe is no evidence of a curve or a fan."""
        if not any(isinstance(fault, AddedColumns | VaryingSpread) for fault in richer - plainer):
            return 0
        return max(price_of_rows(scorer.refit(plainer)) - price_of_rows(scorer.refit(richer)), 0)

    def on_every_row(self, fault_set: FaultSet, searched: Scorer, whole: Scorer) -> FaultSet:
        return proposals.on_every_row(fault_set, searched, whole)

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        for finding in (_judge_outliers(evidence), judge_influence(evidence)):
            yield replace(finding, needs=partial(_needs, evidence, finding))

    def design_findings(self, fit: Fit, model: ModelInput) -> Iterator[Finding]:
        if not fit.exact:
            rows, terms = count(len(fit.leverage), "row"), count(fit.data.basis.rank, "coefficient")
            summary = f"With {rows} for {terms}, every row steers the fit."
            consequence = "No assumption can be checked, and one mistaken row would pass unseen."
            yield Finding("influence", Check("warn", "Too few rows to check the model", summary, consequence))

    def showing(self, scorer: Scorer, symptom: FaultSet, name: str) -> str | None:
        if name != "outliers":
            return name
        done = damage(scorer.refit(symptom), scorer.refit(without(symptom, BadRows)))
        if not done.matters:
            return None
        return "influence" if done.remote else name

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        """A wild value distorts all else, so it goes alone, and the rest is judged without it."""
        wild = [name for name in causes if diagnosis.findings[name].wild]
        return Rivals(before=[Plan((diagnosis.findings[name].needs()[0][0],), (name,)) for name in wild])

    def remarks(self, checks: Mapping[str, Check], diagnosis: Diagnosis) -> Mapping[str, Check]:
        return with_notable_rows(checks, diagnosis)

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        if name == "outliers":
            test = bonferroni(diagnosis.fit).named("largest studentized residual, Bonferroni")
            check = replace(check, tests={"bonferroni": test})
        return with_lookups(name, check, diagnosis)


def _judge_outliers(evidence: Evidence) -> Finding:
    if evidence.fit.sample.binary:
        return skipped("outliers", "A response with two values has no outliers.", applies=evidence.fit.linear)
    found = harm(evidence)
    if found and not found[1].remote:
        return judge_rows(evidence, *found)
    others = "other " if found else ""
    return evidence.no_sign(
        "outliers", f"No sign of {others}outliers", f"There is no sign of any {others}outlier that would matter."
    )


def _needs(evidence: Evidence, finding: Finding) -> Needs:
    pattern = finding.check.pattern
    options = steps(evidence, finding.rows, remote=pattern != "rows")
    return [[step for step in options if "omit" in step.keys] if pattern == "sole_row" else options]

"""Is the scatter about the fit the same everywhere?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import Fault, FaultSet, NewScale, every, without
from reportgen.diagnosis.finding import CheckSpec, Finding, Needs
from reportgen.diagnosis.kind import FaultKind, Kinds
from reportgen.diagnosis.predictors import FITTED
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.step import ROBUST_ERRORS
from reportgen.faults.spread import proposals, words
from reportgen.faults.spread.spread import (
    SPREAD_PART_RATIO,
    SPREAD_RATIO,
    Spread,
    overall_ratio,
    spread_price,
    spread_ratio,
)
from reportgen.faults.spread.steps import steps
from reportgen.models.basis import factorise
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, Test

HOMOSCEDASTICITY = CheckSpec(
    "homoscedasticity",
    "Equal spread",
    "uneven spread",
    mending_order=60,
    symptom=("The spread looks unequal", "The spread looks unequal"),
    mended="the unequal spread is mended",
)
FAN = Spread("log", FITTED)


class UnequalSpread(FaultKind):
    checks = (HOMOSCEDASTICITY,)

    def applies_to(self, fit: Fit) -> bool:
        return fit.linear

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        return proposals.propose(scorer, fault_set)

    def price(self, refit: Refit) -> float:
        return sum(spread_price(refit.working, part.slopes.size) for part in refit.parts.values())

    def matters(self, refit: Refit, fault: Fault) -> bool:
        if not isinstance(fault, Spread):
            return True
        return overall_ratio(refit) >= SPREAD_RATIO and spread_ratio(refit, fault) >= SPREAD_PART_RATIO

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        finding = words.judge(evidence)
        needs = partial(self.needs, evidence, evidence.search.best, finding.faults)
        yield replace(finding, needs=needs, covering=[ROBUST_ERRORS] if finding.check.hint else [])

    def sign_of_wrong_scale(self, evidence: Evidence, kinds: Kinds) -> dict[str, Finding]:
        base = without(evidence.search.best, NewScale)
        fanned = base - {each for each in every(base, Spread) if each.along == FITTED} | {FAN}
        return (
            kinds.open_in(evidence, base, [fanned]) if fanned != base and evidence.searched.matters(fanned, FAN) else {}
        )

    def needs(self, evidence: Evidence, searched: FaultSet, faults: FaultSet) -> Needs:
        return [steps(evidence, searched, spreads)] if (spreads := every(faults, Spread)) else []

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        return replace(check, tests={"breusch_pagan": _breusch_pagan(diagnosis.fit).named("Breusch–Pagan")})


def _breusch_pagan(fit: Fit) -> Test:
    sample, q = fit.sample, fit.data.basis.q
    if sample.weights is not None or not sample.intercept:
        x = sample.x if sample.intercept else np.column_stack([np.ones(len(q)), sample.x])
        q = factorise(x, intercept=True).q
    squares = fit.estimate.errors**2
    squares -= squares.mean()
    if fit.exact or q.shape[1] < 2 or not squares.any():
        return Test()
    statistic = len(q) * float(np.sum((squares @ q) ** 2) / (squares @ squares))
    return Test(statistic, float(special.chdtrc(q.shape[1] - 1, statistic)))

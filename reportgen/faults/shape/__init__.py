"""Are the errors near enough to normal for the ranges to hold?

They may be skewed or heavy-tailed under any set of faults, at a price, so that a tail does not pass for outliers.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import FaultSet
from reportgen.diagnosis.finding import CheckSpec, Finding
from reportgen.diagnosis.kind import FaultKind, Kinds
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.step import resistant_fits
from reportgen.faults.shape.tests import normality_tests
from reportgen.faults.shape.words import judge, misshapen, shape_credit
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, Test

NORMALITY = CheckSpec(
    "normality",
    "Normality",
    "errors that are not bell-shaped",
    mending_order=70,
    symptom=("The errors look skewed or heavy-tailed", "The errors look skewed or heavy-tailed"),
    mended="the errors’ shape is mended",
    drastic=True,
    narrows_ranges=False,
)
# What a shape gains hangs on the sharp edge of skewed errors, which any change to the fit blurs or sharpens by chance.
SHAPE_NOISE = 1.5  # the margin that a fault must then win by, times the root of that gain


class ErrorShape(FaultKind):
    checks = (NORMALITY,)

    def applies_to(self, fit: Fit) -> bool:
        return fit.linear

    def price(self, refit: Refit) -> float:
        return -shape_credit(refit)

    def margin(self, scorer: Scorer, richer: FaultSet, plainer: FaultSet) -> float:
        return SHAPE_NOISE * math.sqrt(min(shape_credit(scorer.refit(each)) for each in (richer, plainer)))

    def left_in_errors(self, refit: Refit) -> str | None:
        return "normality" if misshapen(refit) else None

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        finding = judge(evidence)
        pattern = finding.check.pattern
        yield replace(finding, worth_a_further_step=pattern not in ("skew", "bands"), minor=pattern != "binary")

    def reassigned(self, evidence: Evidence, findings: dict[str, Finding], kinds: Kinds) -> dict[str, Finding]:
        """A robust fit seldom answers skew, so it is not added to the remedy of another fault."""
        finding, alone = findings["normality"], sum(each.is_open for each in findings.values()) == 1
        most = {"tails": 2, "skew": 1 if alone else 0}.get(finding.check.pattern, 0)
        most *= not evidence.fit.sample.rating
        mildest_first = resistant_fits(evidence.fit, remote=False)[::-1]
        return findings | {"normality": replace(finding, needs=lambda: [mildest_first[:most]])}

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        tests = normality_tests(diagnosis.fit.estimate.errors)
        if diagnosis.fit.exact:
            tests = {key: Test(name=test.name) for key, test in tests.items()}
        return replace(check, tests=tests)

"""Does the mean follow the formula, or does it curve, interact or drift?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import NO_FAULT, Fault, FaultSet, every
from reportgen.diagnosis.finding import CheckSpec, Finding, Needs, skipped
from reportgen.diagnosis.kind import FaultKind, Kinds, Plan, Rivals
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.curve import proposals, words
from reportgen.faults.curve.bend import Bend, bend_matters, bend_price, new_columns
from reportgen.faults.curve.replicates import lack_of_fit, replicates_finding
from reportgen.faults.curve.steps import steps
from reportgen.models.columns import added_share
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, Test

LINEARITY = CheckSpec(
    "linearity",
    "Linearity",
    "a pattern that the formula misses",
    mending_order=10,
    symptom=("The residuals look curved", "The residuals look curved"),
    mended="the shape of the relationship is mended",
)


class MissingCurve(FaultKind):
    checks = (LINEARITY,)
    most_offers = 2

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        return proposals.propose(scorer, fault_set)

    def price(self, refit: Refit) -> float:
        layout, df = refit.layout, refit.own_df
        bends = every(refit.fault_set, Bend)
        return sum(bend_price(refit.working, bend, new_columns(layout.to_added[bend]), df) for bend in bends)

    def matters(self, refit: Refit, fault: Fault) -> bool:
        return not isinstance(fault, Bend) or bend_matters(refit, fault)

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        bends = every(evidence.fault_set, Bend)
        found = [words.trend(evidence, trends)] if (trends := [bend for bend in bends if bend.over_time]) else []
        if not evidence.scorer.working.predictors:
            found.append(skipped("linearity", "The model has no predictor, so there is no line to check."))
        elif curves := [bend for bend in bends if not bend.over_time]:
            found.append(words.bent(evidence, curves))
        else:
            summary = "There is no sign of a curve or a missing interaction that would matter."
            found.append(
                replicates_finding(evidence)
                or words.hint(evidence)
                or evidence.no_sign("linearity", "No sign of a curve", summary)
            )
        for finding in found:
            yield replace(finding, needs=partial(self.needs, evidence, evidence.search.best, finding.faults))

    def sign_of_wrong_scale(self, evidence: Evidence, kinds: Kinds) -> dict[str, Finding]:
        return {"linearity": bent} if (bent := words.bent_scale(evidence)) else {}

    def needs(self, evidence: Evidence, searched: FaultSet, faults: FaultSet) -> Needs:
        """A remedy has room for few, so those of the focus come first, and then those that explain most."""

        def urgency(bend: Bend) -> tuple[bool, float]:
            asked = not set(evidence.variables(*bend.predictors)).isdisjoint(evidence.spec.focus)
            return asked, evidence.searched.score(searched - {bend})

        bends = every(faults, Bend)
        return [
            steps(evidence, searched, bend)
            for bend in (sorted(bends, key=urgency, reverse=True) if bends[1:] else bends)
        ]

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        """Remote rows that look wrong may instead be where a curve shows."""
        addressed = diagnosis.open_to_another_shape(causes)
        if "influence" not in addressed or not (evidence := diagnosis.evidence):
            return Rivals()
        bends = [bend for each in self.propose(evidence.searched, NO_FAULT)[:1] for bend in every(each, Bend)]
        plain = [
            step for bend in bends if bend.form in ("square", "log") for step in steps(evidence, NO_FAULT, bend)[:1]
        ]
        return Rivals(after=[Plan((step,), addressed, speculative=True, indirect=True) for step in plain])

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        if not diagnosis.fit.linear or diagnosis.fit.sample.groupings:
            return check
        tests = {"reset": _reset(diagnosis.fit).named("Ramsey’s RESET")}
        if not math.isnan((replicates := lack_of_fit(diagnosis.fit).test).p):
            tests["lack_of_fit"] = replicates.named("lack of fit against replicates")
        return replace(check, tests=tests)


def _reset(fit: Fit) -> Test:
    # With an intercept, centring the fitted values changes no span and keeps their powers apart.
    fitted = fit.fitted - fit.fitted.mean() * fit.sample.intercept
    squares = fit.data.weigh(fitted * fitted)
    share, added = added_share(fit.data.basis.q, fit.data.weigh(fit.residual), np.array([squares, squares * fitted]).T)
    df = len(fitted) - fit.data.basis.rank - added
    if fit.exact or not added or df < 1 or np.ptp(fit.fitted) <= 1e-10 * np.abs(fit.fitted).max():
        return Test()
    f = share / added / (max(1 - share, 1e-16) / df)
    return Test(f, float(special.fdtrc(added, df, f)))

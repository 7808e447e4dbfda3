"""Does the model hold on another scale? That is no check of its own: it is reported as the plainest thing it causes."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import (
    NO_FAULT,
    AddedColumns,
    FaultSet,
    LinkedErrors,
    RowsLeftOut,
    VaryingSpread,
    every,
    only,
    without,
)
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.kind import FaultKind, Kinds, Rivals
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import DECISIVE, Scorer, chi_squared
from reportgen.diagnosis.search import Search
from reportgen.faults.scale.rescale import Rescale, rescalings
from reportgen.faults.scale.steps import scale_rivals
from reportgen.models.fit import Fit
from reportgen.results.checks import SEVERITY, Check

RESCALE_LEVEL = 0.02  # lenient, because it is proposed only once another fault is real
PLAINEST = ("linearity", "homoscedasticity")
ALONE_LEVEL, ALONE_GAIN = 0.001, 0.15  # the chance of a false alarm, and the least fall in deviance for each row


class Scale(FaultKind):
    def applies_to(self, fit: Fit) -> bool:
        return fit.linear

    def price(self, refit: Refit) -> float:
        return chi_squared(1, RESCALE_LEVEL) if only(refit.fault_set, Rescale) else 0

    def restarts(self, search: Search) -> list[FaultSet]:
        scorer, best = search.scorer, search.best
        # What the standard errors already answer is no reason to leave the scale.
        unanswered = best if search.spec.error_kind == "classical" else without(best, VaryingSpread, LinkedErrors)
        starts = rescalings(scorer, NO_FAULT)[:2]
        if not unanswered and not scorer.left_in_errors(best):
            return [] if best else [each for each in starts if _stands_alone(scorer, each)][:1]
        if rows := only(best, RowsLeftOut):
            starts += rescalings(scorer, frozenset([rows]))[:1]
        ends = (search.descend(each) for each in starts if scorer.score(each) < scorer.score(without(each, Rescale)))
        return [end for end in ends if _explains(search, end)]

    def reassigned(self, evidence: Evidence, findings: dict[str, Finding], kinds: Kinds) -> dict[str, Finding] | None:
        """A better scale is rejected if nothing that matters is wrong on the model's own."""
        if not (rescale := only(evidence.fault_set, Rescale)):
            return findings
        if not (shown := _shown(evidence, kinds)):
            return None
        name = next((name for name in shown if name in PLAINEST), next(iter(shown)))
        worst = max(shown.values(), key=lambda each: (SEVERITY[each.check.verdict], each is shown[name])).check
        scale = "a log scale" if rescale.power == 0 else "a different scale"
        eases = "eases" if findings[name].is_open else "goes away"
        summary = f"{shown[name].check.summary} This {eases} when {evidence.response} is put on {scale}."
        check = replace(shown[name].check, verdict=worst.verdict, summary=summary, consequence=worst.consequence)
        blamed = replace(findings[name], check=check, faults=findings[name].faults | {rescale}, rows=shown[name].rows)
        blamed = replace(blamed, minor=not kinds.showing(evidence.search, NO_FAULT))
        if name not in PLAINEST:
            blamed = replace(blamed, needs=shown[name].needs, worth_a_further_step=shown[name].worth_a_further_step)
        left = [other for other in PLAINEST if other != name and findings[other].check.pattern]
        return findings | {other: _as_plotted(evidence, findings[other], kinds) for other in left} | {name: blamed}

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        addressed = diagnosis.open_to_another_shape(causes)
        return (
            scale_rivals(diagnosis, diagnosis.evidence, addressed, kinds)
            if diagnosis.evidence and addressed
            else Rivals()
        )


def _stands_alone(scorer: Scorer, scale: FaultSet) -> bool:
    """A slight curve, fan and skew, each too weak to name, may add up to plain evidence for another scale."""
    gain = scorer.refit(NO_FAULT).deviance - scorer.refit(scale).deviance
    least = max(chi_squared(1, ALONE_LEVEL), ALONE_GAIN * scorer.working.n)
    return gain > least and not every(scale, Rescale)[0].logged


def _explains(search: Search, end: FaultSet) -> bool:
    rescale, best = only(end, Rescale), search.best
    # An odd power that still needs a curve is a fit to the noise.
    if rescale is None or (rescale.power not in (0, 0.5) and every(end, AddedColumns)):
        return False
    # If bad rows are the one fault here, a scale that needs them too must be far better to add a second.
    if only(end, RowsLeftOut) and not without(best, RowsLeftOut) and search.cost(end) > search.cost(best) - DECISIVE:
        return False
    return bool(search.symptoms(without(end, Rescale)))


def _shown(evidence: Evidence, kinds: Kinds) -> dict[str, Finding]:
    """What the wrong scale does to the model as it stands."""
    search, score = evidence.search, evidence.searched.score
    base = without(search.best, Rescale)
    shown = kinds.open_in(evidence, base, search.symptoms(base))
    # A scale that is decisively better has shown that odd-looking rows are not at fault.
    if shown.keys().isdisjoint(PLAINEST) and (not shown or score(search.plain) > score(search.best) + DECISIVE):
        shown = next(filter(None, (kind.sign_of_wrong_scale(evidence, kinds) for kind in kinds)), shown)
    if not shown and not search.plain and _stands_alone(evidence.searched, search.best - base):
        summary = f"{evidence.subject} curves, spreads and leans a little, all in the same direction."
        consequence = "The range for a single new case cannot be taken as printed."
        check = Check("warn", "The response suits another scale", summary, consequence, "curve")
        return {"linearity": Finding("linearity", check)}
    return shown


def _as_plotted(evidence: Evidence, finding: Finding, kinds: Kinds) -> Finding:
    """A fault that is left on the better scale, told as it shows on the model's own, if it does."""
    seen = kinds.judge(evidence.under(evidence.search.plain), [finding.name])[finding.name]
    return replace(finding, check=seen.check) if seen.is_open else Finding(seen.name, replace(seen.check, hint=False))

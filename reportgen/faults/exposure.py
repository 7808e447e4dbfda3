"""Is a count in proportion to its exposure: one that the formula takes as a predictor, or as an offset?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import listed
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import AddedColumns, Fault, FaultSet, NewScale, every, only
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.kind import FaultKind, Kinds, Plan, Rivals
from reportgen.diagnosis.predictors import Predictor
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared, critical_gain
from reportgen.diagnosis.step import Step
from reportgen.diagnosis.working import Working
from reportgen.formula.tree import Node
from reportgen.results.checks import Check

EXPOSURE_LEVEL = 0.003  # the chance that a sound offset is doubted
EXPOSURE_DEPARTURE = 0.2  # as for a curve


@dataclass(frozen=True)
class FreeOffset(AddedColumns):
    """The offset's coefficient is not 1."""

    @property
    def checks(self) -> tuple[str, ...]:
        return ("linearity",)

    def columns(self, working: Working) -> Floats:
        return np.asarray(working.offset)[:, None]


class Exposure(FaultKind):
    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        if scorer.working.sample.offset is None or FreeOffset() in fault_set or only(fault_set, NewScale):
            return []
        gain = scorer.refit(fault_set).gain_from(FreeOffset()).deviance
        return [fault_set | {FreeOffset()}] if gain > chi_squared(1, 10 * EXPOSURE_LEVEL) else []

    def price(self, refit: Refit) -> float:
        return critical_gain(1, refit.df + 1, EXPOSURE_LEVEL) if FreeOffset() in refit.fault_set else 0

    def matters(self, refit: Refit, fault: Fault) -> bool:
        return not isinstance(fault, FreeOffset) or refit.departure([fault]) >= EXPOSURE_DEPARTURE

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        if FreeOffset() not in evidence.fault_set:
            return
        faults, offsets = frozenset([FreeOffset()]), evidence.fit.sample.recipe.formula.offsets
        variables = tuple(name for node in offsets for name in node.variables)
        called = listed([evidence.names.prose(name) for name in variables])
        gap = evidence.typical_gap(evidence.lacking(faults).expected, evidence.refit.expected)
        check = Check(
            "warn",
            f"The response does not keep step with {called}",
            f"The offset takes {evidence.response} to rise in step with {called}, and the data disagree. That puts a "
            f"typical row out by about {gap}.",
            f"Predictions are off where {called} is small or large.",
            "curve",
            variables[:1],
        )
        freed = {node.text: (_as_term(node.args[0]),) for node in offsets}
        step = Step("free_offset", f"estimate the effect of {called}, and do not fix it by an offset", terms=freed)
        yield Finding("linearity", check, faults, lambda: [[step]])

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: Kinds) -> Rivals:
        """A predictor that bends on a count's log scale may be its exposure."""
        evidence, fit = diagnosis.evidence, diagnosis.fit
        if "linearity" not in causes or not evidence or fit.family.traits.response != "count":
            return Rivals()
        bent = [
            name for fault in every(evidence.fault_set, AddedColumns) if not fault.drivers[1:] for name in fault.drivers
        ]
        steps = []
        for name in bent if fit.sample.offset is None else ():
            x = evidence.searched.working.drivers[name]
            if x.plain and x.column is not None and x.smallest > 0 and _in_proportion(evidence, x):
                words = f"take {evidence.called(name)} as the exposure, and model the rate for each unit of it"
                steps.append(Step("offset", words, terms={x.text: (f"offset(log({x.text}))",)}))
        return Rivals(before=[Plan((step,), ("linearity",)) for step in steps[:1]])


def _as_term(node: Node) -> str:
    return f"I({node.text})" if node.kind == "chain" else node.text


def _in_proportion(evidence: Evidence, x: Predictor) -> bool:
    """Whether the mended fit rises about one for one with the predictor's log."""
    working, refit = evidence.searched.working, evidence.searched.refit(evidence.search.best)
    design = np.array(working.take(working.sample.x))
    design[:, x.column] = np.log(x.values)
    root = 1 / refit.spread
    design, target = design * root[:, None], np.log(refit.expected) * root
    beta = np.linalg.lstsq(design, target)[0]
    gap = float(np.sqrt(np.mean((target - design @ beta) ** 2))) / refit.sigma
    return bool(abs(beta[x.column] - 1) < 0.15 and gap < 2 * EXPOSURE_DEPARTURE)

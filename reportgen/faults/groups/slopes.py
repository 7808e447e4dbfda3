"""A slope that differs from group to group."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import times
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, LinkedErrors, every, without
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared
from reportgen.diagnosis.step import Step, clustered_errors
from reportgen.diagnosis.working import Working
from reportgen.faults.groups.varying import VARIES, Contrast, contrasts, split
from reportgen.results.checks import Check

SLOPE_LEVEL = 0.006  # one-sided, and shared among the predictors and groupings
SLOPE_DESIGN_EFFECT = 1.5  # the slope's variance is this many times too small: its 95% range covers 89%


@dataclass(frozen=True)
class OwnSlopes(LinkedErrors):
    contrast: Contrast

    stage = 6

    @property
    def checks(self) -> tuple[str, ...]:
        return ("groups",)

    def estimated(self, noise: Noise, errors: Floats, faults: FaultSet, working: Working, kept: Mask | slice) -> Noise:
        codes, _, within = split(working, self.contrast)
        codes, level = codes[kept], noise.levelled(working.root_weights[kept])
        # About each group's centre as the spread weighs its rows, or an error in its level would pass for a slope.
        centres = np.bincount(codes, level**2 * within[kept]) / np.bincount(codes, level**2).clip(1e-300)
        along = level * (within[kept] - centres[codes])
        along /= np.sqrt(np.mean(along**2) or 1)
        return replace(noise, clusters=codes, along=along, absorbed=False).with_shared_part(errors)


def _candidates(working: Working) -> list[Contrast]:
    def lacking(contrast: Contrast) -> bool:
        grouping, own = working.sample.groupings[contrast.grouping], working.predictors[contrast.predictor].variables
        present = [name for term in grouping.terms for node in term.nodes for name in node.variables]
        crossed = any({*each.variables} == {*grouping.variables, *own} for each in working.sample.groupings)
        room = (len(grouping.effect_names) + 1) * grouping.size < len(working.sample.y)
        return room and not crossed and set(own).isdisjoint(present) and split(working, contrast).within_share > VARIES

    return working.memory.once(OwnSlopes, lambda: list(filter(lacking, contrasts(working))))


def propose(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    """The two whose own slopes vary most beyond chance."""
    rest = without(fault_set, OwnSlopes)
    errors = scorer.refit(rest).errors_by_row / scorer.refit(rest).sigma

    def excess(contrast: Contrast) -> float:
        codes, _, within = split(scorer.working, contrast)
        sizes = np.bincount(codes, within**2)
        return float(np.sum(np.bincount(codes, within * errors) ** 2 - sizes) / np.sqrt(2 * sizes @ sizes))

    found = {contrast: excess(contrast) for contrast in _candidates(scorer.working)}
    best = sorted((each for each in found if found[each] > 1), key=found.__getitem__)[-2:]
    return [offer for each in best if (offer := rest | {OwnSlopes(each)}) != fault_set]


def price(refit: Refit) -> float:
    if not every(refit.fault_set, OwnSlopes):
        return 0
    return chi_squared(1, 2 * SLOPE_LEVEL / max(len(_candidates(refit.working)), 1))


def matters(refit: Refit) -> bool:
    return refit.noise.design_effect() >= SLOPE_DESIGN_EFFECT


def finding(evidence: Evidence, fault: OwnSlopes) -> Finding:
    grouping = evidence.fit.sample.groupings[fault.contrast.grouping]
    predictor = evidence.searched.working.predictors[fault.contrast.predictor]
    name, group = evidence.called(fault.contrast.predictor), evidence.names.together(grouping.variables)
    check = Check(
        "warn",
        f"The effect of {name} differs from one {group} to another",
        f"The effect of {name} differs from one {group} to another, and the model takes it as the same for all.",
        f"Its range should be about {times(math.sqrt(evidence.refit.noise.design_effect()))} as wide.",
        "own_slopes",
        (*predictor.variables, *grouping.variables),
        terms=(predictor.text,),
    )
    if (
        evidence.spec.cluster_errors
        and evidence.fit.sample.cluster
        and grouping.lies_within(evidence.fit.sample.cluster)
    ):
        summary = f"{check.summary} The standard errors allow for this."
        return Finding("groups", replace(check, verdict="pass", summary=summary, consequence=""))
    term, words = grouping.terms[0], f"let each {group} have its own effect of {name}"
    if predictor.levels[2:]:
        step = Step("random_slope", words, added=(f"(1 | {term.group_text}:{predictor.text})",))
    else:
        wider = term.text.replace(f" | {term.group_text})", f" + {predictor.text} | {term.group_text})")
        step = Step("random_slope", words, terms={term.text: (wider,)})
    robust = [clustered_errors(evidence.fit, grouping, evidence.names)] if len(grouping.variables) == 1 else []
    robust = [] if evidence.spec.cluster else [replace(each, intricacy=2) for each in robust]
    return Finding("groups", check, frozenset([fault]), lambda: [[step, *robust]], covering=robust)

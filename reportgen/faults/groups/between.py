"""Group effects that go with a predictor, whose effect within groups then differs from that between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import listed
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import AddedColumns, FaultSet, every
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, critical_gain, refitted
from reportgen.diagnosis.working import Working
from reportgen.faults.groups.varying import VARIES, Contrast, contrasts, left_between, split, taken_as_fixed
from reportgen.results.checks import Check

BETWEEN_LEVEL = 0.004  # shared among the predictors and groupings
BETWEEN_EXPLAINED = 0.15  # the share of the variance between groups that the predictor's means must explain
BETWEEN_SHIFT, BETWEEN_SHARE = 1.0, 0.03  # or else how far they must move the slope: in standard errors, and of itself
MOST_MEANS = 3


@dataclass(frozen=True)
class GroupMean(AddedColumns):
    """Mundlak's."""

    contrast: Contrast

    @property
    def checks(self) -> tuple[str, ...]:
        return ("groups",)

    def columns(self, working: Working) -> Floats:
        between = split(working, self.contrast).between
        return np.asarray(between - between.mean())[:, None]


def _candidates(working: Working) -> list[GroupMean]:
    def made() -> list[GroupMean]:
        return [
            GroupMean(each) for each in contrasts(working) if VARIES < split(working, each).within_share < 1 - VARIES
        ]

    return working.memory.once(GroupMean, made)


def _price(refit: Refit, fault: GroupMean) -> float:
    """The groups are its cases."""
    assert refit.working.sweep
    groups = refit.working.sweep.groupings[fault.contrast.grouping].size
    return critical_gain(1, groups - 1, BETWEEN_LEVEL / max(len(_candidates(refit.working)), 1))


def propose(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    refit = scorer.refit(fault_set)
    fresh = [each for each in _candidates(scorer.working) if each not in fault_set]
    gains = {each: refit.gain_from(each).deviance / _price(refit, each) for each in fresh}
    best = max(gains, key=gains.__getitem__, default=None)
    room = len(every(fault_set, GroupMean)) < MOST_MEANS
    return [fault_set | {best}] if best and room and gains[best] > 0.6 else []


def price(refit: Refit) -> float:
    return sum(_price(refit, fault) for fault in every(refit.fault_set, GroupMean))


def matters(refit: Refit, fault: GroupMean) -> bool:
    assert refit.working.sweep
    groups = refit.working.sweep.groupings[fault.contrast.grouping].size
    explained = refit.departure([fault]) ** 2 * len(refit.errors) / max(left_between(refit, fault.contrast.grouping), 1)
    if explained + 1 < _price(refit, fault):
        return False
    if explained >= BETWEEN_EXPLAINED * groups:
        return True
    variables = refit.working.predictors[fault.contrast.predictor].variables
    own = [j for term in refit.working.sample.terms if term.variables == variables for j in term.columns]
    mixed = refitted(refit.working, refit.fault_set - {fault})
    moves = np.abs(refit.beta - mixed.beta)[own]
    return bool(
        (moves >= np.maximum(BETWEEN_SHIFT * mixed.standard_errors, BETWEEN_SHARE * np.abs(mixed.beta))[own]).any()
    )


def finding(evidence: Evidence, faults: Sequence[GroupMean]) -> Finding:
    grouping = evidence.fit.sample.groupings[faults[0].contrast.grouping]
    predictors = list(dict.fromkeys(fault.contrast.predictor for fault in faults))
    name, group = listed([*map(evidence.called, predictors)]), evidence.names.together(grouping.variables)
    steps = taken_as_fixed(evidence, grouping)
    check = Check(
        "warn",
        f"The effect of {name} within a {group} differs from that between them",
        f"Rows that differ in {name} within one {group} do not differ as much, or in the same way, as the averages "
        "do from one to another.",
        "The model’s figure is a blend of the two."
        + ("" if steps else f" To part them, add the average of {name} for each {group} as a column."),
        "between_groups",
        (*evidence.variables(*predictors), *grouping.variables),
        terms=tuple(evidence.searched.working.predictors[each].text for each in predictors),
    )
    return Finding("groups", check, frozenset(faults), lambda: [steps])

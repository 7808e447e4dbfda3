"""What a kind of fault reports to a check, and the findings of one check put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.diagnosis.fault import NO_FAULT, FaultSet
from reportgen.diagnosis.step import Step
from reportgen.results.checks import SEVERITY, Check

UNSETTLED = "but these rows are not enough to rule out chance."

Needs = list[list[Step]]  # for each thing to mend, the steps that may, best first


@dataclass(frozen=True)
class CheckSpec:
    """A check's public name, and how it is spoken of."""

    name: str
    title: str  # on the scorecard
    fault: str  # inside a sentence
    mending_order: int  # the mean comes before the errors, and errors that allow for links allow for spread too
    symptom: tuple[str, str] = ("", "")  # a headline and the start of a sentence, when another fault sets it off
    mended: str = ""  # completes "no longer once ..."
    same_as: str = ""  # another check that names the same fault
    drastic: bool = False  # its remedies drop rows or change the method
    narrows_ranges: bool = True  # left unmended, it calls for robust errors


@dataclass(frozen=True)
class Finding:
    name: str  # of its check
    check: Check
    faults: FaultSet = NO_FAULT  # what a remedy has to mend, also for a hint
    needs: Callable[[], Needs] = list
    weight: float = 0.0  # how much of the misfit it accounts for, beyond what its faults do
    rows: Ints = field(default_factory=lambda: np.zeros(0, int))  # in the working problem, worst first
    worth_a_further_step: bool = True  # when a remedy leaves it behind
    covering: Sequence[Step] = ()  # if it is left unmended: steps that give the answer a range that covers, best first
    gross: bool = False  # its rows are plain mistakes, so the answer may leave them out
    wild: bool = False  # and so far out that no skew or fan could explain them
    minor: bool = False  # it moves no effect: other causes are named first, and it is not worth a contorted model
    always_fails: bool = False  # whatever the focus

    @property
    def is_open(self) -> bool:
        return bool(SEVERITY[self.check.verdict])


def merged(findings: Sequence[Finding], weight: Callable[[Finding], float]) -> Finding:
    """The open faults together; or else the first that is only noted, the first hint, or the first of all."""
    open_faults = [each for each in findings if each.is_open]
    if len(open_faults) < 2:
        first = min(
            findings,
            key=lambda each: (not each.is_open, not each.check.pattern, each.check.hint, not each.check.summary),
        )
        return replace(first, covering=[step for each in findings for step in each.covering])
    ranked = sorted(open_faults, key=weight, reverse=True)
    worst = max(ranked, key=lambda each: SEVERITY[each.check.verdict]).check
    summary = " ".join(each.check.summary for each in ranked)
    return replace(
        ranked[0],
        check=replace(ranked[0].check, verdict=worst.verdict, summary=summary, consequence=worst.consequence),
        faults=NO_FAULT.union(*(each.faults for each in ranked)),
        needs=lambda: [need for each in open_faults for need in each.needs()],
        covering=[step for each in ranked for step in each.covering],
        minor=all(each.minor for each in ranked),
        always_fails=any(each.always_fails for each in ranked),
        weight=sum(each.weight for each in ranked),
    )


def skipped(name: str, reason: str, *, applies: bool = True) -> Finding:
    return Finding(name, Check("skipped", "Not checked", reason, applies=applies))


def graded(material: bool) -> Literal["warn", "fail"]:
    """Before the remedy is refitted, which may yet turn a warning into a failure."""
    return "fail" if material else "warn"

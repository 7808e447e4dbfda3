"""What the causes do to the conclusions, told from the real refit of the remedy that is advised."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.config.names import Names
from reportgen.core.wording import count, listed
from reportgen.results.checks import Check
from reportgen.results.model import Remedy, Shift

MOST_TOLD = 3


def with_consequences(
    checks: Mapping[str, Check], remedy: Remedy, of_lead: Sequence[Shift], names: Names, focus: Sequence[str]
) -> dict[str, Check]:
    """The remedy may mend several causes at once, so its result is told once, under the first of them.

    `of_lead` are the conclusions that differ in the fit that gives the answers, where that is another.
    """
    name = remedy.mends[0]
    check, once = checks[name], "Once the model is mended"
    about = listed([names.prose(each) for each in focus])
    stand = f"the conclusion about {about} stands" if focus else "the conclusions stand"
    if decisive := [shift for shift in remedy.shifts if shift.decisive]:
        check = replace(check, verdict="fail", consequence=f"{once}, {_changes(decisive, names)}.")
    elif doubtful := list(dict.fromkeys(names.together(shift.about) for shift in (*remedy.shifts, *of_lead))):
        told = f"The conclusion about {listed(doubtful, MOST_TOLD + 1)} depends on how the model is fitted."
        check = replace(check, consequence=f"{told} {check.consequence}".strip())
    elif all(each.verdict != "fail" for each in checks.values()):
        check = replace(check, consequence=f"{once}, {stand}. {check.consequence}".strip())
    return {**checks, name: check}


def _changes(shifts: Sequence[Shift], names: Names) -> str:
    told = [
        f"the conclusion about {names.together(shift.about)} changes from {shift.before} to {shift.after}"
        for shift in shifts[:MOST_TOLD]
    ]
    more = [f"{count(len(shifts) - MOST_TOLD, 'more conclusion')} too"] if shifts[MOST_TOLD:] else []
    return listed(told + more)

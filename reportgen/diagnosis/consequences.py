"""What the causes do to the conclusions, told from the real refit of the remedy that is advised."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.config.names import Names
from reportgen.core.wording import count, listed
from reportgen.results.checks import Check
from reportgen.results.model import Remedy, Shift

MOST_TOLD = 3


def with_consequences(
    checks: Mapping[str, Check], causes: Sequence[str], remedy: Remedy | None, names: Names
) -> dict[str, Check]:
    """The remedy may mend several causes at once, so its result is told once, under the first of them."""
    if remedy is None:
        return dict(checks)
    mended = [name for name in causes if name in remedy.addresses or name not in remedy.causes_after]
    check, once = checks[mended[0]], "Once that is mended" if len(mended) == 1 else "Once the model is mended"
    if decisive := [shift for shift in remedy.shifts if shift.decisive]:
        check = replace(check, verdict="fail", consequence=f"{once}, {_changes(decisive, names)}.")
    elif remedy.shifts:
        about = listed([names.together(shift.about) for shift in remedy.shifts], MOST_TOLD + 1)
        told = f"{once} the conclusions stand, except that the one about {about} is borderline either way."
        check = replace(check, consequence=f"{told} {check.consequence}".strip())
    elif all(checks[name].verdict != "fail" for name in causes):
        check = replace(check, consequence=f"{once} the conclusions stand. {check.consequence}".strip())
    return {**checks, mended[0]: check}


def _changes(shifts: Sequence[Shift], names: Names) -> str:
    told = [
        f"the conclusion about {names.together(shift.about)} changes from {shift.before} to {shift.after}"
        for shift in shifts[:MOST_TOLD]
    ]
    more = [f"{count(len(shifts) - MOST_TOLD, 'more conclusion')} too"] if shifts[MOST_TOLD:] else []
    return listed(told + more)

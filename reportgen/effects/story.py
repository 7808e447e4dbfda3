"""One predictor's contrasts, gathered into the few sentences that page 1 has room for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from reportgen.core.wording import capitalized, listed
from reportgen.effects.axis import Axis, Move
from reportgen.effects.response import Response
from reportgen.effects.sentences import is_clear, statement
from reportgen.results.estimates import Contrast, MethodTraits

# "stretches" is straight on the formula's scale, but not on the response's own.
Form = Literal["constant", "levels", "switch", "line", "ratio", "stretches", "curve"]
MOST_CLAUSES = 4  # levels in one sentence, and settings of a moderator
VARIES = "varies"  # said only of an effect that a moderator clearly alters


@dataclass(frozen=True)
class Finding:
    contrast: Contrast
    step: Move
    exact: bool  # false if it takes in the effect of an aliased term


@dataclass(frozen=True)
class Story:
    axis: Axis
    form: Form
    findings: Sequence[Finding]
    moderators: Mapping[str, bool]  # by label, the one shown first: whether the data clearly show its part
    moderator: Axis | None
    aside: Finding | None  # a link that is clear, though none of the findings is
    method: MethodTraits


def tell(story: Story, response: Response, *, first: bool, several: bool) -> str:
    """What holds for all the effects is said with the `first`. With `several`, some predictors go unnamed in it."""
    label = story.axis.label
    if story.form == "constant":
        return f"The rows used all have the same {label}, so the model says nothing about it."
    if not story.findings:
        return f"The data cannot separate the part of {label} from that of the other predictors."
    groups = [list(group) for _, group in groupby(story.findings, key=lambda finding: finding.contrast.condition)]
    shown = _chosen(groups, story)
    openings = _openings(story, response, first=first, several=several)
    sentences = [_introduction(story, response)]
    if nowhere := _nowhere_clear(story) if len(groups) > 1 else None:
        sentences, shown = [], [[nowhere]]
    for group in shown:
        sentences.append(_statement(story, group, response, openings, named=group is shown[0]))
        openings = []
    sentences += _limits(story, len(groups) if nowhere else len(shown), len(shown[0]))
    sentences += _caveats(story, first=first)
    if aside := story.aside:
        told = response.units.amount(aside.contrast)
        sentences.append(statement(["however", aside.contrast.condition], [aside.contrast.change], [told]))
    return " ".join(filter(None, sentences))


def _nowhere_clear(story: Story) -> Finding | None:
    """One finding that spans a step's ranges at all the moderator's settings, if every one of them holds zero."""
    first, contrasts = story.findings[0], [finding.contrast for finding in story.findings]
    if any(map(is_clear, contrasts)) or any(finding.step != first.step for finding in story.findings):
        return None
    low, high = min(each.low for each in contrasts), max(each.high for each in contrasts)
    condition = f"at each value of {next(iter(story.moderators))} that was tried"
    return replace(first, contrast=replace(first.contrast, condition=condition, low=low, high=high))


def _chosen(groups: list[list[Finding]], story: Story) -> list[list[Finding]]:
    """Where there are too many to tell, the extremes."""
    if len(groups) > (MOST_CLAUSES if len(groups[0]) == 1 else 2):
        totals = [sum(finding.contrast.estimate for finding in group) for group in groups]
        groups = [groups[at] for at in sorted({totals.index(min(totals)), totals.index(max(totals))})]
    if story.form != "levels" or len(groups[0]) <= MOST_CLAUSES - (len(groups) > 1):
        return groups
    ranked = [sorted(group, key=lambda finding: finding.contrast.estimate) for group in groups]
    return [[group[-1], group[0]] if len(group) > 1 else group for group in ranked]


def _introduction(story: Story, response: Response) -> str:
    link = f"the link between {story.axis.label} and {response.label}"
    if not story.moderators:
        return f"In this model, {link} is not a straight line." if story.form == "curve" else ""
    clear = [label for label, shown in story.moderators.items() if shown]
    bend = "is not a straight line, and " * (story.form == "curve")
    return (
        f"{capitalized(link)} {bend}{VARIES if clear else 'may vary'} with {listed(clear or [*story.moderators], 3)}."
    )


def _openings(story: Story, response: Response, *, first: bool, several: bool) -> list[str]:
    openings = []
    if first and story.method.resists_outliers:
        openings.append("for the bulk of the rows")
    if response.scale == "bent" and several:
        openings.append("for a case that is otherwise typical")
    elif first and several:
        openings.append("with the other predictors held fixed")
    return openings


def _statement(story: Story, group: list[Finding], response: Response, openings: list[str], *, named: bool) -> str:
    changes = [finding.step.short for finding in group]
    amounts = [response.units.amount(each.contrast, response.label * (named and each is group[0])) for each in group]
    if story.form == "levels" or named:
        changes[0] = group[0].step.change
    if not named and len({finding.step for finding in story.findings}) == 1:
        changes[0] = "it"
    return statement([*openings, group[0].contrast.condition], changes, amounts)


def _limits(story: Story, settings: int, steps: int) -> list[str]:
    """What is left untold, when so many of the moderator's settings and of the steps are told."""
    limits, axis = [], story.axis
    levels, compared = len(axis.column.levels), len({finding.step for finding in story.findings})
    if levels and steps < compared:
        among = f"its {compared} other levels" if compared + 1 == levels else f"{compared + 1} of its {levels:,} levels"
        clear = sum(is_clear(finding.contrast) for finding in story.findings)
        how_many = "all" if clear == compared else clear or "none"
        apart = f", of which {how_many} clearly differ{'s' * (clear < 2)} from {axis.text(0)}"
        judged = not story.moderators and not math.isnan(story.findings[0].contrast.low)
        limits.append(f"These are the highest and lowest among {among}{apart * judged}.")
    if story.moderator and settings < (levels := len(story.moderator.column.levels)):
        limits.append(f"That covers {settings} of the {levels:,} levels of {story.moderator.label}.")
    return limits


def _caveats(story: Story, *, first: bool) -> list[str]:
    caveats = []
    if len(story.moderators) > 1:
        caveats.append(f"These figures hold {listed(list(story.moderators)[1:], 3)} at a typical value.")
    if not all(finding.exact for finding in story.findings):
        caveats.append("This includes the part of a term that the data cannot separate from it.")
    if first and story.method.blends_predictors:
        caveats.append("This fit shares a joint effect out among predictors that move together, so read them as a set.")
    if first and math.isnan(story.findings[0].contrast.low):
        caveats.append("This fit gives no range for its figures, so they may be chance.")
    return caveats

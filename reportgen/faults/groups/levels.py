"""What the fitted random effects themselves show: too few groups, a variance at zero, or a group far from the rest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Ints
from reportgen.core.wording import listed, times
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.finding import Finding, Needs
from reportgen.diagnosis.step import Step
from reportgen.faults.groups.varying import left_between, taken_as_fixed
from reportgen.formula.groups import Grouping
from reportgen.formula.terms import GroupTerm
from reportgen.results.checks import Check

FEWEST_GROUPS = 5  # with fewer, their variance is little more than a guess
FAR_LEVEL = 0.004  # the chance that any group of a sound model is named
FAR_INFLATION = 1.1  # by which such groups must widen the spread between groups
MOST_FAR = 5
HIDDEN_VARIANCE = 1.5  # with this much between the levels once another fault is mended, that fault hid their variance


def level_findings(evidence: Evidence) -> Iterator[Finding]:
    groups = evidence.fit.estimate.groups
    assert groups
    singular = iter(groups.singular)
    for at, (grouping, doubts) in enumerate(zip(evidence.fit.sample.groupings, groups.sweep.doubts(), strict=True)):
        flat = [term for term in grouping.terms if next(singular)]
        covariance = groups.covariances[at]
        if grouping.size < FEWEST_GROUPS:
            yield _too_few(evidence, grouping)
        elif flat:
            if not evidence.fault_set or left_between(evidence.refit, at) < HIDDEN_VARIANCE:
                yield _singular(evidence, grouping, flat[0])
        else:
            variances = np.diagonal(covariance - evidence.fit.sigma**2 * doubts, axis1=1, axis2=2)
            yield from _far(evidence, grouping, groups.effects[at] / np.sqrt(variances.clip(1e-300)))


def _too_few(evidence: Evidence, grouping: Grouping) -> Finding:
    name = evidence.names.together(grouping.variables)
    check = Check(
        "warn",
        f"Too few values of {name} for a random effect",
        f"With only {grouping.size} values of {name}, how much they vary is little more than a guess.",
        "An effect that is compared across them has only a rough range.",
        "few_groups",
        grouping.variables,
    )
    return Finding("groups", check, needs=lambda: [taken_as_fixed(evidence, grouping)], minor=True)


def _singular(evidence: Evidence, grouping: Grouping, term: GroupTerm) -> Finding:
    assert term.effects
    name = evidence.names.together(grouping.variables)
    if len(term.effects.terms) + term.effects.intercept > 1:
        headline = f"The random effects of {name} cannot be told apart"
        summary = f"Among the effects that vary by {name}, one has no variance, or two move exactly together."
    else:
        what = f"the effect of {term.effects.terms[0][0].plain}" if term.effects.terms else evidence.response
        headline = f"No variance is seen between values of {name}"
        summary = f"From one {name} to another, {what} differs no more than chance would make it."
    consequence = "The effects stand, and a simpler model says the same."
    check = Check("warn", headline, summary, consequence, "singular", grouping.variables)
    return Finding("groups", check, needs=partial(_simpler, name, term), minor=True)


def _simpler(name: str, term: GroupTerm) -> Needs:
    assert term.effects
    if len(term.effects.terms) + term.effects.intercept == 1:
        return [[Step("drop_random", f"leave out the random effect {term.text}", terms={term.text: ()})]]
    steps = []
    for slope in term.effects.terms[::-1]:
        rest = replace(term, effects=replace(term.effects, terms=tuple(t for t in term.effects.terms if t != slope)))
        words = f"take the effect of {':'.join(node.plain for node in slope)} as the same for each {name}"
        steps.append(Step("drop_random", words, terms={term.text: (rest.text,)}))
    bar = term.text.rindex(" | ")
    apart = {term.text: (f"{term.text[:bar]} |{term.text[bar + 1 :]}",)}
    return [
        [Step("uncorrelated", f"take the random effects of {name} as independent", terms=apart, intricacy=0.6), *steps]
    ]


def _far(evidence: Evidence, grouping: Grouping, scores: Floats) -> Iterator[Finding]:
    """`scores` are each level's effects in their own standard deviations."""
    for effect, own in zip(grouping.effect_names, scores.T, strict=True):
        levels, distance = _beyond_the_rest(own)
        if len(levels):
            name, named = evidence.names.together(grouping.variables), [grouping.column.levels[k] for k in levels]
            lie, what = "lie" if named[1:] else "lies", "" if effect == "Intercept" else f" in the effect of {effect}"
            check = Check(
                "warn",
                f"For {name}, {listed(named)} {lie} far from the rest",
                f"For {name}, {listed(named)} {lie} far from the rest{what}: {times(distance)} as far as is typical.",
                "That widens the spread between groups, and the range for a new one. Check what sets it apart.",
                "far_group",
                grouping.variables,
                terms=tuple(named),
            )
            yield Finding("groups", check, needs=lambda: [taken_as_fixed(evidence, grouping)], minor=True)
            return


def _beyond_the_rest(scores: Floats) -> tuple[Ints, float]:
    """Rosner's test, from the most that may be named downwards, so that they cannot hide one another."""
    ranked = np.argsort(-np.abs(scores - np.median(scores)), kind="stable")
    for count in range(min(MOST_FAR, len(scores) // 5), 0, -1):
        rest = scores[ranked[count:]]
        distances = np.abs(scores[ranked[:count]] - rest.mean()) / rest.std(ddof=1)
        limit = -special.stdtrit(len(rest) - 1, FAR_LEVEL / 2 / len(scores)) * np.sqrt(1 + 1 / len(rest))
        if distances.min() > limit and scores.std(ddof=1) > FAR_INFLATION * rest.std(ddof=1):
            return ranked[:count], float(distances.max())
    return ranked[:0], 0

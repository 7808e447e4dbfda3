"""Which models contain which, and the test of what the larger one adds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.core.wording import listed
from reportgen.results.comparison import NestedTest
from reportgen.results.estimates import FitSummary, TermPart

ORTHOGONAL = 1e-7  # the cosine between two vectors that is only what a fit leaves unconverged
SPECIAL_CASES = {("poisson", "negative_binomial")}  # a family, and one that it is a limit of

# One bracket of random effects: the columns of its grouping, and the effects that may be correlated.
Bracket = tuple[frozenset[str], frozenset[frozenset[str]]]


@dataclass(frozen=True)
class Nestable:
    """As much of a model as a test against another needs."""

    name: str
    data: tuple[str, ...]  # its source and its filter
    rows: bytes  # a digest of the rows' numbers and the response's values
    setting: dict[str, object]  # what a nested model must share, by its name in a sentence
    variables: frozenset[str]
    terms: frozenset[frozenset[TermPart]]  # those of its coefficients
    random: frozenset[Bracket]
    parameters: int  # its coefficients, absorbed levels, shapes and variances
    by_likelihood: bool  # or else its dispersion comes from the residuals, and the test is F
    fit: FitSummary
    fixed_part: Floats
    score: Floats
    unfit: str  # why no test can use it
    doubt: str  # why it cannot judge a smaller model


def nested_tests(larger: Nestable, models: Sequence[Nestable]) -> Iterator[NestedTest]:
    """Against each model that it contains with no other in between."""
    testable = [each for each in models if _is_smaller(each, larger) and not _obstacle(larger, each)]
    return (_test(larger, smaller) for smaller in _largest(testable, lambda big, small: not _mismatch(big, small)))


def untested(larger: Nestable, models: Sequence[Nestable]) -> Iterator[str]:
    """Why the next smaller models that a reader would take it to contain have no test."""
    reasons: dict[str, list[str]] = {}
    for smaller in _largest([each for each in models if _is_smaller(each, larger)], lambda *_: True):
        if obstacle := _obstacle(larger, smaller):
            reasons.setdefault(obstacle, []).append(f"“{smaller.name}”")
    return (f"“{larger.name}” is not tested against {listed(names)}, as {why}." for why, names in reasons.items())


def _is_smaller(model: Nestable, other: Nestable) -> bool:
    alike = model.rows == other.rows or model.data == other.data
    fewer = model.parameters < other.parameters or (model.rows != other.rows and model.terms < other.terms)
    return alike and fewer and model.variables <= other.variables


def _largest(models: Sequence[Nestable], holds: Callable[[Nestable, Nestable], bool]) -> list[Nestable]:
    return [each for each in models if not any(_is_smaller(each, other) and holds(other, each) for other in models)]


def _obstacle(larger: Nestable, smaller: Nestable) -> str:
    if mismatch := _other_setting(larger, smaller):
        return mismatch
    if unfit := next((each for each in (larger, smaller) if each.unfit), None):
        return f"{'it' if unfit is larger else f'“{unfit.name}”'} {unfit.unfit}"
    return _mismatch(larger, smaller) or (larger.doubt and f"the test would be wrong with {larger.doubt}")


def _other_setting(larger: Nestable, smaller: Nestable) -> str:
    if larger.rows != smaller.rows:
        return f"their rows differ ({larger.fit.n:,} against {smaller.fit.n:,})"
    families = smaller.fit.family, larger.fit.family
    differing = ["family"] if families[0] != families[1] and families not in SPECIAL_CASES else []
    differing += [name for name, value in larger.setting.items() if smaller.setting[name] != value]
    return f"they differ in their {listed(differing)}" if differing else ""


def _mismatch(larger: Nestable, smaller: Nestable) -> str:
    if other := _other_setting(larger, smaller):
        return other
    held = all(
        any(group == own and effects <= more for own, more in larger.random) for group, effects in smaller.random
    )
    return "" if held and _spans(larger, smaller) else "it lacks some of the smaller model’s terms"


def _spans(larger: Nestable, smaller: Nestable) -> bool:
    """A fit's score is orthogonal to all that its terms can make, however they are spelt."""
    if smaller.terms <= larger.terms:
        return True
    gap = smaller.fixed_part - larger.fixed_part
    return bool(abs(larger.score @ gap) <= ORTHOGONAL * np.linalg.norm(larger.score) * np.linalg.norm(gap))


def _test(larger: Nestable, smaller: Nestable) -> NestedTest:
    big, small = larger.fit, smaller.fit
    df = larger.parameters - smaller.parameters, big.df_resid
    if larger.by_likelihood:
        gain, adds_variance = max(2 * (big.loglik - small.loglik), 0), df[0] > small.df_resid - big.df_resid
        p = float(special.chdtrc(df[0], gain))
        return NestedTest(smaller.name, larger.name, math.nan, df, p, gain, adds_variance)
    f = max(small.deviance - big.deviance, 0) / df[0] / big.dispersion
    return NestedTest(smaller.name, larger.name, f, df, float(special.fdtrc(*df, f)))

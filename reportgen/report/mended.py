"""What a model says once its best remedy is applied, set against what it said before."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reportgen.core.wording import listed
from reportgen.effects.sentences import Units, is_clear, statement
from reportgen.formula.sample import MANY_LEVELS
from reportgen.report.labels import columns_of, response_units, response_words
from reportgen.results.estimates import Contrast, Effect
from reportgen.results.model import Analysis, ModelResult, Remedy

_SAME = 0.01  # a movement that is only rounding
_LONG_SENTENCE = 320  # characters, past which the other side of an interaction is told if it is shorter


class Pair(NamedTuple):
    variable: str
    old: Contrast
    new: Contrast

    @property
    def movement(self) -> float:
        """How far the range's ends move, in its own widths; without a range, how far the estimate does."""
        old, new = self.old, self.new
        moved = (abs(new.low - old.low) + abs(new.high - old.high)) / (old.high - old.low or math.nan)
        return moved if math.isfinite(moved) else abs(new.estimate - old.estimate) / (abs(old.estimate) or math.inf)


def _paired(before: Sequence[Effect], after: Sequence[Effect]) -> list[Pair]:
    """The contrasts that mean the same in both."""
    was = {
        (effect.variable, old.change, old.condition, old.relative): old for effect in before for old in effect.contrasts
    }
    return [
        Pair(effect.variable, old, new)
        for effect in after
        for new in effect.contrasts
        if (old := was.get((effect.variable, new.change, new.condition, new.relative)))
        and (len(effect.levels) <= MANY_LEVELS or len(after) == 1)  # of many levels, one changes by chance
    ]


def once_mended(model: ModelResult, analysis: Analysis, remedy: Remedy) -> str:
    """Of an effect that takes a new shape, else one whose conclusion changes, else the one that moves most."""
    pairs = _paired(analysis.effects, remedy.effects)
    units, response = response_units(analysis, model.names), response_words(analysis, model.names)

    def told(contrast: Contrast) -> str:
        # A percentage is of the quantity inside a logarithm, which has no name unless it is a column.
        subject = "" if contrast.relative and not analysis.response_variable else response
        return statement([contrast.condition], [contrast.change], [units.amount(contrast, subject)])

    reshaped = [effect for effect in remedy.effects if all(pair.variable != effect.variable for pair in pairs)]
    bent = analysis.checks["linearity"].variables if "linearity" in analysis.causes else ()
    if preferred := [effect for effect in reshaped if columns_of(effect.variable, analysis) & set(bent)] or (
        [] if pairs else reshaped
    ):
        return min(preferred[:2], key=lambda effect: max(len(effect.sentence), _LONG_SENTENCE)).sentence
    if not pairs:
        return ""
    overturned = [pair for pair in pairs if any(s.decisive and s.about == (pair.variable,) for s in remedy.shifts)]
    pair = max(overturned or [pair for pair in pairs if is_clear(pair.new)] or pairs, key=lambda pair: pair.movement)
    sentences = f"{told(pair.new)} {_before(pair, units)}"
    if dropped := _dropped(analysis, remedy) if pair.movement > _SAME else []:
        sentences += f" It now takes in the part of {listed([model.names.prose(name) for name in dropped], most=3)}."
    return sentences


def _dropped(analysis: Analysis, remedy: Remedy) -> list[str]:
    """The predictors that the remedy no longer holds fixed."""
    kept = {name for each in remedy.coefficients for name in each.variables}
    return [name for name in analysis.predictors if name not in kept]


def _before(pair: Pair, units: Units) -> str:
    old, new = units.amount(pair.old), units.amount(pair.new)
    if old == new:
        return "That is as before."
    if old.partition(" (")[0] == new.partition(" (")[0] and (span := units.span(pair.old)):
        return f"Before, the range was {span}."
    return f"Before, {'it' if is_clear(pair.old) else 'there'} was {old}."

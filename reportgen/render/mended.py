"""What a model says once its best remedy is applied, set against what it said before."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reportgen.meaning.sentences import Units, is_clear, statement
from reportgen.meaning.terms import response_units, response_words
from reportgen.results import Analysis, Contrast, Effect, ModelResult, Remedy
from reportgen.wording import listed

_MOST_LEVELS = 12  # among more, some level's conclusion changes by chance


class Pair(NamedTuple):
    variable: str
    old: Contrast
    new: Contrast

    @property
    def changed(self) -> bool:
        return _direction(self.old) != _direction(self.new)

    @property
    def movement(self) -> float:
        """How far the range's ends move, in its own widths; without a range, how far the estimate does."""
        old, new = self.old, self.new
        moved = (abs(new.low - old.low) + abs(new.high - old.high)) / (old.high - old.low or math.nan)
        return moved if math.isfinite(moved) else abs(new.estimate - old.estimate) / (abs(old.estimate) or math.inf)


def _direction(contrast: Contrast) -> float:
    return math.copysign(is_clear(contrast), contrast.estimate)


def paired_contrasts(before: Sequence[Effect], after: Sequence[Effect]) -> list[Pair]:
    """The contrasts that mean the same in both."""
    was = {
        (effect.variable, old.change, old.condition, old.relative): old for effect in before for old in effect.contrasts
    }
    return [
        Pair(effect.variable, old, new)
        for effect in after
        for new in effect.contrasts
        if (old := was.get((effect.variable, new.change, new.condition, new.relative)))
        and (len(effect.levels) <= _MOST_LEVELS or len(after) == 1)
    ]


def once_mended(model: ModelResult, analysis: Analysis, remedy: Remedy) -> str:
    """Of an effect that takes a new shape, else one whose conclusion changes, else the one that moves most."""
    pairs = paired_contrasts(analysis.effects, remedy.effects)
    reshaped = [effect for effect in remedy.effects if all(pair.variable != effect.variable for pair in pairs)]
    bent = analysis.checks["linearity"].variables if "linearity" in analysis.causes else ()
    if effect := next((effect for effect in reshaped if effect.variable in bent), None):
        return effect.sentence
    if not pairs:
        return reshaped[0].sentence if reshaped else ""
    changed = [pair for pair in pairs if pair.changed]
    pair = max(changed or [pair for pair in pairs if is_clear(pair.new)] or pairs, key=lambda pair: pair.movement)
    # A percentage is of the quantity inside a logarithm, which has no name unless it is a column.
    subject = "" if pair.new.relative and not analysis.response_variable else response_words(analysis, model.names)
    told = _before_and_after(pair, response_units(analysis, model.names), subject)
    if not changed:
        return told
    about = listed(list(dict.fromkeys(model.names.prose(pair.variable) for pair in changed)), most=3)
    # The verdict alone says whether a conclusion is overturned: a range that barely crosses zero overturns none.
    return f"The conclusion about {about} {'changes' if model.verdict == 'fail' else 'is not firm'}. {told}"


def _before_and_after(pair: Pair, units: Units, subject: str) -> str:
    old, new = units.amount(pair.old), units.amount(pair.new)
    if old == new:
        return "The effects and their ranges hardly move."
    told = statement([pair.new.condition], [pair.new.change], [units.amount(pair.new, subject)])
    if old.partition(" (")[0] == new.partition(" (")[0] and (span := units.span(pair.old)):
        return f"{told} Before, the range was {span}."
    return f"{told} Before, {'it' if is_clear(pair.old) else 'there'} was {old}."

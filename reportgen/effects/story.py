"""One predictor's contrasts as a few sentences, for results.json."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.core.wording import capitalized, listed
from reportgen.effects.axis import Axis, Move
from reportgen.effects.response import Response
from reportgen.results.estimates import Contrast

# "stretches" is straight on the formula's scale, but not on the response's own.
Form = Literal["constant", "levels", "switch", "line", "ratio", "stretches", "curve"]
MOST_SENTENCES = 6


@dataclass(frozen=True)
class Finding:
    contrast: Contrast
    step: Move
    exact: bool  # false if it takes in the effect of an aliased term


def tell(
    axis: Axis, form: Form, findings: Sequence[Finding], moderators: Mapping[str, bool], response: Response
) -> str:
    """`moderators` says, by label, whether the data clearly show each one's part."""
    if form == "constant":
        return f"The rows used all have the same {axis.label}, so the model says nothing about it."
    if not findings:
        return f"The data cannot separate the part of {axis.label} from that of the other predictors."
    link, told = f"The link between {axis.label} and {response.label}", []
    if form == "curve":
        told.append(f"{link} is not a straight line.")
    if moderators:
        clear = [label for label, shown in moderators.items() if shown]
        told.append(
            f"{'It' if told else link} {'varies' if clear else 'may vary'} with {listed(clear or [*moderators], 3)}."
        )
    contrasts = [finding.contrast for finding in findings]
    if len(contrasts) > MOST_SENTENCES:
        told.append(f"These are the highest and the lowest of {len(contrasts)} contrasts.")
        contrasts = [pick(contrasts, key=lambda each: each.estimate) for pick in (max, min)]
    for each in contrasts:
        claim = f"{each.change} goes with {response.units.amount(each, response.label)}."
        told.append(capitalized(f"{each.condition}, {claim}" if each.condition else claim))
    if (compared := len(axis.grid())) < len(axis.column.levels):
        told.append(f"Only {compared} of its {len(axis.column.levels):,} levels are compared.")
    if len(moderators) > 1:
        told.append(f"These figures hold {listed([*moderators][1:], 3)} at a typical value.")
    if response.fit.method.resists_outliers:
        told.append("This is for the bulk of the rows.")
    if not all(finding.exact for finding in findings):
        told.append("This includes the part of a term that the data cannot separate from it.")
    if math.isnan(contrasts[0].low):
        told.append("This fit gives no range for its figures, so they may be chance.")
    return " ".join(told)

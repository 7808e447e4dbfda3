"""A model's response and terms, as a reader knows them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from reportgen.config.names import Names
from reportgen.core.wording import bare
from reportgen.effects.sentences import Units, chance_of, is_chance
from reportgen.formula.sample import MANY_LEVELS
from reportgen.results.estimates import Coefficient, TermPart
from reportgen.results.model import Analysis


def response_units(analysis: Analysis, names: Names) -> Units:
    plain = not (analysis.transformed and analysis.response_variable)
    return Units(names, analysis.response_variable, plain and is_chance(analysis.observations.observed))


def expression(analysis: Analysis) -> str:
    """The response on the formula's scale."""
    return bare(analysis.response)


def response_words(analysis: Analysis, names: Names) -> str:
    column = analysis.response_variable
    if response_units(analysis, names).chance:
        return chance_of(names, column, expression(analysis))
    return names.prose(column) if column else expression(analysis)


def term_label(coefficient: Coefficient, names: Names) -> str:
    def label(part: TermPart) -> str:
        if part.own_basis:
            return f"{part.name}[{part.level}]"
        return names.label(part.name) if part.level is None else f"{names.label(part.name)}: {part.level}"

    return " × ".join(map(label, coefficient.parts))


def columns_of(variable: str, analysis: Analysis) -> set[str]:
    """Of an effect's variable or moderator, which is a column or a compound of them."""
    if variable in analysis.predictors:
        return {variable}
    return {name for name in analysis.predictors if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.(])", variable)}


def fixed_effects(coefficients: Sequence[Coefficient]) -> set[str]:
    """The levels of factors that have many. They are there to be allowed for, and would crowd out the other terms."""
    by_factor = defaultdict(list)  # a factor's own levels count together with those of the interactions that it leads
    for each in coefficients:
        if places := [at for at, part in enumerate(each.parts) if part.level is not None]:
            by_factor[tuple(part.name for part in each.parts[: places[0] + 1])].append(each.term)
    return {term for terms in by_factor.values() if len(terms) > MANY_LEVELS for term in terms}

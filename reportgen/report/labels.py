"""A model's response and terms, as a reader knows them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from reportgen.config.names import Names
from reportgen.core.wording import bare
from reportgen.effects.sentences import Units, chance_of, is_chance
from reportgen.formula.sample import MANY_LEVELS
from reportgen.results.estimates import Coefficient
from reportgen.results.model import Analysis

ROUNDING = 1e-13  # residuals this small, as a share of the response, are the arithmetic's and not the data's
_INTERACTION = re.compile(r":(?! )(?![^\[]*\])")
_LEVEL = re.compile(r"(?:C\(|factor\()?(`[^`]+`|[^()\[\]:]+)\)?\[([^\[\]]*)\]")


def is_exact(analysis: Analysis) -> bool:
    rows = analysis.observations
    return bool(abs(rows.residual).max() <= ROUNDING * abs(rows.observed).max())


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


def term_label(term: str, names: Names) -> str:
    if term not in names.columns and len(parts := _INTERACTION.split(term)) > 1:
        return " × ".join(term_label(part, names) for part in parts)
    if level := _LEVEL.fullmatch(term):
        return f"{names.label(level[1].strip('`'))}: {level[2]}"
    return names.label(re.sub(r"^`([^`]*)`$", r"\1", term))


def columns_in(term: str, columns: Iterable[str]) -> set[str]:
    stem = re.sub(r"\[.*?\]", "", term)
    return {name for name in columns if name in stem and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.(])", stem)}


def columns_of(variable: str, analysis: Analysis) -> set[str]:
    """Of an effect's variable or moderator, which is a column or a compound of them."""
    return {variable} if variable in analysis.predictors else columns_in(variable, analysis.predictors)


def fixed_effects(coefficients: Sequence[Coefficient]) -> set[str]:
    """The levels of factors that have many. They are there to be allowed for, and would crowd out the other terms."""
    factors = {each.term: each.term.partition("[")[0] for each in coefficients if "[" in each.term}
    sizes = Counter(factors.values())
    return {term for term, factor in factors.items() if sizes[factor] > MANY_LEVELS}

"""A model's response, terms and changes, as a reader knows them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.config.names import Names
from reportgen.core.wording import bare, capitalized, count, is_plural, listed
from reportgen.effects.sentences import in_words, is_chance
from reportgen.formula.parser import parse_expression
from reportgen.formula.sample import MANY_LEVELS
from reportgen.formula.terms import parse_formula
from reportgen.report.amounts import POINTS
from reportgen.results.answers import Answer
from reportgen.results.estimates import Coefficient, TermPart
from reportgen.results.figures import Figure, Ranged
from reportgen.results.model import Analysis, ModelResult

_MOST_ROWS = 6  # that a sentence names
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}


@dataclass(frozen=True)
class Outcome:
    """What the effects are effects on."""

    words: str  # inside a sentence
    unit: str  # of a difference in it
    chance: bool = False
    event: str = ""  # of a chance: what it is the chance of, if that is not a plain yes

    @property
    def verb(self) -> str:
        return "are" if is_plural(self.words) else "is"

    def figure(self, found: Ranged, *, relative: bool, ruling: str = "") -> Figure:
        times = 100 if self.chance and not relative else 1
        return Figure(
            times * found.estimate, times * found.low, times * found.high, "%" if relative else self.unit, ruling
        )

    def of(self, answer: Answer, ruling: str = "") -> Figure:
        return self.figure(answer, relative=answer.relative, ruling=ruling)


def outcome_of(model: ModelResult, analysis: Analysis) -> Outcome:
    names, column, seen = model.names, analysis.response_variable, analysis.observations
    plain = analysis.family.linear and not (analysis.transformed and column)
    if analysis.family.response == "chance" or (plain and is_chance(seen.observed)):
        return _chance(model, analysis)
    if column:
        unit = names.spec(column).unit or ""
        return Outcome(names.prose(column), POINTS if unit == "%" else unit)
    node = parse_expression(analysis.response).within("I")
    logged = analysis.family.linear and analysis.log_slope > 0  # a percentage is of what the logarithm holds
    return Outcome((node.args[0].within("I") if logged else node).plain, "")


def _chance(model: ModelResult, analysis: Analysis) -> Outcome:
    names, node = model.names, parse_expression(analysis.response).within("I", "C")
    name = names.prose(node.word or node.plain)
    if model.spec.trials:
        return Outcome(f"the share of {names.prose(model.spec.trials)} counted in {name}", POINTS, chance=True)
    if node.kind != "name":
        return Outcome(f"the chance of “{in_words(node.plain).replace('“', '').replace('”', '')}”", POINTS, chance=True)
    event = analysis.event or "1"
    called = names.level(node.word, event)
    short = called if called != event else name if event.lower() in _YES else f"“{event}”"
    return Outcome(f"the chance of {short}", POINTS, True, "" if event.lower() in _YES else f"{name} is “{event}”")


def expression(analysis: Analysis) -> str:
    """The response on the formula's scale."""
    return bare(analysis.response)


def allowed_for(model: ModelResult, analysis: Analysis) -> list[str]:
    """The predictors in the formula's order, but for any that are aliased, and then the offsets and the groupings."""
    lost = {answer.variable for answer in (*analysis.answers, *analysis.controls) if math.isnan(answer.estimate)}
    lost -= {name for each in analysis.coefficients if not math.isnan(each.estimate) for name in each.variables}
    predictors = (name for name in analysis.observations.variables if name in analysis.predictors and name not in lost)
    random = (name for term in analysis.random for name in term.group.split(":"))
    offsets = (name for node in parse_formula(model.spec.formula).offsets for name in node.variables)
    return list(dict.fromkeys([*predictors, *offsets, *(analysis.fit.absorbed or ()), *random]))


def ends_of(answer: Answer) -> tuple[str, str]:
    start, end = (text.removeprefix("“").removesuffix("”") for text in answer.ends)
    return start, end


def are_no_and_yes(start: str, end: str) -> bool:
    return start.lower() in _NO and end.lower() in _YES


def rows_named(names: Sequence[str]) -> str:
    """Such as "Ohio and Utah" or "rows 3 and 9". Of many, the first few."""
    few = names if len(names) <= _MOST_ROWS else names[:3]
    numbers = [int(found[1]) for name in few if (found := re.fullmatch(r"row (\d+)", name))]
    named = f"rows {listed([*map(str, sorted(numbers))])}" if len(numbers) == len(few) > 1 else listed(few)
    return named if few is names else f"{count(len(names), 'row')} ({named} among them)"


def change_label(answer: Answer, names: Names) -> str:
    """To name a row of a table or a plot."""
    start, end = ends_of(answer)
    if answer.kind in ("level", "switch"):
        return f"{names.label(answer.variable)}: {end}, against {start}"
    return capitalized(answer.change)


def term_label(coefficient: Coefficient, names: Names) -> str:
    def label(part: TermPart) -> str:
        if part.own_basis:
            return f"{part.name}[{part.level}]"
        own = labelled(part.name, coefficient.variables, names)
        return own if part.level is None else f"{own}: {names.level(part.name, part.level)}"

    return " × ".join(map(label, coefficient.parts)) or coefficient.term


def labelled(term: str, columns: Sequence[str], names: Names, *, prose: bool = False) -> str:
    """A term with each column under its label: "log(Household income)"."""
    term = re.sub(r"\b(?:C|factor)\(([^()]*)\)", r"\1", term)
    called = sorted((name for name in columns if names.spec(name).label), key=len, reverse=True)
    if not called:
        return term
    pattern = rf"(?<![\w.\"']){'(?:' + '|'.join(map(re.escape, called)) + ')'}(?![\w.(\"'])"
    return re.sub(pattern, lambda found: (names.prose if prose else names.label)(found[0]), term)


def fixed_effects(coefficients: Sequence[Coefficient]) -> dict[str, tuple[str, ...]]:
    """The terms of factors with many levels, which are there to be allowed for, each with its factor's parts."""
    by_factor = defaultdict(list)  # a factor's own levels count together with those of the interactions that it leads
    for each in coefficients:
        if places := [at for at, part in enumerate(each.parts) if part.level is not None and not part.own_basis]:
            by_factor[tuple(part.name for part in each.parts[: places[0] + 1])].append(each.term)
    return {term: factor for factor, terms in by_factor.items() if len(terms) >= MANY_LEVELS for term in terms}

"""Tests of whole terms, and each factor's adjusted means and their differences."""

import math
from collections import Counter
from itertools import groupby

from reportgen.analysis.judgements import leading_levels
from reportgen.config.names import Names
from reportgen.core.wording import capitalized, count, fixed, number
from reportgen.report import amounts
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import cell, p_value, places, ratio, significant
from reportgen.report.coefficients import in_percent
from reportgen.report.labels import Outcome, labelled
from reportgen.results.figures import Figure
from reportgen.results.model import Analysis, ModelResult
from reportgen.results.terms import AdjustedMean, LevelPair, TermTest

_MOST_TERMS, _FEW_TERMS = 40, 12
_MOST_FACTORS = 3
_MOST_PAIRS = 21  # all those of seven levels
_TESTS = {"F": "F", "likelihood ratio": "LR χ²", "Wald": "Wald χ²"}


def term_table(model: ModelResult, analysis: Analysis) -> TextTable | None:
    """Where it says more than the coefficients do: by its sums of squares, or by taking several of them together."""
    terms, fit = [each for each in analysis.terms if not math.isnan(each.statistic)], analysis.fit
    anova = any(not math.isnan(each.sum_of_squares) for each in terms)
    joint = any(each.df > 1 or each.variables[1:] for each in terms)
    wanted = anova and (model.spec.design == "experiment" or (1 < len(terms) <= _FEW_TERMS and not analysis.causes))
    if analysis.exact or not (joint or wanted):
        return None
    shown = sorted(sorted(terms, key=lambda each: each.df == 1)[:_MOST_TERMS], key=terms.index)
    mixed = len({each.test for each in shown}) > 1
    test = "Statistic" if mixed else _TESTS[shown[0].test]
    caption = "Each term is tested beside all the others that do not contain it (type II)."
    if analysis.lead:
        caption += " The tests are of the model as first fitted, so they can differ from the answers."
    if len(shown) < len(terms):
        caption += f" These are {len(shown)} of {len(terms):,} terms; results.json has them all."
    if not anova:
        rows = [
            Row(
                _name(each, model.names) + (f" ({_TESTS[each.test]})" if mixed else ""),
                (f"{each.df:,}", *_tested(each)),
            )
            for each in shown
        ]
        return TextTable(("Term", "df", test, "p"), tuple(rows), caption)
    rows = [
        Row(
            _name(each, model.names),
            (significant(each.sum_of_squares, 4), f"{each.df:,}", *_tested(each), fixed(each.partial_eta_squared, 3)),
        )
        for each in shown
    ]
    rows.append(Row("Residual", (significant(fit.sse, 4), f"{fit.df_resid:,}", "", "", "")))
    caption += " Partial η² (eta squared) is its share of the variation that the others leave."
    return TextTable(("Term", "Sum of sq.", "df", test, "p", "Partial η²"), tuple(rows), caption)


def _name(test: TermTest, names: Names) -> str:
    name = test.term.replace(":", " × ") if test.variables[1:] and ":" not in "".join(test.variables) else test.term
    return labelled(name, test.variables, names)


def _tested(test: TermTest) -> tuple[str, str]:
    return fixed(test.statistic, 2) if test.statistic < 100 else significant(test.statistic), p_value(test.p)


def _factors(model: ModelResult, analysis: Analysis) -> list[str]:
    """Those that are asked about and have means. Two levels that nobody asked about are told by their answer."""
    sizes = Counter(each.variable for each in leading_levels(analysis).means if not math.isnan(each.estimate))
    asked = model.spec.focus or model.spec.design == "experiment"
    known = {name for name, levels in sizes.items() if levels > 2 or asked}
    return [name for name in dict.fromkeys(each.variable for each in analysis.answers) if name in known][:_MOST_FACTORS]


def mean_tables(model: ModelResult, analysis: Analysis, outcome: Outcome) -> tuple[TextTable, ...]:
    names, column = model.names, analysis.response_variable
    means = leading_levels(analysis).means
    rows = [
        _mean_row(each, names, outcome) for name in _factors(model, analysis) for each in means if each.variable == name
    ]
    if not rows:
        return ()
    unit = names.spec(column).unit if column and not outcome.chance else None
    subject = outcome.words if outcome.chance or column else analysis.response
    caption = ""
    if analysis.predictors[1:]:
        caption = "The other numbers stand at their means and the other factors’ levels weigh equally."
    additive = analysis.family.linear and not (analysis.lead or any(each.variables[1:] for each in analysis.terms))
    if caption and not additive:
        caption += " So a gap here can differ from the answer, which is an average over the rows."
    centre = "Mean"
    if analysis.transformed and column and analysis.family.linear:
        centre = "Typical"
        caption += " The response is transformed, so each is a median and not a mean."
    head = capitalized(subject.removeprefix("the ")) if outcome.chance else f"{centre} {subject}"
    head = f"{head} ({unit})" if unit else head
    return (TextTable((head, "Rows", "Estimate", "95% range"), tuple(rows), caption.strip()),)


def _mean_row(mean: AdjustedMean, names: Names, outcome: Outcome) -> Row:
    estimate, low, high = (value * (100 if outcome.chance else 1) for value in (mean.estimate, mean.low, mean.high))
    decimals = max(places(estimate, (high - low) / 2), 0) if outcome.chance else places(estimate, (high - low) / 2)
    middle, *ends = (
        cell(value, decimals) + ("%" if outcome.chance and math.isfinite(value) else "")
        for value in (estimate, low, high)
    )
    name = f"{names.label(mean.variable)}: {names.level(mean.variable, mean.level)}"
    return Row(
        name,
        (
            f"{mean.rows:,}",
            middle if low <= high or not outcome.chance else "–",
            " to ".join(ends) if low < high else "–",
        ),
    )


def pair_tables(model: ModelResult, analysis: Analysis, outcome: Outcome) -> tuple[TextTable, ...]:
    """Of a factor with two levels, the answer is the only pair."""
    asked = _factors(model, analysis)[: None if model.spec.focus or model.spec.design == "experiment" else 1]
    by_factor = {name: [*own] for name, own in groupby(leading_levels(analysis).pairs, lambda each: each.variable)}
    found = ([each for each in by_factor[name] if each.p >= 0] for name in asked)
    return tuple(_pair_table(model, analysis, outcome, pairs) for pairs in found if len(pairs) > 1)


def _pair_table(model: ModelResult, analysis: Analysis, outcome: Outcome, pairs: list[LevelPair]) -> TextTable:
    fit, names, variable = analysis.lead or analysis, model.names, pairs[0].variable
    shown = sorted(sorted(pairs, key=lambda each: each.p)[:_MOST_PAIRS], key=pairs.index)
    odds = outcome.chance and bool(fit.family.ratio)
    own_units = fit.family.linear and not analysis.transformed

    def row(pair: LevelPair) -> Row:
        """The later level against the earlier, as the answers have it."""
        numbers = -pair.estimate, -pair.high, -pair.low
        if odds:
            middle, *ends = ratio(*numbers)
            cells = middle, " to ".join(ends)
        elif not math.isnan(fit.log_slope):
            cells = amounts.cells(in_percent(*numbers, fit.log_slope))
        else:
            cells = amounts.cells(outcome.figure(Figure(*numbers), relative=False) if own_units else Figure(*numbers))
        name = f"{names.level(variable, pair.second)}, against {names.level(variable, pair.first)}"
        return Row(name, (*cells, p_value(pair.p)), faint=pair.low <= 0 <= pair.high)

    made = count(len(pairs), "comparison")
    caption = f"Ranges and p allow for making {made} at once (Tukey), so they are wider than an answer’s."
    if not (odds or own_units or not math.isnan(fit.log_slope)):
        caption += " Differences are on the scale of the coefficients."
    if len(shown) < len(pairs):
        caption += f" These are the {number(len(shown))} clearest; results.json has them all."
    head = (names.label(variable), "Odds ratio" if odds else "Difference", "95% range", "p")
    return TextTable(head, tuple(map(row, shown)), caption)

"""Models of one response on the same rows, side by side in the config's order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.core.wording import fixed
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import p_value
from reportgen.report.document import Details, ModelContent
from reportgen.results.comparison import Comparison, NestedTest

_MOST_TERMS = 40
_MOST_TESTS = 30
_LONGEST_HEAD = 24  # characters; longer names are replaced by their number
_ON_ONE_SCALE = ("R²", "Adj. R²", "Overall R²", "Marginal R²", "Conditional R²", "AUC")


@dataclass(frozen=True)
class ComparisonContent:
    title: str
    summary: str
    tables: tuple[TextTable, ...]
    untested: str  # why some models have no test between them


def comparison_content(comparison: Comparison, models: Sequence[ModelContent]) -> ComparisonContent:
    reasons = list(comparison.untested[:_MOST_TESTS])
    if len(comparison.untested) > _MOST_TESTS:
        reasons.append("results.json has the other tests that were not made.")
    own = [model for model in models if model.name in comparison.models]
    if not own:
        return ComparisonContent("Models not compared", comparison.summary, (), " ".join(reasons))
    details = {model.name: model.details for model in own if model.details}
    tables = [_measures(own, details, comparison), _side_by_side(details)]
    if comparison.nested:
        tables.append(_nested(comparison.nested))
    title = f"Models of {details[own[0].name].response} compared"
    return ComparisonContent(title, comparison.summary, tuple(tables), " ".join(reasons))


def _measures(models: Sequence[ModelContent], details: Mapping[str, Details], comparison: Comparison) -> TextTable:
    """Measures that cannot be compared are not shown."""
    values = [dict(zip(each.measures.head[1:], each.measures.rows[0].cells, strict=True)) for each in details.values()]
    shares = [*_ON_ONE_SCALE, *["Within R²"] * comparison.same_absorbed] if comparison.same_scale else []
    measures = ["CV error", *(name for name in shares if all(name in each for each in values))]
    caption = "Each model as first fitted. A lower cross-validated (CV) error is better"
    if comparison.same_likelihood:
        measures.append("AIC")
        caption += ", and so is a lower AIC"
    caption += "."
    if apart := [own for name, own in zip(details, values, strict=True) if name not in comparison.same_likelihood]:
        caption += " AIC is left out where the models have no likelihood that can be compared."
    for own in apart:
        own.pop("AIC", None)
    rows = tuple(
        Row(
            f"{number}. {model.name}",
            tuple(own.get(name, "–") for name in measures),
            model.formula,
            mark=model.standing,
        )
        for number, (model, own) in enumerate(zip(models, values, strict=True), start=1)
    )
    return TextTable(("Model", *measures), rows, caption)


def _side_by_side(details: Mapping[str, Details]) -> TextTable:
    columns = [dict(_estimates(model)) for model in details.values()]
    terms = list(dict.fromkeys(term for column in columns for term in column))
    named = max(map(len, details)) <= _LONGEST_HEAD
    heads = [name if named else f"Model {number}" for number, name in enumerate(details, start=1)]
    rows = tuple(Row(term, tuple(column.get(term, "") for column in columns)) for term in terms[:_MOST_TERMS])
    caption = "Coefficients, each on its own model’s scale, with standard errors in brackets."
    if len(terms) > _MOST_TERMS:
        caption += f" These are the first {_MOST_TERMS} of {len(terms):,} terms."
    return TextTable(("Term", *heads), rows, caption)


def _estimates(model: Details) -> Iterator[tuple[str, str]]:
    for row in model.coefficients.rows:
        yield (row.name, "{} ({})".format(*row.cells)) if row.cells[0] else (row.note or row.name, "included")
    for row in model.groups.rows if model.groups else ():
        if row.cells[0]:  # the rows' own spread has no groups, and is no term
            yield f"{row.name} (SD)", row.cells[1]


def tests_side_by_side(models: Sequence[ModelContent]) -> TextTable | None:
    """For the appendix: the checks' tests of all a report's models, in one table."""
    named = max(len(model.name) for model in models) <= _LONGEST_HEAD
    tables = {
        model.name if named else f"Model {number}": model.details.tests
        for number, model in enumerate(models, start=1)
        if model.details and model.details.tests.rows
    }
    if len(models) == 1 or not tables:
        return next(iter(tables.values()), None)
    columns = [
        {row.name: "{} ({})".format(*row.cells).removesuffix(" (–)") for row in each.rows} for each in tables.values()
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = tuple(Row(name, tuple(column.get(name, "") for column in columns)) for name in names)
    caption = max((each.caption for each in tables.values()), key=len)
    return TextTable(("Test", *tables), rows, f"Each statistic, with its p in brackets. {caption}")


def _nested(tests: Sequence[NestedTest]) -> TextTable:
    def row(test: NestedTest) -> Row:
        cells = (f"F = {fixed(test.f, 2)}", "{:,} and {:,}".format(*test.df))
        if math.isnan(test.f):
            cells = (f"χ² = {fixed(test.chi_squared, 2)}", f"{test.df[0]:,}")
        return Row(f"“{test.larger}” against “{test.smaller}”", (*cells, p_value(test.p)))

    caption = "Each model against the next smaller ones that it contains. A small p says that it adds more than chance."
    if any(math.isnan(test.f) for test in tests):
        caption += " χ² is that of the likelihood ratio, from fits by maximum likelihood."
    if any(test.adds_variance for test in tests):
        caption += " Where a model adds a variance, which cannot be negative, p errs on the large side."
    if len(tests) > _MOST_TESTS:
        caption += f" These are the first {_MOST_TESTS} of {len(tests):,} tests; results.json has them all."
    return TextTable(("Nested models", "Test", "df", "p"), tuple(map(row, tests[:_MOST_TESTS])), caption)

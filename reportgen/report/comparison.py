"""Models of one response on the same rows, side by side."""

from collections.abc import Mapping, Sequence

from reportgen.report.cells import p_value, significant
from reportgen.report.document import ComparisonContent, Details, ModelContent, Row, TextTable
from reportgen.results.comparison import Comparison, NestedTest

_MOST_TERMS = 40
_MOST_TESTS = 30
_LONGEST_HEAD = 24  # characters; longer names are replaced by their rank


def comparison_content(comparison: Comparison, models: Sequence[ModelContent]) -> ComparisonContent:
    by_name = {model.name: model for model in models}
    ranked = [by_name[name] for name in comparison.models]
    details = {model.name: model.details for model in ranked if model.details}
    tables = [_ranking(ranked, details, comparison.same_scale), _side_by_side(details, comparison.same_scale)]
    if comparison.nested:
        tables.append(_nested(comparison.nested))
    response = details[ranked[0].name].response
    return ComparisonContent(f"Models of {response} compared", comparison.summary, tuple(tables))


def _ranking(models: Sequence[ModelContent], details: Mapping[str, Details], same_scale: bool) -> TextTable:
    """Measures that cannot be compared are not shown."""
    measures = ["CV error", "R²", "Adj. R²", "AIC"] if same_scale else ["CV error"]
    caption = "Lowest cross-validated (CV) error first, on the same rows and in the response’s own units."
    if not same_scale:
        caption += " R² and AIC are left out, since they do not measure the same thing in these models."
    rows = []
    for rank, model in enumerate(models, start=1):
        table = details[model.name].measures
        values = dict(zip(table.head[1:], table.rows[0].cells, strict=True))
        cells = tuple(values[measure] for measure in measures)
        rows.append(Row(f"{rank}. {model.name}", cells, note=model.formula, mark=model.standing))
    return TextTable(("Model", *measures), tuple(rows), caption)


def _side_by_side(details: Mapping[str, Details], same_scale: bool) -> TextTable:
    columns = [
        {row.name: f"{row.cells[0]} ({row.cells[1]})" for row in model.coefficients.rows} for model in details.values()
    ]
    terms = list(dict.fromkeys(term for column in columns for term in column))
    named = max(map(len, details)) <= _LONGEST_HEAD
    heads = [name if named else f"Model {rank}" for rank, name in enumerate(details, start=1)]
    rows = tuple(Row(term, tuple(column.get(term, "") for column in columns)) for term in terms[:_MOST_TERMS])
    caption = "Coefficients, with standard errors in brackets."
    if not same_scale:
        caption += " Each is on the scale of its own model’s response."
    if len(terms) > _MOST_TERMS:
        caption += f" These are the first {_MOST_TERMS} of {len(terms):,} terms."
    return TextTable(("Term", *heads), rows, caption)


def _nested(tests: Sequence[NestedTest]) -> TextTable:
    rows = tuple(
        Row(
            f"“{test.larger}” against “{test.smaller}”",
            (significant(test.f), "{:,} and {:,}".format(*test.df), p_value(test.p)),
        )
        for test in tests[:_MOST_TESTS]
    )
    caption = "A small p says that the larger model’s extra terms add more than chance would."
    if len(tests) > _MOST_TESTS:
        caption += f" These are the first {_MOST_TESTS} of {len(tests):,} tests; results.json has them all."
    return TextTable(("Nested models", "F", "df", "p"), rows, caption)

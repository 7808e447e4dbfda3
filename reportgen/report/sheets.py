"""A model's figures as numbers, for a spreadsheet. An undefined number is NaN."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.analysis.judgements import prediction_basis
from reportgen.data.table import Column
from reportgen.report.labels import outcome_of
from reportgen.results.checks import Test
from reportgen.results.model import Analysis, ModelResult

Value = str | float


class Sheet(NamedTuple):
    head: tuple[str, ...]
    rows: Sequence[tuple[Value, ...]]


def model_sheets(model: ModelResult) -> dict[str, Sheet]:
    """By their titles. A model that failed has only its reason, among the checks."""
    name, analysis = model.spec.name, model.analysis
    if analysis is None:
        return {"Checks": Sheet(("Model", "Verdict", "Summary"), [(name, "error", model.error or "")])}
    coefficients = [(name, c.term, c.estimate, c.se, c.t, c.p, c.low, c.high) for c in analysis.coefficients]
    checks: list[tuple[Value, ...]] = [
        (name, key, check.verdict, check.explained_by or "", test.name, test.statistic, test.p, check.summary)
        for key, check in analysis.checks.items()
        if check.applies
        for test in check.tests.values() or [Test()]
    ]
    return {
        "Answers": _answers(model, analysis),
        "Coefficients": Sheet(
            ("Model", "Term", "Estimate", "Std. error", "t or z", "p", "95% from", "95% to"), coefficients
        ),
        "Checks": Sheet(("Model", "Check", "Verdict", "Explained by", "Test", "Statistic", "p", "Summary"), checks),
        "Predictions": _predictions(model, analysis),
    }


def _answers(model: ModelResult, analysis: Analysis) -> Sheet:
    outcome, rows = outcome_of(model, analysis), []
    for place, each in enumerate((*analysis.answers, *analysis.controls)):
        standing = each.standing if place < len(analysis.answers) else "control"
        rows.append(
            (
                model.spec.name,
                each.variable,
                each.change,
                each.condition,
                *outcome.of(each)[:4],
                each.basis,
                standing,
                each.robustness_value,
            )
        )
    head = (
        "Model",
        "Variable",
        "Change",
        "Condition",
        "Estimate",
        "95% from",
        "95% to",
        "Unit",
        "Basis",
        "Standing",
        "Robustness value",
    )
    return Sheet(head, rows)


def _predictions(model: ModelResult, analysis: Analysis) -> Sheet:
    head = ("Model", "Fit", "Estimate", "Mean from", "Mean to", "One case from", "One case to", "Flags")
    if analysis.predictions is None:
        return Sheet(head, [])
    basis = prediction_basis(model, analysis, analysis.predictions)
    found, fit = basis.predictions, "the answers’" if basis.mended else "as first fitted"
    numbers = [each.tolist() for each in (found.estimate, found.mean_low, found.mean_high, found.low, found.high)]
    columns = [*numbers, map(", ".join, found.flags), *map(_cells, found.inputs.values())]
    rows = [(model.spec.name, fit, *case) for case in zip(*columns, strict=True)]
    return Sheet((*head, *(f"Given {name}" for name in found.inputs)), rows)


def _cells(column: Column) -> Iterator[Value]:
    return iter(column.values.tolist()) if column.kind == "number" else map(column.text, range(len(column.values)))

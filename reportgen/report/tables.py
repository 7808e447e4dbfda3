"""The analyst's tables of one model."""

import math
from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis.judgements import misleads_single_cases
from reportgen.config.names import Names
from reportgen.core.wording import fixed, number
from reportgen.report.cells import cell, p_value, places, significant, span, with_unit
from reportgen.report.document import Row, TextTable
from reportgen.results.checks import NamedRow
from reportgen.results.estimates import Coefficient, Predictions
from reportgen.results.model import Analysis

_ROUNDING = 1e-13  # of the response: what arithmetic alone can leave, even where the residuals are zero
_MOST_LOOKUPS = 25
_MOST_PREDICTIONS = 60
_ONE_LINE = 48  # characters of a row's name and values that fit beside its figures
_MOST_VALUES = 8  # of one row's columns


def coefficient_table(analysis: Analysis) -> TextTable:
    head = ("Term", "Estimate", "Std. error", "95% from", "95% to", "t", "p")
    aliased = any(math.isnan(coefficient.estimate) for coefficient in analysis.coefficients)
    caption = "A term with no estimate repeats what the other terms already say." if aliased else ""
    rows = _exact_rows(analysis) if analysis.exact else map(_coefficient_row, analysis.coefficients)
    return TextTable(head, tuple(rows), caption)


def _exact_rows(analysis: Analysis) -> Iterator[Row]:
    """Standard errors are then only rounding, as is a term that adds next to nothing to the response."""
    rows = analysis.observations
    rounding = max(_ROUNDING * abs(rows.observed).max(), abs(rows.residual).max())
    for each, spread in zip(analysis.coefficients, analysis.column_spread, strict=True):
        estimate = 0 if abs(each.estimate) * (spread or 1) <= rounding else each.estimate
        yield Row(each.term, (min(number(estimate, 7), significant(estimate, 7), key=len), *"–" * 5))


def _coefficient_row(c: Coefficient) -> Row:
    decimals = places(c.estimate, c.se)
    sizes = [cell(value, decimals) for value in (c.estimate, c.se, c.low, c.high)]
    return Row(c.term, (*sizes, cell(c.t, 2 if abs(c.t) < 100 else 0), p_value(c.p)))


def measure_table(analysis: Analysis) -> TextTable:
    fit = replace(analysis.fit, sse=0, sigma=0, cv_rmse=0) if analysis.exact else analysis.fit
    measures = {
        "R²": fixed(fit.r2, 3),
        "Adj. R²": fixed(fit.adj_r2, 3),
        "Sigma": significant(fit.sigma),
        "CV error": significant(fit.cv_rmse),
        "SSE": significant(fit.sse, 4),
        "SST": significant(fit.sst, 4),
        "AIC": cell(fit.aic, 1),
    }
    caption = "CV error is the typical miss, in the response’s own units, when each row is predicted from the others."
    if not fit.centred:
        caption += " With no intercept, R² and SST are uncentred: do not compare them with those of other models."
    return TextTable(("", *measures), (Row("Fit", tuple(measures.values())),), caption)


def lookup_table(analysis: Analysis, names: Names) -> TextTable | None:
    """The rows of the causes come first."""
    found: dict[int, Row] = {}
    for name in sorted(analysis.checks, key=lambda name: name not in analysis.causes):
        check = analysis.checks[name]
        for row in check.rows:
            if row.row not in found:
                found[row.row] = _lookup_row(row, analysis, names, check.verdict if name in analysis.causes else "")
    if not found:
        return None
    caption = (
        "Expected is what the other rows predict. Off by is the gap in standard deviations. "
        "Pull is the most that leaving the row out moves a coefficient, in standard errors."
    )
    if len(found) > _MOST_LOOKUPS:
        caption += f" These are the worst {_MOST_LOOKUPS}; results.json lists {len(found):,}."
    rows = tuple(found.values())[:_MOST_LOOKUPS]
    if all(row.note and len(row.name + row.note) <= _ONE_LINE for row in rows):
        rows = tuple(replace(row, name=f"{row.name} · {row.note}", note="") for row in rows)
    return TextTable(("Row", "Observed", "Expected", "Off by (SD)", "Pull (SE)"), rows, caption)


def _lookup_row(row: NamedRow, analysis: Analysis, names: Names, mark: str) -> Row:
    seen = analysis.observations
    response = seen.variables.get(analysis.response_variable or "")
    observed = float((response.values if response else seen.observed)[row.position])
    decimals = max(places(observed, abs(observed - row.expected) / 10), 0)
    values = {name: row.values[name] for name in analysis.predictors if name in row.values}
    return Row(
        f"{row.label} (row {row.row})" if row.label else f"Row {row.row}",
        (cell(observed, decimals), cell(row.expected, decimals), cell(row.distance, 1), cell(row.shift, 2)),
        note=_described(values, names),
        mark=mark,
    )


def _described(values: dict[str, str], names: Names) -> str:
    shown = [
        f"{names.label(name)}: {with_unit(text, name, names) if text else 'missing'}"
        for name, text in list(values.items())[:_MOST_VALUES]
    ]
    return "; ".join(shown) + ("; …" if len(values) > _MOST_VALUES else "")


def prediction_table(predictions: Predictions, analysis: Analysis, names: Names) -> TextTable:
    """With too many cases to print, the flagged ones get the room first."""
    total = len(predictions.flags)
    shown = sorted(sorted(range(total), key=lambda case: not predictions.flags[case])[:_MOST_PREDICTIONS])
    response = names.axis(analysis.response_variable) if analysis.response_variable else analysis.response
    centre = "typical value" if predictions.typical else "average"
    caption = f"From the model as fitted: {response}."
    caption += f" The 95% intervals are for the {centre} of such cases and for a single new one."
    if predictions.typical:
        caption += " The response is transformed, so each prediction is a typical (median) value, not an average."
    if misleads_single_cases(analysis):
        caption += " The intervals for one case assume even, bell-shaped errors, which this model does not have."
    if total > len(shown):
        caption += f" These are {len(shown)} of {total:,} cases, flagged ones by preference; results.json has them all."
    rows = tuple(_prediction_row(predictions, case, names) for case in shown)
    return TextTable(("Case", "Prediction", f"For the {centre}", "For one case"), rows, caption)


def _prediction_row(p: Predictions, case: int, names: Names) -> Row:
    estimate, mean_low, mean_high, low, high = (
        float(values[case]) for values in (p.estimate, p.mean_low, p.mean_high, p.low, p.high)
    )
    decimals = places(estimate, (mean_high - mean_low) / 2)
    inputs = _described({name: column.text(case) for name, column in p.inputs.items()}, names)
    return Row(
        inputs or f"Case {case + 1}",
        (cell(estimate, decimals), span(mean_low, mean_high, decimals), span(low, high, decimals)),
        note=p.notes[case],
        mark="warn" if p.flags[case] else "",
    )


def statistic_table(analysis: Analysis) -> TextTable:
    fit = analysis.fit
    rows = [Row("All terms together: F", (significant(fit.f), p_value(fit.f_p)))] if not math.isnan(fit.f) else []
    rows += [
        Row(f"{check.title}: {test.name}", (significant(test.statistic), p_value(test.p)))
        for check in analysis.checks.values()
        for test in check.tests.values()
        if not math.isnan(test.statistic)
    ]
    return TextTable(("Test", "Statistic", "p"), tuple(rows))

"""The rows that the checks single out."""

from dataclasses import replace

from reportgen.analysis.judgements import singles_out_rows
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import cell, described_values, places
from reportgen.report.labels import allowed_for
from reportgen.results.checks import NamedRow
from reportgen.results.model import Analysis, ModelResult

_MOST_ROWS = 25
_ONE_LINE = 48  # characters of a row's name and values that fit beside its figures


def lookup_table(model: ModelResult, analysis: Analysis) -> TextTable | None:
    """The rows of the causes come first."""
    checks = sorted(analysis.checks.items(), key=lambda item: item[0] not in analysis.causes)
    found = {row.row: row for _, check in checks if singles_out_rows(check) for row in check.rows}
    if not found:
        return None
    together = any(check.fitted_without is not None for _, check in checks)
    without = "the row, or without all those at fault" if together else "the row"
    caption = (
        f"Expected is what the model as first fitted predicts without {without}. "
        "Off by is the gap in standard deviations. "
        "Pull is the most that leaving the row out moves a coefficient, in standard errors."
    )
    if len(found) > _MOST_ROWS:
        caption += f" These are the worst {_MOST_ROWS}; results.json lists {len(found):,}."
    rows = tuple(_row(row, model, analysis) for row in [*found.values()][:_MOST_ROWS])
    if all(row.note and len(row.name + row.note) <= _ONE_LINE for row in rows):
        rows = tuple(replace(row, name=f"{row.name} · {row.note}", note="") for row in rows)
    return TextTable(("Row", "Observed", "Expected", "Off by (SD)", "Pull (SE)"), rows, caption)


def _row(row: NamedRow, model: ModelResult, analysis: Analysis) -> Row:
    seen = analysis.observations
    response = seen.variables.get(analysis.response_variable or "")
    observed = float((response.values if response else seen.observed)[row.position])
    decimals = max(places(observed, min(abs(observed - row.expected) / 10, abs(observed) or 1)), 0)
    values = {
        name: row.values[name] for name in (*analysis.predictors, *allowed_for(model, analysis)) if name in row.values
    }
    return Row(
        f"{row.label} (row {row.row})" if row.label else f"Row {row.row}",
        (
            cell(observed, decimals if observed % 1 else 0),
            cell(row.expected, decimals),
            cell(row.distance, 1),
            cell(row.shift, 2),
        ),
        note=described_values(values, model.names),
    )

"""A model's part of the appendix: its tests with their variants, and all that is needed to fit it again."""

import math
from collections.abc import Iterator

from reportgen.core.wording import capitalized, count, listed, were_left_out
from reportgen.report.blocks import Passage, Row, TextTable
from reportgen.report.cells import cell, p_value, significant
from reportgen.report.labels import labelled
from reportgen.report.remedies import settings
from reportgen.results.model import Analysis, ModelResult

_MOST_NAMED = 40  # of the rows or terms in a list
_EXACT_LEVERAGE = 1 - 1e-8
_VARIANTS = {
    "reset": "powers 2 and 3",
    "breusch_pagan": "studentized",
    "breusch_godfrey": "one lag, χ²",
    "durbin_watson": "no p-value",
}


def statistic_table(model: ModelResult, analysis: Analysis) -> TextTable:
    fit = analysis.fit
    rows = [Row("All terms together: F", (significant(fit.f), p_value(fit.f_p)))] if not math.isnan(fit.f) else []
    rows += [
        Row(
            f"{check.title}: {test.name}{f', {_VARIANTS[key]}' if key in _VARIANTS else ''}",
            (significant(test.statistic), p_value(test.p)),
        )
        for check in analysis.checks.values()
        for key, test in check.tests.items()
        if check.applies and not math.isnan(test.statistic)
    ]
    caption = "A p-value does not decide a verdict alone: a fault must also be large enough to matter."
    if model.spec.weights and analysis.family.linear:
        caption += " A weighted model’s tests use its weighted residuals, so they can differ from those of R’s lmtest."
    return TextTable(("Test", "Statistic", "p"), tuple(rows), caption)


def record(model: ModelResult) -> tuple[Passage, ...]:
    keys = settings(model.spec, {})
    if model.spec.omit:
        keys["omit"] = listed([str(row) for row in model.spec.omit], _MOST_NAMED)
    fitted = _of_fit(model, model.analysis) if model.analysis else ()
    return (*(each for each in fitted if each.text), Passage("Settings", _spelt(keys)))


def _spelt(keys: dict[str, object]) -> str:
    return "; ".join(
        f"{key}: {', '.join(map(str, value)) if isinstance(value, tuple | list) else value}"
        for key, value in keys.items()
    )


def _of_fit(model: ModelResult, analysis: Analysis) -> Iterator[Passage]:
    fit = analysis.fit
    measures = {
        "residual degrees of freedom": f"{fit.df_resid:,}",
        "log-likelihood": cell(fit.loglik, 1),
        "BIC": cell(fit.bic, 1),
    }
    if not analysis.exact:
        measures |= {
            name: significant(value, 4) for name, value in (("SSE", fit.sse), ("SST", fit.sst), ("PRESS", fit.press))
        }
    yield Passage(
        "More measures", capitalized("; ".join(f"{name} {text}" for name, text in measures.items() if text != "–"))
    )
    yield Passage("Variance inflation", _inflation(model, analysis))
    yield Passage("Leverage of 1", _fitted_exactly(model, analysis))
    yield Passage("Rows left out", "\n".join(_left_out(analysis)))
    if analysis.lead:
        changes = {key: "none" if value is None else value for key, value in analysis.lead.model.items()}
        yield Passage("The answers’ fit", f"As the settings below, but with {_spelt(changes)}")


def _inflation(model: ModelResult, analysis: Analysis) -> str:
    inflation = analysis.checks["collinearity"].vif
    if len(inflation) < 2:
        return ""
    ranked = sorted(inflation, key=lambda term: -math.inf if math.isnan(inflation[term]) else -inflation[term])
    columns = [*model.names.columns]
    text = "; ".join(
        f"{labelled(term, columns, model.names)}: {significant(inflation[term])}" for term in ranked[:_MOST_NAMED]
    )
    if rest := len(ranked[_MOST_NAMED:]):
        text += f"; and {rest:,} no larger, which results.json has"
    if any(each.df > 1 for each in analysis.terms):
        text += ". For a term of several columns it is Fox and Monette’s generalised one"
    if any(each.variables[1:] for each in analysis.terms):
        text += ". A term’s overlap with its own interactions counts here, though not in the check"
    if all(each.parts for each in analysis.coefficients) and not analysis.fit.absorbed:
        text += ". The columns are centred for this, although the model has no intercept"
    return f"{text}."


def _fitted_exactly(model: ModelResult, analysis: Analysis) -> str:
    seen = analysis.observations
    rows = seen.rows[seen.leverage > _EXACT_LEVERAGE].tolist()
    if not rows or analysis.exact:
        return ""
    named = (
        listed([str(row) for row in rows[:100]], 10) if len(rows) <= 100 else f"{rows[0]} and {len(rows) - 1:,} more"
    )
    return (
        f"The fit passes through {count(len(rows), 'row')}, whatever the response there ({named}). "
        "Such a row has no studentized residual and no part in the CV error. Errors that allow for unequal spread give "
        "it the other rows’ spread."
    )


def _left_out(analysis: Analysis) -> Iterator[str]:
    for left in analysis.left_out:
        rows = ", ".join(map(str, left.rows)) + (", …" if left.count > len(left.rows) else ".")
        yield f"{were_left_out(left.count)} because {left.reason}. {'Rows' if left.count > 1 else 'Row'} {rows}"

"""Reduces a model's result, which grows with the rows, to what its pages show."""

import math
import re
from collections.abc import Iterator, Mapping
from textwrap import shorten

from reportgen.analysis.judgements import standing
from reportgen.core.wording import count, listed, were_left_out
from reportgen.report import findings, remedies, tables
from reportgen.report.cells import cell, significant
from reportgen.report.document import CauseText, DataNote, Details, ModelContent, Passage
from reportgen.report.labels import response_words
from reportgen.report.verdicts import brief, sentence
from reportgen.results.model import Analysis, ModelResult

_FORMULA_CHARACTERS = 180
_MOST_NAMED = 40  # of the rows or terms in a list


def model_content(model: ModelResult) -> ModelContent:
    analysis, source = model.analysis, model.source
    formula = shorten(model.spec.formula, _FORMULA_CHARACTERS, placeholder=" …")
    data = DataNote(source.name, source.checksum, " ".join(source.notes))
    settings = Passage("Settings", _settings(model))
    if analysis is None:
        failure = (Passage("The reason", model.error or ""),)
        line = "This model has no results."
        return ModelContent(model.spec.name, formula, "error", "error", line, failure, failure, data, "", (settings,))
    left_out = analysis.rows_read - analysis.fit.n
    return ModelContent(
        name=model.spec.name,
        formula=formula,
        verdict=model.verdict,
        standing=standing(model.verdict, analysis),
        brief=brief(analysis),
        findings=findings.findings(model, analysis),
        gist=findings.gist(model, analysis),
        data=data,
        rows=f"{count(analysis.fit.n, 'row')} used, {f'{left_out:,}' if left_out else 'none'} left out",
        record=(*_record(analysis), settings),
        details=_details(model, analysis),
    )


def _details(model: ModelResult, analysis: Analysis) -> Details:
    names, predictions = model.names, analysis.predictions
    return Details(
        method=analysis.method_note,
        coefficients=tables.coefficient_table(analysis),
        measures=tables.measure_table(analysis),
        scorecard=tuple(_scorecard(analysis)),
        faults=tuple(_faults(analysis)),
        before_after=remedies.before_after(model, analysis),
        recipes=remedies.recipes(model.spec, analysis.remedies),
        lookups=tables.lookup_table(analysis, names),
        predictions=tables.prediction_table(predictions, analysis, names) if predictions else None,
        tests=tables.statistic_table(analysis),
        response=response_words(analysis, names),
    )


def _scorecard(analysis: Analysis) -> Iterator[Passage]:
    """Causes first, each with its symptoms under it; then hints, passes, and what could not be checked."""
    checks = analysis.checks
    for cause in analysis.causes:
        check = checks[cause]
        grade = "Fails" if check.verdict == "fail" else "Needs care"
        yield Passage(check.title, f"{grade}. {sentence(check.headline)}", check.verdict)
        for symptom in checks.values():
            if symptom.explained_by == cause:
                yield Passage(symptom.title, f"A symptom of that. {sentence(symptom.headline)}", "symptom")
    others = [name for name, check in checks.items() if name not in analysis.causes and not check.explained_by]
    for name in sorted(others, key=lambda name: (not checks[name].hint, checks[name].verdict == "skipped")):
        check = checks[name]
        text = re.sub(r"`([^`]*)`", r"“\1”", check.summary)
        if check.hint:
            yield Passage(check.title, f"A hint only. {text}", "hint")
        else:
            yield Passage(check.title, text, check.verdict)


def _faults(analysis: Analysis) -> Iterator[CauseText]:
    for name in analysis.causes:
        check = analysis.checks[name]
        yield CauseText(name, f"Cause: {check.fault}", f"{check.summary} {check.consequence}".strip())


def _record(analysis: Analysis) -> Iterator[Passage]:
    fit = analysis.fit
    yield Passage(
        "More measures",
        f"Residual degrees of freedom {fit.df_resid:,}; log-likelihood {cell(fit.loglik, 1)}; "
        f"BIC {cell(fit.bic, 1)}; PRESS {significant(fit.press, 4)}",
    )
    if len(inflation := analysis.checks["collinearity"].vif) > 1:
        yield Passage("Variance inflation", _largest_first(inflation))
    reasons = []
    for left in analysis.left_out:
        rows = ", ".join(map(str, left.rows)) + (", …" if left.count > len(left.rows) else ".")
        which = "Rows" if left.count > 1 else "Row"
        reasons.append(f"{were_left_out(left.count)} because {left.reason}. {which} {rows}")
    if reasons:
        yield Passage("Rows left out", "\n".join(reasons))


def _largest_first(inflation: Mapping[str, float]) -> str:
    ranked = sorted(inflation, key=lambda term: -math.inf if math.isnan(inflation[term]) else -inflation[term])
    text = "; ".join(f"{term}: {significant(inflation[term])}" for term in ranked[:_MOST_NAMED])
    rest = len(ranked[_MOST_NAMED:])
    return f"{text}; and {rest:,} no larger, which results.json has." if rest else text


def _settings(model: ModelResult) -> str:
    keys = remedies.settings(model.spec, {})
    if model.spec.omit:
        keys["omit"] = listed([str(row) for row in model.spec.omit], _MOST_NAMED)
    return "; ".join(f"{key}: {value}" for key, value in keys.items())

"""Reduces a model's result, which grows with the rows, to what its pages show."""

from collections.abc import Iterator
from textwrap import shorten

from reportgen.analysis.judgements import applied_remedy, singles_out_rows, standing
from reportgen.core.wording import count
from reportgen.report import coefficients, remedies, term_tables
from reportgen.report.answered import answered
from reportgen.report.blocks import Banner, Paragraph, Passage, Span, TextTable
from reportgen.report.cautions import quoted
from reportgen.report.described import data_table
from reportgen.report.document import Answered, CauseText, DataNote, Details, Headline, ModelContent
from reportgen.report.labels import Outcome, outcome_of
from reportgen.report.lookups import lookup_table
from reportgen.report.markdown import from_markdown
from reportgen.report.predicted import prediction_table
from reportgen.report.record import record, statistic_table
from reportgen.report.verdicts import brief, sentence
from reportgen.results.model import Analysis, ModelResult

_FORMULA_CHARACTERS = 180


def model_content(model: ModelResult) -> ModelContent:
    analysis, source, spec = model.analysis, model.source, model.spec
    formula = shorten(spec.formula, _FORMULA_CHARACTERS, placeholder=" …")
    data = DataNote(source.name, source.checksum, " ".join(source.notes))
    if analysis is None:
        line = "This model has no results."
        failure = Headline(Paragraph((Span(line),), "headline"), Banner("error", model.error or ""))
        answer = Answered((failure,), spec.question, from_markdown(spec.comment))
        return ModelContent(spec.name, formula, "error", "error", line, answer, data, "", record(model))
    outcome, used, read = outcome_of(model, analysis), analysis.fit.n, analysis.rows_read
    predictions = prediction_table(model, analysis, outcome)
    answer, further_effects = answered(model, analysis, outcome, predictions)
    return ModelContent(
        name=spec.name,
        formula=formula,
        verdict=model.verdict,
        standing=standing(model.verdict, analysis),
        brief=brief(analysis),
        answer=answer,
        data=data,
        rows=count(used, "row") if used == read else f"{used:,} of {count(read, 'row')} used",
        record=record(model),
        details=_details(model, analysis, outcome, further_effects, predictions),
    )


def _details(
    model: ModelResult,
    analysis: Analysis,
    outcome: Outcome,
    further_effects: TextTable | None,
    predictions: TextTable | None,
) -> Details:
    return Details(
        method=analysis.method_note,
        further_effects=further_effects,
        predictions=predictions,
        described=data_table(model, analysis),
        means=term_tables.mean_tables(model, analysis, outcome),
        pairs=term_tables.pair_tables(model, analysis, outcome),
        terms=term_tables.term_table(model, analysis),
        coefficients=coefficients.coefficient_table(model, analysis, outcome),
        measures=coefficients.measure_table(analysis),
        groups=coefficients.random_table(model, analysis),
        scorecard=tuple(_scorecard(analysis)),
        faults=tuple(_faults(analysis)),
        recipes=remedies.recipes(model, analysis),
        lookups=lookup_table(model, analysis),
        tests=statistic_table(model, analysis),
        response=outcome.words,
        refit=_source_of_answers(model, analysis),
    )


def _source_of_answers(model: ModelResult, analysis: Analysis) -> str:
    lead = analysis.lead
    if lead is None or not analysis.answers:
        return ""
    if lead.carried_back and not lead.family.linear:
        return "The answers take remedy 1 to the scale of the mean, by a log link with robust errors."
    if lead.follows_remedy and not lead.carried_back:
        return "The answers come from remedy 1."
    source = "a variant of remedy 1" if applied_remedy(model, analysis) else "a refit"
    return f"The answers come from {source}, given in the appendix."


def _scorecard(analysis: Analysis) -> Iterator[Passage]:
    """Causes first, each with its symptoms under it; then hints, passes, and what could not be checked."""
    checks = {name: check for name, check in analysis.checks.items() if check.applies}
    for cause in analysis.causes:
        check = checks[cause]
        grade = "Fails" if check.verdict == "fail" else "Needs care"
        yield Passage(check.title, f"{grade}. {sentence(check.headline)}", check.verdict, f"cause-{cause}")
        for symptom in checks.values():
            if symptom.explained_by == cause:
                yield Passage(
                    symptom.title, f"A symptom of that. {sentence(symptom.headline)}", "symptom", f"cause-{cause}"
                )
    far = any(singles_out_rows(checks[name]) for name in analysis.causes if name != "influence")
    others = [name for name, check in checks.items() if name not in analysis.causes and not check.explained_by]
    for name in sorted(others, key=lambda name: (not checks[name].hint, checks[name].verdict == "skipped")):
        check, link = checks[name], "" if checks[name].verdict == "skipped" or name == "collinearity" else "plots"
        if check.hint:
            yield Passage(check.title, f"A hint only. {quoted(check.summary)}", "hint", link)
        elif name == "outliers" and check.verdict == "pass" and not singles_out_rows(check) and far:
            told = "With the causes allowed for, no row is plainly at fault. As first fitted, some stand out."
            yield Passage(check.title, told, check.verdict, "rows")
        else:
            yield Passage(check.title, quoted(check.summary), check.verdict, link)


def _faults(analysis: Analysis) -> Iterator[CauseText]:
    for name in analysis.causes:
        check = analysis.checks[name]
        yield CauseText(name, f"Cause: {check.fault}", f"{check.summary} {check.consequence}".strip())

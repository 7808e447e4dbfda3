"""A model's part of page 1: what a client needs to know, with no test's name and no p-value."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.analysis.judgements import headline_answers, ruling
from reportgen.core.wording import listed, long_date
from reportgen.report import amounts
from reportgen.report.blocks import Passage, Row, TextTable
from reportgen.report.cautions import cautions, hidden_factor, rows_covered
from reportgen.report.document import CASES_ON_PAGE_ONE, NO_CAUSE, Answered, Headline
from reportgen.report.effect_table import effect_row, effect_tables
from reportgen.report.firmness import banner
from reportgen.report.headline import headline, without_answer
from reportgen.report.labels import Outcome, allowed_for, change_label
from reportgen.report.markdown import from_markdown
from reportgen.report.predicted import doubted
from reportgen.report.repairs import refit_in_short, repairs, rows_set_aside
from reportgen.results.answers import Answer
from reportgen.results.history import History
from reportgen.results.model import Analysis, ModelResult

# Page 1 has about so many lines beside its title, its chart and its small print, after print.css.
_LINES, _CHARACTERS, _HEADLINE_CHARACTERS, _CASE_CHARACTERS = 28, 115, 75, 55
_TABLE_FRAME = 3  # lines of head and caption
_FEWEST_ROWS, _MOST_ROWS = 3, 14  # of its table of effects
_MOST_RUNGS = 24


def answered(
    model: ModelResult, analysis: Analysis, outcome: Outcome, predictions: TextTable | None
) -> tuple[Answered, TextTable | None]:
    """With the table of the effects for which it has no room."""
    spec, asked = model.spec, headline_answers(model, analysis)
    headlines = tuple(
        Headline(
            headline(model, analysis, each, outcome),
            banner(model, analysis, each, outcome),
            change_label(each, model.names),
            rows_set_aside(analysis, each, outcome),
        )
        for each in asked
    ) or (Headline(without_answer(model, analysis, outcome), banner(model, analysis, None, outcome)),)
    notes = tuple(note for note in _notes(model, analysis, asked, outcome) if note.text)
    taken = _lines(headlines, [spec.question, spec.comment, *(note.text for note in notes)])
    if predictions and len(predictions.rows) <= CASES_ON_PAGE_ONE:
        taken += _TABLE_FRAME + sum(len(row.name) // _CASE_CHARACTERS + 1 + bool(row.note) for row in predictions.rows)
    effects, further = effect_tables(
        model, analysis, asked, outcome, min(max(_LINES - taken - _TABLE_FRAME, _FEWEST_ROWS), _MOST_ROWS)
    )
    averages = [each for each in analysis.answers if each.average]
    return Answered(
        headlines=headlines,
        question=spec.question,
        comment=from_markdown(spec.comment),
        effects=effects,
        notes=notes,
        alerts=tuple(alert for alert in _alerts(model, analysis, asked, outcome) if alert.text),
        small_print=tuple(_small_print(model, analysis, outcome)),
        rungs={
            change_label(each, model.names): _rung(model, analysis, each, outcome)
            for each in (*asked, *averages[:_MOST_RUNGS])
        },
        story=(model.source.name, model.source.checksum, spec.where, outcome.words, frozenset(spec.focus), spec.design),
        focused=bool(spec.focus),
        fullness=(len(allowed_for(model, analysis)), len(analysis.coefficients)),
    ), further


def _lines(headlines: Sequence[Headline], paragraphs: Sequence[str]) -> int:
    """In rows of a table. Text is set closer, but has space around it."""
    large = sum(1.15 * math.ceil(len(each.sentence.text) / _HEADLINE_CHARACTERS) + 1.7 for each in headlines)
    texts = [*(each.banner.text for each in headlines), *filter(None, paragraphs)]
    return math.ceil(large + sum(0.9 * math.ceil(len(text) / _CHARACTERS + 0.2) + 0.5 for text in texts))


def _notes(model: ModelResult, analysis: Analysis, asked: Sequence[Answer], outcome: Outcome) -> Iterator[Passage]:
    yield from repairs(model, analysis, next(iter(asked), None), outcome)
    if len(asked) == 1 and ruling(model, analysis, asked[0]) != "fail":
        yield Passage("Could it be something else?", hidden_factor(model, asked[0], outcome))
    yield Passage("Predictions", doubted(model, analysis), link="predictions")
    yield Passage("Keep in mind", " ".join(dict.fromkeys(cautions(model, analysis))))
    yield Passage("Since last run", _news(model.history), link="trend")


def _alerts(model: ModelResult, analysis: Analysis, asked: Sequence[Answer], outcome: Outcome) -> Iterator[Passage]:
    yield Passage("What we did", refit_in_short(analysis, asked[0], outcome) if asked else "")
    yield Passage("Predictions", doubted(model, analysis), link="predictions")
    yield Passage("Keep in mind", " ".join(rows_covered(model, analysis)))
    changes = model.history.changes if model.history else ()
    yield Passage("Since last run", changes[0].summary if changes else "")


def _rung(model: ModelResult, analysis: Analysis, answer: Answer, outcome: Outcome) -> Row:
    row, unit = effect_row(answer, model.spec.name, outcome), outcome.of(answer).unit
    others = [model.names.prose(name) for name in allowed_for(model, analysis) if name != answer.variable]
    estimate = (
        f"{row.cells[0]} {'points' if unit == amounts.POINTS else unit}"
        if unit and not amounts.is_inline(unit)
        else row.cells[0]
    )
    note = f"Allows for {listed(others)}" if others else "Allows for nothing else"
    return replace(
        row, cells=(estimate, row.cells[1], f"{analysis.fit.n:,}"), note=note, mark=ruling(model, analysis, answer)
    )


def _small_print(model: ModelResult, analysis: Analysis, outcome: Outcome) -> Iterator[str]:
    focus = [model.names.prose(name) for name in model.spec.focus]
    if outcome.event:
        yield f"{outcome.words.replace('the', 'The', 1)} means the chance that {outcome.event}."
    if model.spec.design != "experiment" and analysis.predictors:
        yield NO_CAUSE
    elif focus and analysis.controls:
        verb = "were" if focus[1:] else "was"
        yield f"Only {listed(focus)} {verb} assigned at random, so the other factors may not be causes."


def _news(history: History | None) -> str:
    if history is None or history.last_run is None:
        return ""
    changes = [change.summary for change in history.changes] or [
        "Nothing has changed by more than chance would explain."
    ]
    return " ".join([f"The last run was on {long_date(history.last_run)}.", *changes, history.forecast]).strip()

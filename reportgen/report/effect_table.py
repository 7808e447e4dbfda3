"""The effects that a headline does not tell, all from the fit that gives it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reportgen.analysis.judgements import details_of, effect_of
from reportgen.core.wording import listed
from reportgen.report import amounts
from reportgen.report.blocks import Row, TextTable
from reportgen.report.document import UNCLEAR
from reportgen.report.labels import Outcome, change_label
from reportgen.results.answers import Answer
from reportgen.results.model import Analysis, ModelResult

_MOST_FURTHER = 20  # rows
_FEW_ROWS = 2  # by which one predictor may overrun the room, rather than be split
_MOST_NAMED = 4  # predictors that have no row


def effect_tables(
    model: ModelResult, analysis: Analysis, told: Sequence[Answer], outcome: Outcome, room: int
) -> tuple[TextTable | None, TextTable | None]:
    """For page 1, of about `room` rows, and for the rest. A predictor's rows stay together where they can."""
    averages = [each for each in (*analysis.answers, *analysis.controls) if each.average]
    rows_of = Counter(each.variable for each in analysis.answers)
    groups: dict[str, list[Row]] = {each.variable: [] for each in told}
    for answer in averages:
        if answer not in told or rows_of[answer.variable] > 1:
            own = groups.setdefault(answer.variable, [])
            own.append(effect_row(answer, change_label(answer, model.names), outcome))
            own += [
                replace(effect_row(each, _detail(each), outcome), minor=True) for each in details_of(answer, analysis)
            ]
    first, rest = list[Row](), list[Row]()
    for rows in groups.values():
        (rest if rest or (first and len(first) + len(rows) > room) else first).extend(rows)
    if len(rest) == 1:  # not worth a table of its own
        first, rest = first + rest, []
    if len(first) > room + _FEW_ROWS:
        first, rest = first[:room], first[room:] + rest
    if not first:
        return None, None
    head = (amounts.effect_on(outcome.words, outcome.of(averages[0]).unit), "Estimate", "95% range")
    untold = _untold(model, analysis, averages)
    more = "More follow under “Further effects”." if rest else untold
    table = TextTable(head, tuple(first), _caption(first, analysis, more))
    if not rest:
        return table, None
    beyond = f"results.json has {len(rest) - _MOST_FURTHER:,} more. " if rest[_MOST_FURTHER:] else ""
    return table, TextTable(
        head, tuple(rest[:_MOST_FURTHER]), _caption(rest[:_MOST_FURTHER], analysis, beyond + untold)
    )


def effect_row(answer: Answer, name: str, outcome: Outcome) -> Row:
    figure = outcome.of(answer)
    mark = "" if answer.standing == "firm" else answer.standing
    return Row(name, amounts.cells(figure), mark=mark, faint=amounts.is_unclear(figure))


def _detail(answer: Answer) -> str:
    return answer.condition or f"in all, from {answer.ends[0]} to {answer.ends[1]}"


def _untold(model: ModelResult, analysis: Analysis, averages: Sequence[Answer]) -> str:
    variables = dict.fromkeys(each.variable for each in averages)
    effects = (effect_of(name, analysis) for name in variables)
    told = {*variables, *(column for effect in effects if effect for column in effect.columns)}
    others = [model.names.prose(name) for name in analysis.predictors if name not in told]
    return f"The model also allows for {listed(others, _MOST_NAMED)}." if others else ""


def _caption(rows: Sequence[Row], analysis: Analysis, closing: str) -> str:
    marks = {row.mark for row in rows}
    told = {
        "Each is an average over the rows, with the other factors held equal.": len(analysis.predictors) > 1,
        UNCLEAR: any(row.faint for row in rows),
        "▲ Fragile: it depends on how the model is fitted.": "fragile" in marks,
        "■ The data give it no range.": "unanswerable" in marks,
    }
    return " ".join([*(sentence for sentence, applies in told.items() if applies), closing]).strip()

"""Page 1: what a client needs to know about one model, with no test's name and no p-value."""

from collections.abc import Iterable

from reportgen.analysis.judgements import decisive_causes, helpful_remedy
from reportgen.effects.sentences import long_date
from reportgen.report.cautions import cautions, rows_covered
from reportgen.report.document import Passage
from reportgen.report.effect_summary import effect_summary
from reportgen.report.mended import once_mended
from reportgen.report.predicted import doubted, predicted
from reportgen.report.verdicts import outcome, sentence
from reportgen.results.history import History
from reportgen.results.model import Analysis, ModelResult


def findings(model: ModelResult, analysis: Analysis) -> tuple[Passage, ...]:
    remedy = helpful_remedy(analysis)
    return _with_text(
        ("What it says", effect_summary(model, analysis)),
        *_wrong(model, analysis),
        ("What to do", [_advice(analysis)]),
        ("Once mended", [once_mended(model, analysis, remedy)] if remedy else []),
        ("Predictions", predicted(model, analysis)),
        ("Keep in mind", cautions(model, analysis)),
        ("Since last run", _news(model.history)),
    )


def gist(model: ModelResult, analysis: Analysis) -> tuple[Passage, ...]:
    remedy = helpful_remedy(analysis)
    changes = model.history.changes if model.history else ()
    doubts = [*analysis.notes[:1], *rows_covered(model, analysis), doubted(analysis.predictions)]
    return _with_text(
        ("What it says", effect_summary(model, analysis)[:1]),
        ("Why it matters", [check.consequence for check in decisive_causes(model, analysis)[:1]]),
        ("What to do", [sentence(remedy.description) if remedy else _advice(analysis)]),
        ("Keep in mind", [" ".join(doubts)]),
        ("Since last run", [change.summary for change in changes[:1]]),
    )


def _wrong(model: ModelResult, analysis: Analysis) -> list[tuple[str, list[str]]]:
    """Of several causes, each keeps its consequence beside it."""
    causes, decisive = [analysis.checks[name] for name in analysis.causes], decisive_causes(model, analysis)
    if len(causes) == 1:
        return [("What is wrong", [causes[0].summary]), ("Why it matters", [causes[0].consequence])]
    told = [f"{check.summary} {check.consequence}" if check in decisive else check.summary for check in causes]
    return [("What is wrong", told)]


def _with_text(*parts: tuple[str, Iterable[str]]) -> tuple[Passage, ...]:
    joined = [(lead, "\n".join(dict.fromkeys(filter(None, map(str.strip, paragraphs))))) for lead, paragraphs in parts]
    return tuple(Passage(lead, text) for lead, text in joined if text)


def _advice(analysis: Analysis) -> str:
    if not analysis.causes:
        return ""
    remedy = helpful_remedy(analysis)
    if remedy is None and analysis.checks["normality"].pattern == "binary":
        return "Read the effects as averages. To predict single cases, ask an analyst for a logistic model."
    if remedy is None:
        return (
            "No remedy was found that removes the fault. "
            "Ask an analyst whether more data, corrected data or another kind of model is needed."
        )
    return f"{sentence(remedy.description)} {outcome(remedy)}"


def _news(history: History | None) -> list[str]:
    if history is None or history.last_run is None:
        return []
    changes = [change.summary for change in history.changes]
    first, *others = changes or ["Nothing has changed by more than chance would explain."]
    return [f"The last run was on {long_date(history.last_run)}. {first}", *others, history.forecast]

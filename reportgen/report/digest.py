"""A model's result as the little that a batch keeps of it."""

import hashlib
from dataclasses import replace

from reportgen.analysis.judgements import headline_answers, ruling, standing
from reportgen.report.labels import change_label, outcome_of
from reportgen.results.digest import ModelDigest
from reportgen.results.model import Analysis, ModelResult
from reportgen.results.standings import urgency

MOST_ANSWERS = 24


def model_digest(result: ModelResult) -> ModelDigest:
    name, analysis, history = result.spec.name, result.analysis, result.history
    changed = bool(history and (history.changes or not history.last_run))
    news = " ".join(change.summary for change in history.changes) if history else ""
    if not analysis:
        return ModelDigest(name, "error", "error", "error", 0, result.error or "", changed, news, name)
    outcome, told = outcome_of(result, analysis), headline_answers(result, analysis)
    averages = [each for each in analysis.answers if each.average][:MOST_ANSWERS]
    asked = averages if result.spec.focus else told
    return ModelDigest(
        name=name,
        verdict=result.verdict,
        standing=standing(result.verdict, analysis),
        ruling=max(
            (ruling(result, analysis, each) for each in told), key=urgency, default=ruling(result, analysis, None)
        ),
        rows=analysis.fit.n,
        reason=analysis.checks[analysis.causes[0]].headline if analysis.causes else "",
        changed=changed,
        news=news,
        fingerprint=_fingerprint(result, analysis),
        answers=tuple(replace(each, alternatives=()) for each in averages),
        figures={
            change_label(each, result.names): outcome.of(each, ruling(result, analysis, each))
            for each in (*averages, *asked)
        },
        asked=tuple(change_label(each, result.names) for each in asked),
        focused=bool(result.spec.focus),
        observed=result.spec.design == "observed",
        subject=outcome.words,
        question=result.spec.question,
    )


def _fingerprint(result: ModelResult, analysis: Analysis) -> str:
    """Not of the whole result: mending one group's rows changes the file's checksum, but no other group's findings."""
    numbers = [analysis.fit.sse, *(value for c in analysis.coefficients for value in (c.estimate, c.se))]
    numbers += [value for each in analysis.answers for value in (each.estimate, each.low)]
    numbers += analysis.predictions.estimate.tolist() if analysis.predictions else []
    spec = result.spec
    findings = (spec.name, spec.formula, result.verdict, result.names, [f"{value:.8g}" for value in numbers])
    return hashlib.sha256(repr(findings).encode()).hexdigest()

"""What page 1 says of the faults: what was done about them, or else what they are and what to do."""

import math
import re
from collections.abc import Iterator
from itertools import chain

from reportgen.analysis.judgements import applied_remedy, helpful_remedy, ruling, spares_answers
from reportgen.core.wording import listed
from reportgen.report import amounts
from reportgen.report.blocks import Passage
from reportgen.report.labels import Outcome, rows_named
from reportgen.report.verdicts import MOST_FAULTS, after, faults_found, sentence
from reportgen.results.answers import Answer, Lead
from reportgen.results.model import Analysis, ModelResult

_NO_REMEDY = (
    "No remedy was found that removes the fault. It may take more data, corrected data or another kind of model."
)


def repairs(model: ModelResult, analysis: Analysis, answer: Answer | None, outcome: Outcome) -> Iterator[Passage]:
    """`answer` is the first headline's."""
    lead, applied = analysis.lead, applied_remedy(model, analysis)
    open_fault = bool(analysis.causes) and not applied
    if open_fault and spares_answers(model, analysis):
        open_fault = False
        yield Passage("For single cases", _wrong(model, analysis), link="checks")
    if open_fault:
        yield Passage("What is wrong", _wrong(model, analysis), link="checks")
    if lead and lead.done and answer:
        found = faults_found(analysis) if applied else ""
        told = [found, _done(lead, outcome, found)]
        if applied and applied.leaves and ruling(model, analysis, answer) not in ("warn", "fail"):
            told.append(f"The refit still has {listed(applied.leaves)}.")
        told.append("" if lead.left_out else _as_typed(answer, outcome))
        yield Passage(
            "What we did about it" if open_fault or applied else "What we did",
            " ".join(filter(None, told)),
            link="remedies",
        )
    if open_fault:
        remedy = helpful_remedy(analysis)
        advice = f"{sentence(remedy.description)} {after(remedy)}" if remedy else _NO_REMEDY
        if remedy and model.spec.answer == "fitted":
            advice = f"The model was fixed in advance, so the figures here do not use this remedy. {advice}"
        yield Passage("What to do", advice, link="remedies")


def refit_in_short(analysis: Analysis, answer: Answer, outcome: Outcome) -> str:
    lead = analysis.lead
    if not (lead and lead.done) or lead.left_out:
        return ""
    faults = listed([analysis.checks[name].fault for name in analysis.causes], MOST_FAULTS + 1)
    why = f", as the first fit had {faults}" if faults else ""
    return f"This comes from a refit{why}. {_as_typed(answer, outcome)}".strip()


def _wrong(model: ModelResult, analysis: Analysis) -> str:
    """Only the causes that set the verdict keep their consequence, since a lesser one's might reassure."""
    causes = [analysis.checks[name] for name in analysis.causes[:MOST_FAULTS]]
    told = ((each.summary, each.consequence if each.verdict == model.verdict else "") for each in causes)
    return " ".join(filter(None, chain.from_iterable(told)))


def _done(lead: Lead, outcome: Outcome, found: str) -> str:
    """`found` tells the faults that it mends. A step that would only repeat its words is not spelt out."""
    if not found:
        return f"For the figures here, we chose to {lead.done}."
    back = f", given as averages of {outcome.words} itself" if lead.carried_back else ""
    step = "allow for that" if _stems(lead.done) <= _stems(f"{found} allow") else lead.done
    return f"So we chose to {step}. The figures here come from that refit{back}."


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}|log", text.lower())}


def _as_typed(answer: Answer, outcome: Outcome, opening: str = "As first fitted") -> str:
    now, was = outcome.of(answer), outcome.figure(answer.alternatives[0], relative=answer.relative)
    if math.isnan(now.estimate):
        return ""
    if not amounts.has_range(was):
        return f"{opening}, the answer had no range."
    if amounts.cells(was) == amounts.cells(now):
        return f"{opening}, the answer was the same."
    if math.isclose(was.estimate, now.estimate):
        return f"{opening}, the estimate was the same, with a range of {amounts.limits(was)}."
    return f"{opening}, the answer was {amounts.gap(was)} ({amounts.limits(was)})."


def rows_set_aside(analysis: Analysis, answer: Answer, outcome: Outcome) -> str:
    """The figure with all the rows, to stand right by the one without them."""
    if not (analysis.lead and (rows := analysis.lead.left_out)):
        return ""
    does = "leaves out" if "omit" in analysis.lead.model else "gives little weight to"
    both = _as_typed(answer, outcome, "As first fitted, with every row counted in full")
    return f"The answer {does} {rows_named(rows)}, which should be checked against the source. {both}".strip()

"""The banner under a headline: how far its answer can be relied on, and why."""

import math

import numpy as np

from reportgen.analysis.judgements import (
    agreement,
    applied_remedy,
    details_of,
    is_borderline,
    leading_levels,
    ruling,
    unmended,
    ways_that_turn,
)
from reportgen.core.wording import count, listed
from reportgen.report import amounts
from reportgen.report.blocks import Banner
from reportgen.report.headline import groups_of
from reportgen.report.labels import Outcome, ends_of
from reportgen.report.repairs import rows_set_aside
from reportgen.report.verdicts import brief, faults_found
from reportgen.results.answers import Answer
from reportgen.results.figures import Figure
from reportgen.results.model import Analysis, ModelResult


def banner(model: ModelResult, analysis: Analysis, answer: Answer | None, outcome: Outcome) -> Banner:
    mark = ruling(model, analysis, answer)
    if answer is None or mark == "unchecked":
        return Banner(mark, brief(analysis), "checks")
    if mark == "unanswerable":
        return Banner(mark, _why_no_range(model, analysis, answer), "checks")
    remedy = applied_remedy(model, analysis)
    told = []
    if mark in ("warn", "fail") and remedy:
        told.append(f"Even after a repair, the model has {listed(remedy.leaves)}.")
    elif unmended(model, analysis) != "pass":
        told.append(faults_found(analysis))
    elif mark == "thin":
        told.append(brief(analysis))
    if mark != "fail":
        details = details_of(answer, analysis)
        if mark != "fragile" and (ways := ways_that_turn(details)) > 1:
            told.append(f"The change of direction is clear in {_every(ways)}.")
        else:
            told.append(_agreement(answer, outcome, varies=bool(details)))
        told.append("" if any(told) else _alone(mended=bool(remedy)))
        told += ["" if mark == "fragile" else _near_thing(answer), _rests_on(model, analysis, answer)]
    text = " ".join(filter(None, [*told, rows_set_aside(analysis, answer, outcome)]))
    return Banner(mark, text, "holds" if mark in ("firm", "fragile") else "checks")


def _agreement(answer: Answer, outcome: Outcome, *, varies: bool) -> str:
    ways, higher, lower, stray = agreement(answer)
    thing = "difference" if answer.kind in ("level", "switch") else "link"
    thing = f"average {thing}" if varies else thing
    if ways < 2:
        return ""
    checked = f"{ways} ways that we checked it"
    if higher and lower:
        return f"Of the {checked}, some find a clear {thing} in one direction and some in the other."
    if not higher + lower:
        none = "Neither of the two" if ways == 2 else f"None of the {ways}"
        return f"{none} ways that we checked finds a clear {thing}, though one within the range is still possible."
    if higher + lower < ways:
        return f"The {thing} is clear in {higher + lower} of the {checked}."
    told = f"The {thing} is clear in {_every(ways)}."
    if stray:
        spread = outcome.figure(Figure(answer.estimate, *stray), relative=answer.relative)
        least, most = (amounts.size(outcome.of(answer), end) for end in sorted((spread.low, spread.high), key=abs))
        told += f" Its size is less sure: they put it anywhere from {least} to {most}."
    return told


def _every(ways: int) -> str:
    return f"{'each of the two' if ways == 2 else f'all {ways}'} ways that we checked it"


def _near_thing(answer: Answer) -> str:
    if not is_borderline(answer):
        return ""
    does = "includes" if answer.low <= 0 <= answer.high else "leaves out"
    return f"It is a near thing, as the range only just {does} zero."


def _alone(*, mended: bool) -> str:
    """For an answer with no sound alternative."""
    if mended:
        return "It comes from a refit that allows for the faults found."
    return "No check found a fault that would change it."


def _rests_on(model: ModelResult, analysis: Analysis, answer: Answer) -> str:
    """The rows on either side of a gap, of which the fewer set how well it is known."""
    groups, names = groups_of(answer, model.names), model.names
    column = analysis.observations.variables.get(answer.variable)
    if not groups or column is None or model.spec.trials or model.spec.weights:
        return ""
    means = [each for each in leading_levels(analysis).means if each.variable == answer.variable]
    sizes = {names.level(answer.variable, each.level): each.rows for each in means}
    if not column.levels and not (analysis.lead and analysis.lead.left_out):
        upper = int(np.count_nonzero(column.values == column.values.max()))
        sizes = dict(zip(ends_of(answer), (len(column.values) - upper, upper), strict=True))
    start, end = (sizes.get(level) for level in ends_of(answer))
    return f"It rests on {count(end, 'row')} for {groups[1]} and {start:,} for {groups[0]}." if start and end else ""


def _why_no_range(model: ModelResult, analysis: Analysis, answer: Answer) -> str:
    name, separation = model.names.prose(answer.variable), analysis.checks.get("separation")
    if not analysis.method.has_errors:
        return "This method gives no range, so the figure may be chance."
    if separation and separation.pattern == "separation":
        return f"{separation.summary} That leaves the effect without a range."
    if math.isnan(answer.estimate):
        return f"In these rows, {name} moves in step with the other predictors, so its own part cannot be told."
    if cluster := model.spec.cluster:
        unit = model.names.prose(cluster)
        return f"It rests on a single {unit}, and nothing shows how far one {unit} can differ from the rest by chance."
    return "The rows are too few to give it a range, so the figure may be chance."

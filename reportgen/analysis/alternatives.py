"""The other fits that each question is put to. Without a focus, only those that cost next to nothing are made."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reportgen.core.wording import count
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.kind import Kinds
from reportgen.diagnosis.lead import Variant, on_questions_scale
from reportgen.diagnosis.step import ROBUST_ERRORS, Step, linked_errors
from reportgen.diagnosis.trial import Attempt
from reportgen.effects.strength import strongest
from reportgen.faults.shape.measures import moments
from reportgen.faults.shape.words import SKEWNESS
from reportgen.results.checks import Check

CONTROLS_BUDGET = 200_000_000  # cells of the designs that are fitted with a control left out
FEWEST_CONTROLS = 3
FEWEST_UNITS = 20  # of a panel. With fewer, clustering unasked would make nearly any answer look fragile
HUBER = Step("huber", "use a robust fit that gives large misses less say", {"method": "huber"})


class Way(NamedTuple):
    """One way of answering."""

    description: str
    variant: Variant
    counted: bool


def is_sound(diagnosis: Diagnosis, kinds: Kinds) -> bool:
    causes = [diagnosis.findings[name] for name in diagnosis.causes]
    return not any(each.always_fails or (kinds.checks[each.name].narrows_ranges and not each.minor) for each in causes)


def remedy_way(diagnosis: Diagnosis, attempt: Attempt, number: int, kinds: Kinds) -> Way | None:
    variant = on_questions_scale(Variant(attempt.keys, attempt.after.fit, tuple(attempt.steps)), diagnosis)
    counted = all(step.keeps_question for step in attempt.steps) and is_sound(attempt.after, kinds)
    skewed = diagnosis.findings.get("normality") and diagnosis.findings["normality"].check.pattern == "skew"
    if variant and variant.fit.method.resists_outliers and skewed:  # it then estimates less than the mean
        counted = False
    return Way(f"Remedy {number}", variant, counted) if variant else None


def further_ways(diagnosis: Diagnosis, lead: Variant, checks: Mapping[str, Check]) -> Iterator[Way]:
    """Changes to the leading fit."""
    model, spec = diagnosis.model, lead.fit.sample.spec
    if (
        spec.error_kind == "classical"
        and not lead.fit.sample.mixed
        and lead.fit.method.has_errors
        and lead.fit.estimate.diverging is None
    ):
        unit = lead.fit.sample.unit
        grouped = spec.cluster or (unit and len(unit.variables) == 1 and unit.size >= FEWEST_UNITS)
        step = linked_errors(lead.fit, model.names) if grouped else ROBUST_ERRORS
        if robust := lead.changed(step, model):
            yield Way("With clustered errors" if grouped else "With robust errors", robust, True)
    if not spec.focus:
        return
    lopsided = abs(moments(lead.fit.estimate.errors)[0]) >= SKEWNESS and not any(
        each.gross for each in diagnosis.findings.values()
    )
    if lead.fit.least_squares and not lopsided and (resistant := lead.changed(HUBER, model)):
        yield Way("With a resistant fit", resistant, True)
    named = [row for check in checks.values() if check.pattern or check.names_rows for row in check.rows]
    if rows := sorted({row.row for row in named} & set(lead.fit.sample.rows.tolist() if named else ())):
        step = Step("omit", "leave out the rows that the checks name", {"omit": [*spec.omit, *rows]})
        if without := lead.changed(step, model):
            yield Way(f"Without {count(len(rows), 'named row')}", without, True)
    yield from _without_each_control(lead, model)


def _without_each_control(lead: Variant, model: ModelInput) -> Iterator[Way]:
    """They ask another question, so they are shown and not counted. On very large data, only the strongest."""
    sample = lead.fit.sample
    parts = [factor.variables for term in sample.terms for factor in term.factors]
    asked = {name for variables in parts if not set(variables).isdisjoint(sample.spec.focus) for name in variables}
    controls = [name for name in strongest(lead.fit) if name not in asked]
    for name in controls[: max(CONTROLS_BUDGET // sample.x.size, FEWEST_CONTROLS)]:
        gone = {term.text: () for term in sample.terms if name in term.variables}
        if without := lead.changed(Step("drop", f"leave out {name}", terms=gone), model):
            yield Way(f"Without {model.names.prose(name)}", without, False)
        del without  # before the next is fitted

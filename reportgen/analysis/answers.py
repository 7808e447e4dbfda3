"""Each question's answer, its alternatives, and whether they agree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.analysis.alternatives import Way
from reportgen.analysis.robustness import Robustness
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.lead import Variant
from reportgen.diagnosis.remedies import pasteable
from reportgen.effects.axis import Axis, Move
from reportgen.effects.questions import Question, questions
from reportgen.effects.strength import strongest
from reportgen.models.contrast import Contrasts
from reportgen.models.fit import Fit
from reportgen.results.answers import Alternative, Answer, Standing
from reportgen.results.figures import is_clear
from reportgen.results.model import Shift

MOST_DETAILED = 4  # of the strongest predictors, without a focus: the rest get only their average effect
MOST_CONTROLS = 12


class Answers:
    """Takes the ways of answering one at a time, so that only one of their fits need be held."""

    def __init__(self, diagnosis: Diagnosis, lead: Variant, own_fit: Fit, typed_is_sound: bool) -> None:
        """`own_fit` is the leading model on its own scale, before any carrying back."""
        self._diagnosis, self._lead, self._own_fit = diagnosis, lead, own_fit
        typed = diagnosis.reference
        leading, focus = typed.for_fit(lead.fit), typed.sample.spec.focus
        asked = typed.focus if focus else typed.predictors(strongest(diagnosis.fit))
        self._questions = [
            question
            for place, name in enumerate(asked)
            for question in questions(typed, leading, name, detailed=bool(focus) or place < MOST_DETAILED)
        ]
        self._found: list[list[Alternative]] = [[] for _ in self._questions]
        self._keys: list[Mapping[str, object]] = []
        self.add(Way("As typed", Variant({}, diagnosis.fit), typed_is_sound))

    def add(self, way: Way) -> None:
        keys, lead = (pasteable(each.keys, self._diagnosis.model.spec) for each in (way.variant, self._lead))
        if keys in self._keys:
            return
        self._keys.append(keys)
        reference = self._diagnosis.reference.for_fit(way.variant.fit)
        for question, found in zip(self._questions, self._found, strict=True):
            figures = _figures(question, question.put_to(reference), way.variant.fit)
            if not found or not math.isnan(figures[0]):
                found.append(Alternative(way.description, keys, *figures, way.counted or keys == lead, keys == lead))

    def all(self) -> tuple[Answer, ...]:
        own = self._diagnosis.reference.for_fit(self._own_fit)
        robustness = Robustness(own)
        answers = (self._answer(*each, robustness) for each in zip(self._questions, self._found, strict=True))
        return tuple(answer for answer in answers if answer.average or not math.isnan(answer.estimate))

    def controls(self) -> tuple[Answer, ...]:
        """From the leading fit alone, so their standing says only whether they have a range."""
        typed, fit, found = self._diagnosis.reference, self._lead.fit, []
        if not typed.sample.spec.focus:
            return ()
        leading, keys = typed.for_fit(fit), pasteable(self._lead.keys, self._diagnosis.model.spec)
        others = [name for name in typed.predictors(strongest(self._diagnosis.fit)) if name not in typed.focus]
        for name in others[:MOST_CONTROLS]:
            for question in questions(typed, leading, name, detailed=False):
                only = Alternative("", keys, *_figures(question, question.put_to(leading), fit), True, True)
                found.append(self._answer(question, [only], None))
        return tuple(found)

    def _answer(self, question: Question, found: list[Alternative], robustness: Robustness | None) -> Answer:
        if not any(each.leads for each in found):  # the leading fit has no such effect
            found[0] = replace(found[0], leads=True)
        lead = next(each for each in found if each.leads)
        axis, step = self._diagnosis.reference.axis(question.variable), question.step
        kind = _kind(axis, step)
        average = not question.condition and kind != "stretch"
        return Answer(
            variable=question.variable,
            change=step.change,
            condition=question.condition,
            step=step.size if kind in ("shift", "switch") and not axis.condition else math.nan,
            relative=question.scale == "log_ratio",
            estimate=lead.estimate,
            low=lead.low,
            high=lead.high,
            basis="mended"
            if lead.model and self._diagnosis.causes and axis.sample.spec.answer == "mended"
            else "fitted",
            standing=_standing(lead, [each for each in found if each.counted]),
            alternatives=tuple(found),
            robustness_value=robustness.value(question) if robustness else math.nan,
            benchmark=robustness.benchmark(question) if robustness and axis.sample.spec.focus and average else None,
            kind=kind,
            ends=(axis.text(step.start), axis.text(step.end)) if step.kind == "fixed" else ("", ""),
            ratio=step.size if kind == "ratio" else math.nan,
            average=average,
        )


def unsettled(answers: Sequence[Answer]) -> list[Shift]:
    """The averages on which the fits disagree, so that no check says of them that the conclusion stands."""
    return [
        Shift((each.variable,), "", "", decisive=False)
        for each in answers
        if each.average and (each.standing == "fragile" or is_clear(each) != is_clear(each.alternatives[0]))
    ]


def _kind(axis: Axis, step: Move) -> Literal["level", "switch", "shift", "ratio", "stretch"]:
    if step.kind != "fixed":
        return step.kind
    return "level" if axis.column.levels else "switch" if axis.two_valued else "stretch"


def _figures(question: Question, found: Contrasts, fit: Fit) -> tuple[float, float, float]:
    figures = np.concatenate(
        [found.estimate, *((found.estimate,) * 2 if fit.exact and fit.linear else (found.low, found.high))]
    )
    if fit.family.traits.response == "chance" and question.scale == "difference" and abs(figures[0]) <= 1:
        figures = figures.clip(-1, 1)  # the delta method knows nothing of a chance's bounds
    figures = 100 * np.expm1(figures) if question.scale == "log_ratio" else figures
    estimate, low, high = np.where(np.isfinite(figures), figures, np.nan).tolist()
    return estimate, low, high


def _standing(lead: Alternative, counted: Sequence[Alternative]) -> Standing:
    if math.isnan(lead.low + lead.high):
        return "unanswerable"
    directions = {(each.low > 0) - (each.high < 0) for each in counted if not math.isnan(each.low + each.high)}
    return "fragile" if len(directions) > 1 else "firm"

"""Remedies beside the model that they mend, and the YAML that runs them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import yaml

from reportgen.analysis.judgements import comparable_coefficients, in_the_same_units
from reportgen.config.settings import ModelSpec
from reportgen.report.cells import cell, places, significant, span
from reportgen.report.document import Recipe, Row, TextTable
from reportgen.report.labels import columns_of, fixed_effects
from reportgen.report.verdicts import outcome
from reportgen.results.estimates import Coefficient, Effect, Interval
from reportgen.results.model import Analysis, ModelResult, Remedy

_MOST_REMEDIES = 3
_MOST_ESTIMATES = 4
_LINE = 90  # characters of YAML across the page
_SHORT_VERDICTS = {"pass": "Sound", "warn": "Use with care", "fail": "Do not rely", "error": "Not fitted"}
# Not `data` or `predict`, which can hold a path, a password or another group's cases.
_PUBLIC_KEYS = [field.name for field in fields(ModelSpec) if field.name not in ("name", "data", "predict")]


def settings(spec: ModelSpec, changes: Mapping[str, object]) -> dict[str, object]:
    """The model's keys that differ from their defaults."""
    keys = {key: getattr(spec, key) for key in _PUBLIC_KEYS} | dict(changes)
    defaults = ModelSpec(formula="")
    return {key: value for key, value in keys.items() if value not in (None, getattr(defaults, key))}


def recipes(spec: ModelSpec, remedies: Sequence[Remedy]) -> tuple[Recipe, ...]:
    return tuple(
        Recipe(f"Remedy {number}. {remedy.description}.", outcome(remedy), _entry(spec, remedy))
        for number, remedy in enumerate(remedies[:_MOST_REMEDIES], start=1)
    )


class _EntryDumper(yaml.SafeDumper):
    """Writes keys one to a line, and a list on the line of its key."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)


def _entry(spec: ModelSpec, remedy: Remedy) -> str:
    keys = {"name": spec.name} | settings(spec, remedy.model)
    # PyYAML ends a line after the word that passes the width. One that the page had to wrap would not paste.
    width = max(_LINE - max(map(len, str(keys["formula"]).split())), _LINE // 10)
    text = yaml.dump(keys, Dumper=_EntryDumper, sort_keys=False, allow_unicode=True, width=width)
    return "- " + text.rstrip().replace("\n", "\n  ")


def before_after(model: ModelResult, analysis: Analysis) -> TextTable | None:
    remedies = analysis.remedies[:_MOST_REMEDIES]
    if not remedies:
        return None
    fits = [analysis.fit, *(remedy.fit for remedy in remedies)]
    verdicts = [model.verdict, *(remedy.verdict_after for remedy in remedies)]
    rows = [Row("Verdict", tuple(_SHORT_VERDICTS[verdict] for verdict in verdicts))]
    rows.append(Row("CV error", tuple(significant(fit.cv_rmse) for fit in fits)))
    if any(fit.n != analysis.fit.n for fit in fits):
        before = [analysis.fit.cv_rmse, *(remedy.cv_rmse_before for remedy in remedies)]
        rows.append(Row("the first fit’s, on the same rows", tuple(map(significant, before)), minor=True))
        rows.append(Row("Rows used", tuple(f"{fit.n:,}" for fit in fits)))
    fitted, caption = _fitted_rows(model, analysis), []
    estimates = fitted + _coefficient_rows(analysis, remedies, _MOST_ESTIMATES // 2 if fitted else _MOST_ESTIMATES)
    if fitted:
        others = ", with the other predictors at their averages" if len(analysis.effects) > 1 else ""
        caption.append(
            f"Fitted values are in the response’s own units{others}; on a transformed scale they are medians."
        )
    if any("–" in row.cells for row in estimates):
        caption.append("A dash stands where a fit has no figure of the same meaning.")
    head = ("", "As fitted", *(f"Remedy {number}" for number in range(1, len(remedies) + 1)))
    return TextTable(head, (*rows, *estimates), " ".join(caption))


def _coefficient_rows(analysis: Analysis, remedies: Sequence[Remedy], most: int) -> list[Row]:
    """The terms that a remedy moves most, in the model's order."""
    refits = [comparable_coefficients(analysis, remedy) for remedy in remedies]
    background = fixed_effects(analysis.coefficients)

    def interest(old: Coefficient) -> tuple[bool, float]:
        new = next(refit[old.term] for refit in refits if old.term in refit)
        moved = (abs(new.low - old.low) + abs(new.high - old.high)) / old.se if old.se else 0
        return old.term not in background, 0 if math.isnan(moved) else moved

    shared = [c for c in analysis.coefficients if any(c.term in refit for refit in refits)]
    chosen = {c.term for c in sorted(shared, key=interest, reverse=True)[:most]}
    return [
        row
        for old in shared
        if old.term in chosen
        for row in _estimate_rows(f"Coefficient of {old.term}", [old, *(refit.get(old.term) for refit in refits)])
    ]


def _fitted_rows(model: ModelResult, analysis: Analysis) -> list[Row]:
    """Along the strongest predictor whose coefficients lose their meaning. Fitted values keep theirs."""
    remedies = analysis.remedies[:_MOST_REMEDIES]
    kept = set.intersection(*(set(comparable_coefficients(analysis, remedy)) for remedy in remedies))
    altered = {name for each in analysis.coefficients if each.term not in kept for name in each.variables}
    own = next((each for each in analysis.effects if columns_of(each.variable, analysis) & altered), None)
    if own is None:
        return []
    refits = [_same_effect(own, remedy) if in_the_same_units(analysis, remedy) else None for remedy in remedies]
    setting = own.curves[len(own.curves) // 2].label
    also = f" and {model.names.prose(own.moderator)} is {setting}" if own.moderator else ""
    if not any(refits):
        return []
    return [
        row
        for place in own.landmarks
        for row in _estimate_rows(
            f"Fitted where {model.names.prose(own.variable)} is {place}{also}",
            [_fitted_at(effect, place, setting) for effect in (own, *refits)],
        )
    ]


def _same_effect(own: Effect, remedy: Remedy) -> Effect | None:
    return next((e for e in remedy.effects if (e.variable, e.moderator) == (own.variable, own.moderator)), None)


def _fitted_at(effect: Effect | None, place: str, setting: str) -> Interval | None:
    if effect is None or (at := effect.landmarks.get(place)) is None:
        return None
    found = (
        Interval(each.estimate[at], each.low[at], each.high[at]) for each in effect.curves if each.label == setting
    )
    return next(found, None)


def _estimate_rows(name: str, figures: Sequence[Coefficient | Interval | None]) -> list[Row]:
    """Estimates over their intervals, all to the decimals that the narrowest supports."""
    known = [each for each in figures if each]
    ranged = [each for each in known if each.high > each.low] or known
    decimals = max(places(each.estimate, (each.high - each.low) / 2) for each in ranged)
    spans = tuple(span(each.low, each.high, decimals) if each else "–" for each in figures)
    estimates = tuple(cell(each.estimate, decimals) if each else "–" for each in figures)
    return [Row(name, estimates), Row("95% interval", spans, minor=True)]

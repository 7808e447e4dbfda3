"""Remedies beside the model that they mend, and the YAML that runs them."""

from collections.abc import Mapping
from typing import Any

import yaml

from reportgen.analysis.judgements import in_the_same_units, standing
from reportgen.config.grammar import slots
from reportgen.config.settings import ModelSpec
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import rounded
from reportgen.report.document import KEPT_APART, Recipe
from reportgen.report.verdicts import after
from reportgen.results.model import Analysis, ModelResult, Remedy

_LINE = 90  # characters of YAML across the page
_SHORT_VERDICTS = {"pass": "Sound", "warn": "Use with care", "fail": "Do not rely"}
_PUBLIC = {key: slot.attribute for key, slot in slots(ModelSpec).items() if key not in ("name", *KEPT_APART)}


def settings(spec: ModelSpec, changes: Mapping[str, object]) -> dict[str, object]:
    """The model's keys that differ from their defaults."""
    keys = {key: getattr(spec, attribute) for key, attribute in _PUBLIC.items()} | dict(changes)
    defaults = ModelSpec(formula="", family="gaussian")
    own = {key: value for key, value in keys.items() if value not in (None, getattr(defaults, _PUBLIC[key]))}
    return {
        key: value[0] if key != "omit" and isinstance(value, tuple) and not value[1:] else value
        for key, value in own.items()
    }


def recipes(model: ModelResult, analysis: Analysis) -> tuple[Recipe, ...]:
    return tuple(
        Recipe(f"Remedy {number}. {remedy.description}.", after(remedy), _entry(model.spec, remedy))
        for number, remedy in enumerate(analysis.remedies, start=1)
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
    """What each remedy does to the answer is in the plot of its alternatives."""
    if not analysis.remedies:
        return None
    fit, fewer = analysis.fit, any(remedy.fit.n != analysis.fit.n for remedy in analysis.remedies)
    own = (_SHORT_VERDICTS[model.verdict], f"{fit.n:,}", rounded(fit.cv_rmse), "")
    rows = [Row("As first fitted", own[: 3 + fewer], mark=standing(model.verdict, analysis))]
    for number, remedy in enumerate(analysis.remedies, start=1):
        error = rounded(remedy.fit.cv_rmse) if in_the_same_units(analysis, remedy) else "–"
        before = rounded(remedy.cv_rmse_before) if remedy.fit.n != fit.n else ""
        cells = (_SHORT_VERDICTS[remedy.verdict_after], f"{remedy.fit.n:,}", error, before)
        rows.append(Row(f"Remedy {number}", cells[: 3 + fewer], mark=remedy.verdict_after))
    caption = "Before is the first fit’s CV error on the rows that the remedy keeps." * fewer
    return TextTable(("Fit", "Verdict", "Rows", "CV error", "Before")[: 4 + fewer], tuple(rows), caption)

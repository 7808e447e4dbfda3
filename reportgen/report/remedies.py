"""Remedies beside the model that they mend, and the YAML that runs them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import yaml

from reportgen.analysis.judgements import in_the_same_units
from reportgen.config.grammar import slots
from reportgen.config.settings import ModelSpec
from reportgen.report.cells import rounded
from reportgen.report.document import KEPT_APART, Recipe
from reportgen.report.verdicts import after
from reportgen.results.model import Analysis, ModelResult, Remedy

_LINE = 90  # characters of YAML across the page
_LONGEST_REPEATED = 400  # characters of a formula that a remedy leaves as it is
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
        Recipe(
            f"Remedy {number}. {remedy.description}.",
            f"{after(remedy)} {_error(analysis, remedy)}".strip(),
            _entry(model.spec, remedy),
        )
        for number, remedy in enumerate(analysis.remedies, start=1)
    )


def _error(analysis: Analysis, remedy: Remedy) -> str:
    """What a remedy does to the answer is in the plot of the alternatives."""
    now, before = rounded(remedy.fit.cv_rmse), rounded(remedy.cv_rmse_before)
    if now == before or "–" in (now, before) or not in_the_same_units(analysis, remedy):
        return ""
    return f"Its CV error is {now}, against {before}{' on the same rows' * (remedy.fit.n != analysis.fit.n)}."


class _EntryDumper(yaml.SafeDumper):
    """Writes keys one to a line, and a list on the line of its key."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)


def _entry(spec: ModelSpec, remedy: Remedy) -> str:
    keys = {"name": spec.name} | settings(spec, remedy.model)
    if "formula" not in remedy.model and len(spec.formula) > _LONGEST_REPEATED:
        changed = _entry(replace(spec, formula=""), remedy)
        return f"{changed}\n  # and the formula as it is"
    # PyYAML ends a line after the word that passes the width. One that the page had to wrap would not paste.
    width = max(_LINE - max(map(len, str(keys.get("formula", "")).split()), default=0), _LINE // 10)
    text = yaml.dump(keys, Dumper=_EntryDumper, sort_keys=False, allow_unicode=True, width=width)
    return "- " + text.rstrip().replace("\n", "\n  ")

"""Remedies beside the model that they mend, and the YAML that runs them."""

import math
from collections.abc import Mapping, Sequence

import yaml

from reportgen.config.settings import ModelSpec
from reportgen.render.cells import ranged, significant
from reportgen.render.document import Recipe, Row, Table
from reportgen.render.findings import outcome, paired_contrasts
from reportgen.results import Analysis, Coefficient, ModelResult, Remedy
from reportgen.wording import capitalized

_MOST_REMEDIES = 3
_MOST_ESTIMATES = 5
_SHORT_VERDICTS = {"pass": "Sound", "warn": "Use with care", "fail": "Do not rely", "error": "Not fitted"}
# Not `data` or `predict`, which can hold a path, a password or another group's cases.
_PUBLIC_KEYS = (
    "formula",
    "label",
    "where",
    "omit",
    "weights",
    "order",
    "cluster",
    "errors",
    "lags",
    "method",
    "components",
)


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


for _sequence in (list, tuple):
    _EntryDumper.add_representer(
        _sequence, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)
    )


def _entry(spec: ModelSpec, remedy: Remedy) -> str:
    keys = {"name": spec.name} | settings(spec, remedy.model)
    text = yaml.dump(keys, Dumper=_EntryDumper, sort_keys=False, allow_unicode=True, width=72)
    return "- " + text.rstrip().replace("\n", "\n  ")


def before_after(model: ModelResult, analysis: Analysis) -> Table | None:
    remedies = analysis.remedies[:_MOST_REMEDIES]
    if not remedies:
        return None
    fits = [analysis.fit, *(remedy.fit for remedy in remedies)]
    verdicts = [model.verdict, *(remedy.verdict_after for remedy in remedies)]
    rows = [Row("Verdict", tuple(_SHORT_VERDICTS[verdict] for verdict in verdicts))]
    rows.append(Row("CV error", tuple(significant(fit.cv_rmse) for fit in fits)))
    if any(fit.n != analysis.fit.n for fit in fits):
        before = [analysis.fit.cv_rmse, *(remedy.cv_rmse_before for remedy in remedies)]
        rows.append(Row("CV error as fitted, on the same rows", tuple(map(significant, before))))
        rows.append(Row("Rows used", tuple(f"{fit.n:,}" for fit in fits)))
    estimates = _coefficient_rows(analysis, remedies)
    if not (estimates and remedies[0].same_scale):
        estimates = _contrast_rows(analysis, remedies) + estimates
    head = ("", "As fitted", *(f"Remedy {number}" for number in range(1, len(remedies) + 1)))
    caption = "Brackets hold 95% intervals." if estimates else ""
    if any("–" in row.cells for row in estimates):
        caption += " A dash stands where the remedy has no figure of the same meaning."
    return Table(head, (*rows, *estimates), caption)


def _coefficient_rows(analysis: Analysis, remedies: Sequence[Remedy]) -> list[Row]:
    """The terms that a remedy moves most, in the model's order."""
    refits = [{c.term: c for c in remedy.coefficients} if remedy.same_scale else {} for remedy in remedies]

    def movement(old: Coefficient) -> float:
        new = next(refit[old.term] for refit in refits if old.term in refit)
        moved = (abs(new.low - old.low) + abs(new.high - old.high)) / old.se if old.se else 0
        return 0 if math.isnan(moved) else moved

    shared = [c for c in analysis.coefficients if c.term != "Intercept" and any(c.term in refit for refit in refits)]
    chosen = {c.term for c in sorted(shared, key=movement, reverse=True)[:_MOST_ESTIMATES]}
    return [
        Row(
            old.term,
            tuple(ranged(c.estimate, c.low, c.high) if c else "–" for c in (old, *(r.get(old.term) for r in refits))),
        )
        for old in shared
        if old.term in chosen
    ]


def _contrast_rows(analysis: Analysis, remedies: Sequence[Remedy]) -> list[Row]:
    """Effects can be compared where the coefficients cannot. Only the first remedy has them."""
    pairs = list(paired_contrasts(analysis.effects, remedies[0].effects))[:_MOST_ESTIMATES]
    return [
        Row(
            capitalized(f"{old.change} {old.condition}".strip()),
            (*(ranged(c.estimate, c.low, c.high, "%" * c.relative) for c in (old, new)), *"–" * (len(remedies) - 1)),
        )
        for _, old, new in pairs
    ]

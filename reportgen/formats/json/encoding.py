"""Results as strict JSON at full precision, in which an undefined number is null."""

from collections.abc import Iterable
from dataclasses import fields

import msgspec

from reportgen.report.document import Document
from reportgen.report.overview import Overview
from reportgen.results.answers import Answer
from reportgen.results.checks import STANDARD_CHECKS, Check
from reportgen.results.estimates import Effect, FitSummary, Predictions
from reportgen.results.model import Analysis, ModelResult, Remedy

SCHEMA = 1

# msgspec writes NaN and infinity as null; the hook turns numpy's scalars into Python's.
_ENCODER = msgspec.json.Encoder(enc_hook=lambda scalar: scalar.item())
_NOT_RUN = Check("skipped", headline="", summary="The model could not be fitted.")


def _file(value: object) -> bytes:
    return msgspec.json.format(_ENCODER.encode(value), indent=1) + b"\n"


def report_json(document: Document, models: Iterable[bytes]) -> bytes:
    """The whole file, around models that `model_json` has encoded."""
    head = {"schema": SCHEMA, "title": document.title, "group": document.group, "verdict": document.verdict}
    return _file(head | {"models": list(map(msgspec.Raw, models)), "comparisons": document.comparisons})


def overview_json(overview: Overview) -> bytes:
    groups = [
        {key: getattr(group, key) for key in ("group", "dir", "verdict", "error", "files")}
        | {"answers": [{"model": model.name} | _figures(each) for model in group.models for each in model.answers]}
        for group in overview.groups
    ]
    head = {"schema": SCHEMA, "title": overview.title, "verdict": overview.ranked[0].verdict, "by": overview.by}
    return _file(head | {"groups": groups, "rows_without_group": overview.rows_without_group})


def model_json(model: ModelResult) -> bytes:
    """One model. A failed one has every key too."""
    analysis = model.analysis
    checks = analysis.checks if analysis else {}
    return _ENCODER.encode(
        {
            "name": model.spec.name,
            "formula": model.spec.formula,
            "verdict": model.verdict,
            "error": model.error,
            "rows": _rows(analysis),
            "fit": analysis.fit if analysis else dict.fromkeys(field.name for field in fields(FitSummary)),
            "coefficients": [each.published() for each in analysis.coefficients] if analysis else (),
            "terms": _some(analysis.terms if analysis else (), "term", "df", "statistic", "p", "test"),
            "random": _some(analysis.random if analysis else (), "group", "term", "sd", "correlation"),
            "means": analysis.levels.means if analysis else (),
            "pairs": analysis.levels.pairs if analysis else (),
            "effects": [_effect(effect) for effect in analysis.effects] if analysis else (),
            "answers": [_answer(answer) for answer in analysis.answers] if analysis else (),
            "notes": analysis.notes if analysis else (),
            "checks": {name: _check(name, checks.get(name, _NOT_RUN)) for name in checks or STANDARD_CHECKS},
            "causes": analysis.causes if analysis else (),
            "remedies": [_remedy(remedy) for remedy in analysis.remedies] if analysis else (),
            "predictions": _predictions(analysis.predictions) if analysis and analysis.predictions else (),
            "changes": model.history.changes if model.history else (),
        }
    )


def _some(items: Iterable[object], *keys: str) -> list[dict[str, object]]:
    return [{key: getattr(item, key) for key in keys} for item in items]


def _rows(analysis: Analysis | None) -> dict[str, object]:
    if analysis is None:
        return {"read": None, "used": None, "left_out": ()}
    return {"read": analysis.rows_read, "used": len(analysis.observations.rows), "left_out": analysis.left_out}


def _figures(answer: Answer) -> dict[str, object]:
    keys = ("variable", "change", "condition", "step", "relative", "estimate", "low", "high", "basis", "standing")
    return {key: getattr(answer, key) for key in keys}


def _answer(answer: Answer) -> dict[str, object]:
    alternatives = _some(answer.alternatives, "description", "model", "estimate", "low", "high", "counted")
    return _figures(answer) | {"alternatives": alternatives, "robustness_value": answer.robustness_value}


def _effect(effect: Effect) -> dict[str, object]:
    return {"variable": effect.variable, "sentence": effect.sentence, "contrasts": effect.contrasts}


def _check(name: str, check: Check) -> dict[str, object]:
    plain: dict[str, object] = {
        "verdict": check.verdict,
        "summary": check.summary,
        "tests": {key: {"statistic": test.statistic, "p": test.p} for key, test in check.tests.items()},
        "rows": [{"row": row.row, "label": row.label} for row in check.rows],
        "terms": check.terms,
        "explained_by": check.explained_by,
        "hint": check.hint,
    }
    return plain | {"vif": dict(check.vif)} if name == "collinearity" else plain


def _remedy(remedy: Remedy) -> dict[str, object]:
    return {
        "kind": remedy.kind,
        "description": remedy.description,
        "addresses": remedy.addresses,
        "model": dict(remedy.model),
        "causes_after": remedy.causes_after,
        "verdict_after": remedy.verdict_after,
    }


def _predictions(predictions: Predictions) -> list[dict[str, object]]:
    numbers = ("estimate", "mean_low", "mean_high", "low", "high")
    columns = [getattr(predictions, name).tolist() for name in numbers]
    keys = (*numbers, "flags")
    return [dict(zip(keys, case, strict=True)) for case in zip(*columns, predictions.flags, strict=True)]

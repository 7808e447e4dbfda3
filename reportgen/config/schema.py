"""The config's JSON Schema, for editors."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from reportgen.config.grammar import SHORTHAND, Slot, branches, slots
from reportgen.config.settings import Config, Email, Key, OAuth, Smtp

Schema = dict[str, Any]


def json_schema() -> Schema:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "reportgen config", **_object(Config)}


def _object(settings: type) -> Schema:
    return {
        "type": "object",
        "properties": {
            name: _property(slot, settings in (Email, Smtp, OAuth)) for name, slot in slots(settings).items()
        },
        "required": [name for name, slot in slots(settings).items() if slot.required],
        "additionalProperties": False,
    }


def _property(slot: Slot, expands: bool) -> Schema:
    default = {"default": slot.default} if isinstance(slot.default, str | int | float) and slot.default != "" else {}
    schema = _schema(slot.hint, slot.key)
    if expands:
        schema = {"anyOf": [schema, {"type": "string", "pattern": r"\$\{\w+\}"}]}
    return {"description": slot.key.meaning, **schema, **default}


def _schema(hint: Any, key: Key) -> Schema:
    forms = [form for branch in branches(hint) for form in _forms(branch, key)]
    return forms[0] if len(forms) == 1 else {"anyOf": forms}


def _forms(hint: Any, key: Key) -> list[Schema]:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        return [_object(hint), {"type": "string"}] if hint in SHORTHAND else [_object(hint)]
    if origin is tuple:
        item = _schema(arguments[0], key)
        return [{"type": "array", "items": item}, item]
    if origin is Mapping:
        return [{"type": "object", "additionalProperties": _schema(arguments[1], key)}]
    if origin is Literal:
        return [{"enum": list(arguments)}]
    if hint in (int, float):
        bounds = {name: bound for name, bound in (("minimum", key.least), ("maximum", key.most)) if bound is not None}
        return [{"type": "integer" if hint is int else "number", **bounds}]
    # An editor takes 2024 for a number and `true` for a boolean, where the loader takes them as text.
    return [{"type": {bool: "boolean", Path: "string", str: ["string", "number", "boolean"]}[hint]}]

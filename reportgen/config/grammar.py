"""The keys of each settings class, read from its type hints."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from reportgen.config.settings import DataSource, Key, ModelSpec

# A lone value may stand for a mapping with this one key: `data: sales.csv`.
SHORTHAND = {DataSource: "path", ModelSpec: "formula"}


@dataclass(frozen=True)
class Slot:
    attribute: str
    hint: Any
    key: Key
    default: Any
    required: bool


@cache
def slots(settings: type) -> Mapping[str, Slot]:
    """By the name that the config gives each key."""
    found = {}
    for field in fields(settings):
        if get_origin(field.type) is Annotated:
            hint, key = get_args(field.type)
            required = field.default is MISSING and field.default_factory is MISSING
            found[key.name or field.name] = Slot(field.name, hint, key, field.default, required)
    return found


@cache
def branches(hint: Any) -> tuple[Any, ...]:
    """The types that a hint allows, other than None."""
    allowed = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return tuple(branch for branch in allowed if branch is not NoneType)

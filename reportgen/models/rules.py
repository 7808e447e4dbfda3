"""Which keys of a model go with its method."""

from collections.abc import Iterator
from typing import get_args

from reportgen.config.grammar import slots
from reportgen.config.settings import MethodName, ModelSpec
from reportgen.models.method import method_named


def broken_model_rules(spec: ModelSpec) -> Iterator[tuple[str, str]]:
    """Each key at fault, and what is wrong with it."""
    method = method_named(spec.method)
    for key in method.needs:
        if not getattr(spec, key):
            yield "method", f"{spec.method} needs `{key}`. {slots(ModelSpec)[key].key.meaning}"
    for name in get_args(MethodName):
        for key in method_named(name).own_keys:
            if name != spec.method and getattr(spec, key) is not None:
                yield key, f"applies only with `method: {name}`."
    if not method.traits.has_errors and spec.errors not in (None, "classical"):
        yield "errors", f"{spec.method} gives no standard errors. Remove `errors`, or use `method: mm`."

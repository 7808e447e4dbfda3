"""Models' names. They become parts of file names, so they must be safe and distinct on any disk."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from reportgen.config.problems import Problems
from reportgen.config.settings import ModelSpec

MAX_NAME_BYTES = 120

_UNSAFE = re.compile(r'(?i)[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)')
_COLUMN = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d][\w.]*+)(?!\s*\()")


def model_names(models: Sequence[ModelSpec], problems: Problems) -> list[str]:
    """Each model's own name, or else its response's, made unique."""
    taken = set()
    for k, model in enumerate(models):
        if _UNSAFE.search(model.name) or len(model.name.encode()) > MAX_NAME_BYTES:
            problems.add(
                f"models[{k}].name",
                f"{model.name!r} cannot be part of a file's name. Keep it short, start it with a letter, "
                'and leave out < > : " / \\ | ? *.',
            )
        elif model.name and _on_disk(model.name) in taken:
            problems.add(f"models[{k}].name", f'another model is already named "{model.name}", letter case aside.')
        taken.add(_on_disk(model.name))
    names, uses = [], Counter[str]()
    for model in models:
        name = stem = model.name or _response(model.formula)
        while not model.name and _on_disk(name) in taken:
            uses[stem] += 1
            name = f"{stem}_{uses[stem] + 1}"
        taken.add(_on_disk(name))
        names.append(name)
    return names


def _response(formula: str) -> str:
    found = _COLUMN.search(formula.partition("~")[0])
    name = _UNSAFE.sub("_", (found[1] or found[2]).strip()) if found else ""
    return name.encode()[: MAX_NAME_BYTES - 10].decode(errors="ignore") or "model"


def _on_disk(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()

"""A YAML file or a Python mapping, as validated settings."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.config.binding import Binder
from reportgen.config.decoding import to_utf8
from reportgen.config.naming import model_names
from reportgen.config.nodes import Node, from_python, from_yaml
from reportgen.config.problems import Problems
from reportgen.config.rules import broken_rules
from reportgen.config.settings import Config, Key
from reportgen.core.errors import ConfigError

MAX_CONFIG_BYTES = 10_000_000


class InvalidConfig(ConfigError):
    """Carries the usable rest of the config, so that its formulas and columns can still be checked."""

    rest: Config
    problems: Problems


def load_config(source: str | os.PathLike[str] | Mapping[str, Any], *, email: bool = True) -> Config:
    """Paths are relative to the file, or for a mapping to the working folder. `email=False` ignores that block."""
    if isinstance(source, Mapping):
        root, binder = from_python(source), Binder(Path.cwd(), "")
    else:
        root, binder = _read(Path(source)), Binder(Path(source).absolute().parent, os.fspath(source))
    if root.pairs is None:
        raise ConfigError(f"{source} is not a config, which needs `data: sales.csv` and `models:` at the least.")
    if not email:
        root.pairs = [pair for pair in root.pairs if pair[0].text != "email"]
    return _validated(root, binder)


def load_model(keys: Mapping[str, Any]) -> Config:
    """A config of one model, whose data the caller holds. `keys` are the model's own, and `columns`."""
    if "data" in keys:
        raise ConfigError("diagnose takes its data as the DataFrame `frame`, so it has no key `data`.")
    model = {key: value for key, value in keys.items() if key != "columns"}
    binder = Binder(Path.cwd(), "")
    binder.problems.keys.add("data")
    return _validated(from_python({"models": [model], "columns": keys.get("columns")}), binder)


def _read(path: Path) -> Node:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_CONFIG_BYTES + 1)
        if len(raw) > MAX_CONFIG_BYTES:
            raise ConfigError(f"{path} is over {MAX_CONFIG_BYTES // 10**6} MB. Give the config here, not the data.")
        return from_yaml(to_utf8(raw)[0], str(path))
    except OSError as error:
        raise ConfigError(f"The config {path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not a text file. Give a YAML config, saved as UTF-8.") from None


def _validated(root: Node, binder: Binder) -> Config:
    problems = binder.problems
    config: Config | None = binder.bind(root, Config, "", Key(""))
    if config is None:
        raise ConfigError(str(problems))
    config, refused = replace(config, places=problems.places), set(problems.keys)
    for key, message in broken_rules(config):
        if not {key, f"{key}[0]"} & refused:  # a value that was refused is not also missing
            problems.add(key, message)
    models = tuple(
        replace(model, name=name, data=model.data or config.data, label=model.label or config.label)
        for model, name in zip(config.models, model_names(config.models, problems), strict=True)
    )
    color = config.style.color
    config = replace(
        config,
        models=models,
        output=replace(config.output, dir=binder.folder / config.output.dir),
        style=replace(
            config.style, color="#" + "".join(2 * digit for digit in color[1:]) if len(color) == 4 else color
        ),
        folder=binder.folder,
    )
    if problems:
        error = InvalidConfig(str(problems))
        error.rest, error.problems = config, problems
        raise error
    return config

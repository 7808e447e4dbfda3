"""Turns a tree of text into settings, guided by their type hints. A bad value is reported and takes its default."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from urllib.parse import quote

from reportgen.config.grammar import SHORTHAND, branches, slots
from reportgen.config.nodes import Node
from reportgen.config.problems import Problems
from reportgen.config.settings import ColumnSpec, Config, DataSource, Key, ModelSpec, OAuth, Output, Places, Smtp, Style
from reportgen.core.errors import did_you_mean

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL_PASSWORD = re.compile(r"(?<=:)\$\{\w+\}(?=@)")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_HOMES = {
    Config: "at the top level",
    ModelSpec: "in a model",
    DataSource: "under `data`",
    Output: "under `output`",
    Style: "under `style`",
    ColumnSpec: "under a column's name in `columns`",
}


class _Unusable(Exception):
    """A value cannot be used, for the reason given."""


class Binder:
    def __init__(self, folder: Path, file: str) -> None:
        self.folder = folder
        self._lines: dict[str, int] = {}
        self.problems = Problems(Places(file, self._lines))

    def bind(self, node: Node, hint: Any, path: str, key: Key) -> Any:
        """The value, or None after reporting why there is none."""
        self._lines.setdefault(path, node.line)
        try:
            return self._value(node, _branch_for(node, branches(hint)), path, key)
        except _Unusable as error:
            self.problems.add(path, str(error))
            return None

    def _value(self, node: Node, hint: Any, path: str, key: Key) -> Any:
        origin, arguments = get_origin(hint), get_args(hint)
        if isinstance(hint, type) and is_dataclass(hint):
            return self._settings(node, hint, path)
        if origin is tuple:
            # A person's name or a formula may hold a comma. Elsewhere it is meant to part two values.
            if "," in (node.text or "") and not (node.quoted or path == "models" or path.startswith("email.")):
                raise _Unusable(f"write several values as [{node.text}], or put quotes around one that holds a comma.")
            items = node.items if node.items is not None else [] if node.text == "" and not node.quoted else [node]
            bound = [self.bind(item, arguments[0], f"{path}[{k}]", key) for k, item in enumerate(items)]
            blank = ModelSpec("") if arguments[0] is ModelSpec else None  # keeps later models at their own index
            return tuple(value for item in bound if (value := blank if item is None else item) is not None)
        if origin is Mapping:
            entries = {name: self.bind(item, arguments[1], at, key) for name, at, item in self._entries(node, path)}
            return {name: value for name, value in entries.items() if value is not None}
        if node.text is None:
            in_yaml = " Put quotes around one that starts with [ or {, or holds a colon." if node.line else ""
            raise _Unusable(f"takes a single value, not a list or a mapping. {key.meaning}{in_yaml}")
        if not node.text and not node.quoted:
            raise _Unusable(
                "has no value. Put a space after the colon, and quotes around a value that starts with #, "
                "or that holds a comma inside {...}."
            )
        if re.search("[\0\ud800-\udfff]", node.text):
            raise _Unusable("holds a character that is not text.")
        if hint is Path and not node.quoted and node.text.lower() in _TRUTH:
            raise _Unusable(f"takes a path, and is not switched on or off. {key.meaning}")
        text = _expanded(node.text) if path.startswith("email.") or path.endswith("data.url") else node.text
        return self.folder / os.path.expanduser(text) if hint is Path else _scalar(text, hint, key)

    def _entries(self, node: Node, path: str, example: str = "column") -> Iterator[tuple[str, str, Node]]:
        """A mapping's keys, their paths and their values."""
        if node.pairs is None and node.text != "":
            raise _Unusable(f"takes keys with values, as in `{example}: ...`, with a space after the colon.")
        seen: dict[str, int] = {}
        for name, value in node.pairs or ():
            if name.text is None:
                raise _Unusable("has a list or a mapping for a key. Put quotes around a value that starts with {.")
            at = f"{path}.{name.text}" if path else name.text
            self._lines[at] = name.line
            if name.text in seen:
                self.problems.add(at, f"this key is repeated from line {seen[name.text]}. Keep one of the two.")
            else:
                seen[name.text] = name.line
                yield name.text, at, value

    def _settings(self, node: Node, settings: type, path: str) -> Any:
        if node.text and settings in SHORTHAND:
            node = Node(node.line, pairs=[(Node(node.line, SHORTHAND[settings]), node)])
        known, values, given = slots(settings), {}, set()
        for name, at, item in self._entries(node, path, next(iter(known))):
            if name not in known:
                self._unknown(name, at, path, settings, item)
            elif not item.is_null:
                given.add(name)
                if (value := self.bind(item, known[name].hint, at, known[name].key)) is not None:
                    values[known[name].attribute] = value
        for name, slot in known.items():
            if slot.required and slot.attribute not in values:
                self.problems.keys.add(f"{path}.{name}".lstrip("."))
                if name not in given:
                    self.problems.add(path, f"`{name}` is missing. {slot.key.meaning}")
                values[slot.attribute] = () if get_origin(slot.hint) is tuple else "" if slot.hint is str else None
        return settings(**values)

    def _unknown(self, name: str, at: str, path: str, settings: type, value: Node) -> None:
        if value.text == "" and settings in (Smtp, OAuth, DataSource):
            # In {...}, a comma cuts a password in two and makes a key of the rest, which must not be shown.
            self.problems.add(path, "holds an unknown key with no value. Put quotes around a value that holds a comma.")
            return
        homes = [home for other, home in _HOMES.items() if name in slots(other)]
        if homes:
            advice = f" It belongs {' or '.join(homes)}."
        elif name.count("(") != name.count(")") or name.isdecimal():
            advice = " Inside {...}, put quotes around a value that holds a comma, and write 1000 for 1,000."
        elif name.startswith("-") or ":" in name:
            advice = " Put a space after each dash and colon."
        elif settings is ModelSpec and ("~" in (value.text or "") or value.pairs):
            advice = f" Start each model with a dash: `- name: {name}`, and under that `formula: ...`."
        else:
            advice = did_you_mean(name, slots(settings)) or f" The keys here are {', '.join(slots(settings))}."
        self.problems.add(at, f'"{name}" is not a key here.{advice}')


def _branch_for(node: Node, allowed: tuple[Any, ...]) -> Any:
    if node.pairs is not None:
        return next((branch for branch in allowed if get_origin(branch) is Mapping), allowed[0])
    if node.text and Path in allowed:
        return Path
    if allowed == (int, str):
        return int if not node.quoted and re.fullmatch("0|[1-9][0-9]*", node.text or "") else str
    return allowed[0]


def _expanded(text: str) -> str:
    if unset := [name for name in _VARIABLE.findall(text) if name not in os.environ]:
        raise _Unusable(f"the environment variable {unset[0]} is not set. Set it where the run starts.")
    passwords = {match.start() for match in _URL_PASSWORD.finditer(text) if "://" in text}
    return _VARIABLE.sub(
        lambda match: quote(os.environ[match[1]], safe="") if match.start() in passwords else os.environ[match[1]], text
    )


def _scalar(text: str, hint: Any, key: Key) -> Any:
    if hint is str:
        return text
    if hint is bool:
        if text.lower() not in _TRUTH:
            raise _Unusable(f'"{text}" is neither true nor false.')
        return _TRUTH[text.lower()]
    if get_origin(hint) is Literal:
        choices = {choice.lower(): choice for choice in get_args(hint)}
        if text.strip().lower() not in choices:
            offered = ", ".join(f'"{choice}"' for choice in choices.values())
            raise _Unusable(f'"{text}" is not one of {offered}.{did_you_mean(text, choices.values(), 0.7)}')
        return choices[text.strip().lower()]
    return _number(text, hint, key)


def _number(text: str, kind: type, key: Key) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (kind is int and not value.is_integer()):
        raise _Unusable(f'"{text}" is not a {"whole " if kind is int else ""}number.')
    if key.least is not None and value < key.least:
        raise _Unusable(f"{text} is too small: the least is {key.least:,}.")
    if key.most is not None and value > key.most:
        raise _Unusable(f"{text} is too large: the most is {key.most:,}.")
    return int(value) if kind is int else value

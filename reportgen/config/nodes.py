"""YAML or a Python mapping as a tree of text. Nothing is typed yet, so `no` and `010` stay as they were written."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import yaml

from reportgen.core.errors import ConfigError

MAX_DEPTH = 20
MAX_ALIASED_VALUES = 200_000
_CHARACTERS_PER_VALUE = 50  # a long text counts as several


@dataclass(slots=True)
class Node:
    """A scalar has `text`, a list has `items`, and a mapping has `pairs`, repeated keys included."""

    line: int = 0
    text: str | None = None
    quoted: bool = False
    items: list["Node"] | None = None
    pairs: list[tuple["Node", "Node"]] | None = None
    size: int = field(default=1, repr=False)  # values in all, with aliases written out

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.text in ("null", "~")


def from_python(value: object, depth: int = 0) -> Node:
    if depth > MAX_DEPTH:
        raise ConfigError(f"The config is nested more than {MAX_DEPTH} levels deep, or holds itself.")
    if value is None:
        return Node(text="null")
    if isinstance(value, Mapping):
        return Node(pairs=[(Node(text=str(key)), from_python(item, depth + 1)) for key, item in value.items()])
    if isinstance(value, os.PathLike):
        return Node(text=os.fsdecode(value), quoted=True)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node(items=[from_python(item, depth + 1) for item in value])
    return Node(text=str(value), quoted=not isinstance(value, Number))


def from_yaml(text: bytes, file: str) -> Node:
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    text = re.sub(rb"(?m)(?:^|(?<=[-:,]))(?: |\xc2\xa0)+", lambda gap: gap[0].replace(b"\xc2\xa0", b" "), text)
    # Events, not yaml.compose: its C version overflows the stack on deep nesting.
    events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        documents = _Composer(events, file).children(0)
    except yaml.MarkedYAMLError as error:
        # The error's own text would quote the line, which may hold a password.
        mark = error.problem_mark
        begun = error.context_mark
        context = f" ({error.context} on line {begun.line + 1})" if begun and error.context else ""
        raise ConfigError(
            f"{file}, line {mark.line + 1 if mark else 1}: this is not valid YAML: {error.problem}{context}. "
            "Indent with spaces, not tabs, put a space after each key's colon, "
            'and put single quotes around a value that holds ": " or a backslash, '
            'or starts with one of ` { [ , * & % @ ".'
        ) from None
    except yaml.YAMLError:
        raise ConfigError(f"{file} holds control characters, so it is not a YAML config.") from None
    documents = [document for document in documents if document.text != ""]
    if len(documents) > 1:
        raise ConfigError(f"{file}, line {documents[1].line}: a second document starts here. Remove the `---`.")
    return documents[0] if documents else Node(pairs=[])


class _Composer:
    def __init__(self, events: Iterator[Any], file: str) -> None:
        self.events, self.file = events, file
        self.anchors: dict[str | None, Node] = {}
        self.aliased = 0

    def children(self, depth: int) -> list[Node]:
        nodes = []
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            if isinstance(event, yaml.NodeEvent):
                nodes.append(self._node(event, depth))
        return nodes

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(line=event.start_mark.line + 1)
        place = f"{self.file}, line {node.line}"
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, place)
        if event.tag and not event.tag.endswith(":str"):
            raise ConfigError(f"{place}: a config takes no YAML tags. Put quotes around a value that starts with !.")
        if isinstance(event, yaml.ScalarEvent):
            node.text, node.quoted = event.value, bool(event.style or event.tag)
            node.size += len(event.value) // _CHARACTERS_PER_VALUE
        elif depth >= MAX_DEPTH:
            raise ConfigError(f"{place}: nested more than {MAX_DEPTH} levels deep. Check the brackets.")
        else:
            children = self.children(depth + 1)
            node.size += sum(child.size for child in children)
            if isinstance(event, yaml.SequenceStartEvent):
                node.items = children
            else:
                node.pairs = _merged(list(zip(children[::2], children[1::2], strict=True)))
        self.anchors[event.anchor] = node  # only once it is whole, so that nothing can hold itself
        return node

    def _alias(self, anchor: str | None, place: str) -> Node:
        if anchor not in self.anchors:
            raise ConfigError(
                f"{place}: this alias has no complete anchor above it. Put quotes around a value that starts with *."
            )
        self.aliased += self.anchors[anchor].size
        if self.aliased > MAX_ALIASED_VALUES:
            raise ConfigError(f"{place}: aliases repeat more than {MAX_ALIASED_VALUES:,} values. Use fewer aliases.")
        return self.anchors[anchor]


def _merged(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """Applies `<<: *defaults`. A mapping's own keys win, then those of the earlier default."""
    own, defaults = [], []
    for key, value in pairs:
        sources = value.items or [value]
        if key.text == "<<" and all(source.pairs is not None for source in sources):
            defaults += [pair for source in sources for pair in source.pairs or ()]
        else:
            own.append((key, value))
    taken = {key.text for key, _ in own}
    for key, value in defaults:
        if key.text not in taken:
            taken.add(key.text)
            own.append((key, value))
    return own

"""A parsed expression. Two nodes are equal when they mean the same, however they were spaced or quoted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

NodeKind = Literal["number", "string", "name", "dot", "call", "chain"]

LOGS = ("log", "log2", "log10")
BASES = ("poly", "bs")
CALENDAR = ("season", "month", "quarter", "weekday", "year")


@dataclass(frozen=True)
class Node:
    """A sign, `not` and `in` are calls. A chain is flat, so a sum of a thousand terms needs no deep recursion."""

    kind: NodeKind
    word: str = ""  # a column's or function's name, or a string's content
    number: float = 0.0
    args: tuple["Node", ...] = ()
    operators: tuple[str, ...] = ()  # between a chain's args, all of one precedence
    text: str = field(default="", compare=False)  # as typed
    plain: str = field(default="", compare=False)  # as typed, without backticks

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.word for node in self.walk() if node.kind == "name"))

    @property
    def operator(self) -> str:
        """A call's function or a chain's first operator; else empty."""
        return self.word if self.kind == "call" else "".join(self.operators[:1])

    def within(self, *functions: str) -> "Node":
        """The node that is left once any of these outer calls are taken off."""
        return self.args[0].within(*functions) if self.operator in functions else self

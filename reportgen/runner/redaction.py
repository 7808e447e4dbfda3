"""A model's keys as one group sees them: the same on its rows, but with no value that those rows lack.

The group is fitted from this text, so no page, file, remedy or message made afterwards can give such a value away.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from reportgen.data.table import Table
from reportgen.formula.levels import date_in, number_in
from reportgen.formula.parser import parse
from reportgen.formula.syntax import TRUTH, tokenize
from reportgen.formula.tree import Node
from reportgen.runner.filters import evaluated, without_idle_tests, without_tests_of

_EQUALITY = {"==", "!="}
_parsed = lru_cache(maxsize=256)(parse)


@dataclass(frozen=True)
class Redactor:
    by: Sequence[str]
    own: Table
    whole: Table  # every group's rows
    cases: Table | None  # the group's own, whose predictions must stay the same too

    def rules_out(self, where: str) -> bool:
        """Whether the filter leaves this group out by name."""
        return self._filter(where) is False

    def shown(self, key: str, text: str | None) -> str | None:
        """The text of one of the EXPRESSIONS. None if nothing is left of it."""
        if not text:
            return None
        if key != "where":
            return _Hider(self.own, self.whole, self.cases).hidden(text)
        left = self._filter(text)
        if isinstance(left, bool):
            return None if left else "false"
        shorter = without_idle_tests(left, self.own)
        # A filter that keeps no row stays, for the fit to report.
        return None if shorter is True else shorter or left

    def _filter(self, where: str) -> str | bool:
        return without_tests_of(self.by, _Hider(self.own, self.whole, None).hidden(where), self.own)


class _Hider:
    """Rewrites one expression. The evaluator says what matches, so that every spelling of a value counts."""

    def __init__(self, own: Table, whole: Table, cases: Table | None) -> None:
        self._own, self._whole, self._cases = own, whole, cases
        self._numbers: dict[tuple[Node, ...], int] = {}

    def hidden(self, text: str) -> str:
        root = _parsed(text)
        rewritten = self._text(root)
        return text if rewritten == root.text else rewritten

    def _text(self, node: Node) -> str:
        if node.kind == "string":  # outside a test of equality, only a threshold is of any use
            threshold = not (math.isnan(date_in(node.word)) and math.isnan(number_in(node.word)))
            return node.text if threshold else self._stand_ins((node,))[0]
        if node.operator == "in" and _is_of_cells(node.args[0]):
            opening = [token for token in tokenize(node.text) if token.kind == "in"][-1].end
            head = node.text[:opening].replace(node.args[0].text, self._text(node.args[0]), 1)
            items = self._sought(node.args[0], node.args[1:])
            unchanged = items == [item.text for item in node.args[1:]]
            return head + (node.text[opening:] if unchanged else f" ({', '.join(items)})")
        text, rest = "", node.text
        for position, arg in enumerate(node.args):
            before, _, rest = rest.partition(arg.text) if arg.text else ("", "", rest)
            text += before + self._argument(node, position)
        return text + rest

    def _argument(self, node: Node, position: int) -> str:
        arg, start = node.args[position], max(position - 1, 0)
        operators = node.operators[start : position + 1]
        if operators and _EQUALITY.issuperset(operators) and not arg.variables and arg.text not in TRUTH:
            texts = [self._sought(side, (arg,))[0] for side in node.args[start : position + 2] if _is_of_cells(side)]
            if texts:
                return arg.text if arg.text in texts else texts[0]
        return self._text(arg)

    def _sought(self, subject: Node, values: tuple[Node, ...]) -> list[str]:
        """The values that the group has. Failing those, a stand-in that likewise matches nothing, or likewise fails."""
        found = self._found(subject, values)
        if not (lacking := tuple(value for value in values if value not in found)):
            return [value.text for value in values]
        test = _test(subject, lacking)
        faulty = evaluated(test, self._own) is None and evaluated(test, self._whole) is None
        if found and not faulty:
            return [value.text for value in found]
        stand_ins = self._stand_ins(lacking)
        alike = (one for one in stand_ins if (evaluated(_test(subject, (_parsed(one),)), self._own) is None) == faulty)
        return [next(alike, stand_ins[0])]

    def _found(self, subject: Node, values: tuple[Node, ...]) -> dict[Node, None]:
        """By halves, since a list may name thousands, of which a group has few."""
        test = _test(subject, values)
        own, asked = evaluated(test, self._own), evaluated(test, self._cases) if self._cases else None
        matched = any(met is not None and (met == 1).any() for met in (own, asked))
        if own is not None and not matched:
            return {}
        if len(values) == 1:
            return dict.fromkeys(values if matched or self._is_miscased(subject, values[0]) else ())
        half = len(values) // 2
        return self._found(subject, values[:half]) | self._found(subject, values[half:])

    def _is_miscased(self, subject: Node, value: Node) -> bool:
        """One of the group's own levels, in a letter case that no group has. It stays, for the fit to refuse."""
        name = subject.within("I", "C").word
        if name not in self._own.values or value.word in self._whole.values[name].levels:
            return False
        return value.word.strip().casefold() in map(str.casefold, self._own.values[name].levels)

    def _stand_ins(self, values: tuple[Node, ...]) -> tuple[str, str, str]:
        """A text, a number and a date. They are counted, so that terms that differed still do."""
        k = self._numbers.setdefault(values, len(self._numbers) + 1)
        text = '"(not in this group)"' if k == 1 else f'"(not in this group, {k})"'
        return text, f"{k}e99", f'"{10_000 - k:04}-12-31"'


def _is_of_cells(node: Node) -> bool:
    """Not a constant, nor a value that depends on which other rows are used."""
    return bool(node.variables) and not any(part.operator in ("center", "scale") for part in node.walk())


def _test(subject: Node, values: tuple[Node, ...]) -> Node:
    if len(values) == 1:  # which may be a calculation
        return Node("chain", args=(subject, *values), operators=("==",))
    return Node("call", "in", args=(subject, *values))

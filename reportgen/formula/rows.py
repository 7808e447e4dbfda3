"""Which rows a model uses, and why each of the others is left out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.core.errors import ModelError
from reportgen.core.wording import count, listed, were_left_out
from reportgen.data.table import Column, Table, without_unused
from reportgen.formula.evaluate import Evaluator, Learned
from reportgen.formula.groups import combined, uninformative
from reportgen.formula.parser import parse_expression
from reportgen.formula.sample import LeftOut, Reason
from reportgen.formula.terms import Formula
from reportgen.formula.tree import Node

_ROWS_NAMED = 20
_TEXTS_COMPARED, _LEVELS_COMPARED = 20, 1_000  # in the search for a misspelt level
_COLUMNS_NAMED = 4  # past these, missing cells are counted together


def omitted(entries: Sequence[int | str], table: Table, label: str | None) -> Mask:
    """The rows that `omit` names: by number for a whole number, and by label for text."""
    found = np.isin(table.rows, [entry for entry in entries if isinstance(entry, int)])
    texts = {entry for entry in entries if isinstance(entry, str)}
    if texts and label:
        labels = table.keys[label]
        found |= np.isin(labels.values, [code for code, level in enumerate(labels.levels) if level in texts])
    return found


def _likely_slips(condition: Node, columns: Mapping[str, Column]) -> Iterator[str]:
    """A level may just be absent today, so one that is nearly another's name is pointed out, and not refused."""
    for node in condition.walk():
        for name in [arg.word for arg in node.args if arg.kind == "name"][:1]:
            levels = columns[name].levels
            for text in [arg.word for arg in node.args if arg.kind == "string"][:_TEXTS_COMPARED]:
                if len(levels) <= _LEVELS_COMPARED and text not in levels and not re.search(r"\d", text):
                    for near in get_close_matches(text, levels, n=1, cutoff=0.8):
                        yield f'The filter names "{text}", but {name} is never that; the nearest value is "{near}".'


class Selection:
    """Narrows a table's rows step by step. A row is counted under the first reason that applies to it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.kept: Mask = np.ones(len(table.rows), bool)
        self.left_out: list[LeftOut] = []
        self.doubts: list[str] = []
        self._lacking: Mask = np.zeros(len(table.rows), bool)

    @property
    def rows(self) -> Ints:
        return self.table.rows[self.kept] if self.left_out else self.table.rows

    def take(self, column: Column) -> Column:
        return without_unused(column.take(self.kept) if self.left_out else column)

    def evaluator(self, names: Iterable[str], learned: Learned) -> Evaluator:
        rows = self.rows
        return Evaluator({name: self.take(self.table.values[name]) for name in names}, len(rows), learned, rows)

    def drop(self, unwanted: Mask, kind: Reason, reason: str) -> None:
        positions = np.flatnonzero(unwanted & self.kept)
        if not len(positions):
            return
        self.kept[positions] = False
        self._lacking[positions] = kind == "missing"
        named = tuple(self.table.rows[positions[:_ROWS_NAMED]].tolist())
        self.left_out.append(LeftOut(reason, kind, len(positions), named))
        if not self.kept.any():
            advice = " ".join(self.doubts) or "Check the data and the model's keys."
            raise ModelError(f"No rows are left to fit. {self.explanation()} {advice}")

    def explanation(self) -> str:
        reasons = [f"{count(item.count, 'row')} because {item.reason}" for item in self.left_out]
        return f"Left out: {'; '.join(reasons)}." if reasons else ""

    def filter(self, spec: ModelSpec) -> None:
        if spec.where:
            condition = parse_expression(spec.where)
            met = Evaluator(self.table.values, len(self.kept)).truth(condition)
            self.doubts += _likely_slips(condition, self.table.values)
            self.drop(met == 0, "where", f"the filter {spec.where} is not met")
            self.drop(np.isnan(met), "missing", f"the filter {spec.where} meets a missing or undefined value")
        if spec.omit:
            self.drop(omitted(spec.omit, self.table, spec.label), "omit", "the model's omit list says so")

    def complete(self, columns: Iterable[tuple[str, Column]]) -> None:
        gaps = {name: column for name, column in columns if (column.missing & self.kept).any()}
        if len(gaps) <= _COLUMNS_NAMED:
            for name, column in gaps.items():
                self.drop(column.missing, "missing", f"{name} is missing")
            return
        missing = np.zeros_like(self.kept)
        for column in gaps.values():
            missing |= column.missing
        self.drop(missing, "missing", f"a value is missing in one of {listed(list(gaps))}")

    def tell_of_marks(self, columns: Mapping[str, Column]) -> None:
        """Taking NA for missing was the reader's judgement, so the rows that it cost are counted on the first page."""
        names = [
            name for name in columns if name in self.table.blanked and (columns[name].missing & self._lacking).any()
        ]
        if names:
            lost = int((np.any([columns[name].missing for name in names], axis=0) & self._lacking).sum())
            self.doubts.append(
                f"{were_left_out(lost)} for want of a value for "
                f"{' or '.join(names)}, where NA or its like was taken to mean missing."
            )

    def weigh(self, source: str, learned: Learned) -> Floats:
        """The weights of the rows that remain once those of weight 0 are dropped."""
        node = parse_expression(source)
        evaluator = self.evaluator(node.variables, learned)
        weights = evaluator.numbers(node)
        faulty = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
        if len(faulty):
            fault = "negative" if weights[faulty[0]] < 0 else "undefined"
            raise ModelError(
                f"The weight {node.plain} is {fault} {evaluator.place(node, faulty)}. "
                "A weight is a number, zero or more: correct the data, or leave such rows out with where or omit."
            )
        evaluator.refuse_extremes(node, weights)
        if weights.all():
            return np.ascontiguousarray(weights)
        zero = np.zeros_like(self.kept)
        zero[self.kept] = weights == 0
        self.drop(zero, "zero_weight", f"the weight {node.plain} is zero")
        return weights[weights > 0]

    def drop_uninformative(self, formula: Formula, *, counts: bool) -> None:
        """They would add to the rows and the clusters, and nothing to any estimate."""
        evaluator = self.evaluator(formula.variables, {})
        groups = [combined([evaluator.columns[node.word] for node in term.columns]) for term in formula.absorbed]
        response = np.abs(evaluator.numbers(formula.response)) if counts else None
        found, places = uninformative([group.values for group in groups], response), np.flatnonzero(self.kept)
        called = " or ".join(term.name for term in formula.absorbed)
        reasons = f"no other row has the same {called}", f"{formula.response.plain} is always zero for that {called}"
        for rows, reason in zip(found, reasons, strict=True):
            unwanted = np.zeros_like(self.kept)
            unwanted[places[rows]] = True
            self.drop(unwanted, "uninformative", reason)

    def check_trials(self, name: str, response: Node) -> None:
        """Refuses successes that the trials cannot hold, and drops rows with no trial."""
        node = Node("chain", args=(response, Node("name", name)))
        evaluator = self.evaluator(node.variables, {})
        successes, trials = map(evaluator.numbers, node.args)
        if len(faulty := np.flatnonzero(~((successes >= 0) & (successes <= trials)) | (trials % 1 != 0))):
            raise ModelError(
                f"{response.plain} must lie from 0 to {name}, a whole number, and does not "
                f"{evaluator.place(node, faulty)}. Correct the data, or leave such rows out with where or omit."
            )
        none = np.zeros_like(self.kept)
        none[self.kept] = trials == 0
        self.drop(none, "zero_weight", f"{name} is zero")

"""`by`: each group's own rows, settings and folder. Nothing of another group goes with them."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.config.settings import EXPRESSIONS
from reportgen.core.arrays import Ints, Mask
from reportgen.core.errors import DataError
from reportgen.core.wording import count, listed
from reportgen.data.table import Column, ModelInput, Table, without_unused
from reportgen.formula.parser import parse_expression
from reportgen.runner.redaction import Redactor

Key = tuple[str, ...]

_MOST_GROUPS = 10_000
_NO_ROWS = np.empty(0, dtype=np.intp)
_LONGEST_FOLDER = 50  # characters; at four bytes each, still within any file system's limit
# Windows' devices, and the files that stand beside the groups' folders.
_RESERVED = re.compile(r"(con|prn|aux|nul|(com|lpt)\d)(\..*)?|(index|results|report|preview)\..*", re.IGNORECASE)


@dataclass(frozen=True)
class Group:
    key: Key
    name: str  # as in results.json and in `email.to`
    heading: str  # "site: north"
    folder: str


class Groups:
    """The groups found in a run's tables, in the order of their values."""

    def __init__(self, inputs: Sequence[ModelInput], by: Sequence[str]) -> None:
        self._inputs, self.by = {model.spec.name: model for model in inputs}, by
        tables = {self._source(model): model.table for model in inputs}
        self._positions = {identity: _positions(table, by) for identity, table in tables.items()}
        keys = list(dict.fromkeys(key for positions in self._positions.values() for key in positions))
        if not keys:
            raise DataError(f"by: no row has a value for {listed(by)}, so there is no group to report on.")
        if len(keys) > _MOST_GROUPS:
            raise DataError(
                f"by: {listed(by)} has {len(keys):,} values, and a run makes at most {_MOST_GROUPS:,} reports. "
                "Name the column that gives the groups, or split the data."
            )
        names = [_name(key) for key in keys]
        self.all = [
            Group(key, name, ", ".join(f"{column}: {value}" for column, value in zip(by, key, strict=True)), folder)
            for key, name, folder in zip(keys, names, folder_names(names), strict=True)
        ]
        if all(model.spec.where and set(by) & {*parse_expression(model.spec.where).variables} for model in inputs):
            self.all = [group for group in self.all if self.inputs(group)]
        self.filtered_out = len(keys) - len(self.all)
        if not self.all:
            raise DataError(f"by: `where` rules out every value of {listed(by)}, so there is no group to report on.")
        self.rows_without_group = sum(
            len(table.rows) - sum(map(len, self._positions[identity].values())) for identity, table in tables.items()
        )

    @cached_property
    def left_out(self) -> list[str]:
        """Sentences on the rows and the cases that are in no group's report."""
        rows = self.rows_without_group
        told = [f"In no report: {count(rows, 'row')} with no value for {listed(self.by)}."] if rows else []
        for name, model in self._inputs.items():
            if strays := list(self._stray_cases(model)):
                cases = f'{count(len(strays), "case")} of `predict` in the model "{name}"'
                told.append(f"In no report: {cases}, for {listed(list(dict.fromkeys(strays)))}.")
        return told

    def inputs(self, group: Group) -> tuple[ModelInput, ...]:
        """Without the models whose `where` rules out this group by name."""
        return tuple(own for model in self._inputs.values() if (own := self._for_group(model, group)))

    def redactor(self, own: ModelInput) -> Redactor:
        """For one of a group's `inputs`."""
        return Redactor(self.by, own.table, self._inputs[own.spec.name].table, own.cases)

    def _source(self, model: ModelInput) -> int:
        """Models of one source share its columns, which are then sorted once."""
        return id(model.table.keys[self.by[0]])

    def _rows(self, model: ModelInput, group: Group) -> Table:
        return _narrow(model.table, self._positions[self._source(model)].get(group.key, _NO_ROWS))

    def _for_group(self, model: ModelInput, group: Group) -> ModelInput | None:
        table, spec, cases = self._rows(model, group), model.spec, model.cases
        if spec.omit:
            omittable = _omittable(model, table)
            spec = replace(spec, omit=tuple(entry for entry in spec.omit if entry in omittable))
        if cases is not None:
            chosen = np.flatnonzero(self._cases_of(group, cases))
            cases = _narrow(cases, chosen) if len(chosen) else None
            if isinstance(spec.predict, tuple):
                spec = replace(spec, predict=tuple(spec.predict[k] for k in chosen))
        redactor = Redactor(self.by, table, model.table, cases)
        if spec.where and redactor.rules_out(spec.where):
            return None
        shown: dict[str, Any] = {key: redactor.shown(key, getattr(spec, key)) for key in EXPRESSIONS}
        return replace(model, spec=replace(spec, **shown), table=table, cases=cases)

    def _cases_of(self, group: Group, cases: Table) -> Mask:
        chosen = np.ones(len(cases.rows), dtype=bool)
        for name, value in zip(self.by, group.key, strict=True):
            if column := cases.keys.get(name):
                chosen &= column.missing | (column.values == _code(column, value))
        return chosen

    def _stray_cases(self, model: ModelInput) -> Iterator[str]:
        """The group that each names, which is not in the data or does not get this model."""
        if not (cases := model.cases) or not cases.keys:
            return
        stray, where = np.ones(len(cases.rows), dtype=bool), model.spec.where
        for group in self.all:
            taken = stray & self._cases_of(group, cases)
            if taken.any() and not (
                where and Redactor(self.by, self._rows(model, group), model.table, None).rules_out(where)
            ):
                stray &= ~taken
        for position in np.flatnonzero(stray).tolist():
            given = {name: column.text(position) for name, column in cases.keys.items()}
            yield " / ".join(f'{name} "{value}"' for name, value in given.items() if value) or "any group"


def folder_names(names: Sequence[str]) -> list[str]:
    """A name as it is where that is safe; else what is safe of it, with a mark that depends on that name alone."""
    uses = Counter(unicodedata.normalize("NFKC", name).casefold() for name in names)
    folders = []
    for name in names:
        safe = re.sub(r"[^\w .()-]+", "_", unicodedata.normalize("NFKC", name))[:_LONGEST_FOLDER].strip(" .-")
        if safe != name or uses[safe.casefold()] > 1 or _RESERVED.fullmatch(safe):
            mark = hashlib.sha256(name.encode()).hexdigest()[:10]
            safe = f"{safe.replace('.', '_').strip('_ -') or 'group'}~{mark}"
        folders.append(safe)
    return folders


def _name(key: Key) -> str:
    """Values joined by a slash. One that holds a slash is quoted, so that two groups never share a name."""
    if len(key) == 1:
        return key[0]
    return " / ".join(json.dumps(value, ensure_ascii=False) if {"/", '"'} & set(value) else value for value in key)


def _positions(table: Table, by: Sequence[str]) -> dict[Key, Ints]:
    """Each group's rows in the file's order, from one stable sort."""
    columns = [table.keys[name] for name in by]
    codes = np.array([column.values for column in columns])
    order = np.lexsort(codes[::-1])
    order = order[codes[:, order].min(axis=0) >= 0]
    starts = np.flatnonzero(np.diff(codes[:, order]).any(axis=0)) + 1
    return {tuple(column.text(rows[0]) for column in columns): rows for rows in np.split(order, starts) if len(rows)}


def _narrow(table: Table, positions: Ints) -> Table:
    taken = table.take(positions)
    source = replace(table.source, warnings=())  # they may name any group
    return replace(taken, source=source, values=_own_levels(taken.values), keys=_own_levels(taken.keys))


def _own_levels(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: without_unused(column) for name, column in columns.items()}


def _code(column: Column, value: str) -> int:
    return column.levels.index(value) if value in column.levels else -1


def _omittable(model: ModelInput, table: Table) -> set[int | str]:
    """Those of a model's `omit` entries that name a row of this table."""
    numbers = [entry for entry in model.spec.omit if isinstance(entry, int)]
    labels = table.keys[model.spec.label].levels if model.spec.label else ()
    return {*table.rows[np.isin(table.rows, numbers)].tolist(), *set(model.spec.omit).intersection(labels)}

"""Joins a config to its data: finds the columns that each model needs, and reads each source once for all of them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from reportgen.analysis.naming import column_names, garbled_levels, unmatched_omits
from reportgen.analysis.steps import with_shared_steps
from reportgen.config.load import InvalidConfig, load_model
from reportgen.config.problems import Problems
from reportgen.config.settings import Config, DataSource, ModelSpec
from reportgen.core.errors import ConfigError, DataError, ReportgenError, did_you_mean
from reportgen.core.wording import listed
from reportgen.data.cases import CaseReader
from reportgen.data.header import Header, folded
from reportgen.data.raw_table import RawTable
from reportgen.data.reading import Loaded, Request, header_of, open_source, read_source
from reportgen.data.table import ModelInput, Table
from reportgen.data.uses import Use
from reportgen.formula.levels import truth_as_numbers
from reportgen.formula.needs import Needs, needs
from reportgen.formula.parser import parse_expression
from reportgen.formula.syntax import quote
from reportgen.formula.terms import parse_formula
from reportgen.formula.tree import Node
from reportgen.models.rules import broken_model_rules, default_family

if TYPE_CHECKING:
    from reportgen.data.frames import Frame


def load_inputs(config: Config) -> tuple[ModelInput, ...]:
    """One for each model, in order. Raises one error that lists everything wrong."""
    return _Loader(config, Problems(config.places)).load()


def with_data_problems(error: InvalidConfig) -> ReportgenError:
    """A config's errors, with those that its formulas and the data's columns show."""
    try:
        _Loader(error.rest, error.problems).load()
    except ReportgenError as fuller:
        return fuller
    return error


def frame_input(formula: str, frame: "Frame", **model_keys: Any) -> ModelInput:
    """`model_keys` are a model's keys, and `columns`. `predict` may be a DataFrame too."""
    from reportgen.data.frames import index_label, is_frame, open_frame

    raw, cases = open_frame(frame), None
    if is_frame(model_keys.get("predict")):
        given = model_keys.pop("predict")
        cases = None if isinstance(given, Sized) and not len(given) else open_frame(given, "the DataFrame of cases")
    config = load_model({"formula": formula, "label": index_label(frame, raw), **model_keys})
    try:
        return _Loader(config, Problems(config.places), raw, cases).load()[0]
    except DataError as error:
        if "under `data`" not in str(error).lower():
            raise
        raise DataError(f"{error} A DataFrame takes no keys under `data`, so mend the column itself.") from None


@dataclass(frozen=True)
class _Reading:
    """The columns that one model reads, under its own names for them."""

    index: int
    needs: Needs
    dot: tuple[str, ...]
    values: Mapping[str, Request]
    keys: Mapping[str, Request]


class _Loader:
    def __init__(
        self, config: Config, problems: Problems, frame: RawTable | None = None, cases: RawTable | None = None
    ) -> None:
        self.config, self.problems, self.frame = config, problems, frame
        self.data_errors: list[str] = []
        self.cases = CaseReader(config.by, cases)
        self.headers: list[Header] = []
        self.inputs: dict[int, ModelInput] = {}

    def load(self) -> tuple[ModelInput, ...]:
        by_source = defaultdict(list)
        for index, spec in enumerate(self.config.models):
            by_source[spec.data].append(index)
        for source, indices in by_source.items():
            mentions = {index: self._mentions(index) for index in indices}
            if self._can_open(source, indices[0]):
                with self._noting("data"):
                    self._load_source(source or DataSource(), mentions)
        if len(self.headers) == len(by_source):
            self._check_described_columns()
        if len(self.inputs) == len(self.config.models):
            self._check_references()
        if self.problems:
            self.problems.found.update(dict.fromkeys(self.data_errors, math.inf))
            raise ConfigError(str(self.problems))
        if self.data_errors:
            raise DataError("\n".join(self.data_errors))
        return tuple(self.inputs[index] for index in range(len(self.config.models)))

    @contextmanager
    def _noting(self, key: str, advice: str = "") -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.problems.add(key, f"{error}{advice}")
        except DataError as error:
            self.data_errors.append(str(error))

    def _can_open(self, source: DataSource | None, index: int) -> bool:
        """Not if its own keys are at fault, which would only add errors that mislead."""
        path = "data" if source == self.config.data else f"models[{index}].data"
        return bool(self.frame) or (source is not None and not any(key.startswith(path) for key in self.problems.keys))

    def _mentions(self, index: int) -> list[tuple[str, str]]:
        """The columns that a model names, each after the key that names it."""
        spec, path = self.config.models[index], f"models[{index}]"
        named: list[tuple[str, str | None]] = [("by", name) for name in self.config.by]
        named.append(("label" if spec.label == self.config.label else f"{path}.label", spec.label))
        named += [(f"{path}.order", spec.order), (f"{path}.trials", spec.trials)]
        named += [(f"{path}.cluster", name) for name in spec.clusters]
        if not {path, f"{path}.formula"} & self.problems.keys:
            with self._noting(f"{path}.formula"):
                formula = parse_formula(spec.formula)
                named += [(f"{path}.formula", name) for name in (*formula.variables, *formula.removed)]
        for key, text in (("where", spec.where), ("weights", spec.weights)):
            with self._noting(f"{path}.{key}"):
                named += [(f"{path}.{key}", name) for name in (parse_expression(text).variables if text else ())]
        return [(key, name) for key, name in named if name]

    def _load_source(self, source: DataSource, mentions: Mapping[int, Sequence[tuple[str, str]]]) -> None:
        named = dict.fromkeys(mention for each in mentions.values() for mention in each)
        raw = self.frame or open_source(source, [name for _, name in named], self.config.folder)
        self.headers.append(header := header_of(raw))
        for key, name in named:
            with self._noting(key, _advice(key, name, header)):
                header.position(name)
        for name in source.keep_na:
            with self._noting("data.keep_na"):
                header.position(name)
        if self.problems:
            return
        readings = []
        for index in mentions:
            with self._noting(f"models[{index}].formula"):
                readings.append(_reading(index, self.config.models[index], self.config.by, header))
        requests = [request for reading in readings for request in (*reading.values.values(), *reading.keys.values())]
        loaded = read_source(raw, header, source, requests)
        for reading in readings:
            with self._noting(f"models[{reading.index}].predict"):
                self.inputs[reading.index] = self._model_input(reading, loaded, header)

    def _model_input(self, reading: _Reading, loaded: Loaded, header: Header) -> ModelInput:
        spec, path = self.config.models[reading.index], f"models[{reading.index}]"
        values = {name: loaded.columns[request] for name, request in reading.values.items()}
        values |= {name: truth_as_numbers(values[name]) for name in reading.needs.response}
        keys = {name: loaded.columns[request] for name, request in reading.keys.items()}
        spelt = {position: name for name, (position, _) in (*reading.keys.items(), *reading.values.items())}
        times = {spelt.get(k, header.names[k]): column for k, column in loaded.times.items()}
        blanked = frozenset(name for name, (k, _) in {**reading.keys, **reading.values}.items() if k in loaded.blanked)
        table = Table(loaded.source, reading.dot, loaded.rows, values, keys, times=times, blanked=blanked)
        expressions = {
            key: [parse_expression(text)] for key, text in (("where", spec.where), ("weights", spec.weights)) if text
        }
        for key, nodes in {**expressions, "formula": parse_formula(spec.formula, reading.dot).factors}.items():
            for message in garbled_levels(nodes, table, spec.data):
                self.problems.add(f"{path}.{key}", message)
        if spec.order and values[spec.order].levels:
            example = values[spec.order].levels[0]
            self.problems.add(
                f"{path}.order",
                f'"{spec.order}" holds text, such as "{example:.40}", which has no time order. '
                "Give a column of numbers, or of dates such as 2026-04-03.",
            )
        for message in unmatched_omits(spec, table):
            self.problems.add(f"{path}.omit", message)
        spec = replace(spec, family=spec.family or default_family(parse_formula(spec.formula, reading.dot), table))
        for key, message in broken_model_rules(spec):
            self.problems.add(f"{path}.{key}", message)
        names = column_names(self.config.columns, table, header, self.problems)
        weighing = parse_expression(spec.weights).variables if spec.weights else ()
        cases = self.cases.read(spec, table, reading.needs.predictors, weighing)
        model = ModelInput(replace(spec, data=None, focus=self._focus(reading, header)), table, names, cases)
        return with_shared_steps(model) if self.config.by or len(self.config.models) > 1 else model

    def _focus(self, reading: _Reading, header: Header) -> tuple[str, ...]:
        """As the formula spells them."""
        formula = parse_formula(self.config.models[reading.index].formula, reading.dot)
        predictors = {header.position(name): name for part in formula.factors[1:] for name in part.variables}
        found = []
        for name in self.config.models[reading.index].focus:
            if spelt := [predictors[position] for position in header.find(name) if position in predictors]:
                found += spelt[:1]
            else:
                advice = did_you_mean(name, predictors.values()) or f" They are {listed([*predictors.values()], 10)}."
                self.problems.add(
                    f"models[{reading.index}].focus", f'"{name}" is no predictor\'s column in the formula.{advice}'
                )
        return tuple(dict.fromkeys(found))

    def _check_described_columns(self) -> None:
        for name in self.config.columns if self.headers else ():
            if not any(header.find(name) for header in self.headers):
                with self._noting(f"columns.{name}"):
                    self.headers[0].position(name)

    def _check_references(self) -> None:
        """A reference level for a column that every model takes as a number shows that C() was forgotten."""
        as_numbers, as_factors = set[str](), set[str]()
        for model in self.inputs.values():
            for part in parse_formula(model.spec.formula, model.table.names).factors[1:]:
                if (inner := part.within("C")).kind == "name":
                    is_factor = inner is not part or model.table.values[inner.word].kind == "text"
                    (as_factors if is_factor else as_numbers).add(folded(inner.word))
        for name, column in self.config.columns.items():
            if column.reference is not None and folded(name) in as_numbers - as_factors:
                advice = f"To make it a factor, write C({quote(name)}) in the formula."
                self.problems.add(f"columns.{name}.reference", f'"{name}" holds numbers, not levels. {advice}')


def _advice(key: str, name: str, header: Header) -> str:
    """For a name in an expression that is no column: it may be part of one, or a level."""
    if header.find(name) or not key.endswith((".formula", ".where", ".weights")):
        return ""
    for whole in header.names:
        if quote(whole) != whole and folded(name) in re.split(r"[^\w.]+", folded(whole)):
            return f" A name with spaces or signs goes in backticks: {quote(whole)}."
    return " A level goes in quotes." if key.endswith(".where") else ""


def _reading(index: int, spec: ModelSpec, by: Sequence[str], header: Header) -> _Reading:
    keys: dict[str, Request] = {
        name: (header.position(name), "group" if name in (*spec.clusters, *by) else "label")
        for name in (spec.label, *spec.clusters, *by)
        if name
    }
    found = needs(spec)
    spelt = {header.position(name): name for name in found.values} | _spellings(spec.formula, header)
    set_aside = {position for position, _ in keys.values()} - set(map(header.position, found.removed))
    dot = tuple(spelt.get(k, header.names[k]) for k in header.named if k not in set_aside)
    if found.dot:
        helpers = {spec.trials, *(name for node in parse_formula(spec.formula).offsets for name in node.variables)}
        dot = tuple(name for name in dot if name not in helpers)
        found = needs(spec, dot)

    # Labelled codes, as in Stata, are a factor on their own or beside text, and numbers inside log() or I().
    parts = [part for part in parse_formula(spec.formula, dot).factors[1:] if _may_be_text(part)]
    filtered = parse_expression(spec.where).variables if spec.where else ()
    free = {*filtered, *(name for part in parts for name in part.variables)} - {
        *found.response,
        spec.order,
        spec.trials,
    }

    terms = {part.word for part in parts if part.kind == "name"} & free

    def use(name: str) -> Use:
        return (
            "text" if name in found.factor_only else "term" if name in terms else "any" if name in free else "measure"
        )

    return _Reading(index, found, dot, {name: (header.position(name), use(name)) for name in found.values}, keys)


def _spellings(source: str, header: Header) -> dict[int, str]:
    """A formula's name for each of its columns. With two, a column could be its own predictor."""
    formula, spelt = parse_formula(source), dict[int, str]()
    for name in (*formula.variables, *formula.removed):
        if (other := spelt.setdefault(header.position(name), name)) != name:
            raise ConfigError(f'"{other}" and "{name}" are the same column. Spell it in one way.')
    return spelt


def _may_be_text(part: Node) -> bool:
    return part.kind == "name" or any(node.kind == "string" for node in part.walk())

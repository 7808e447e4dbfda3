"""The cases to predict, typed like the model's own columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reportgen.config.settings import DataSource, ModelSpec
from reportgen.core.errors import ConfigError, DataError, did_you_mean
from reportgen.data.header import folded
from reportgen.data.levels import as_levels
from reportgen.data.raw_table import RawTable, open_records
from reportgen.data.reading import Request, header_of, open_source, read_source
from reportgen.data.table import Column, Table


class CaseReader:
    """Opens each file of cases once, however many models predict from it."""

    def __init__(self, by: Sequence[str], frame: RawTable | None) -> None:
        self._by, self._frame = by, frame
        self._files: dict[DataSource, RawTable] = {}

    def read(self, spec: ModelSpec, table: Table, predictors: Sequence[str], optional: Sequence[str]) -> Table | None:
        """Each case must give the predictors. The `optional` columns and `by` are read if given, and others ignored."""
        if self._frame:
            return _typed(self._frame, DataSource(), table, predictors, optional, self._by)
        if not spec.predict:
            return None
        data = spec.data or DataSource()
        if isinstance(spec.predict, Path):
            source = DataSource(spec.predict, missing=data.missing, date_order=data.date_order, totals="keep")
            source = replace(source, latest_year=data.latest_year, keep_na=data.keep_na, flags=data.flags)
            if data.path and data.path.suffix == spec.predict.suffix:
                source = replace(source, encoding=data.encoding, decimal=data.decimal)
            if source not in self._files:
                self._files[source] = open_source(source, predictors, spec.predict.parent)
            return _typed(self._files[source], source, table, predictors, optional, self._by)
        raw = _inline(spec.predict, predictors, [*optional, *self._by])
        numeric = [name for name in predictors if table.values[name].kind == "number"]
        # In YAML 1.5 is always one and a half, so `decimal` speaks only for cases that are written with commas.
        commas = any("," in case.get(name, "") for case in spec.predict for name in numeric)
        source = DataSource(decimal=data.decimal if commas else None, date_order=data.date_order, totals="keep")
        source = replace(source, latest_year=data.latest_year, keep_na=data.keep_na)
        try:
            return _typed(raw, source, table, predictors, optional, self._by)
        except DataError as error:
            raise ConfigError(str(error)) from None


def _inline(cases: Sequence[Mapping[str, str]], predictors: Sequence[str], optional: Sequence[str]) -> RawTable:
    header = list(dict.fromkeys([*predictors, *optional]))
    rows = []
    for number, case in enumerate(cases, 1):
        if not case.keys() >= set(header):
            loose = {folded(name): value for name, value in case.items()}
            case = {name: loose[folded(name)] for name in header if folded(name) in loose} | dict(case)
        if lacking := [name for name in predictors if name not in case]:
            near = next((key for key in case if key not in header and did_you_mean(key, lacking[:1])), None)
            advice = f'It gives "{near}".' if near else "Each case needs every predictor."
            raise ConfigError(f'case {number} gives no "{lacking[0]}". {advice}')
        rows.append([case.get(name) for name in header] or [None])
    return replace(open_records(header or [""], rows, []), name="in the cases")


def _typed(
    raw: RawTable,
    source: DataSource,
    table: Table,
    predictors: Sequence[str],
    optional: Sequence[str],
    by: Sequence[str],
) -> Table:
    header = header_of(raw)
    names = [*predictors, *filter(header.find, optional)]
    values: dict[str, Request] = {name: (header.position(name), table.values[name].kind) for name in names}
    keys: dict[str, Request] = {name: (header.position(name), "text") for name in filter(header.find, by)}
    loaded = read_source(raw, header, source, [*values.values(), *keys.values()])
    return Table(
        loaded.source,
        tuple(predictors),
        loaded.rows,
        {name: _spelt_like(loaded.columns[request], table.values[name]) for name, request in values.items()},
        {name: _spelt_like(loaded.columns[request], table.keys[name]) for name, request in keys.items()},
    )


def _spelt_like(column: Column, model: Column) -> Column:
    if column.kind != "text":
        return column
    spelt = as_levels(column.levels, model.levels)
    return column.recoded(list(dict.fromkeys(spelt)), spelt)

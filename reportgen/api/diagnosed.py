"""One model's result as Python users hold it: DataFrames, plain data, files and a notebook display."""

from __future__ import annotations

import json
import os
from datetime import datetime
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.config.settings import Format, Style
from reportgen.core.errors import ModelError
from reportgen.data.table import Column
from reportgen.deliver.files import write_files
from reportgen.formats.json.encoding import model_json
from reportgen.formats.png import draw
from reportgen.formats.writer import writers
from reportgen.report.content import model_content
from reportgen.report.document import Document
from reportgen.results.checks import Verdict
from reportgen.results.model import Analysis, ModelResult
from reportgen.results.standings import VERDICT_WORDS
from reportgen.runner.tuning import PROCESS_LOCK

if TYPE_CHECKING:
    import pandas as pd

_LIMITS = ("estimate", "mean_low", "mean_high", "low", "high")


def framed(page: bytes) -> str:
    """In a frame of its own, a page's styles cannot reach the notebook's."""
    style = "width: 100%; height: 46rem; border: 0; resize: vertical"
    return f'<iframe title="Regression report" style="{style}" srcdoc="{escape(page.decode())}"></iframe>'


class Diagnosis:
    """A fitted and checked model. Plots are drawn when a page is first asked for."""

    def __init__(self, result: ModelResult, title: str, created: datetime, style: Style) -> None:
        self._result, self._title, self._created, self._style = result, title, created, style

    @property
    def name(self) -> str:
        return self._result.spec.name

    @property
    def verdict(self) -> Verdict:
        return self._result.verdict

    @property
    def causes(self) -> list[str]:
        """The faults that no other fault explains, the most important first."""
        return list(self._analysis.causes)

    @property
    def remedies(self) -> list[dict[str, Any]]:
        """Best first. Each one's `model` holds the keys to lay over this model's own."""
        return list(self.to_dict()["remedies"])

    @property
    def answers(self) -> pd.DataFrame:
        """One row for each of `answers` in results.json."""
        return _frame(self.to_dict()["answers"])

    @property
    def coefficients(self) -> pd.DataFrame:
        """term, estimate, se, t, p, low and high."""
        return _frame([coefficient.published() for coefficient in self._analysis.coefficients])

    @property
    def rows(self) -> pd.DataFrame:
        """One for each row used. `row` counts the data's records from 1, so `frame.iloc[row - 1]` is that row."""
        seen = self._analysis.observations
        measures = ("observed", "fitted", "residual", "studentized", "leverage", "cooks_distance")
        named = {"row": seen.rows, "label": _cells(seen.labels) if seen.labels else None}
        return _frame(named | {name: getattr(seen, name) for name in measures})

    @property
    def predictions(self) -> pd.DataFrame:
        """Each case of `predict`, with its estimate, limits and flags."""
        found = self._analysis.predictions
        if found is None:
            return _frame({name: [] for name in (*_LIMITS, "flags")})
        answers = {name: getattr(found, name) for name in _LIMITS} | {"flags": [list(flags) for flags in found.flags]}
        cases = {f"{name}_given" if name in answers else name: _cells(column) for name, column in found.inputs.items()}
        return _frame(cases | answers)

    def to_dict(self) -> dict[str, Any]:
        """As one of `models` in results.json."""
        return dict(json.loads(model_json(self._result)))

    def to_html(self, path: str | os.PathLike[str]) -> None:
        _write(Path(path), self._page("html"))

    def to_pdf(self, path: str | os.PathLike[str]) -> None:
        _write(Path(path), self._page("pdf"))

    def __repr__(self) -> str:
        content = model_content(self._result)
        lines = [f"{finding.lead}: {finding.text}" for finding in content.findings]
        return "\n".join(
            [content.formula, *lines, f"The model as typed: {VERDICT_WORDS[content.standing]}. {content.brief}"]
        )

    def _repr_html_(self) -> str:
        return framed(self._page("html"))

    def _page(self, name: Format) -> bytes:
        with PROCESS_LOCK:
            (writer,) = writers([name])
            return writer.write(self._document, {}).files[writer.file]

    @property
    def _analysis(self) -> Analysis:
        if self._result.analysis is None:
            raise ModelError(f'Model "{self.name}": {self._result.error}')
        return self._result.analysis

    @cached_property
    def _document(self) -> Document:
        from reportgen.report.charts.selection import charts

        pictures = {self.name: [draw(chart, self._style.color) for chart in charts(self._result)]}
        return Document(self._title, self._created, self._style, self.verdict, (model_content(self._result),), pictures)


def _cells(column: Column) -> Any:
    if column.kind == "text":
        return np.array([*column.levels, None], dtype=object)[column.values]
    return np.round(column.values * 86400).astype("datetime64[s]") if column.kind == "date" else column.values


def _frame(data: Any) -> pd.DataFrame:
    with PROCESS_LOCK:
        import pandas as pd  # only here, so that a run that asks for no table never loads it

        return pd.DataFrame(data)


def _write(path: Path, content: bytes) -> None:
    with PROCESS_LOCK:  # two drafts of one file would have one name
        write_files(path.parent, {path.name: content})

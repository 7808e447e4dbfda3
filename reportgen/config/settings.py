"""A validated config, as frozen values. Paths are already resolved against the config's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Errors = Literal["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "cluster"]
Method = Literal["ols", "huber", "mm", "ransac", "gls", "pcr"]
Format = Literal["html", "pdf", "json", "csv"]


@dataclass(frozen=True)
class Expectations:
    min_rows: int | None = None
    max_age_days: float | None = None


@dataclass(frozen=True)
class DataSource:
    path: Path | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = None
    missing: tuple[str, ...] = ()
    url: str | None = field(default=None, repr=False)
    sql: str | None = None
    expect: Expectations = Expectations()


@dataclass(frozen=True)
class ColumnSpec:
    label: str | None = None
    unit: str | None = None
    min: float | None = None
    max: float | None = None
    reference: str | None = None


@dataclass(frozen=True)
class ModelSpec:
    """One model. Loading fills in `name`, and `data` and `label` from the top level."""

    formula: str
    name: str = ""
    data: DataSource | None = None
    label: str | None = None
    where: str | None = None
    omit: tuple[int | str, ...] = ()  # a whole number is a row number; text is a label
    weights: str | None = None
    order: str | None = None
    cluster: str | None = None
    errors: Errors | None = None
    lags: int | None = None
    method: Method = "ols"
    components: int | None = None
    predict: tuple[Mapping[str, str], ...] | Path = ()

    @property
    def error_kind(self) -> Errors:
        return self.errors or ("cluster" if self.cluster else "classical")


@dataclass(frozen=True)
class Output:
    dir: Path = Path("out")
    formats: tuple[Format, ...] = ("html", "pdf", "json")


@dataclass(frozen=True)
class Style:
    paper: Literal["A4", "Letter"] = "A4"
    pdfa: bool = False
    logo: Path | None = None
    color: str = "#1f4e79"
    footer: str = ""
    templates: Path | None = None


@dataclass(frozen=True)
class Smtp:
    host: str
    port: int | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    timeout: float = 30


@dataclass(frozen=True)
class Email:
    smtp: Smtp
    sender: str  # `from` in the config
    to: tuple[str, ...] | Mapping[str, tuple[str, ...]] = ()
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    overview_to: tuple[str, ...] = ()
    on_failure: tuple[str, ...] = ()
    when: Literal["always", "warn", "fail", "changed"] = "always"
    max_mb: float = 20
    preview: bool = False


@dataclass(frozen=True)
class Config:
    models: tuple[ModelSpec, ...]
    title: str = "Regression report"
    data: DataSource | None = None
    label: str | None = None
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)
    output: Output = Output()
    style: Style = Style()
    by: tuple[str, ...] = ()
    time_limit: float = 3600  # seconds for one group's report
    fail_on: Literal["warn", "fail"] | None = None
    history: Path | None = None
    email: Email | None = None

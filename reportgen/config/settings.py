"""A validated config, as frozen values. Paths are already resolved against the config's folder.

These classes are also the config's grammar: the loader and the JSON Schema both follow their type hints.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

Errors = Literal["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "HAC_fixed_b", "cluster", "cluster_jackknife"]
MethodName = Literal["ols", "huber", "mm", "ransac", "gls", "gls_reml", "pcr", "firth"]
FamilyName = Literal["gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson", "negative_binomial", "gamma"]
LinkName = Literal["logit", "probit", "cloglog", "log", "identity"]
# Each is a module in formats/, and is written in this order.
Format = Literal["html", "pdf", "docx", "xlsx", "csv", "json"]
Audience = Literal["analyst", "client"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Addresses = tuple[str, ...]
EXPRESSIONS = ("formula", "where", "weights")  # a model's keys that are written in the formula language


@dataclass(frozen=True)
class Key:
    """What a key means, its bounds if it is a number, and its name in the config if that differs."""

    meaning: str
    least: float | None = None
    most: float | None = None
    name: str | None = None


@dataclass(frozen=True)
class Expectations:
    min_rows: Annotated[int | None, Key("Stop if the data has fewer rows.", least=0)] = None
    max_age_days: Annotated[float | None, Key("Stop if the data is older.", least=0, most=100_000)] = None
    date_column: Annotated[str | None, Key("Take the age from this column's newest date, not from the file.")] = None


@dataclass(frozen=True)
class DataSource:
    path: Annotated[Path | None, Key("The data file.")] = None
    sheet: Annotated[str | None, Key("The name of a workbook's sheet.")] = None
    encoding: Annotated[str | None, Key("For text that is not UTF-8, UTF-16 or Windows-1252.")] = None
    delimiter: Annotated[str | None, Key("The character between cells, or `tab`.")] = None
    decimal: Annotated[Literal[".", ","] | None, Key("The decimal mark.")] = None
    date_order: Annotated[DateOrder | None, Key("The order of day, month and year in a date like 03/04/26.")] = None
    header_row: Annotated[int | None, Key("The line that names the columns, or 0 for none.", least=0, most=10_000)] = (
        None
    )
    latest_year: Annotated[int | None, Key("The last year that two digits may mean.", least=1700, most=2300)] = None
    missing: Annotated[tuple[str, ...], Key("Further marks for a missing value, such as -999.")] = ()
    keep_na: Annotated[tuple[str, ...], Key("Text columns in which NA is a level, and never missing.")] = ()
    flags: Annotated[tuple[str, ...], Key("Marks after a number that leave its value as it is, as in 131 s.")] = ()
    spellings: Annotated[Literal["join", "keep"] | None, Key("Settles whether Leeds and LEEDS are one level.")] = None
    tables: Annotated[Literal["first", "all"] | None, Key("Settles whether a table below the first is read.")] = None
    totals: Annotated[Literal["skip", "keep"] | None, Key("Settles whether rows named like totals are data.")] = None
    url: Annotated[str | None, Key("A database URL. ${NAME} comes from the environment.")] = field(
        default=None, repr=False
    )
    sql: Annotated[str | None, Key("The query to run at `url`.")] = None
    expect: Annotated[Expectations, Key("Guards against a stale or truncated extract.")] = Expectations()


@dataclass(frozen=True)
class ColumnSpec:
    label: Annotated[str | None, Key("The column's name in sentences and plots.")] = None
    unit: Annotated[str | None, Key("Its unit, such as $, % or kg.")] = None
    min: Annotated[float | None, Key("A prediction below this is flagged as impossible.")] = None
    max: Annotated[float | None, Key("A prediction above this is flagged as impossible.")] = None
    reference: Annotated[str | None, Key("The level that a factor's other levels are compared with.")] = None
    levels: Annotated[Mapping[str, str], Key("What the report calls each value, as in `{F: women}`.")] = field(
        default_factory=dict
    )
    step: Annotated[float | None, Key("The change that an effect is told for; in days for a date.", least=1e-60)] = None
    ratio: float | None = None  # the same for a column on a log scale, when a run chooses one for all its models


@dataclass(frozen=True)
class ModelSpec:
    """One model. Loading fills in `name`, and `data` and `label` from the top level."""

    formula: Annotated[str, Key("In R's notation, such as `sales ~ spend + region`.")]
    name: Annotated[str, Key("By default the response's name.")] = ""
    data: Annotated[DataSource | None, Key("This model's own data.")] = None
    label: Annotated[str | None, Key("The column that names this model's rows.")] = None
    question: Annotated[str, Key("The heading of this model's answer.")] = ""
    comment: Annotated[str, Key("Your own words under the answer, in Markdown.")] = ""
    focus: Annotated[tuple[str, ...], Key("The predictors that the question is about. The rest are controls.")] = ()
    answer: Annotated[Literal["mended", "fitted"], Key("Which fit the answers lead with.")] = "mended"
    design: Annotated[Literal["observed", "experiment"], Key("Whether the focus was assigned at random.")] = "observed"
    where: Annotated[str | None, Key("A row filter, such as `year >= 2020`.")] = None
    omit: Annotated[tuple[int | str, ...], Key("Rows to leave out: row numbers, or labels.", least=1)] = ()
    weights: Annotated[str | None, Key("Precision weights: a column or an expression.")] = None
    order: Annotated[str | None, Key("The column that gives time order.")] = None
    clusters: Annotated[
        tuple[str, ...], Key("The column, or two, within whose groups errors may be correlated.", name="cluster")
    ] = ()
    errors: Annotated[Errors | None, Key("The kind of standard errors.")] = None
    lags: Annotated[int | None, Key("The number of lags for HAC errors.", least=0, most=10_000)] = None
    family: Annotated[FamilyName | None, Key("The kind of response. By default gaussian, or binomial for text.")] = None
    link: Annotated[LinkName | None, Key("The scale on which the terms add up, if not the family's usual one.")] = None
    trials: Annotated[str | None, Key("The column that the response counts successes out of.")] = None
    method: Annotated[MethodName, Key("How the model is fitted.")] = "ols"
    components: Annotated[int | None, Key("The number of components that pcr keeps.", least=1)] = None
    predict: Annotated[tuple[Mapping[str, str], ...] | Path, Key("Cases to predict, or the path of a table.")] = ()

    @property
    def cluster(self) -> str | None:
        """The first, which is also the series of a panel."""
        return self.clusters[0] if self.clusters else None

    def with_keys(self, keys: Mapping[str, Any]) -> "ModelSpec":
        """With some keys as a remedy spells them."""
        own = dict(keys)
        clusters = (own.pop("cluster"),) if "cluster" in own else self.clusters
        return replace(self, omit=tuple(own.pop("omit", self.omit)), clusters=clusters, **own)

    @property
    def error_kind(self) -> Errors:
        return self.errors or ("cluster" if self.cluster else "classical")

    @property
    def serial_errors(self) -> bool:
        return self.errors in ("HAC", "HAC_fixed_b")

    @property
    def cluster_errors(self) -> bool:
        return self.error_kind in ("cluster", "cluster_jackknife")


@dataclass(frozen=True)
class Output:
    dir: Annotated[Path, Key("The folder to write to. {date} stands for the day of the run.")] = Path("out")
    formats: Annotated[tuple[Format, ...], Key("The files to write.")] = ("html", "pdf", "json")
    audience: Annotated[Audience, Key("A client gets the answers, the data and the predictions only.")] = "analyst"


@dataclass(frozen=True)
class Style:
    paper: Annotated[Literal["A4", "Letter"], Key("The PDF's page size.")] = "A4"
    pdfa: Annotated[bool, Key("Write PDF/A, for archives.")] = False
    logo: Annotated[Path | None, Key("A picture for the first page.")] = None
    color: Annotated[str, Key("The accent colour, such as '#1f4e79'.")] = "#1f4e79"
    footer: Annotated[str, Key("Text for the foot of each page.")] = ""
    templates: Annotated[Path | None, Key("A folder of templates that override the built-in ones.")] = None


@dataclass(frozen=True)
class OAuth:
    token_url: Annotated[str, Key("The address that gives out access tokens.")]
    client_id: Annotated[str, Key("The application's ID.")]
    client_secret: Annotated[str, Key("Best given as ${NAME}.")] = field(repr=False)
    scope: Annotated[str | None, Key("For Microsoft 365, https://outlook.office365.com/.default.")] = None


@dataclass(frozen=True)
class Smtp:
    host: Annotated[str, Key("The mail server.")]
    port: Annotated[int | None, Key("By default the usual port for `security`.", least=1, most=65535)] = None
    security: Annotated[Literal["starttls", "tls", "none"], Key("How the connection is encrypted.")] = "starttls"
    user: Annotated[str | None, Key("The login name.")] = None
    password: Annotated[str | None, Key("Best given as ${NAME}.")] = field(default=None, repr=False)
    timeout: Annotated[float, Key("Seconds to wait for the server.", least=0.1, most=3600)] = 30
    token: Annotated[str | None, Key("An OAuth access token, in place of `password`. Best given as ${NAME}.")] = field(
        default=None, repr=False
    )
    oauth: Annotated[OAuth | None, Key("Client credentials to fetch tokens with, in place of `password`.")] = None
    ehlo: Annotated[str | None, Key("The name by which this machine greets the server.")] = None
    per_minute: Annotated[int, Key("The most mails to send in a minute.", least=1, most=1_000_000)] = 30
    max_wait: Annotated[float, Key("Seconds that a mail may wait for a busy server.", least=0, most=86_400)] = 180


@dataclass(frozen=True)
class Email:
    smtp: Annotated[Smtp, Key("The mail server and its login.")]
    sender: Annotated[str, Key("The sender's address.", name="from")]
    to: Annotated[Addresses | Mapping[str, Addresses], Key("Addresses; with `by`, also addresses by group.")] = ()
    cc: Annotated[Addresses, Key("Addresses that get a copy.")] = ()
    bcc: Annotated[Addresses, Key("Addresses that get a hidden copy.")] = ()
    overview_to: Annotated[Addresses, Key("With `by`, addresses that get the overview of all groups.")] = ()
    on_failure: Annotated[Addresses, Key("Addresses that get a notice when a run fails.")] = ()
    when: Annotated[Literal["always", "warn", "fail", "changed"], Key("Which reports are mailed.")] = "always"
    attach: Annotated[tuple[Format, ...] | None, Key("Which of the formats to attach. By default the PDF.")] = None
    max_mb: Annotated[float, Key("The largest mail to send, in megabytes.", least=0.001, most=10_000)] = 20
    preview: Annotated[bool, Key("Write .eml files and send nothing.")] = False


@dataclass(frozen=True)
class Places:
    """Where each key stands, so that a later stage can point at its line."""

    file: str = ""
    lines: Mapping[str, int] = field(default_factory=dict)

    def line(self, key: str) -> int:
        """An absent key takes the line of what should hold it. 0 if the config is not a file."""
        while key and key not in self.lines:
            key = key[: max(key.rfind("."), key.rfind("["), 0)]
        return self.lines.get(key, 0)

    def of(self, key: str) -> str:
        """Such as "report.yaml, line 7, models[0].formula"."""
        line = self.line(key)
        return ", ".join(filter(None, (self.file, f"line {line}" if line else "", key))) or "The config"


@dataclass(frozen=True)
class Config:
    models: Annotated[tuple[ModelSpec, ...], Key("The models to fit.")]
    title: Annotated[str, Key("The report's title.")] = "Regression report"
    author: Annotated[str, Key("Who prepared the report.")] = ""
    client: Annotated[str, Key("Whom it was prepared for.")] = ""
    introduction: Annotated[str, Key("Your own words before the answers, in Markdown.")] = ""
    conclusion: Annotated[str, Key("Your own words after the answers, in Markdown.")] = ""
    data: Annotated[DataSource | None, Key("A file's path, or a mapping that says how to read the data.")] = None
    label: Annotated[str | None, Key("The column that names rows in plots, tables and sentences.")] = None
    columns: Annotated[Mapping[str, ColumnSpec], Key("Labels, units, bounds and reference levels, by column.")] = field(
        default_factory=dict
    )
    output: Annotated[Output, Key("What is written, and where.")] = Output()
    style: Annotated[Style, Key("Paper and branding.")] = Style()
    by: Annotated[tuple[str, ...], Key("One report for each value of these columns.")] = ()
    time_limit: Annotated[float, Key("Seconds allowed for one group's report.", least=0.001, most=1_000_000)] = 3600
    fail_on: Annotated[Literal["warn", "fail"] | None, Key("Exit with status 3 at a verdict this bad.")] = None
    history: Annotated[Path | None, Key("A folder that records runs, so that a report can say what changed.")] = None
    email: Annotated[Email | None, Key("Where and when to mail the report.")] = None
    folder: Path = Path()  # the one that holds the config
    places: Places = field(default=Places(), repr=False, compare=False)

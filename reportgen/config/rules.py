"""What the types of single keys cannot say: which keys go together, and the form of names, colours and addresses."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import get_args

from reportgen.config.domains import ascii_domain
from reportgen.config.settings import Config, DataSource, Email, Format, ModelSpec, Smtp
from reportgen.core.wording import listed

Mistakes = Iterator[tuple[str, str]]  # a key's path, and what is wrong with it

_ADDRESS = r"[^\s<>@,;:\"()\[\]\\]+@[^\s<>@,;:\"()\[\]\\]+"
_MAILBOX = rf"{_ADDRESS}|[^<>@\x00-\x1f\x85\u2028\u2029]*<{_ADDRESS}>"
_LOOPBACK = r"localhost|127(\.\d+){3}|::1"
_HOST = r"[\w-]{1,63}(\.[\w-]{1,63})*\.?"
_TOKEN_URL = rf"(https://{_HOST}|http://(localhost|127(\.\d+){{3}}|\[::1\]))(:\d+)?(/\S*)?"


def broken_rules(config: Config) -> Mistakes:
    if not config.models:
        yield "models", "lists no model. Add one, such as `- formula: sales ~ spend`."
    if config.data:
        yield from _source(config.data, "data")
    for k, model in enumerate(config.models):
        if model.data:
            yield from _source(model.data, f"models[{k}].data")
        elif not config.data:
            yield "data", "is missing. Name the file, as in `data: sales.csv`."
        yield from ((f"models[{k}].{key}", message) for key, message in _model(model, config.label))
    for name, column in config.columns.items():
        if column.min is not None and column.max is not None and column.min >= column.max:
            yield f"columns.{name}.min", "must be below `max`."
    if not config.output.formats:
        yield "output.formats", f"is empty. Choose from {listed(get_args(Format), most=99)}."
    if len(set(config.by)) < len(config.by):
        yield "by", "names a column twice."
    if "time_limit" in config.places.lines and not config.by:
        yield "time_limit", "needs `by`: it limits one group's report."
    yield from _style(config)
    if config.email:
        yield from _email(config.email, config)


def _model(model: ModelSpec, default_label: str | None) -> Mistakes:
    if model.serial_errors and not model.order:
        yield "errors", "HAC needs `order`, the column that gives time order."
    if model.cluster_errors and not model.cluster:
        yield "errors", "cluster errors need `cluster`, the column that gives the groups."
    if len(set(model.clusters)) < len(model.clusters) or len(model.clusters) > 2:
        yield "cluster", "takes one column, or two different ones."
    if model.lags is not None and not model.serial_errors:
        yield "lags", "applies only with `errors: HAC`."
    if not (model.label or default_label) and (labels := [row for row in model.omit if isinstance(row, str)]):
        yield "omit", f'"{labels[0]}" is not a row number. To omit rows by label, name the `label` column.'


def _source(source: DataSource, path: str) -> Mistakes:
    if source.path and (source.url or source.sql):
        yield path, "takes either `path`, or `url` and `sql`."
    elif not source.path and not (source.url or source.sql):
        yield f"{path}.path", "is missing. Give a file's `path`, or a database's `url` and `sql`."
    elif not source.path and not (source.url and source.sql):
        yield f"{path}.{'sql' if source.url else 'url'}", "is missing. A database needs both `url` and `sql`."
    if source.path and re.search(r"\w\w+:/", str(source.path)):
        yield path, "takes a local file. For a database give `url` and `sql`; download anything else first."
    if source.delimiter is not None and not re.fullmatch(r"tab|\\t|[\t\x01\x1f !#-~]", source.delimiter):
        yield f"{path}.delimiter", "takes one ASCII character in quotes, such as ';', or the word tab."
    if source.encoding is not None:
        try:
            "a".encode(source.encoding)
        except (LookupError, UnicodeError):
            yield f"{path}.encoding", f'"{source.encoding}" is not an encoding. Examples: cp1250, cp1251, shift_jis.'
    if source.url and source.expect.max_age_days is not None and not source.expect.date_column:
        yield f"{path}.expect.max_age_days", "a query has no age of its own. Name a `date_column` beside this key."
    if source.expect.date_column and source.expect.max_age_days is None:
        yield f"{path}.expect.date_column", "applies only with `max_age_days`."


def _style(config: Config) -> Mistakes:
    style = config.style
    if not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", style.color):
        yield "style.color", f"\"{style.color}\" is not a hex colour. Write it in quotes, as in '#1f4e79'."
    if style.logo and style.logo.suffix.lower() not in (".png", ".jpg", ".jpeg", ".svg"):
        yield "style.logo", "takes a PNG, JPEG or SVG file."
    elif style.logo and not os.path.isfile(style.logo):
        yield "style.logo", f"there is no file {style.logo}."
    if style.templates and not os.path.isdir(style.templates):
        yield "style.templates", f"there is no folder {style.templates}."


def _email(email: Email, config: Config) -> Mistakes:
    to = (
        {f"to.{group}": them for group, them in email.to.items()} if isinstance(email.to, Mapping) else {"to": email.to}
    )
    lists = to | {key: getattr(email, key) for key in ("cc", "bcc", "overview_to", "on_failure")}
    for key, addresses in (lists | {"from": (email.sender,)}).items():
        for address in addresses:
            if not re.fullmatch(_MAILBOX, address):
                advice = "Write a@example.org or Name <a@example.org>, and several as a list in [ ]."
                yield f"email.{key}", f"{address!r} is not one mail address. {advice}"
            elif not _has_ascii_form(address.removesuffix(">").rpartition("@")[2]):
                yield f"email.{key}", f"{address!r} has a domain with a character that no domain may hold."
    if not any(lists.values()):
        yield "email.to", "is missing, so nobody would get a mail."
    if isinstance(email.to, Mapping) and not config.by:
        yield "email.to", "gives addresses by group, which needs `by`."
    if email.overview_to and not config.by:
        yield "email.overview_to", "needs `by`: a single report has no overview."
    if email.when == "changed" and not config.history:
        yield "email.when", "`changed` needs `history`, the folder that records earlier runs."
    if unmade := [name for name in email.attach or () if name not in config.output.formats]:
        yield "email.attach", f"names {listed(unmade)}, which `output.formats` lacks. Add it there."
    if email.smtp:
        yield from ((f"email.smtp.{key}", message) for key, message in (*_server(email.smtp), *_login(email.smtp)))


def _server(smtp: Smtp) -> Mistakes:
    if not _is_host(smtp.host, r"[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*"):
        yield "host", "takes a bare host name, such as smtp.example.org. The port goes in `port`."
    if smtp.ehlo is not None and not _is_host(smtp.ehlo, r"\[(IPv6:)?[0-9a-fA-F:.]+\]"):
        yield "ehlo", "takes a host name, such as reports.example.org, or an address such as '[192.0.2.7]'."


def _login(smtp: Smtp) -> Mistakes:
    ways = [key for key in ("password", "token", "oauth") if getattr(smtp, key) is not None]
    if len(ways) > 1:
        yield ways[1], f"cannot stand beside `{ways[0]}`. Keep one of the two."
    if ways and (smtp.user is None or (not smtp.user and ways != ["password"])):
        yield "user", f"is missing. A login needs it beside `{ways[0]}`."
    if smtp.user is not None and not ways:
        yield "password", "is missing. A login needs it, or else `token` or `oauth`."
    for key, secret in (("user", smtp.user), ("password", smtp.password)):
        if secret and not secret.isascii():
            yield key, "must be ASCII, or the login cannot be sent. Use an app password."
    if smtp.token is not None and not re.fullmatch("[!-~]+", smtp.token):
        yield "token", 'is empty, or holds a space or a character that is not ASCII. Give it alone, with no "Bearer".'
    if smtp.oauth and not smtp.oauth.client_secret:
        yield "oauth.client_secret", "is empty."
    if smtp.oauth and not re.fullmatch(_TOKEN_URL, smtp.oauth.token_url):
        yield "oauth.token_url", "takes an address that starts with https://, and holds no login."
    if smtp.user and smtp.security == "none" and not re.fullmatch(_LOOPBACK, smtp.host):
        yield "security", "`none` would send the password or token in the clear. Use starttls or tls."


def _is_host(text: str, numeric: str) -> bool:
    return bool(re.fullmatch(rf"{_HOST}|{numeric}", text)) and _has_ascii_form(text)


def _has_ascii_form(domain: str) -> bool:
    try:
        return bool(ascii_domain(domain))
    except UnicodeError:
        return False

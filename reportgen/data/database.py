"""The result of a query. Nothing is committed, and no part of a password reaches a message."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import quote

from sqlalchemy import URL, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from reportgen.core.errors import DataError
from reportgen.data.raw_table import Cells, RawTable, Wanted, open_records

CONNECT_SECONDS = 30
_BARE_POSTGRES = re.compile("^postgres(ql)?:")  # for which SQLAlchemy 2.0 would pick psycopg2, not our extra's driver


def open_query(address: str, sql: str, folder: Path) -> RawTable:
    url = _parsed(address)
    backend = url.get_backend_name()
    try:
        engine = create_engine(_prepared(url, folder), poolclass=NullPool)
        with engine.connect() as connection:
            # With no parameters, a % or a colon in the query is left alone.
            result = connection.execution_options(no_parameters=True, postgresql_readonly=True).exec_driver_sql(sql)
            if not result.returns_rows:
                raise DataError("The query in `sql` returns no table. Give one SELECT statement.")
            header, rows = list(result.keys()), result.fetchall()
    except (ImportError, NoSuchModuleError) as error:
        advice = (
            "Install reportgen's `postgres` extra" if backend == "postgresql" else "Check its start, or install one"
        )
        raise DataError(f"There is no driver for this `url` ({error}). {advice}.") from None
    except DataError:
        raise
    except Exception as error:  # drivers raise their own kinds, and any of them may quote the password
        reason = _without_secrets(" ".join(str(getattr(error, "orig", error)).split()), url)
        raise DataError(f"The {backend} database could not be queried: {reason}. Check `url` and `sql`.") from None
    raw = open_records(header, rows, [f"Read from a {backend} database."])
    read, digest = raw.read, hashlib.sha256()

    def read_and_hash(wanted: Wanted) -> Sequence[Cells]:
        columns = read(wanted)
        for column in columns:
            for buffer in filter(None, column.buffers()):
                digest.update(buffer)
        return columns

    return replace(raw, read=read_and_hash, read_typed=read, checksum=lambda: f"sha256:{digest.hexdigest()}")


def _parsed(address: str) -> URL:
    try:
        url = make_url(_BARE_POSTGRES.sub("postgresql+psycopg:", address))
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ in the password would push the rest of it into the host, and so into a DNS query.
    if url is None or (url.password is not None and address.count("@") - (url.username or "").count("@") > 1):
        raise DataError(
            "`url` is not of the form sqlite:///file.db or postgresql://user:${PASSWORD}@host/database. "
            "An @ in a password that is typed out must be written %40."
        )
    return url


def _prepared(url: URL, folder: Path) -> URL:
    if url.get_backend_name() == "postgresql" and url.get_driver_name().startswith("psycopg"):
        return url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
    backend = url.get_backend_name()
    in_file = backend == "sqlite" or (backend == "duckdb" and not re.match(r":memory:|\w\w+:", url.database or ""))
    if not in_file or not url.database or "uri" in url.query:
        return url
    path = folder / url.database
    if not path.is_file():
        raise DataError(
            f"There is no database file {path}. An absolute path takes four slashes: {backend}:////data/a.db."
        )
    if backend == "duckdb":
        return url.set(database=str(path), query={**url.query, "access_mode": "read_only"})
    return url.set(database=sqlite_uri(path), query={**url.query, "mode": "ro", "uri": "true"})


def sqlite_uri(path: PurePath) -> str:
    """With even the slashes escaped. SQLite would take the server of //server/share for a URI's host, and refuse it."""
    return f"file:{quote(os.fsencode(path.as_posix()), safe='')}"


def _without_secrets(message: str, url: URL) -> str:
    options = [value for key, values in url.normalized_query.items() for value in values if _is_secret(key)]
    for secret in filter(None, [url.password, *options]):
        for form in (secret, quote(secret, safe=""), " ".join(secret.split())):
            message = message.replace(form, "***")
    return message


def _is_secret(option: str) -> bool:
    return bool(re.search("pass|pwd|secret|token|key|odbc", option, re.IGNORECASE))

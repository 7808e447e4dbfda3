"""Opens a data file: reads its bytes once, unpacks them, and hands them to the reader for their format."""

import hashlib
import io
import lzma
import os
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO

import pyarrow as pa

from reportgen.config.settings import DataSource
from reportgen.core.errors import DataError, did_you_mean
from reportgen.data.raw_table import RawTable

MAX_BYTES = 4 * 10**9

_STREAMS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\xfd7zXZ": "xz", rb"\x28\xb5\x2f\xfd": "zstd"}
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = rb'[\[\s]*\{\s*"'


def open_file(path: Path, source: DataSource, hints: Collection[str]) -> RawTable:
    if os.path.isdir(path):
        raise DataError(f"{path} is a folder. Name one file, or join its parts into one.")
    try:
        status = path.stat()
        _check_size(status.st_size, path.name)
        with path.open("rb") as file:
            content = file.read() if path.is_file() else _drained(file, path.name)  # a pipe has no size
    except OSError as error:
        siblings = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        advice = did_you_mean(path.name, set(siblings) - {path.name}) or " Paths are relative to the config."
        raise DataError(f"{path} cannot be read: {error.strerror}.{advice}") from None
    hasher = ThreadPoolExecutor(1)
    digest = hasher.submit(hashlib.sha256, content)
    hasher.shutdown(wait=False)
    raw = _open_bytes(*_unpacked(content, path), source, path.name, hints)
    return replace(raw, checksum=lambda: f"sha256:{digest.result().hexdigest()}", modified=status.st_mtime)


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise DataError(f"{name} holds over {MAX_BYTES // 10**9} GB. Export only the columns and rows that are needed.")


def _unpacked(content: bytes, path: Path) -> tuple[bytes, str]:
    """The contents, and the suffix that tells their format."""
    if content.startswith(_ZIP) and path.suffix.lower() == ".zip":
        from zipfile import ZipFile

        archive = ZipFile(io.BytesIO(content))
        inside = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(inside) != 1:
            raise DataError(f"{path.name} holds {len(inside)} files. Unpack it, and name the one to read.")
        _check_size(archive.getinfo(inside[0]).file_size, path.name)
        return _drained(archive.open(inside[0]), path.name), PurePath(inside[0]).suffix.lower()
    packing = next((name for magic, name in _STREAMS.items() if re.match(magic, content)), None)
    if packing is None:
        return content, path.suffix.lower()
    stream = lzma.open(io.BytesIO(content)) if packing == "xz" else pa.input_stream(pa.py_buffer(content), packing)  # noqa: SIM115
    return _drained(stream, path.name), PurePath(path.stem).suffix.lower()


def _drained(stream: IO[bytes], name: str) -> bytes:
    contents = io.BytesIO()
    while block := stream.read(1 << 20):
        contents.write(block)
        _check_size(contents.tell(), name)
    return contents.getvalue()


def _open_bytes(content: bytes, suffix: str, source: DataSource, name: str, hints: Collection[str]) -> RawTable:
    """Content outranks the suffix, since many an .xls is really text. Each reader is imported only for its format."""
    if not content:
        raise DataError(f"{name} is empty.")
    if content.startswith((_ZIP, _OLD_EXCEL)):
        from reportgen.data.workbook import open_workbook

        return open_workbook(content, source, name, hints)
    if source.sheet:
        raise DataError(f"{name} is not a workbook, so it has no sheets. Remove `sheet`.")
    if content.startswith(b"SQLite format 3"):
        raise DataError(f"{name} is a database. Under `data`, give `url: sqlite:///{name}` and a query in `sql`.")
    if content.startswith((b"PAR1", b"ARROW1")) or suffix in (".jsonl", ".ndjson", ".json") or re.match(_JSON, content):
        from reportgen.data.typed_files import open_typed

        return open_typed(content, source, name)
    if suffix in (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"):
        from reportgen.data.statistical import open_statistical

        return open_statistical(content, suffix, source, name)
    from reportgen.data.delimited import open_delimited

    return open_delimited(content, source, name, hints)

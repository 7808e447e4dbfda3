"""Output folders: one run at a time, and a report replaced whole or not at all."""

import errno
import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from reportgen.core.errors import DeliveryError
from reportgen.deliver.signals import uninterrupted

_LOCK = ".reportgen-lock"
_MANIFEST = ".reportgen-files"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other runs. SQLite's lock works on every system and ends with its process."""
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context(closing(sqlite3.connect(folder / _LOCK, timeout=1)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise DeliveryError(
                    f"Another run is writing to {folder}. Wait for it to end, or give this one its own --output."
                ) from None
            raise DeliveryError(f"Cannot write to {folder}: {error}. Check its permissions and free space.") from None
        except OSError as error:
            raise _unwritable(folder, error) from None
        yield


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write every file under a draft name first, and only then put the drafts in place: all of them, or none."""
    paths = [folder / name for name in files]
    try:
        for path, content in zip(paths, files.values(), strict=True):
            with _writing(path):
                _prepare(path, content)
        with uninterrupted(), ExitStack() as undo:
            for path in paths:
                with _writing(path):
                    _draft(path).replace(path)  # Windows refuses this while a viewer has the file open
                undo.callback(_restore, path)
            undo.pop_all()
    finally:
        for leftover in (*map(_draft, paths), *map(_spare, paths)):
            with suppress(OSError):
                leftover.unlink()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def _spare(path: Path) -> Path:
    return path.with_name(f".{path.name}.last")


def _prepare(path: Path, content: bytes) -> None:
    """The draft, and a spare of the file that it will replace. That is a copy, so that the file is never absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in (_draft(path), _spare(path)):
        leftover.unlink(missing_ok=True)  # of a run that was killed
    with _draft(path).open("xb") as draft:
        draft.write(content)
        if path.suffix != ".png" and path.name != _MANIFEST:  # these are many, and their loss is small
            draft.flush()
            os.fsync(draft.fileno())
    if os.path.lexists(path):
        shutil.copy2(path, _spare(path), follow_symlinks=False)


def _restore(path: Path) -> None:
    with _writing(path):
        if os.path.lexists(_spare(path)):
            _spare(path).replace(path)
        else:
            path.unlink()


def write_report(folder: Path, files: Mapping[str, bytes], suffixes: tuple[str, ...]) -> None:
    """Write a report, and clear away what would pass for part of it: a dropped model's figures, or an older PDF.

    A file goes only if an earlier run wrote it, nobody has changed it since, and it has one of these `suffixes`.
    """
    earlier = _manifest(folder)
    listed = {name: zlib.crc32(content) for name, content in files.items()}
    kept = {name: checksum for name, checksum in earlier.items() if not name.endswith(suffixes)}
    write_files(folder, {**files, _MANIFEST: json.dumps(kept | listed).encode()})
    for name in earlier.keys() - listed.keys() - kept.keys():
        with suppress(OSError):
            if zlib.crc32((folder / name).read_bytes()) == earlier[name]:
                (folder / name).unlink()


def _manifest(folder: Path) -> dict[str, int]:
    try:
        return dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> DeliveryError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        cause = f"the disk or a quota is full ({error.strerror})"
        return DeliveryError(f"Cannot write {path}: {cause}. The last report is kept; free some space and run again.")
    if isinstance(error, PermissionError) and os.path.isfile(path):
        advice = "If it is open in another program, close it and run again. The last report is kept."
        return DeliveryError(f"Cannot replace {path}: {error.strerror}. {advice}")
    return DeliveryError(f"Cannot write {path}: {error.strerror}. Check the folder, or choose another.")

"""Output folders: one run at a time, and a report replaced whole or not at all."""

import errno
import json
import os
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
    """Write every file under a draft name first, and only then put the drafts in place."""
    drafts = {}
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{path.name}.part")
            drafts[path].unlink(missing_ok=True)  # left by a run that was killed
            with drafts[path].open("xb") as draft:
                draft.write(content)
                if path.suffix != ".png" and name != _MANIFEST:  # these are many, and their loss is small
                    draft.flush()
                    os.fsync(draft.fileno())
        with uninterrupted():
            for path in list(drafts):
                drafts[path].replace(path)
                del drafts[path]
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for leftover in drafts.values():
            with suppress(OSError):
                leftover.unlink()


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


def _unwritable(path: Path, error: OSError) -> DeliveryError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        cause = f"the disk or a quota is full ({error.strerror})"
        return DeliveryError(f"Cannot write {path}: {cause}. The last report is kept; free some space and run again.")
    return DeliveryError(f"Cannot write {path}: {error.strerror}. Check the folder, or choose another.")

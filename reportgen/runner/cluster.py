"""Workers on a Dask cluster. Jobs and answers travel as bytes, so no disk is shared."""

import hashlib
import logging
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.config.settings import Style
from reportgen.core.errors import ConfigError
from reportgen.core.version import __version__
from reportgen.deliver.files import write_files
from reportgen.runner.jobs import JobError
from reportgen.runner.pool import Process

_CONNECT_SECONDS = 20
_SECONDS_WITHOUT_WORKERS = 120  # time for dead ones to be restarted

_CLIENT_LOG = logging.getLogger("distributed.client")
_here = threading.local()


def _run_on_dask_worker(job: bytes, limit: float, version: str, branding: dict[str, bytes]) -> bytes:
    """Each Dask thread keeps a process, since a thread cannot be stopped and pages are not drawn thread-safely."""
    from distributed import get_worker

    if version != __version__:
        raise JobError(f"A Dask worker has reportgen {__version__}. Install {version} on every machine.")
    folder = Path(get_worker().local_directory, f"reportgen-{threading.get_ident()}")
    folder.mkdir(exist_ok=True)
    write_files(folder, {name: content for name, content in branding.items() if not (folder / name).exists()})
    if not hasattr(_here, "process"):
        _here.process = Process(folder=folder)
    answer: bytes = _here.process.call(job, limit)
    return answer


class Cluster:
    def __init__(self, address: str) -> None:
        self._branding: dict[str, bytes] = {}
        self._deserted = False
        try:
            from distributed import Client
        except ImportError:
            raise ConfigError("--scheduler needs Dask. Install reportgen with its `dask` extra.") from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise ConfigError(f"--scheduler {address}: cannot connect ({error}). Check that it is running.") from None
        # It logs a lost connection as a traceback, which `call` tells in a sentence.
        self._hush = logging.Filter("nothing")
        _CLIENT_LOG.addFilter(self._hush)
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            self.stop()
            raise ConfigError(f"--scheduler {address}: it has no workers. Start one with `dask worker`.") from None

    def threads(self) -> int:
        """Unlike the client's own `nthreads`, this gives up on a scheduler that is silent."""
        client = self._client
        return sum(client.sync(client.scheduler.ncores, callback_timeout=_CONNECT_SECONDS).values())  # type: ignore[no-untyped-call, union-attr]

    def carry(self, style: Style) -> Style:
        """Send the logo and templates along with each job. The style that comes back names the workers' copies."""
        files = {f"logo{style.logo.suffix}": style.logo.read_bytes()} if style.logo else {}
        if style.templates:
            found = (path for path in sorted(style.templates.rglob("*")) if path.is_file())
            files |= {f"templates/{path.relative_to(style.templates).as_posix()}": path.read_bytes() for path in found}
        there = Path(hashlib.sha256(repr(files).encode()).hexdigest()[:16])
        self._branding = {f"{there}/{name}": content for name, content in files.items()}
        logo = there / f"logo{style.logo.suffix}" if style.logo else None
        return replace(style, logo=logo, templates=there / "templates" if style.templates else None)

    def call(self, job: bytes, limit: float) -> bytes:
        """The time limit is kept where the job runs, so a wait behind other people's jobs does not count."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        client, unstaffed = self._client, 0
        try:
            if not self._deserted and client.status == "running":
                future = client.submit(_run_on_dask_worker, job, limit, __version__, self._branding, pure=False)
                while not self._deserted and unstaffed < _SECONDS_WITHOUT_WORKERS:
                    with suppress(TimeoutError):
                        return bytes(future.result(timeout=_CONNECT_SECONDS))
                    unstaffed = 0 if self.threads() else unstaffed + _CONNECT_SECONDS
        except JobError:
            raise
        except KilledWorker:
            raise JobError("Every Dask worker that tried it died, most often for want of memory.") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, TimeoutError | CommClosedError | CancelledError):
                advice = f"Its scheduler and every worker need reportgen {__version__} and the same Python."
                raise JobError(f"Dask cannot run it: {str(error).rstrip('.')}. {advice}") from None
        self._deserted = True  # hundreds of groups must not each wait for it
        raise JobError("The Dask cluster gives no answer. Check its scheduler and workers.")

    def stop(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]
        _CLIENT_LOG.removeFilter(self._hush)

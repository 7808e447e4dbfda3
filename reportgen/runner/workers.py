"""Which processes a run uses, and which of them fits the models."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reportgen.config.settings import Config, Style
from reportgen.core.cores import usable_cores
from reportgen.formats.writer import Writer, writers
from reportgen.runner.jobs import pack
from reportgen.runner.pool import Pool, Process

if TYPE_CHECKING:
    from reportgen.runner.cluster import Cluster

_GROUPS_EXPECTED = 4  # until the data shows how many there are
# A worker's imports cost as much as analysing about four small models, or one with this many cells.
_MODELS_WORTH_SHARING, _CELLS_WORTH_SHARING = 9, 300_000
_CELLS_TOO_MANY_TO_COPY = 25_000_000
_BYTES_WORTH_A_CORE = 5_000_000  # a larger file is read first, as its analysis leaves time for the workers' imports


class Workers:
    """The pool draws, fits if there is much to fit, or makes groups' whole reports. The printer lays out pages."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.jobs = jobs or usable_cores()
        self.pool = Pool()
        self.printer = Pool()
        self._scheduler = scheduler
        self._cluster: Cluster | None = None

    def start(self, config: Config) -> None:
        """Before the data is read, so that the slow imports overlap."""
        if config.by:
            self.for_groups(config, _GROUPS_EXPECTED)
            return
        if (printing := _printing(config)) and not self.printer.workers:
            self.printer.add(Process(pack(_warm_up, printing, config.style)))
        if _file_size(config) < _BYTES_WORTH_A_CORE:
            self.fitters(config, cells=0)  # starts them now, as far as the models alone show the need

    def connect(self) -> None:
        if self._scheduler and not self._cluster:
            from reportgen.runner.cluster import Cluster

            self._cluster = Cluster(self._scheduler)
            self.pool.add(*[self._cluster] * self._cluster.threads())

    def for_groups(self, config: Config, groups: int) -> Pool:
        self._grow(config, min(self.jobs, groups), fitting=True)
        return self.pool

    def for_overview(self) -> Pool:
        """On this machine, so that the index can tell of a cluster that went away."""
        if self._scheduler and not self.printer.workers:
            self.printer.add(Process())
        return self.printer if self._scheduler else self.pool

    def fitters(self, config: Config, cells: int) -> Pool:
        """For a single report whose largest table has so many cells. An empty pool works in this process."""
        sharing = min(self.jobs, len(config.models))
        much = len(config.models) >= _MODELS_WORTH_SHARING or cells >= _CELLS_WORTH_SHARING
        if self._scheduler or (sharing > 1 and much and cells < _CELLS_TOO_MANY_TO_COPY):
            self._grow(config, sharing, fitting=True)
            return self.pool
        if _drawn(config):
            self._grow(config, min(max(self.jobs - 1, 1), len(config.models)), fitting=False)
        return Pool()

    def carry(self, style: Style) -> Style:
        """The style as the workers can use it."""
        return self._cluster.carry(style) if self._cluster else style

    def close(self) -> None:
        self.pool.close()
        self.printer.close()

    def _grow(self, config: Config, wanted: int, fitting: bool) -> None:
        """Add to the processes that are already warm."""
        printing = _printing(config) if config.by else []
        for _ in range(0 if self._scheduler else wanted - len(self.pool.workers)):
            self.pool.add(Process(pack(_warm_up, printing, config.style, fitting, _drawn(config))))


def _file_size(config: Config) -> int:
    path = config.data.path if config.data else None
    return path.stat().st_size if path and os.path.isfile(path) else 0


def _drawn(config: Config) -> bool:
    return any(writer.needs_pictures for writer in writers(config.output.formats))


def _printing(config: Config) -> list[Writer]:
    return [writer for writer in writers(config.output.formats) if writer.needs_printer]


def _warm_up(printing: Sequence[Writer], style: Style, fitting: bool = False, drawing: bool = False) -> None:
    """A worker's first job: the set-up that needs no data."""
    if fitting:
        import reportgen.analysis.analyse
        import reportgen.runner.report_job
    if drawing:
        import reportgen.formats.png.painting  # noqa: F401
    for writer in printing:
        writer.warm_up(style)

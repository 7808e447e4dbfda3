"""Which processes a run uses, and which of them fits the models."""

from typing import TYPE_CHECKING

from reportgen.config.settings import Config, Style
from reportgen.runner.jobs import pack
from reportgen.runner.pages import warm_up
from reportgen.runner.pool import Pool, Process, usable_cores

if TYPE_CHECKING:
    from reportgen.runner.cluster import Cluster

_GROUPS_EXPECTED = 4  # until the data shows how many there are
# A worker's imports cost as much as analysing about four small models, or one with this many cells.
_MODELS_WORTH_SHARING, _CELLS_WORTH_SHARING = 9, 300_000
_CELLS_TOO_MANY_TO_COPY = 25_000_000


class Workers:
    """The workers draw, fit if there is much to fit, or make groups' whole reports. The printer lays out one PDF."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.jobs = jobs or usable_cores()
        self.workers = Pool()
        self.printer = Pool()
        self._scheduler = scheduler
        self._cluster: Cluster | None = None

    def start(self, config: Config) -> None:
        """Before the data is read, so that the slow imports overlap."""
        if config.by:
            self.for_groups(config, _GROUPS_EXPECTED)
            return
        if "pdf" in config.output.formats and not self.printer.workers:
            self.printer.add(Process(pack(warm_up, False, False, config.style)))
        self.fitters(config, cells=0)
        if _drawn(config):
            self._hire(config, min(max(self.jobs - 1, 1), len(config.models)), fitting=False)

    def connect(self) -> None:
        if self._scheduler and not self._cluster:
            from reportgen.runner.cluster import Cluster

            self._cluster = Cluster(self._scheduler)
            self.workers.add(*[self._cluster] * self._cluster.threads())

    def for_groups(self, config: Config, groups: int) -> Pool:
        self._hire(config, min(self.jobs, groups), fitting=True)
        return self.workers

    def for_index(self) -> Pool:
        """On this machine, so that the index can tell of a cluster that went away."""
        if self._scheduler and not self.printer.workers:
            self.printer.add(Process(pack(int)))
        return self.printer if self._scheduler else self.workers

    def fitters(self, config: Config, cells: int) -> Pool:
        """For a single report whose largest table has so many cells. An empty pool works in this process."""
        sharing = min(self.jobs, len(config.models))
        much = len(config.models) >= _MODELS_WORTH_SHARING or cells >= _CELLS_WORTH_SHARING
        if self._scheduler or (sharing > 1 and much and cells < _CELLS_TOO_MANY_TO_COPY):
            self._hire(config, sharing, fitting=True)
            return self.workers
        return Pool()

    def carry(self, style: Style) -> Style:
        """The style as the workers can use it."""
        return self._cluster.carry(style) if self._cluster else style

    def close(self) -> None:
        self.workers.close()
        self.printer.close()

    def _hire(self, config: Config, wanted: int, fitting: bool) -> None:
        """Add to the processes that are already warm."""
        printing = config.style if config.by and "pdf" in config.output.formats else None
        for _ in range(0 if self._scheduler else wanted - len(self.workers.workers)):
            self.workers.add(Process(pack(warm_up, fitting, _drawn(config), printing)))


def _drawn(config: Config) -> bool:
    return not {"html", "pdf"}.isdisjoint(config.output.formats)

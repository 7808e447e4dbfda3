"""Which processes a run uses. They start before the data is read, so that the slow imports overlap."""

from typing import TYPE_CHECKING

from reportgen.batch.jobs import pack
from reportgen.batch.workers import Pool, Process, usable_cores
from reportgen.config.settings import Config, Style

if TYPE_CHECKING:
    from reportgen.batch.cluster import Cluster


# Until the data shows how many there are.
_GROUPS_EXPECTED = 4


def _warm_up(fitting: bool, drawing: bool, printing: Style | None) -> None:
    if fitting:
        import reportgen.analysis
        import reportgen.batch.report
    if drawing:
        import reportgen.figures.draw  # noqa: F401
    if printing:
        from reportgen.render.pdf import warm_up

        warm_up(printing)


class Crew:
    """The workers fit and draw, or make whole reports for groups. The printer lays out a single report's PDF."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.jobs = jobs or usable_cores()
        self.scheduler = scheduler
        self.workers = Pool()
        self.printer = Pool()
        self._cluster: Cluster | None = None

    def start(self, config: Config, groups: int = _GROUPS_EXPECTED) -> None:
        """Add what this config needs to the processes that are already warm."""
        formats = config.output.formats
        printing = config.style if "pdf" in formats else None
        drawing = "pdf" in formats or "html" in formats
        if printing and not config.by and not self.printer.workers:
            self.printer.add(Process(pack(_warm_up, False, False, printing)))
        if self.scheduler:
            from reportgen.batch.cluster import Cluster

            if not self._cluster:
                self._cluster = Cluster(self.scheduler)
                self.workers.add(*[self._cluster] * self._cluster.threads())
            return
        fitting = bool(config.by) or len(config.models) > 1
        wanted = min(self.jobs, groups if config.by else len(config.models)) if fitting or drawing else 0
        warm_up = pack(_warm_up, fitting, drawing, printing if config.by else None)
        for _ in range(wanted - len(self.workers.workers)):
            self.workers.add(Process(warm_up))

    def carry(self, style: Style) -> Style:
        """The style as the workers can use it."""
        return self._cluster.carry(style) if self._cluster else style

    def close(self) -> None:
        self.workers.close()
        self.printer.close()

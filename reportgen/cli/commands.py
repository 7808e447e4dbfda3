"""The command line. Only this module and its display print or exit."""

import argparse
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import NoReturn, get_args

from reportgen.cli.display import Log, open_display
from reportgen.config.settings import Format
from reportgen.core.errors import ConfigError, DataError, DeliveryError
from reportgen.core.version import __version__
from reportgen.core.wording import count
from reportgen.runner.jobs import explain
from reportgen.runner.outcome import DONE, FAIL_ON_MET, FAILED, UNUSABLE, Outcome
from reportgen.runner.tuning import ONE_BLAS_THREAD, tune_memory
from reportgen.runner.workers import Workers

_SIGNALLED = 128  # an exit status of this and the signal's number, as shells give
_EPILOG = """\
to begin:
  reportgen init sales.csv --formula "revenue ~ spend" > report.yaml
  reportgen run report.yaml

exit status:
  0  done
  1  a model, report or delivery failed; all the rest was produced
  2  the config or the data cannot be used; nothing was written
  3  done, and `fail_on` was met"""


class Stopped(BaseException):
    """Ctrl-C or SIGTERM, with the signal's number."""


def main() -> NoReturn:
    options = _parser().parse_args()
    for name, value in ONE_BLAS_THREAD.items():
        os.environ.setdefault(name, value)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    tune_memory()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    log = open_display(quiet=options.quiet)
    try:
        status = options.command(options, log)
    except (Exception, Stopped) as error:
        status = _report(error, log)
    log.close()
    # All is written and closed. Taking the interpreter apart would add a tenth to a small run.
    os._exit(status)


def _stop(number: int, _: FrameType | None) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
    raise Stopped(number)


def _report(error: Exception | Stopped, log: Log) -> int:
    if isinstance(error, Stopped):
        stop = signal.Signals(error.args[0])
        log.error(f"Stopped by {stop.name}. Every file that was written is whole.")
        return _SIGNALLED + stop
    log.error(explain(error))
    return UNUSABLE if isinstance(error, ConfigError | DataError) else FAILED


def _run(options: argparse.Namespace, log: Log) -> int:
    from reportgen.runner.invocation import formats_named, invoke

    formats = None if options.formats is None else formats_named(options.formats)
    several = len(options.configs) > 1
    outcomes: list[Outcome] = []
    statuses: list[int] = []
    not_run = 0
    owners: dict[Path, Path] = {}
    workers = Workers(options.jobs, options.scheduler)
    try:
        for path, name in zip(options.configs, _folder_names(options.configs), strict=True):
            log.prefix = f"{path}: " if several else ""
            output = options.output / name if options.output and several else options.output
            try:
                invocation = invoke(path, output=output, formats=formats, email=options.email, resend=options.resend)
                if (owner := owners.setdefault(invocation.folder.resolve(), path)) is not path:
                    raise ConfigError(
                        f"{owner} also writes to {invocation.folder}. Give each config its own output.dir."
                    )
                outcomes.append(outcome := Outcome(log))
                workers.start(invocation.config)
                from reportgen.runner.pipeline import run_config  # slow, so only once the workers are loading too

                run_config(invocation, workers, outcome)
                statuses.append(outcome.status)
            except Exception as error:
                statuses.append(_report(error, log))
                not_run += 1
    except Stopped as stop:
        statuses = [_report(stop, log)]
    workers.close()
    log.prefix, status = "", _overall(statuses)
    log.note(_last_line(outcomes, not_run, status))
    return status


def _folder_names(configs: Sequence[Path]) -> list[str]:
    """Each config's name, after as much of its path as tells them apart."""
    if len({path.stem for path in configs}) == len(configs):
        return [path.stem for path in configs]
    paths = [Path(os.path.abspath(path)) for path in configs]
    # A Windows drive or share counts as one more folder, so that configs on different ones have a name too.
    paths = [Path(re.sub(r"\W+", "-", path.drive).strip("-"), *path.parts[1:]) for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [str(path.parent.relative_to(shared) / path.stem) for path in paths]


def _overall(statuses: Sequence[int]) -> int:
    """Status 2 promises that nothing was written, so beside a config that ran it counts as 1."""
    if len(set(statuses)) == 1:
        return statuses[0]
    return FAILED if {FAILED, UNUSABLE} & set(statuses) else FAIL_ON_MET


def _last_line(outcomes: Sequence[Outcome], not_run: int, status: int) -> str:
    verdicts = [report.verdict for outcome in outcomes for report in outcome.reports if report.files]
    tally = ", ".join(f"{verdicts.count(v):,} {v}" for v in ("pass", "warn", "fail", "error") if v in verdicts)
    sent = sum(outcome.sent for outcome in outcomes)
    failed = not_run + sum(len(outcome.failures) for outcome in outcomes)
    ending = "Stopped" if status > _SIGNALLED else "Finished"
    return (
        f"{ending}: {count(len(verdicts), 'report')} written{f' ({tally})' if tally else ''}, "
        f"{count(sent, 'mail')} sent, {failed:,} failed. "
        f"Exit status {status}{', as fail_on was met' if status == FAIL_ON_MET else ''}."
    )


def _check(options: argparse.Namespace, log: Log) -> int:
    from reportgen.runner.invocation import invoke
    from reportgen.runner.preflight import preflight

    log.note(f"{options.config} is ready to run: {preflight(invoke(options.config, email=options.email), log)}.")
    return DONE


def _init(options: argparse.Namespace, log: Log) -> int:
    from reportgen.cli.starter import starter_config

    return _print(starter_config(options.data, options.formula, log.warning))


def _schema(*_: object) -> int:
    import json

    from reportgen.config.schema import json_schema

    return _print(json.dumps(json_schema(), indent=2) + "\n")


def _print(text: str) -> int:
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    except OSError as error:
        raise DeliveryError(f"Cannot write to standard output: {error.strerror}.") from None
    return DONE


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number of 1 or more')
    return int(text)


def _parser() -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="reportgen",
        description="Fit linear regressions, check their assumptions, and write and mail the report.",
        epilog=_EPILOG,
        formatter_class=plain,
    )
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    parser.set_defaults(quiet=False)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: object, does: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=does, description=f"{does[0].upper()}{does[1:]}.")
        sub.set_defaults(command=function)
        return sub

    run = command("run", _run, "fit, check, write and deliver")
    run.add_argument("configs", nargs="+", type=Path, metavar="CONFIG", help="a YAML config; several run in turn")
    run.add_argument("-o", "--output", type=Path, metavar="DIR", help="write here, whatever output.dir says")
    run.add_argument("--formats", metavar="LIST", help=f"any of {','.join(get_args(Format))}")
    run.add_argument("-j", "--jobs", type=_jobs, metavar="N", help="worker processes (default: one for each core)")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run the jobs on this Dask cluster")
    run.add_argument("--resend", action="store_true", help="also mail those who already have this report")
    run.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")

    check = command("check", _check, "validate a config against its data; write and send nothing")
    check.add_argument("config", type=Path, metavar="CONFIG", help="a YAML config")
    for sub in (run, check):
        sub.add_argument("--no-email", dest="email", action="store_false", help="ignore the config's email settings")

    init = command("init", _init, "print a commented config for a data file, ready to run")
    init.add_argument("data", type=Path, metavar="DATA", help="a CSV, Excel, Parquet or other table")
    init.add_argument("--formula", metavar="F", help='the model, such as "revenue ~ spend + region"')

    command("schema", _schema, "print the config's JSON Schema, for editors")
    return parser

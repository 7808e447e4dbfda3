"""What a run is asked to do: a config with the caller's overrides, at one moment. It needs no heavy import."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import get_args

from reportgen.config.load import InvalidConfig, load_config
from reportgen.config.settings import Config, Format
from reportgen.core.errors import ConfigError, did_you_mean

ConfigSource = str | os.PathLike[str] | Mapping[str, object]

_DATE = "{date}"
_DAYS_TO_RERUN = 5  # under a week, so that next Monday's run is a new one


@dataclass(frozen=True)
class Invocation:
    config: Config
    path: Path | None  # None for a mapping
    created: datetime
    resend: bool = False
    muted: bool = False  # the caller turned mail off

    @property
    def rehearsal(self) -> bool:
        """Its news reaches no recipient, so a later run must still tell it."""
        return self.muted or bool(self.config.email and self.config.email.preview)

    @property
    def folder(self) -> Path:
        return Path(str(self.config.output.dir).replace(_DATE, f"{self.created:%Y-%m-%d}"))

    @property
    def lasting_folder(self) -> Path:
        """The part of the output folder that is the same on every date."""
        wanted = self.config.output.dir
        return next(folder for folder in (wanted, *wanted.parents) if _DATE not in str(folder))

    @property
    def rerun_since(self) -> date:
        """If a run failed on this day or later, this one takes up its work."""
        return self.created.date() - timedelta(_DAYS_TO_RERUN)

    def name_within(self, folder: Path) -> str:
        """What tells this report from others that keep records in the same folder, also after both are moved."""
        if self.path is None:
            return self.config.title
        config = self.path.resolve()
        try:
            return Path(os.path.relpath(config, folder.resolve())).as_posix()
        except ValueError:  # on Windows, no path leads from one drive or share to another
            return config.as_posix()


def now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if not epoch:
        return datetime.now().astimezone().replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except (ValueError, OverflowError, OSError):
        raise ConfigError(f'SOURCE_DATE_EPOCH is "{epoch}". Set it to whole seconds since 1970, or unset it.') from None


def invoke(
    source: ConfigSource,
    *,
    output: Path | None = None,
    formats: tuple[Format, ...] | None = None,
    email: bool = True,
    resend: bool = False,
) -> Invocation:
    given = source if isinstance(source, Mapping) else Path(source)
    try:
        config = load_config(given, email=email)
    except InvalidConfig as error:
        from reportgen.analysis.inputs import with_data_problems

        raise with_data_problems(error) from None
    wanted = replace(config.output, dir=output or config.output.dir, formats=formats or config.output.formats)
    return Invocation(
        replace(config, output=wanted), given if isinstance(given, Path) else None, now(), resend, not email
    )


def formats_named(text: str) -> tuple[Format, ...]:
    names, known = [name.strip().lower() for name in text.split(",")], get_args(Format)
    for name in names:
        if name not in known:
            raise ConfigError(f'The format "{name}" is not one of {", ".join(known)}.{did_you_mean(name, known)}')
    return tuple(name for name in known if name in names)

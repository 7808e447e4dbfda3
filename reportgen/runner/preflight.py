"""`reportgen check`: all that can be known of a run without fitting, writing or sending."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from reportgen.analysis.inputs import load_inputs
from reportgen.config.settings import Email
from reportgen.core.errors import ConfigError, ModelError, did_you_mean
from reportgen.core.wording import count, listed
from reportgen.data.table import ModelInput
from reportgen.formula.rows import Selection
from reportgen.runner.groups import Groups
from reportgen.runner.invocation import Invocation
from reportgen.runner.outcome import Progress


def preflight(invocation: Invocation, progress: Progress) -> str:
    """What the run would cover, in a few words."""
    config = invocation.config
    inputs = load_inputs(config)
    note_doubts(inputs, config.by, progress)
    for key, folder in (("output.dir", invocation.folder), ("history", config.history)):
        if folder and not _writable(folder.absolute()):
            raise ConfigError(f"{config.places.of(key)}: {folder} cannot be written. Check it, or choose another.")
    facts = [count(len(inputs), "model"), count(max(len(model.table.rows) for model in inputs), "row")]
    if config.by:
        groups = Groups(inputs, config.by)
        facts.append(count(len(groups.all), "group"))
        if without := note_absences(groups, config.email, progress):
            raise ConfigError(f"email.to has no recipient for {listed(without)}. Add them, with [] for no mail.")
    return listed(facts)


def _writable(folder: Path) -> bool:
    nearest = next(place for place in (folder, *folder.parents) if os.path.exists(place))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


@np.errstate(all="ignore")
def note_doubts(inputs: Sequence[ModelInput], by: Sequence[str], progress: Progress) -> None:
    """What the reports cannot say, as it may name any group: how the data was read, and a filter's likely slips."""
    for model in inputs:
        doubts = list(model.table.source.warnings)
        if by and model.spec.where:
            selection = Selection(model.table)
            with suppress(ModelError):  # the groups' fits report it
                selection.filter(model.spec)
            doubts += selection.doubts
        for doubt in doubts:
            progress.warning(doubt)


def note_absences(groups: Groups, email: Email | None, progress: Progress) -> list[str]:
    """Tell of the rows, the cases and the recipients that get no report. Returns the groups that `email.to` lacks."""
    for sentence in groups.left_out:
        progress.warning(sentence)
    if groups.filtered_out:
        progress.note(f"No report for {count(groups.filtered_out, 'group')} that `where` rules out.")
    if not (email and isinstance(email.to, Mapping)):
        return []
    names = dict.fromkeys(group.name for group in groups.all)
    without = [name for name in names if name not in email.to]
    for name, addresses in email.to.items():
        if addresses and name not in names:
            progress.warning(f'email.to names "{name}", which is not a group today.{did_you_mean(name, without)}')
    return without

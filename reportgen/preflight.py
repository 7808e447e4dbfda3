"""`reportgen check`: all that can be known of a run without fitting, writing or sending."""

from collections.abc import Mapping

from reportgen.batch.groups import Groups
from reportgen.errors import ConfigError, did_you_mean
from reportgen.inputs import load_inputs
from reportgen.outcome import Progress
from reportgen.session import Plan
from reportgen.wording import count, listed


def preflight(plan: Plan, progress: Progress) -> str:
    """What the run would cover, in a few words."""
    config = plan.config
    inputs = load_inputs(config)
    facts = [count(len(inputs), "model"), count(max(len(model.table.rows) for model in inputs), "row")]
    if config.by:
        names = [group.name for group in Groups(inputs, config.by).all]
        facts.append(count(len(names), "group"))
        if config.email and isinstance(config.email.to, Mapping):
            _check_recipients(config.email.to, names, progress)
    return listed(facts)


def _check_recipients(to: Mapping[str, tuple[str, ...]], groups: list[str], progress: Progress) -> None:
    known = set(groups)
    without = [name for name in groups if name not in to]
    for name in to:
        if name not in known:
            progress.warning(f'email.to names "{name}", which is not a group today.{did_you_mean(name, without)}')
    if without:
        raise ConfigError(f"email.to has no recipient for {listed(without)}. Add them, with [] for no mail.")

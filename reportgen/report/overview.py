"""A batch's overview: its groups, worst first, and each main coefficient across them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from reportgen.config.settings import Style
from reportgen.core.wording import count
from reportgen.report.document import TALLY_WORDS, Passage, Row, TextTable
from reportgen.report.picture import Picture
from reportgen.results.checks import SEVERITY
from reportgen.results.digest import Digest
from reportgen.results.standings import VERDICT_WORDS, urgency

_GROUPS_IN_MAIL = 30
_NOTE_LENGTH = 240
_TALLY_WORDS = TALLY_WORDS | {"fail": "not to rely on", "error": "failed"}


@dataclass(frozen=True)
class Overview:
    title: str
    created: datetime
    style: Style
    by: Sequence[str]
    groups: Sequence[Digest]  # in the order of their values
    rows_without_group: int
    left_out: Sequence[str]  # sentences on the rows and cases that are in no report
    pictures: Mapping[str, Sequence[Picture]] = field(default_factory=dict)  # by the model's name

    @property
    def all_pictures(self) -> list[Picture]:
        return [picture for some in self.pictures.values() for picture in some]

    @cached_property
    def ranked(self) -> list[Digest]:
        """Worst first."""
        return sorted(self.groups, key=_rank, reverse=True)

    @property
    def standings(self) -> dict[str, int]:
        return dict(Counter(group.standing for group in self.ranked))

    @property
    def tally(self) -> str:
        """Such as "3 to use with care, 37 sound"."""
        return ", ".join(f"{how_many:,} {_TALLY_WORDS[standing]}" for standing, how_many in self.standings.items())


def overview_values(overview: Overview, linked: Sequence[str] = ()) -> dict[str, object]:
    """What index.html is given. Each group links to the first of the `linked` files that it has."""

    def row(group: Digest) -> Row:
        link = next((quote(f"{group.dir}/{name}") for name in linked if name in group.files), "")
        rows = max((model.rows for model in group.models), default=0)
        cells = (f"{rows:,}" if rows else "–", VERDICT_WORDS[group.standing])
        return Row(group.group or "", cells, _note(group), link, mark=group.standing)

    return {
        "title": overview.title,
        "created": overview.created,
        "verdicts": overview.standings,
        "ungrouped": " ".join(overview.left_out),
        "groups": TextTable((" / ".join(overview.by), "Rows used", "Verdict"), tuple(map(row, overview.ranked))),
        "charts": overview.pictures,
    }


def notes_for_mail(ranked: Sequence[Digest]) -> list[Passage]:
    """It names only the groups of which there is something to say."""
    noted = [
        Passage(f"{group.group} ({VERDICT_WORDS[group.standing].lower()})", note)
        for group in ranked
        if (note := _note(group)) or group.standing != "pass"
    ]
    findings = noted[:_GROUPS_IN_MAIL]
    if more := len(noted) - len(findings):
        findings.append(Passage("", f"The overview has notes on {count(more, 'more group')}."))
    if quiet := len(ranked) - len(noted):
        findings.append(Passage("Sound, with nothing to note", f"{count(quiet, 'group')}."))
    return findings


def _rank(group: Digest) -> tuple[int, int, bool]:
    return urgency(group.standing), sum(SEVERITY[model.verdict] for model in group.models), bool(_note(group))


def _note(group: Digest) -> str:
    """Why its verdict is what it is, and what changed."""
    parts = [group.error] if group.error else []
    if group.undelivered:
        parts.append("Its mail did not reach everyone.")
    for model in sorted(group.models, key=lambda model: -SEVERITY[model.verdict]):
        fault = "" if not model.reason or model.reason in model.news else f"{model.reason.rstrip('.')}. "
        if said := (fault + model.news).strip():
            parts.append(f"{model.name}: {said}" if len(group.models) > 1 else said)
    note = " ".join(parts)
    return note if len(note) <= _NOTE_LENGTH else f"{note[:_NOTE_LENGTH].rpartition(' ')[0]} …"

"""A batch's overview: its groups, worst first, and each main coefficient across them."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from urllib.parse import quote

from reportgen.core.wording import count
from reportgen.formats.json import SCHEMA, encode
from reportgen.report.charts.intervals import across_groups
from reportgen.report.document import Passage, Row, TextTable
from reportgen.report.picture import Picture
from reportgen.results.checks import SEVERITY
from reportgen.results.standings import VERDICT_WORDS
from reportgen.runner.groups import Groups
from reportgen.runner.jobs import JobError
from reportgen.runner.model_job import ReportOptions
from reportgen.runner.outcome import Digest
from reportgen.runner.pages import draw
from reportgen.runner.pool import Pool

_CHARTS = 12  # in all, though each model gets at least one
_GROUPS_IN_MAIL = 30
_NOTE_LENGTH = 240
_SECONDS_FOR_A_JOB = 900  # reached only if its worker hangs
_COUNTED = {
    "pass": "sound",
    "thin": "sound on few rows",
    "unchecked": "not checked",
    "warn": "to use with care",
    "fail": "not to rely on",
    "error": "failed",
}


@dataclass
class Overview:
    digest: Digest
    tally: str  # "3 to use with care, 37 sound"
    findings: list[Passage]  # for the mail
    files: dict[str, bytes] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


def make_index(brief: ReportOptions, groups: Groups, reports: Sequence[Digest], pool: Pool) -> Overview:
    ranked = sorted(reports, key=_urgency, reverse=True)
    verdicts = Counter(report.standing for report in ranked)
    tally = ", ".join(f"{how_many:,} {_COUNTED[verdict]}" for verdict, how_many in verdicts.items())
    overview = Overview(Digest.of(brief.title, ranked[0].verdict, reports), tally, _findings(ranked))

    entries = [{key: getattr(g, key) for key in ("group", "dir", "verdict", "error", "files")} for g in reports]
    head = {"schema": SCHEMA, "title": brief.title, "verdict": ranked[0].verdict, "by": groups.by}
    overview.files["results.json"] = encode(head | {"groups": entries, "rows_without_group": groups.rows_without_group})
    try:
        pictures = _pictures(reports, brief, pool) if brief.drawn else {}
        values = {"verdicts": dict(verdicts), "ungrouped": " ".join(groups.left_out)}
        kinds = ("html", "pdf") if "pdf" in brief.formats else ("html",)
        made = [
            pool.submit(_page, kind, brief, pictures, _table(ranked, groups.by, kind), values, limit=_SECONDS_FOR_A_JOB)
            for kind in kinds
        ]
        for kind, page in zip(kinds, made, strict=True):
            overview.files[f"index.{kind}"] = page.result()
    except JobError as error:
        overview.failures.append(f"The index was not made: {error}")
    return overview


def _urgency(group: Digest) -> tuple[int, int, bool]:
    models = group.models
    return [*VERDICT_WORDS].index(group.standing), sum(SEVERITY[m.verdict] for m in models), bool(_note(group))


def _findings(ranked: Sequence[Digest]) -> list[Passage]:
    """A mail names only the groups of which there is something to say."""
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


def _page(
    kind: str, brief: ReportOptions, charts: dict[str, list[Picture]], groups: TextTable, values: dict[str, object]
) -> bytes:
    from reportgen.formats.html import render_page
    from reportgen.formats.pdf import lay_out

    pictures = [picture for some in charts.values() for picture in some]
    values = values | {"title": brief.title, "created": brief.created, "groups": groups, "charts": charts}
    if kind == "pdf":
        return lay_out("index.html", brief.style, pictures, **values).write([one.png for one in pictures]).data
    return render_page("index.html", brief.style, pictures, **values).encode()


def _table(ranked: Sequence[Digest], by: Sequence[str], kind: str) -> TextTable:
    """The PDF travels by mail, away from the groups' folders, so only the HTML links to them."""

    def row(group: Digest) -> Row:
        files = [name for name in ("report.html", "report.pdf", "results.json") if name in group.files]
        link = quote(f"{group.dir}/{files[0]}") if files and kind == "html" else ""
        rows = max((model.rows for model in group.models), default=0)
        cells = (f"{rows:,}" if rows else "–", VERDICT_WORDS[group.standing])
        return Row(group.group or "", cells, _note(group), link, mark=group.standing)

    return TextTable((" / ".join(by), "Rows used", "Verdict"), tuple(map(row, ranked)))


def _note(group: Digest) -> str:
    """Why its verdict is what it is, and what changed."""
    parts = [group.error] if group.error else ["Its mail did not reach everyone."] * group.undelivered
    for model in sorted(group.models, key=lambda model: -SEVERITY[model.verdict]):
        fault = "" if not model.brief or model.brief in model.news else f"{model.brief.rstrip('.')}. "
        if said := (fault + model.news).strip():
            parts.append(f"{model.name}: {said}" if len(group.models) > 1 else said)
    note = " ".join(parts)
    return note if len(note) <= _NOTE_LENGTH else f"{note[:_NOTE_LENGTH].rpartition(' ')[0]} …"


def _pictures(groups: Sequence[Digest], brief: ReportOptions, pool: Pool) -> dict[str, list[Picture]]:
    """For each model, the coefficients that most groups have, in the formula's order."""
    models = list(dict.fromkeys(model.name for group in groups for model in group.models))
    drawings: dict[str, list[Future[Picture]]] = {}
    for position, name in enumerate(models):
        found = {group.group or "": model for group in groups for model in group.models if model.name == name}
        terms = Counter(term for model in found.values() for term in model.coefficients)
        doubtful = [model.verdict == "fail" for model in found.values()]
        for rank, (term, _) in enumerate(terms.most_common(max(_CHARTS // len(models), 1))):
            intervals = (model.coefficients.get(term, (math.nan,) * 3) for model in found.values())
            estimate, low, high = zip(*intervals, strict=True)
            chart = across_groups(term, list(found), estimate, low, high, f"across-{position}-{rank}", doubtful)
            drawings.setdefault(name, []).append(pool.submit(draw, chart, brief.style.color, limit=_SECONDS_FOR_A_JOB))
    return {name: [drawing.result() for drawing in some] for name, some in drawings.items()}

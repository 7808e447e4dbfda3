"""Estimates with their ranges, one above another: an answer's alternatives, the effects, and the groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import capitalized, count
from reportgen.report import amounts
from reportgen.report.charts.chart import HALF, LARGE, MOST_LISTED, Axis, Chart, Label, Plot, list_size, size_for
from reportgen.report.charts.marks import DARK, Band, Line, Mark, Pen, Points, floats, whiskers
from reportgen.report.charts.view import View
from reportgen.report.labels import change_label, labelled
from reportgen.report.overview import Overview, Question
from reportgen.results.answers import Alternative, Answer
from reportgen.results.figures import Figure
from reportgen.results.groups import GroupEffects
from reportgen.results.history import Trend

FEWEST_EFFECTS, MOST_EFFECTS = 10, 16  # fewer are taken in at a glance from their table
_MOST_HOLDING, _MOST_WAYS = 3, 20
_MOST_GROUPS, _MOST_GROUP_PLOTS = 300, 4
_MOST_RUNS = 260  # five years of weeks
_EPOCH = datetime(1970, 1, 1)
_SHORT_NAME = 20  # characters
# A remedy's keys in a word or two. An empty one is told by its value.
_CHANGES = {"formula": "new formula", "family": "", "method": "", "weights": "weights", "omit": "fewer rows"}
_CHANGES |= dict.fromkeys(("errors", "cluster"), "robust errors")
_VAST = 4  # times the usual width


def _ranges(name: str, x: Axis, at: Floats, label: str, figures: Floats, rings: Mask | None = None) -> Plot:
    """`figures` holds estimates, lower limits and upper limits. A ring is not to be relied on."""
    estimate, low, high = figures
    rings, crowded = np.zeros(len(at), bool) if rings is None else rings, len(at) > MOST_LISTED
    limits, pen = _without_vast_ranges(estimate, low, high), Pen(weight=0.5 if crowded else 1.1)
    marks: list[Mark] = []
    if limits:
        for cut, end, symbol in ((low < limits[0], limits[0], "left"), (high > limits[1], limits[1], "right")):
            marks.append(Points(at[cut], np.full(cut.sum(), end), replace(pen, symbol=symbol)))  # type: ignore[arg-type]
        low, high, name = low.clip(limits[0]), high.clip(max=limits[1]), f"{name}; an arrow means it runs on"
    marks += [
        whiskers(at, low, high, Pen(weight=0.5, opacity=0.4) if crowded else Pen()),
        Points(at[rings], estimate[rings], replace(pen, symbol="ring", weight=1.2 * pen.weight)),
        Points(at[~rings], estimate[~rings], pen),
    ]
    return Plot(name, x, Axis(label), tuple(marks), baseline=0, sideways=True)


def _listed(name: str, names: Sequence[str], label: str, figures: Sequence[Figure], rings: Mask | None = None) -> Plot:
    values = np.array([each[:3] for each in figures], float).T
    plot = _ranges(name, Axis("", "levels", tuple(names)), np.arange(len(names), dtype=float), label, values, rings)
    return replace(plot, notes=tuple(amounts.cells(each)[0] for each in figures))


def _usual(widths: Floats) -> float:
    known = widths[np.isfinite(widths)]
    return float(np.median(known)) if known.size else 0


def _without_vast_ranges(estimate: Floats, low: Floats, high: Floats) -> tuple[float, float] | None:
    """Limits that cut a range short if it would flatten all the others."""
    margin = max(_usual(high - low), float(np.ptp(np.append(estimate, 0))) / 2)
    least, most = min(estimate.min(), 0) - margin, max(estimate.max(), 0) + margin
    cut = (high - low > _VAST * margin) & ((low < least) | (high > most))
    return (least, most) if margin and cut.any() else None


def _axis_label(subject: str, unit: str) -> str:
    return f"Effect on {subject}{f' ({unit})' if unit else ''}"


def holds_charts(view: View, asked: Sequence[Answer]) -> Iterator[Chart]:
    """Each headline's answer under every alternative."""
    for place, answer in enumerate(asked[:_MOST_HOLDING], start=1):
        ways = [each for each in answer.alternatives if np.isfinite(each.estimate)][:_MOST_WAYS]
        if len(ways) < 2 or view.analysis.exact:
            continue
        figures = [view.outcome.figure(each, relative=answer.relative) for each in ways]
        names = [_way_name(each) for each in ways]
        rings = np.array([not each.counted for each in ways])
        label = _axis_label(view.outcome.words, figures[0].unit)
        plot = _listed("Each way of fitting it, with its 95% range", names, label, figures, rings)
        leads = np.flatnonzero([each.leads for each in ways])
        plot = replace(
            plot,
            marks=(
                *plot.marks,
                Points(leads * 1.0, floats(*(figures[at].estimate for at in leads)), replace(DARK, weight=1.4)),
            ),
        )
        caption = "An effect is clear if its range leaves out zero."
        if rings.any():
            caption += " A ring does not count as a check: its fit has a fault, or asks another question."
        yield Chart(
            f"holds-{place}", "holds", change_label(answer, view.names), plot, list_size(names), caption, caption
        )


def _way_name(way: Alternative) -> str:
    """A remedy is explained only on a later page, so it says here what it changes."""
    name = way.description if way.model else "As first fitted"
    if way.leads:
        return f"{name} (the answer)" if len(name) < _SHORT_NAME else "The answer"
    changes = [_CHANGES.get(key) or str(value).replace("_", " ") for key, value in way.model.items() if key in _CHANGES]
    return f"{name}: {', '.join(dict.fromkeys(changes))}" if changes and name.startswith("Remedy") else name


def forest(view: View) -> Iterator[Chart]:
    """The table of effects as a picture, in the same units."""
    analysis = view.analysis
    averages = [each for each in (*analysis.answers, *analysis.controls) if each.average and each.low < each.high]
    if len(averages) < FEWEST_EFFECTS:
        return
    shown = averages[:MOST_EFFECTS]
    names, figures = [change_label(each, view.names) for each in shown], [view.outcome.of(each) for each in shown]
    name = (
        "Each with its 95% range"
        if shown == averages
        else f"The first {len(shown)} of {len(averages):,}, each with its 95% range"
    )
    plot = _listed(name, names, _axis_label(view.outcome.words, figures[0].unit), figures)
    caption = "Each effect is for its own step, so a longer way from zero need not mean a more important factor."
    yield Chart("forest", "forest", f"Effects on {view.outcome.words}", plot, list_size(names), caption, caption)


def group_charts(view: View, shown: Sequence[Chart]) -> Iterator[Chart]:
    """Less any that a cause has `shown`."""
    found = [of_groups(view, each, f"groups-{at}") for at, each in enumerate(view.group_effects[:_MOST_GROUP_PLOTS], 1)]
    found = [chart for chart in found if all(chart.title != other.title for other in shown)]
    for chart in found:
        yield replace(chart, size=chart.size._replace(width=HALF.width)) if found[1:] else chart


def of_groups(view: View, effects: GroupEffects, key: str) -> Chart:
    columns, figures = [*view.names.columns], np.array([effects.estimate, effects.low, effects.high])
    group, term = (labelled(text, columns, view.names) for text in (effects.group, effects.term))
    what = "level" if effects.term == "Intercept" else f"slope along {term}"
    name = "With 95% ranges" if effects.random else "Fixed effects, which have no ranges"
    label = view.on_linear_scale(f"Difference from the average {what}", unit=effects.term == "Intercept")
    title = f"The {what} of each {group if ':' in group else view.names.prose(effects.group)}"
    if effects.total <= MOST_LISTED // 2:
        order = np.arange(effects.total)[::-1]
        if not effects.random and all(level.isdecimal() for level in effects.levels):  # such as years
            order = np.argsort([float(level) for level in effects.levels])
        levels = Axis("", "levels", tuple(effects.levels[at] for at in order))
        plot = _ranges(name, levels, np.arange(effects.total, dtype=float), label, figures[:, order])
        return Chart(key, "group effects", title, plot, list_size(effects.levels))
    return Chart(
        key,
        "group effects",
        title,
        _ranked(name, effects.levels, effects.ranks + 1, effects.total, label, figures),
        LARGE,
    )


def _ranked(
    name: str, names: Sequence[str], ranks: Floats, total: int, label: str, figures: Floats, rings: Mask | None = None
) -> Plot:
    """Of too many to list, from the lowest up. The extremes are named."""
    some = f" ({len(ranks)} of {total:,} drawn)" if len(ranks) < total else ""
    plot = _ranges(name, Axis(f"Rank{some}", "count"), ranks, label, figures, rings)
    return replace(plot, labels=tuple(Label(ranks[end], figures[0, end], names[end]) for end in (-1, 0, -2, 1)))


def overview_charts(overview: Overview) -> list[Chart]:
    return [
        across_groups(overview, each)
        for each in overview.questions
        if sum(np.isfinite([f.estimate for f in each.figures.values()])) > 1
    ]


def across_groups(overview: Overview, question: Question) -> Chart:
    """One effect in every group that has it, the highest at the top."""
    known = {group: figure for group, figure in question.figures.items() if np.isfinite(figure.estimate)}
    ranked = sorted(known, key=lambda group: known[group].estimate)
    ranks = np.unique(np.linspace(0, len(ranked) - 1, _MOST_GROUPS).round().astype(int))
    names, figures = [overview.called(ranked[at]) for at in ranks], [known[ranked[at]] for at in ranks]
    rings = np.array([each.ruling in ("fail", "unanswerable") for each in figures])
    name, label = "Each group, with its 95% range", _axis_label(question.subject, figures[0].unit)
    caption = "A ring is not to be relied on. " if rings.any() else ""
    if lacking := len(overview.groups) - len(known):
        caption += f"There is no figure for {count(lacking, 'group')}."
    if len(ranked) <= MOST_LISTED:
        plot, size = replace(_listed(name, names[::-1], label, figures[::-1], rings[::-1]), notes=()), list_size(names)
    else:
        plot, size = (
            _ranked(name, names, ranks + 1.0, len(ranked), label, np.array([each[:3] for each in figures]).T, rings),
            LARGE,
        )
    return Chart(question.key, "across", question.change, plot, size, caption.strip(), caption.strip())


def trend_charts(trends: Sequence[Trend], view: View) -> Iterator[Chart]:
    """With a focus the history follows the answers, and else the coefficients as first fitted."""
    trends = [trend for trend in trends if np.isfinite(trend.estimate).sum() > 1]
    focused = bool(view.spec.focus)
    for place, trend in enumerate(trends, 1):
        times = 100 if focused and view.outcome.chance else 1
        estimate, low, high = (
            times * floats(*values[-_MOST_RUNS:]) for values in (trend.estimate, trend.low, trend.high)
        )
        days = [(date.replace(tzinfo=None) - _EPOCH) / timedelta(days=1) for date in trend.dates[-_MOST_RUNS:]]
        at, x = floats(*days), Axis("Date of the run", "date")
        if np.diff(at).min() <= 0:  # runs that share a date would hide one another
            at, x = np.arange(1.0, len(at) + 1), Axis("Run", "count")
        marks = Band(at, low, high), Line(at, estimate), Points(at, estimate, Pen(weight=1 if len(at) < 30 else 0.4))
        plot = Plot(
            f"Over {count(len(at), 'run')}, with its 95% range", x, Axis("Effect" if focused else "Coefficient"), marks
        )
        title = (
            capitalized(trend.term)
            if focused
            else f"The coefficient of {view.names.prose(trend.term)}, as first fitted"
        )
        yield Chart(f"trend-{place}", "trend", title, plot, size_for(len(trends)))

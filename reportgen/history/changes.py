"""What counts as a change between two runs. Fresh rows from the same process should seldom raise one."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.main_coefficients import answer_intervals
from reportgen.config.names import Names
from reportgen.core.wording import count, decimals_for, fixed, listed, number
from reportgen.data.table import Column
from reportgen.history.store import Intervals
from reportgen.results.backtest import Backtest, Pair
from reportgen.results.checks import Verdict
from reportgen.results.history import Change
from reportgen.results.model import Analysis, ModelResult
from reportgen.results.snapshot import Snapshot, same_formula
from reportgen.results.standings import VERDICT_WORDS

# The chance of a false alarm about any coefficient; and about the scatter, any range, or any level.
COEFFICIENT_ALARM, OTHER_ALARM = 0.005, 0.002
# The typical error matters once it grows or shrinks by this factor.
SCATTER_RATIO = 1.25
# A change in the row count matters from this share, and this many rows.
ROWS_SHARE, ROWS_LEAST = 0.1, 3
# An end of a range matters once it moves by this share of the range.
RANGE_SHARE = 0.1
ROUNDING = 1e-9
_MOST_LISTED = 5
_PUBLIC_KINDS = {"level": "coefficient", "settings": "model"}  # results.json does not tell these apart


class News(NamedTuple):
    kind: str
    summary: str
    about: str = ""  # a coefficient or a predictor

    @property
    def subject(self) -> str:
        """As in `Snapshot.subjects`."""
        return f"{self.kind} {self.about}" if self.about else self.kind

    def after(self, opening: str) -> "News":
        return self._replace(summary=opening + self.summary[0].lower() + self.summary[1:])


def abridged(found: Sequence[News]) -> tuple[Change, ...]:
    """Only a few of the coefficients, and a few of the predictors, get a sentence each."""
    terms = [news for news in found if news.kind == "coefficient"][_MOST_LISTED:]
    predictors = [news for news in found if news.kind in ("range", "levels")][_MOST_LISTED:]
    cut = {*terms, *predictors}
    told = [Change(_PUBLIC_KINDS.get(news.kind, news.kind), news.summary) for news in found if news not in cut]
    if predictors:
        told.append(Change("range", f"The predictors show {count(len(predictors), 'more change')}."))
    if rest := [news.about for news in terms]:
        told.append(Change("coefficient", f"{count(len(rest), 'more coefficient')} moved: {listed(rest)}."))
    return tuple(told)


def of_verdict(last: Verdict, result: ModelResult) -> list[News]:
    if last == result.verdict:
        return []
    summary = f"The verdict went from “{VERDICT_WORDS[last]}” to “{VERDICT_WORDS[result.verdict]}”."
    if result.analysis and result.analysis.causes:
        summary += f" {result.analysis.checks[result.analysis.causes[0]].headline.rstrip('.')}."
    return [News("verdict", summary)]


def of_settings(last: Snapshot, today: Snapshot) -> list[News]:
    if not same_formula(last.formula, today.formula):
        return [News("model", f"The formula was {last.formula}.")]
    keys = [key for key in last.settings | today.settings if last.settings.get(key) != today.settings.get(key)]
    return [News("settings", f"The model’s settings changed: {listed(keys)}.")] if keys else []


def of_rows(last: Snapshot, today: Snapshot) -> list[News]:
    if abs(today.rows - last.rows) < max(ROWS_SHARE * last.rows, ROWS_LEAST):
        return []
    way = "rose" if today.rows > last.rows else "fell"
    return [News("rows", f"The rows used {way} from {last.rows:,} to {today.rows:,}.")]


def of_scatter(last: Snapshot, test: Backtest, analysis: Analysis, names: Names) -> list[News]:
    shift = abs(math.log(max(test.error, test.rounding) / max(last.error, test.rounding)))
    chance = -special.stdtrit(min(last.df, test.df), OTHER_ALARM / 2) * math.hypot(last.error_noise, test.error_noise)
    if shift < max(chance, math.log(SCATTER_RATIO)):
        return []
    was, now = (size_of(value, test, analysis, names) for value in (last.error, test.error))
    way = "rose" if test.error > last.error else "fell"
    return [News("scatter", f"The model’s typical error {way} from {was} to {now}.")]


def size_of(difference: float, test: Backtest, analysis: Analysis, names: Names) -> str:
    """Of a difference on the formula's scale. For a logarithm, that is a percentage."""
    if test.log_of_base:
        return f"{number(abs(100 * np.expm1(test.log_of_base * difference)))}%"
    if analysis.family.response == "chance":
        return f"{number(abs(100 * difference))} percentage points"
    text, size = analysis.response, number(abs(difference))
    return names.amount(text.strip("`"), size) if text.strip("`") == analysis.response_variable else f"{size} in {text}"


def of_coefficients(last: Snapshot, test: Backtest, analysis: Analysis, names: Names) -> list[News]:
    """Welch's test on each, with Bonferroni's correction. It errs towards silence if the two runs share rows."""
    limit = -special.stdtrit(min(last.df, test.df), COEFFICIENT_ALARM / 2 / (len(test.coefficients) + 1))
    moved = {term: pair for term, pair in test.coefficients.items() if _shift(pair) > limit}
    found = []
    for term in sorted(moved, key=lambda term: -_shift(moved[term])):
        went = _went(moved[term].was.value, moved[term].now.value)
        found.append(News("coefficient", f"The coefficient of {names.prose(term)} {went}, more than its noise.", term))
    # The intercept is the level where every predictor is zero, which is often far from the data and too noisy to tell.
    if test.level and _shift(test.level) > limit:
        response = analysis.response_variable or analysis.response
        subject, (was, now) = names.prose(response), test.level_undone
        went = _went(was, now, partial(names.amount, response))
        if analysis.family.response == "chance":
            subject, went = f"the chance of {subject}", _went(100 * was, 100 * now, "{}%".format)
        found.append(News("level", f"With the predictors at their earlier averages, {subject} {went}."))
    return found


def of_answers(last: Intervals, result: ModelResult) -> list[News]:
    """From the ranges that the two reports gave. An answer whose step has changed has another label, and is skipped."""
    assert result.analysis
    today, found = answer_intervals(result.analysis), []
    limit = -special.ndtri(COEFFICIENT_ALARM / 2 / max(len(today), 1))
    for label in (label for label in today if label in last):
        (was, *old), (now, *new) = np.array([last[label], today[label]], dtype=float)
        noise = math.hypot(*(np.ptp(ends) / 2 / special.ndtri(0.975) for ends in (old, new)))
        clear = [bool(low > 0 or high < 0) for low, high in (old, new)]
        if abs(now - was) > max(limit * noise, ROUNDING * abs(was)):
            found.append(News("answer", f"The effect of {label} {_went(was, now)}, more than its noise.", label))
        elif clear[0] != clear[1] and not abs(now - was) < noise / 2:
            told = "is now clear" if clear[1] else "is no longer clear"
            found.append(News("answer", f"The effect of {label} {told}.", label))
    return found


def about_focus(found: Sequence[News], answers: Sequence[News], focus: Collection[str]) -> list[News]:
    """With a question, what happens among the controls is no news. Lost rows or a new verdict still are."""
    idle = {"scatter", "level", *(["coefficient"] if answers else [])}
    kept = [news for news in found if news.kind not in idle]
    return [*answers, *(news for news in kept if news.kind not in ("range", "levels") or news.about in focus)]


def of_predictors(last: Snapshot, today: Snapshot, columns: Mapping[str, Column], names: Names) -> list[News]:
    found = []
    shared = [name for name in today.deciles if name in last.deciles]
    for name in shared:
        was, now = last.deciles[name], today.deciles[name]
        if now[-1] > was[-1] and (name == today.settings.get("order") or columns[name].kind == "date"):
            continue  # time moves on at every run
        chance = min(_chance_beyond(now, today.rows, was, last.rows), _chance_beyond(was, last.rows, now, today.rows))
        if chance < OTHER_ALARM / 4 / len(shared):  # either end, in either direction
            ends = replace(columns[name], values=np.array([now[0], now[-1], was[0], was[-1]]))
            shown = [
                ends.text(k) if ends.kind == "date" else names.amount(name, number(ends.values[k])) for k in range(4)
            ]
            summary = "The range of {} is now {} to {}; it was {} to {}.".format(names.prose(name), *shown)
            found.append(News("range", summary, name))
    for name in (name for name in today.levels if name in last.levels):
        for words, one, other in (("now include", today, last), ("no longer include", last, today)):
            # A rare level comes and goes by chance.
            alarm = OTHER_ALARM / 2 / sum(map(len, one.levels.values()))
            only = {level: rows for level, rows in one.levels[name].items() if level not in other.levels[name]}
            if levels := [level for level, rows in only.items() if _chance_in_one(rows, one.rows, other.rows) < alarm]:
                summary = f"The values of {names.prose(name)} {words} {listed(sorted(levels))}."
                found.append(News("levels", summary, name))
    return found


def _shift(pair: Pair) -> float:
    """In standard errors of the difference; 0 where there are none."""
    if pair.was.se is None or pair.now.se is None:
        return 0
    return abs(pair.now.value - pair.was.value) / max(math.hypot(pair.was.se, pair.now.se), pair.rounding)


def _went(last: float, today: float, with_unit: Callable[[str], str] = str) -> str:
    decimals = max(decimals_for(today - last), decimals_for(min(abs(last), abs(today)) + abs(today - last) / 100))
    was, now = (with_unit(fixed(value, decimals)) for value in (last, today))
    return f"{'rose' if today > last else 'fell'} from {was} to {now}"


def _chance_beyond(deciles: Sequence[float], rows: int, other: Sequence[float], other_rows: int) -> float:
    """If both samples had one distribution, the chance that so many of one's rows lie past an end of the other."""
    margin = RANGE_SHARE * (max(deciles[-1], other[-1]) - min(deciles[0], other[0]))
    above = sum(value > other[-1] for value in deciles) if deciles[-1] > other[-1] + margin else 0
    below = sum(value < other[0] for value in deciles) if deciles[0] < other[0] - margin else 0
    return _chance_in_one(max(max(above, below) - 1, 0) * rows // 10, rows, other_rows)  # at least this many


def _chance_in_one(some: int, rows: int, other_rows: int) -> float:
    """That these rows would all be in the first sample, if the two samples' rows were dealt at random."""
    total = rows + other_rows
    ways = math.lgamma(rows + 1) - math.lgamma(rows - some + 1)
    return math.exp(ways - math.lgamma(total + 1) + math.lgamma(total - some + 1))

"""Does the response follow a cycle in time that the formula lacks?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.core.arrays import Floats, Ints
from reportgen.core.wording import listed
from reportgen.diagnosis.evidence import MATERIAL_DEPARTURE, Evidence
from reportgen.diagnosis.fault import AddedColumns, Fault, FaultSet, every
from reportgen.diagnosis.finding import Finding, Needs, graded
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, critical_gain
from reportgen.diagnosis.step import Step
from reportgen.diagnosis.working import Working
from reportgen.formula.calendar import clock_of
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.parser import parse_expression
from reportgen.formula.syntax import quote
from reportgen.models.fit import Fit
from reportgen.results.checks import Check

SEASON_LEVEL = 0.003  # shared among the cycles tried
SEASON_DEPARTURE = 0.2  # as for a curve
CYCLES = (4, 5, 6, 7, 12, 24, 52)  # quarters, working and full weeks, months, hours, and weeks of the year
FEWEST_CYCLES = 2.5
DAYS_IN_YEAR = 365.25


@dataclass(frozen=True)
class Season(AddedColumns):
    term: str  # as a formula would have it
    words: str

    @property
    def checks(self) -> tuple[str, ...]:
        return ("independence",)

    def columns(self, working: Working) -> Floats:
        codes = working.memory.once(self.term, lambda: _levels(self.term, working))
        return np.asarray((codes[:, None] == np.unique(codes)[1:]).astype(float))


class MissingSeason(FaultKind):
    def applies_to(self, fit: Fit) -> bool:
        return fit.sample.order is not None

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        refit, seasons = scorer.refit(fault_set), scorer.memory.once(Season, lambda: _seasons(scorer.working))
        gains = {season: refit.gain_from(season) for season in seasons if season not in fault_set}
        surpluses = {season: gain.deviance - 0.7 * _price(refit, gain.columns) for season, gain in gains.items()}
        return [
            fault_set | {season}
            for season in sorted(surpluses, key=surpluses.__getitem__)[-2:]
            if surpluses[season] > 0
        ]

    def price(self, refit: Refit) -> float:
        return sum(_price(refit, len(refit.layout.to_added[season])) for season in every(refit.fault_set, Season))

    def matters(self, refit: Refit, fault: Fault) -> bool:
        return not isinstance(fault, Season) or refit.departure([fault]) >= SEASON_DEPARTURE

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        if not (seasons := every(evidence.fault_set, Season)):
            return
        faults, what = frozenset(seasons), listed([season.words for season in seasons])
        before = evidence.lacking(faults)
        gap = evidence.typical_gap(before.expected, evidence.refit.expected)
        material = evidence.refit.departure(seasons) >= MATERIAL_DEPARTURE and evidence.visible(before)
        check = Check(
            graded(material),
            "The model misses a season",
            f"{evidence.subject} follows {what}, which the model leaves out. "
            f"That puts a typical row out by about {gap}.",
            "Its predictions are too high in some seasons and too low in others.",
            "serial",
            (evidence.spec.order or "",),
        )
        yield Finding("independence", check, faults, partial(self.needs, evidence, faults, faults))

    def needs(self, evidence: Evidence, searched: FaultSet, faults: FaultSet) -> Needs:
        return [
            [Step("season", f"allow for {each.words}", added=(each.term,), intricacy=0.5)]
            for each in every(faults, Season)
        ]


def _price(refit: Refit, columns: int) -> float:
    return critical_gain(columns, refit.own_df, SEASON_LEVEL / len(CYCLES))


def _levels(term: str, working: Working) -> Ints:
    order, name = working.sample.order, working.sample.spec.order
    assert order is not None and name is not None
    return working.take(Evaluator({name: order}, len(order.values)).column(parse_expression(term)).values).astype(int)


def _seasons(working: Working) -> list[Season]:
    order, time = working.sample.order, quote(working.sample.spec.order or "")
    assert order is not None
    (start, step), span = clock_of(order.values), float(np.ptp(order.values))
    if order.kind == "date" and step > 0.9:
        years = span >= 2 * DAYS_IN_YEAR - 1.5 * step
        parts = {"weekday": step < 2 and span > 20, "month": years and step < 40, "quarter": years and 40 < step < 100}
        words = {
            "weekday": "the day of the week",
            "month": "the month of the year",
            "quarter": "the quarter of the year",
        }
        return [Season(f"{part}({time})", words[part]) for part, fits in parts.items() if fits]
    if order.kind == "number" and 1000 < start < 2200 and step > 0.9 and not start % 1:  # whole years
        return []
    lengths = [length for length in CYCLES if FEWEST_CYCLES * length <= min(span / step + 1, working.n)]
    return [Season(f"season({time}, {length})", f"a cycle of {length} steps") for length in lengths]

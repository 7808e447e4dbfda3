"""The values that a predictor takes: a typical one, a range to draw, and steps of a natural size, in words."""

import math
import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import decimals_for, is_plural, long_date, number, singular
from reportgen.data.table import Column, Kind
from reportgen.effects.sentences import difference
from reportgen.formula.sample import Sample

QUANTILE_ROWS = 5_000
GRID_POINTS = 50
MOST_LEVELS = 60  # that one effect shows
MOST_CURVES = 4
_PERIODS = {"year": 365.25, "month": 365.25 / 12, "week": 7.0, "day": 1.0, "hour": 1 / 24, "minute": 1 / 1440}


@dataclass(frozen=True)
class Move:
    start: float
    end: float
    change: str
    kind: Literal["fixed", "shift", "ratio"] = "fixed"  # what stays the same when it is taken from another start
    size: float = math.nan  # of a shift, or the ratio

    def around(self, values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
        """Where it starts and ends for each row: about the row's own value or, near an edge of the data, inwards."""
        if self.kind == "shift":
            size = min(self.size, high - low)
            start = values - size / 2
            edges = np.flatnonzero((start < low) | (start + size > high))
            start[edges] = np.clip(values[edges] - size * (start[edges] >= low), low, high - size)
            return start, start + size
        if self.kind == "ratio":
            start = np.maximum(np.minimum(values / self.size**0.5, high / self.size), low)
            return start, start * self.size
        return np.full(len(values), self.start), np.full(len(values), self.end)


def usual_step(kind: Kind, values: Floats) -> float:
    """The power of ten, or the period, that is nearest below the usual spread."""
    room = 1.5 * float(np.clip(values, *np.quantile(values, [0.01, 0.99])).std() or values.std())
    if kind == "date":
        return next((days for days in _PERIODS.values() if days <= room), _PERIODS["minute"])
    return float(10.0 ** math.floor(math.log10(room if (values % 1).any() else max(room, 1))))


def usual_ratio(values: Floats) -> float:
    low, high = np.quantile(values, [0.1, 0.9])
    spread = high / low if high > low else values.max() / values.min()
    return 2 if spread >= 8 else 1.1 if spread >= 1.3 else 1.01


def _so_many(digits: str, things: str) -> str:
    """As it follows "each extra": "10 years", but "year"."""
    return singular(things) if digits == "1" else f"{digits} {things}"


@dataclass(frozen=True)
class Axis:
    """One column of a sample. A factor's values are positions in its levels."""

    sample: Sample
    name: str
    names: Names
    condition: bool = False  # an expression that is true or false

    @property
    def column(self) -> Column:
        return self.sample.variables[self.name]

    @property
    def label(self) -> str:
        return f"the condition “{self.name}”" if self.condition else self.names.prose(self.name)

    @cached_property
    def ends(self) -> tuple[float, float]:
        return float(self.column.values.min()), float(self.column.values.max())

    @cached_property
    def _sorted(self) -> Floats:
        """All the values, or a seeded draw of them with both ends."""
        values = self.column.values
        if len(values) > QUANTILE_ROWS:
            values = np.append(values[np.random.default_rng(0).integers(len(values), size=QUANTILE_ROWS)], self.ends)
        return np.sort(values).astype(float)

    @cached_property
    def _as_factor(self) -> bool:
        factors = (factor for term in self.sample.terms if self.name in term.variables for factor in term.factors)
        return any(factor.shape == "levels" and factor.variables == (self.name,) for factor in factors)

    @cached_property
    def two_valued(self) -> bool:
        low, high = self.ends
        return all(((values == low) | (values == high)).all() for values in (self._sorted, self.column.values))

    @cached_property
    def _whole(self) -> bool:
        return bool((self._sorted % 1 == 0).all())

    @property
    def _years(self) -> bool:
        return self._whole and self.ends[0] > 1800 and self.ends[1] < 2100 and not self.names.spec(self.name).unit

    @cached_property
    def _commonest(self) -> Floats:
        return np.argsort(-np.bincount(self.column.values), kind="stable").astype(float)

    @cached_property
    def landmarks(self) -> list[float]:
        """A low, a middling and a high value, rounded; fewer where they coincide."""
        found = sorted({self.rounded(self._quantile(share)) for share in (0.1, 0.5, 0.9)})
        return found if len(found) > 1 else sorted(set(self.ends))

    @cached_property
    def typical(self) -> float:
        return float(self._commonest[0]) if self.column.kind == "text" else self.rounded(self._quantile(0.5))

    def _quantile(self, share: float) -> float:
        return float(self._sorted[round(share * (len(self._sorted) - 1))])

    def rounded(self, value: float, within: tuple[float, float] | None = None) -> float:
        """To two digits of the usual spread, or of the value if that is finer, and within the data."""
        if self._as_factor or self.two_valued:
            return value
        spread = self._quantile(0.9) - self._quantile(0.1) or self.ends[1] - self.ends[0]
        decimals = decimals_for(min(spread, abs(value)) if self.ends[0] > 0 else spread)
        if self.column.kind == "date":
            decimals = max(decimals, 0)
        decimals, (low, high) = min(decimals, 0) if self._whole else decimals, within or self.ends
        near = round(value, decimals)
        inward = round(near + math.copysign(10.0**-decimals, value - near), decimals)
        return next((each for each in (near, inward) if low <= each <= high), value)

    def grid(self) -> Floats:
        low, high = self.ends
        if self.column.kind == "text":
            return np.unique(np.append(self._commonest[self._commonest > 0][: MOST_LEVELS - 1], 0))
        if self._as_factor or self.two_valued:
            return np.unique(self._sorted)
        even = np.union1d(np.linspace(low, high, GRID_POINTS), self.landmarks)
        # Over several orders of magnitude a curve bends most where even steps would put no point.
        return np.union1d(even, np.geomspace(low, high, GRID_POINTS // 2)) if 0 < low < high / 20 else even

    def settings(self) -> list[float]:
        """The values at which another predictor's effect is shown."""
        return sorted(self._commonest[:MOST_CURVES].tolist()) if self.column.kind == "text" else self.landmarks

    def settings_shared_by(self, groups: "Axis") -> list[float]:
        """Those settings, drawn in to where each of a few groups has rows to compare."""
        levels = groups.grid()
        if (
            self.column.kind == "text"
            or self.two_valued
            or len(levels) > MOST_CURVES
            or groups.sample is not self.sample
        ):
            return self.settings()
        members = [self.column.values[groups.column.values == level] for level in levels]
        low, high = max(each.min() for each in members), min(each.max() for each in members)
        shared = sorted({self.rounded(float(np.clip(value, low, high)), (low, high)) for value in self.landmarks})
        return shared if low < high and len(shared) > 1 else self.landmarks

    def at(self, values: Floats) -> Column:
        kind = self.column.kind
        return Column(kind, values.astype(int) if kind == "text" else values, self.column.levels)

    def text(self, value: float) -> str:
        if self.condition:
            return "met" if value else "not met"
        if self.column.kind == "text":
            level = self.names.level(self.name, self.column.levels[int(value)])
            return level if re.fullmatch(r"-?[\d.]+", level) else f"“{level}”"
        if called := self.names.spec(self.name).levels.get(f"{value:.15g}"):
            return f"“{called}”"
        if self.column.kind == "date":
            day, _, time = self.at(np.array([value])).text(0).partition(" ")
            return f"{long_date(date.fromisoformat(day))} {time}".strip()
        return f"{value:.0f}" if self._years else self.names.amount(self.name, number(value, 7))

    def level_steps(self) -> list[Move]:
        return [self.level_step(0, level) for level in self.grid()[1:].tolist()]

    def level_step(self, start: float, end: float) -> Move:
        level = self.text(end)
        # This may open a sentence, and a capital would make "pH" or "g" another name.
        coded = self.label == self.name and re.fullmatch(r"[a-z]|[a-z].*[A-Z].*", self.name)
        named = f"level {level} of {self.label}" if coded else f"{self.label} {level}"
        return Move(start, end, f"{named} rather than {self.text(start)}")

    def switch_step(self) -> Move:
        return Move(0, 1, f"meeting {self.label}") if self.condition else self.move(*self.ends)

    def move(self, start: float, end: float) -> Move:
        first, last = self.text(start), self.text(end)
        if unit := self.names.spec(self.name).unit:
            first = first.removesuffix(f" {unit}")
        span = f"from {first} to {last}"
        return Move(start, end, f"a move in {self.label} {span}")

    @cached_property
    def unit_step(self) -> Move:
        size = self.names.spec(self.name).step or usual_step(self.column.kind, self._sorted)
        if self.column.kind == "date":
            period = next((period for period, days in _PERIODS.items() if math.isclose(days, size, rel_tol=0.02)), None)
            period, plain = period or f"span of {number(size)} days", self.label.lower() in ("date", "time", *_PERIODS)
            change = f"each {period} that passes" if plain else f"each {period} later in {self.label}"
        else:
            passing = "each year that passes" if size == 1 else f"each span of {number(size)} years"
            change = passing if self.label.lower() == "year" else self._each(size)
        start = max(min(self.typical, self.ends[1] - size), self.ends[0])
        return Move(start, start + size, change, "shift", size)

    def _each(self, size: float) -> str:
        """A plural such as "bedrooms" or "years of service" is its own unit."""
        unit, digits = self.names.spec(self.name).unit or "", number(size)
        if self.label.split()[0] == unit or (not unit and self._whole and is_plural(self.label)):
            return f"each extra {_so_many(digits, self.label)}"
        amount = difference(digits, self.names, self.name) if unit else f"{digits} units"
        if not amount[0].isdigit():
            return f"each extra {amount} of {self.label}"
        if re.fullmatch(r"%|(?!per )[^\W\d]*( [^\W\d]+)*", unit):
            return f"each extra {_so_many(*amount.split(' ', 1))} of {self.label}"
        return f"each step of {amount} in {self.label}"

    def ratio_step(self) -> Move:
        ratio = self.names.spec(self.name).ratio or usual_ratio(self._sorted)
        change = f"each doubling of {self.label}" if ratio == 2 else f"each rise of {ratio - 1:.0%} in {self.label}"
        start = min(self.typical, self.ends[1] / ratio)
        return Move(start, start * ratio, change, "ratio", ratio)

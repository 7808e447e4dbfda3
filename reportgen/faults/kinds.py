"""The faults that can be blamed for what the residuals show. An account is a set of them."""

from dataclasses import dataclass
from typing import Literal, TypeVar

BendForm = Literal[
    "log",
    "sqrt",
    "reciprocal",
    "square",
    "cubic",
    "spline",
    "levels",
    "step",
    "interaction",
    "bows",
    "trend",
    "intercept",
]
SpreadForm = Literal["linear", "log", "bulge", "levels"]
# Names that no column can have, for what else the spread may follow.
FITTED, ORDER, WEIGHT = "\0fitted", "\0order", "\0weight"


@dataclass(frozen=True)
class Bend:
    """Something that the mean does and the formula lacks."""

    form: BendForm
    predictors: tuple[str, ...]
    df: int = 1  # of a spline or a trend
    at: float = 0.0  # of a step

    @property
    def over_time(self) -> bool:
        """Whether it follows an order that the formula does not hold."""
        return ORDER in self.predictors


INTERCEPT = Bend("intercept", ())


@dataclass(frozen=True)
class Rescale:
    """The model holds on another scale: a power of the response (0 is its log), and logs of some predictors."""

    power: float
    shift: float = 0.0
    logged: tuple[str, ...] = ()


@dataclass(frozen=True)
class BadRows:
    """Rows that do not belong with the rest."""

    positions: tuple[int, ...]  # in the problem, ascending


@dataclass(frozen=True)
class Spread:
    """The errors' spread changes along a predictor, the fitted values, the order or the weights."""

    form: SpreadForm
    along: str


@dataclass(frozen=True)
class Serial:
    """Each error is correlated with the one before."""


@dataclass(frozen=True)
class Clustered:
    """Errors in one cluster share a part."""


Fault = Bend | Rescale | BadRows | Spread | Serial | Clustered
Account = frozenset[Fault]
NO_FAULT: Account = frozenset()
Kind = TypeVar("Kind", bound=Fault)


def every(account: Account, kind: type[Kind]) -> list[Kind]:
    """In a fixed order, which a set does not have from one process to the next."""
    found: list[Kind] = [fault for fault in account if isinstance(fault, kind)]
    return sorted(found, key=repr) if len(found) > 1 else found


def only(account: Account, kind: type[Kind]) -> Kind | None:
    return next(iter(every(account, kind)), None)


def in_order(account: Account) -> list[Fault]:
    return [fault for kind in (Rescale, Bend, BadRows, Spread, Serial, Clustered) for fault in every(account, kind)]


def without(account: Account, *kinds: type[Fault]) -> Account:
    return frozenset(fault for fault in account if not isinstance(fault, kinds))

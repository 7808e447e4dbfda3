"""The ways in which a refit can allow for a fault. A fault is a frozen value that takes one of these roles."""

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from reportgen.core.arrays import Floats, Mask
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.predictors import Predictor
from reportgen.diagnosis.working import Layout, Working
from reportgen.models.family import Family


@dataclass(frozen=True)
class Fault:
    stage: ClassVar[int]  # the order in which the faults of a set are applied and retested

    @property
    def checks(self) -> tuple[str, ...]:
        """Those that may report it."""
        raise NotImplementedError

    @property
    def drivers(self) -> tuple[str, ...]:
        """What it varies along."""
        return ()

    @property
    def patches(self) -> float:
        """How much it adds to what a reader must follow. A plain term is one."""
        return 1


class OtherFamily(Fault):
    """The response of a generalised model has another link or distribution."""

    stage = -1

    def family(self, family: Family) -> Family:
        raise NotImplementedError


class NewScale(Fault):
    """The model holds for another function of the response."""

    stage = 0

    def layout(self, working: Working) -> Layout:
        raise NotImplementedError

    def restored(self, working: Working, values: Floats) -> Floats:
        """From its scale back to the formula's."""
        raise NotImplementedError


class AddedColumns(Fault):
    """The mean does something that these columns describe."""

    stage = 1

    def columns(self, working: Working) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True)
class RowsLeftOut(Fault):
    stage = 2
    positions: tuple[int, ...]  # in the working problem, ascending


class VaryingSpread(Fault):
    """The log of the errors' standard deviation is linear in some columns."""

    stage = 3

    def columns(self, working: Working, fitted: Floats) -> tuple[Predictor, Floats]:
        """What the spread follows, and those columns."""
        raise NotImplementedError


class LinkedErrors(Fault):
    stage = 4

    def estimated(
        self, noise: Noise, errors: Floats, faults: "FaultSet", working: Working, kept: Mask | slice
    ) -> Noise:
        """The noise with this link added, as errors of equal spread show it."""
        raise NotImplementedError


FaultSet = frozenset[Fault]
NO_FAULT: FaultSet = frozenset()
Role = TypeVar("Role", bound=Fault)


def every(faults: FaultSet, role: type[Role]) -> list[Role]:
    """In a fixed order, which a set does not have from one process to the next."""
    found: list[Role] = [fault for fault in faults if isinstance(fault, role)]
    return sorted(found, key=lambda fault: (fault.stage, repr(fault))) if len(found) > 1 else found


def only(faults: FaultSet, role: type[Role]) -> Role | None:
    return next(iter(every(faults, role)), None)


def without(faults: FaultSet, *roles: type[Fault]) -> FaultSet:
    return frozenset(fault for fault in faults if not isinstance(fault, roles))

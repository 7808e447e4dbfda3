"""Every kind of fault, in the order in which the search asks them."""

from reportgen.diagnosis.kind import Kinds
from reportgen.faults.curve import MissingCurve
from reportgen.faults.dependence import Dependence
from reportgen.faults.dispersion import Dispersion
from reportgen.faults.exposure import Exposure
from reportgen.faults.family import WrongFamily
from reportgen.faults.groups import Groups
from reportgen.faults.link import WrongLink
from reportgen.faults.narrow import NarrowRange
from reportgen.faults.overlap import Overlap
from reportgen.faults.rows import Rows
from reportgen.faults.scale import Scale
from reportgen.faults.season import MissingSeason
from reportgen.faults.separation import Separation
from reportgen.faults.shape import ErrorShape
from reportgen.faults.spread import UnequalSpread
from reportgen.faults.zeros import Zeros

KINDS = Kinds(
    [
        WrongFamily(),
        Exposure(),
        Scale(),
        MissingCurve(),
        WrongLink(),
        Dispersion(),
        Zeros(),
        Separation(),
        UnequalSpread(),
        MissingSeason(),
        Dependence(),
        Groups(),
        NarrowRange(),
        Rows(),
        ErrorShape(),
        Overlap(),
    ]
)

"""Every kind of fault, in the order in which the search asks them."""

from reportgen.diagnosis.kind import Kinds
from reportgen.faults.curve import MissingCurve
from reportgen.faults.dependence import Dependence
from reportgen.faults.overlap import Overlap
from reportgen.faults.rows import Rows
from reportgen.faults.scale import Scale
from reportgen.faults.shape import ErrorShape
from reportgen.faults.spread import UnequalSpread

KINDS = Kinds([Scale(), MissingCurve(), UnequalSpread(), Dependence(), Rows(), ErrorShape(), Overlap()])

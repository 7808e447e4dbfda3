"""A measurement with normal errors: least squares, or another method that the model names."""

from reportgen.models.family import Family
from reportgen.models.links import IDENTITY
from reportgen.results.estimates import FamilyTraits


class Gaussian(Family):
    traits = FamilyTraits("measure")
    links = (IDENTITY,)
    uses_t = True


FAMILY = Gaussian

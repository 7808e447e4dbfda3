"""Counts of independent events."""

from reportgen.models.counts import Counts
from reportgen.results.estimates import FamilyTraits


class Poisson(Counts):
    traits = FamilyTraits("count", fixed_dispersion=True, ratio="rate ratio")


FAMILY = Poisson

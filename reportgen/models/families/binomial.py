"""Yes or no, or the successes in a number of trials."""

from reportgen.models.proportions import Proportions
from reportgen.results.estimates import FamilyTraits


class Binomial(Proportions):
    traits = FamilyTraits("chance", fixed_dispersion=True, ratio="odds ratio")


FAMILY = Binomial

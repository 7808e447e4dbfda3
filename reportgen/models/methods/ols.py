"""The usual fit of a family: least squares, maximum likelihood, or REML for random effects."""

from typing import get_args

from reportgen.config.settings import FamilyName
from reportgen.models.absorbed import absorbed
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.generalised import generalised
from reportgen.models.least_squares import least_squares
from reportgen.models.method import Method
from reportgen.models.mixed import mixed
from reportgen.results.estimates import MethodTraits


def usual_fit(data: Weighted) -> Estimate:
    if data.sample.groupings:
        return absorbed(data) if data.sample.absorbs else mixed(data)
    return least_squares(data) if data.family.traits.linear else generalised(data)


METHOD = Method(usual_fit, MethodTraits(plain=True), families=get_args(FamilyName))

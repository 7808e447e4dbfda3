"""Errors that carry over, by restricted maximum likelihood, whose ranges hold on a short series too."""

from functools import partial

from reportgen.models.autoregression import autoregressive
from reportgen.models.method import Method
from reportgen.results.estimates import MethodTraits

METHOD = Method(partial(autoregressive, restricted=True), MethodTraits(allows_for_serial=True), needs=("order",))

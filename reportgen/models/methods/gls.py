"""Errors that carry over, by maximum likelihood."""

from functools import partial

from reportgen.models.autoregression import autoregressive
from reportgen.models.method import Method
from reportgen.results.estimates import MethodTraits

METHOD = Method(partial(autoregressive, restricted=False), MethodTraits(allows_for_serial=True), needs=("order",))

"""Least squares."""

from reportgen.models.least_squares import least_squares
from reportgen.models.method import Method
from reportgen.results.estimates import MethodTraits

METHOD = Method(least_squares, MethodTraits(plain=True))

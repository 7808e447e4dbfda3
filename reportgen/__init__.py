"""Fit linear regressions, diagnose them and report on them."""

__version__ = "0.1.0"

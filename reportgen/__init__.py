"""Fit linear regressions, diagnose them and report on them."""

from typing import TYPE_CHECKING

from reportgen.core.version import __version__ as __version__

if TYPE_CHECKING:
    from reportgen.api.diagnosed import Diagnosis
    from reportgen.api.functions import RunResult, diagnose, run
    from reportgen.core.errors import ConfigError, DataError, DeliveryError, ModelError, RenderError, ReportgenError

__all__ = [
    "ConfigError",
    "DataError",
    "DeliveryError",
    "Diagnosis",
    "ModelError",
    "RenderError",
    "ReportgenError",
    "RunResult",
    "diagnose",
    "run",
]


def __getattr__(name: str) -> object:
    """The public names load on first use, so that the command line and its workers do not pay for them."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "core.errors" if name.endswith("Error") else "api.diagnosed" if name == "Diagnosis" else "api.functions"
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

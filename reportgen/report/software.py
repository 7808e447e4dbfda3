"""What made a report."""

import platform
from functools import cache
from importlib.metadata import version

from reportgen.core.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "WeasyPrint")


@cache
def versions() -> str:
    libraries = [f"{name} {version(name)}" for name in _LIBRARIES]
    return ", ".join([f"reportgen {__version__}", f"Python {platform.python_version()}", *libraries])

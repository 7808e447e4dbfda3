"""Spares WeasyPrint's import a search that cannot succeed, by patching `ctypes.util.find_library` meanwhile.

It tries its libraries' Windows names first, and on Linux each miss runs ldconfig, gcc and ld. Its Linux names come
next, and load with no search. This rests on that order, so its version is capped and a test checks the patch.
"""

import ctypes.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TEXT_LIBRARIES = re.compile("gobject|pango|harfbuzz|fontconfig")


@contextmanager
def no_library_search() -> Iterator[None]:
    """Only for a worker's own process, since the patch is seen by every thread."""
    search = ctypes.util.find_library
    if sys.platform == "linux":
        ctypes.util.find_library = lambda name: None if _TEXT_LIBRARIES.search(name) else search(name)
    try:
        yield
    finally:
        ctypes.util.find_library = search

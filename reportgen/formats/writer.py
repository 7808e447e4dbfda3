"""What a format is. Each has a module or a folder here, named as in the config, that holds its WRITER.

A run asks for the traits before it starts its workers, so that module must not import numpy or another slow library.
Its methods import what they need.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, get_args

from reportgen.config.settings import Format, Style

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview
    from reportgen.results.model import ModelResult


class Written(NamedTuple):
    files: Mapping[str, bytes]  # by name
    warnings: tuple[str, ...] = ()


class Writer(Protocol):
    """A format subclasses this, and overrides what is not as it wants it."""

    file: str  # a report's file, as messages and links name it
    media_type: str
    needs_pictures: bool = False  # it makes pages, from the document's models and their drawn charts
    needs_printer: bool = False  # it is slow to load and lay out, and gets a process that starts on that early
    linked: bool = False  # the index links to the first such file that a group has
    attached: Literal["always", "if no other", "never"] = "never"  # unless `email.attach` says otherwise
    in_overview: Literal["always", "if asked", "never"] = "never"
    gathers: bool = False  # its overview is made from every model's extract, which is then kept in the model's digest

    @property
    def suffix(self) -> str:
        """That all of its files share."""
        return self.file[self.file.rindex(".") :]

    def warm_up(self, style: Style) -> None:
        """In the printer, while the models are fitted: the set-up that needs no results."""
        return

    def extract(self, result: ModelResult) -> object:
        """Where the model's rows are: what `write` needs of them that a document does not hold."""
        return None

    def lay_out(self, document: Document) -> None:
        """In the printer, while the pictures are drawn: a head start for `write`, which must not rely on it."""
        return

    def write(self, document: Document, extracts: Mapping[str, Any]) -> Written:
        """`extracts` are in the config's order, each under its model's name as that can stand in a file's."""

    def overview(self, overview: Overview) -> Written:
        return Written({})


def writers(formats: Collection[Format] = get_args(Format)) -> list[Writer]:
    return [import_module(f"reportgen.formats.{name}").WRITER for name in get_args(Format) if name in formats]

"""What a method of estimation is. Each has a module in `methods/`, named as in the config."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import get_args

from reportgen.config.settings import LinkName
from reportgen.models.estimate import Estimate, Weighted
from reportgen.results.estimates import MethodTraits


@dataclass(frozen=True)
class Method:
    fit: Callable[[Weighted], Estimate]
    traits: MethodTraits
    families: tuple[str, ...] = ("gaussian",)
    links: tuple[str, ...] = get_args(LinkName)
    needs: tuple[str, ...] = ()  # keys of the model
    own_keys: tuple[str, ...] = ()  # that no other method takes


def method_named(name: str) -> Method:
    method: Method = import_module(f"reportgen.models.methods.{name}").METHOD
    return method

"""Values that are costly, and asked for more than once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memory(dict[Hashable, Any]):
    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self:
            self[key] = compute()
        value: Value = self[key]
        return value

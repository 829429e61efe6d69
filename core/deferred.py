"""Fields of a dataclass that are computed only when they are first read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Deferred(Generic[Value]):
    """A computation that is assigned to a `LazyField` in place of a value, and runs when the field is first read."""

    compute: Callable[[], Value]


class LazyField(Generic[Value]):
    """A dataclass field that can be assigned a value or a `Deferred`, and always reads as the value."""

    def __init__(self, default: Value | Deferred[Value]) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: Any, value: Value | Deferred[Value]) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: Any, owner: type) -> Value:
        if instance is None:  # which is how a dataclass asks for the default
            return self.default  # type: ignore[return-value]
        value: Value | Deferred[Value] = vars(instance)[self.name]
        if isinstance(value, Deferred):
            value = vars(instance)[self.name] = value.compute()
        return value

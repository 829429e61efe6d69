"""The types of the things that can be read as a policy."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from ...games.policies.policy import Policy
from .policies import StatefulAgent


class Predicts(Protocol):
    """An agent with a `predict` method, such as a Stable-Baselines3 model."""

    @property
    def predict(self) -> Callable[..., object]: ...


class Acts(Protocol):
    @property
    def act(self) -> Callable[..., object]: ...


class GetsAction(Protocol):
    """An agent with a `get_action` method, as in Gymnasium's tutorials and CleanRL."""

    @property
    def get_action(self) -> Callable[..., object]: ...


PolicyLike: TypeAlias = (
    Policy
    | StatefulAgent
    | str
    | os.PathLike[str]
    | Callable[..., object]
    | Predicts
    | Acts
    | GetsAction
    | Mapping[Any, object]
    | ArrayLike
)
"""A policy, a built-in one's name, the path of a run or a file, a function, network or agent, or a table."""

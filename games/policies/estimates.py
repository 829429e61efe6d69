"""An agent's own value estimates: its Q-values, or its critic's state values."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from ..states import States


@dataclass(frozen=True)
class Estimates:
    """An agent's learned Q-values or state values, with what is needed to compare them with the true values."""

    values: Callable[[Array], Array]
    """Maps a batch of observations to a row of Q-values each, or a state value each. NaN means no estimate."""
    gamma: float = 1.0
    """The discount with which the values were learned."""
    behaviour: Callable[[Array], Array] | None = None
    """Maps observations to the action probabilities that a critic evaluates, or None for the scored policy's."""
    of_a_copy: Callable[[], "Estimates | None"] | None = None
    """Returns the estimates of a copy of the agent, which further training leaves alone, or None if it has no copy."""

    def within(self, context: Callable[[], AbstractContextManager[Any]]) -> "Estimates":
        """Return a copy whose functions are each called inside `with context():`."""

        def ask(function: Callable[[Array], Array], observations: Array) -> Array:
            with context():
                return function(observations)

        return Estimates(partial(ask, self.values), self.gamma, self.behaviour and partial(ask, self.behaviour))


@dataclass(frozen=True)
class Unmeasured:
    """The reason that an agent's values cannot be compared with the true ones."""

    why: str
    """A clause, in which "it" is the agent."""
    has_values: bool = True
    """Whether the agent does have Q-values or a critic, so that its user may expect the comparison."""


NO_VALUES = Unmeasured("it shows neither Q-values nor a critic", has_values=False)


def by_state(states: States, rows: Array) -> Callable[[Array], Array]:
    """Return a function that looks up observations in `rows` by state number, and gives NaN for unlisted ones."""
    rows = np.concatenate([rows, np.full((1, *rows.shape[1:]), np.nan)])
    return lambda observations: rows[states.numbers(observations)]

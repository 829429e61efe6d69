"""What an agent believes that its states and moves are worth."""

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
    values: Callable[[Array], Array]
    """For a batch of observations, a Q-value for each action, or a critic's one number. NaN where it has none."""
    gamma: float = 1.0
    """The discount with which they were learned."""
    behaviour: Callable[[Array], Array] | None = None
    """The probabilities of the policy that a critic values, where that is not the policy that is scored."""

    def within(self, context: Callable[[], AbstractContextManager[Any]]) -> "Estimates":
        """The same, asked only inside a context."""

        def ask(function: Callable[[Array], Array], observations: Array) -> Array:
            with context():
                return function(observations)

        return Estimates(partial(ask, self.values), self.gamma, self.behaviour and partial(ask, self.behaviour))


def by_state(states: States, rows: Array) -> Callable[[Array], Array]:
    """A function that finds each observation's row, and gives NaN for one that is not listed."""
    rows = np.concatenate([rows, np.full((1, *rows.shape[1:]), np.nan)])
    return lambda observations: rows[states.numbers(observations)]

"""Reading the states of card tables, and playing out copies of them where the solver's costs are only estimates."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...core.compiled import Array, for_episode
from ...core.errors import InputError
from ...core.python_fallback import kernel_attribute
from ...envs.common.card_env import OBSERVATION_DTYPE, CardEnv
from ...envs.common.kernels import ENVS_IN_PYTHON
from ...games.cards import TEN
from ...games.states import UNKNOWN
from .kernels import find_states, find_states_by_cards, play_copies
from .prices import NATURAL, Prices


def no_such_state() -> InputError:
    return InputError("this hand cannot be dealt under these rules, so its moves have no known cost")


class TableReader:
    """Finds the states of up to `num_envs` tables of the game that `env` plays, by the numbers of `prices`."""

    def __init__(self, prices: Prices, env: CardEnv, num_envs: int = 1) -> None:
        self.prices, self.rules, self.opponents = prices, env.rules, env.opponents
        self.seen = np.zeros(len(prices.game.fields), OBSERVATION_DTYPE)
        """The observation at the table that was read last."""
        self.states = np.zeros(num_envs, np.int64)
        """The states that were found last, with OVER for a table whose round has ended."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_") and name != "rules"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, rules=state["prices"].game.rules())

    def _kernel(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        kernel = for_episode(function, self.prices.game.episode)
        return kernel_attribute(self, name, kernel, len(self.states) <= ENVS_IN_PYTHON)

    @cached_property
    def _find(self) -> Callable[..., Any]:
        return self._kernel("_find", find_states_by_cards if self.prices.by_cards else find_states)

    @cached_property
    def _play(self) -> Callable[..., Any]:
        return self._kernel("_play", play_copies)

    @cached_property
    def _arguments(self) -> tuple[Array, ...]:
        return self.rules, *self.prices.states.index, self.seen, self.states

    def find(self, tables: Array) -> int:
        """Write the state of each of `tables` into `states`, and return the least: for one table, its state."""
        least: int = self._find(tables, *self._arguments)
        if least == UNKNOWN:
            raise no_such_state()
        return least

    @cached_property
    def _by_observation(self) -> dict[tuple[int, ...], int]:
        return {tuple(row): state for state, row in enumerate(self.prices.states.observations.tolist())}

    def state_in_gymnasium(self, observation: tuple[int, ...], has_two_cards: bool) -> int:
        """Return the state in Gymnasium's `Blackjack-v1`, which has no table."""
        natural = self._by_observation.get((*observation, *NATURAL.tolist())) if has_two_cards else None
        state = self._by_observation.get((*observation, *[0] * TEN)) if natural is None else natural
        if state is None:
            raise no_such_state()
        return state

    @cached_property
    def _for_playouts(self) -> tuple[Any, ...]:
        return self.prices.best_play.table.lookup, self.prices.game.tables(1), np.zeros_like(self.seen)

    def returns(self, tables: Array, which: Array, actions: Array) -> Array:
        """Return what `tables[which]` would pay after `actions`, with the best play after that, on their own cards."""
        (policy, spare, seen), returns = self._for_playouts, np.empty(len(which))
        self._play(tables, self.rules, self.opponents, policy, which, actions, spare, seen, returns)
        return returns

    def worth(self, tables: Any, which: Array) -> Array:
        """Return what the rounds at `tables[which]` are still worth: their optimal values, or a playout's return."""
        states = self.states[which]
        if self.prices.values is not None:
            return np.asarray(self.prices.values[states])
        return self.returns(tables, which, self.prices.best[states])

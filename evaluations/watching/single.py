"""Watching a single environment, from directly above the game, where no wrapper can hide or change a move."""

from typing import Any

import gymnasium as gym
import numpy as np

from ...core.errors import InputError
from ...envs.common.card_env import Step, action_number
from ...envs.common.factory import make_env
from ...envs.common.unwrapping import layers_of
from .history import History
from .kernels import NO_MOVE, NO_ROUND, OVER
from .tables import TableReader

_THE_TABLE = np.zeros(1, np.int64)
_CHOSEN = ()
"""In place of a deal's first observation, which it never equals, this marks a start that was chosen."""
_NO_START = ("minari_autoseed",)
"""The options of `reset` that choose no cards."""


class RulesChanged(InputError):
    """The game is no longer the one whose moves were priced."""

    def __init__(
        self, message: str = "the rules or the opponents have changed since RecordRegret was put on: set them first"
    ) -> None:
        super().__init__(message)


def chooses_a_start(options: dict[str, Any] | None) -> bool:
    return any(option not in _NO_START for option in options or ())


class SingleWatcher:
    """Steps and resets the game `env`, and records each move in `history`, as table number `place`.

    `env` is unwrapped, but for any `MoveTap` of an earlier watcher. A step is only a few microseconds, and so `step`
    calls as few methods as it can.
    """

    def __init__(self, env: Any, history: History, place: int = 0) -> None:
        self.env, self.history, self.place = env, history, place
        self._unwrapped, bare = env.unwrapped, make_env(env)
        self.reader = TableReader(history.prices, bare)
        self.is_on = False
        """Whether moves are recorded. They are not when the game is stepped from elsewhere."""
        self.cost = 0.0
        """The cost of the moves since the owner last set this to 0."""
        self._game, self._opponents, self._is_ours = bare.game, bare.opponents, env.unwrapped is bare
        self._costs = history.prices.costs
        self._needs_playout = history.prices.needs_playout if history.prices.values is None else None
        self._actions = range(len(bare.game.actions))
        self._round: int | None = None
        self._dealt: Any = None
        """The first observation of a deal on which no move has been made, or None."""
        self._owed: float | None = None
        """What the round's playout paid, less the estimated costs of its moves since, or None if it has had none."""

    def take_cost(self) -> float:
        """Return the cost of the moves since the last call."""
        cost, self.cost = self.cost, 0.0
        return cost

    def _state(self) -> int:
        env = self._unwrapped
        if self._is_ours:
            if env.game is not self._game or env.opponents is not self._opponents:
                raise RulesChanged
            return self.reader.find(env.tables) if env._playing else OVER
        if (env.natural, env.sab) != (self._game.natural, self._game.sab):  # type: ignore[attr-defined]
            raise RulesChanged
        if self._round is None and self._dealt is None:
            return OVER
        self.reader.seen[:] = observation = env._get_obs()
        state = self.reader.states[0] = self.reader.state_in_gymnasium(observation, len(env.player) == 2)
        return state

    def _worth(self) -> float:
        return float(self.reader.worth(getattr(self._unwrapped, "tables", None), _THE_TABLE)[0])

    def _end_round(self, charge: float = 0.0) -> None:
        if charge and self._round is not None:
            self.history.loose += self._round, NO_MOVE, charge
        self._round = self._owed = None
        self.history.open_rounds[self.place] = NO_ROUND

    def cut_short(self) -> float | None:
        """End the round that is in play, and return its last charge: what its hand was still worth. None if none is."""
        if self._round is None:
            return None
        self._state()
        charge = self._worth() if self._owed is None else self._owed
        self.history.cut_short += 1
        self._end_round(charge)
        return charge

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self._round is not None:
            if self.is_on:
                self.cut_short()
            self._end_round()
        elif self._dealt is not None and self.is_on:
            self.history.unplayed += 1
        result: tuple[Any, dict[str, Any]] = self.env.reset(seed=seed, options=options)
        self._dealt = _CHOSEN if options and self._is_ours and chooses_a_start(options) else result[0]
        return result

    def step(self, action: Any) -> Step:
        state = self._state() if self.is_on else OVER
        if state == OVER:
            self._end_round()
            return self.env.step(action)  # type: ignore[no-any-return]
        move = action if type(action) is int and action in self._actions else action_number(self._game, action)
        owed = self._owed
        if self._needs_playout is not None and owed is None and self._needs_playout.item(state, move):
            owed = self._worth()
        result: Step = self.env.step(action)

        history, number = self.history, self._round
        if number is None:
            number = self._round = history.open_rounds[self.place] = history.begun
            history.begun += 1
            dealt, self._dealt = self._dealt, None
            # Only the classic game, whose observations are tuples, lets a script set the cards after the deal.
            if dealt is None or (type(dealt) is tuple and dealt != tuple(self.reader.seen.tolist())):
                history.chosen_until = history.begun
        if cost := self._costs.item(state, move):
            history.loose += number, state * len(self._actions) + move, cost
            self.cost += cost
        if owed is not None:
            self._owed = owed = owed - cost - result[1]
            if result[2]:
                self.cost += owed  # only now, since it depends on cards that were hidden
                self._end_round(owed)
        elif result[2]:
            self._round, history.open_rounds[self.place] = None, NO_ROUND
        history.steps += 1
        if history.steps >= history.due:
            history.settle()
        return result


class Forwarding(gym.Wrapper[Any, Any, Any, Any]):
    """A wrapper through which the attributes of the environment inside can still be read."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "env":  # as while it is being unpickled
            raise AttributeError(name)
        return getattr(self.env, name)

    def set_wrapper_attr(self, name: str, value: Any, **keywords: Any) -> Any:
        return self.env.set_wrapper_attr(name, value, **keywords)


class MoveTap(Forwarding):
    """The wrapper that is put under all of a user's others, to hand each step and reset to a `SingleWatcher`."""

    def __init__(self, watcher: SingleWatcher) -> None:
        super().__init__(watcher.env)
        self.step, self.reset = watcher.step, watcher.reset  # type: ignore[method-assign]

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec


def tapped(env: Any, history: History, place: int = 0) -> tuple[Any, SingleWatcher]:
    """Put a `MoveTap` under the wrappers of a single environment. Return the environment and the tap's watcher."""
    wrappers = [layer for layer in layers_of(env)[:-1] if not isinstance(layer, MoveTap)]
    if not wrappers:
        watcher = SingleWatcher(env, history, place)
        return MoveTap(watcher), watcher
    watcher = SingleWatcher(wrappers[-1].env, history, place)
    wrappers[-1].env = MoveTap(watcher)
    return env, watcher

"""Watching a single environment, from directly above the game, where no wrapper can hide or change a move."""

from typing import Any

import gymnasium as gym
import numpy as np

from ...core.errors import InputError
from ...envs.common.card_env import Step
from ...envs.common.factory import make_env
from ...envs.common.unwrapping import layers_of
from .history import NO_MOVE, History
from .kernels import NO_ROUND, OVER
from .tables import TableReader

_THE_TABLE = np.zeros(1, np.int64)
_NO_START = ("minari_autoseed",)
"""The options of `reset` that choose no cards."""


def rules_changed() -> InputError:
    return InputError("the rules or the opponents have changed since RecordRegret was put on: set them first")


def chooses_a_start(options: dict[str, Any] | None) -> bool:
    return any(option not in _NO_START for option in options or ())


class SingleWatcher:
    """Steps and resets the game `env`, and records each move in `history`, as table number `place`.

    `env` is unwrapped, but for any `MoveTap` of an earlier watcher.
    """

    def __init__(self, env: Any, history: History, place: int = 0) -> None:
        self.env, self.history, self.place = env, history, place
        self._unwrapped, bare = env.unwrapped, make_env(env)
        self.reader = TableReader(history.prices, bare)
        self.is_on = False
        """Whether moves are recorded. They are not when the game is stepped from elsewhere."""
        self._game, self._opponents, self._is_ours = bare.game, bare.opponents, env.unwrapped is bare
        self._round: int | None = None
        self._dealt: Any = None
        """The first observation of a deal on which no move has been made, or None."""
        self._cost = self._owed = 0.0

    def take_cost(self) -> float:
        """Return the cost of the moves since the last call."""
        cost, self._cost = self._cost, 0.0
        return cost

    def _state(self) -> int:
        env = self._unwrapped
        if self._is_ours:
            if env.game is not self._game or env.opponents is not self._opponents:
                raise rules_changed()
            return self.reader.find(env.tables)
        if (env.natural, env.sab) != tuple(self._game.options().values()):
            raise rules_changed()
        if self._round is None and self._dealt is None:
            return OVER
        self.reader.seen[:] = observation = env._get_obs()
        state = self.reader.states[0] = self.reader.state_in_gymnasium(observation, len(env.player) == 2)
        return state

    def _begin_round(self) -> int:
        history, seen, dealt = self.history, self.reader.seen, self._dealt
        self._round = history.open_rounds[self.place] = history.begun
        history.begun += 1
        # The cards may have been set since the deal, as `Blackjack-v1` allows.
        if dealt != (tuple(seen.tolist()) if type(dealt) is tuple else seen.tobytes()):
            history.chosen_until = history.begun
        self._dealt = None
        return self._round

    def _end_round(self) -> float:
        """End any round that is in play, and return what it is charged besides the costs of its moves."""
        owed = self._owed
        if owed and self._round is not None:
            self.history.loose.append((self._round, NO_MOVE, owed))
        self._round, self._owed, self.history.open_rounds[self.place] = None, 0.0, NO_ROUND
        return owed

    def cut_short(self) -> float | None:
        """End the round that is in play, and return its last charge: what its hand was still worth. None if none is."""
        if self._round is None:
            return None
        self._state()
        self._owed += self.reader.worth(getattr(self._unwrapped, "tables", None), _THE_TABLE).item()
        self.history.cut_short += 1
        return self._end_round()

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> tuple[Any, dict[str, Any]]:
        if self.is_on:
            self.history.unplayed += self._dealt is not None
            if self._round is not None:
                self.cut_short()
        elif self._round is not None:
            self._end_round()
        observation, info = self.env.reset(seed=seed, options=options)
        self._dealt = observation if type(observation) is tuple else observation.tobytes()
        if options and self._is_ours and chooses_a_start(options):
            self._dealt = "chosen"
        return observation, info

    def step(self, action: Any) -> Step:
        history, prices, env = self.history, self.history.prices, self.env
        state = self._state() if self.is_on else OVER
        if state == OVER:
            self._end_round()
            return env.step(action)  # type: ignore[no-any-return]
        before = None if prices.is_exact_everywhere or prices.is_exact[state] else self._unwrapped.tables.copy()
        result: Step = env.step(action)

        action, number = int(action), self._begin_round() if self._round is None else self._round
        if cost := prices.costs.item(state, action):
            history.loose.append((number, state * prices.costs.shape[1] + action, cost))
        if before is not None and prices.needs_playout[state, action]:
            self._owed += self.reader.corrections(before, _THE_TABLE, np.array([action])).item()
        if result[2]:
            cost += self._end_round()  # a playout's correction shows only now, since it depends on hidden cards
        self._cost += cost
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
        self.step, self._watcher = watcher.step, watcher  # type: ignore[method-assign]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        return self._watcher.reset(seed, options)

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

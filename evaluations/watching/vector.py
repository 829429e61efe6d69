"""Watching a vector environment. There is a watcher for each place that its cards can be in."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from ...agents.adapters.wrappers.stack import UserEnv, names_of
from ...core.compiled import Array
from ...core.errors import InputError
from ...core.python_fallback import kernel_attribute
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import make_env
from ...envs.common.kernels import ENVS_IN_PYTHON
from ...envs.common.unwrapping import active_wrappers_in, inner_attribute
from ...envs.vectorized.card_engine import CardEngine
from ...envs.vectorized.engine import StepArrays
from ...envs.vectorized.model_engine import ModelEngine
from ...envs.vectorized.vector_env import CardVectorEnv
from .history import Charges, History
from .kernels import NO_MOVE, NO_ROUND, OVER, find_playouts, price_moves, renumber
from .single import RulesChanged, chooses_a_start, tapped
from .tables import TableReader

_SAME_STEP = AutoresetMode.SAME_STEP
_WATCH_EACH = "put RecordRegret around each sub-environment"


class VectorWatcher:
    """A context within which a vector's moves are recorded. Its owner also tells it of each step and reset."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def will_reset(self, chosen: Array, options: dict[str, Any] | None) -> None:
        """Take note that the owner is about to reset the sub-environments in the mask `chosen`."""

    def will_step(self, actions: Any) -> None:
        """Take note of the actions that the owner is about to pass on."""

    def has_stepped(self, ended: Array) -> Array:
        """Return what the step cost in each sub-environment, given which episodes it ended."""
        raise NotImplementedError


class ListWatcher(VectorWatcher):
    """The watcher of a list of single environments in this process, as in `SyncVectorEnv` and `DummyVecEnv`."""

    def __init__(self, envs: list[Any], history: History) -> None:
        envs[:], self._watchers = zip(*(tapped(env, history, place) for place, env in enumerate(envs)), strict=True)

    def __enter__(self) -> None:
        for watcher in self._watchers:
            watcher.is_on = True

    def __exit__(self, *_: object) -> None:
        for watcher in self._watchers:
            watcher.is_on = False

    def has_stepped(self, ended: Array) -> Array:
        return np.array([watcher.take_cost() for watcher in self._watchers])


class _BatchWatcher(VectorWatcher):
    """A watcher that prices the moves at all the tables at once."""

    def __init__(self, bare: CardEnv, history: History) -> None:
        self.history, self.prices, self.num_envs = history, history.prices, len(history.open_rounds)
        self.reader = TableReader(self.prices, bare, self.num_envs)
        history.open_rounds = np.array(history.open_rounds)
        self._owed = np.full(self.num_envs if self.prices.values is None else 0, np.nan)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_price", "_find_playouts")}

    @cached_property
    def _price(self) -> Callable[..., Any]:
        return kernel_attribute(self, "_price", price_moves, self.num_envs <= ENVS_IN_PYTHON)

    @cached_property
    def _find_playouts(self) -> Callable[..., Any]:
        return kernel_attribute(self, "_find_playouts", find_playouts, self.num_envs <= ENVS_IN_PYTHON)

    def find_states(self) -> Any:
        """Write each table's state into `reader.states`, and return the tables, or None if there are no cards."""
        raise NotImplementedError

    def prepare(self, actions: Array) -> None:
        """Read the tables before a step, and play out those at which the move's cost is only an estimate."""
        tables = self.find_states()
        if len(self._owed):
            which = np.empty(self.num_envs, np.int64)
            if found := self._find_playouts(self.prices.needs_playout, self.reader.states, actions, self._owed, which):
                self._owed[which[:found]] = self.reader.worth(tables, which[:found])

    def record(self, actions: Array, rewards: Array, terminated: Array) -> Array:
        """Record the step that was prepared for, and return each table's cost. `rewards` are the game's own."""
        history, costs = self.history, np.empty(self.num_envs)
        history.make_room(2 * self.num_envs)
        history.begun, history.size, moves = self._price(
            *(self.prices.costs, self.reader.states, actions, rewards, terminated, history.open_rounds, self._owed),
            *(costs, *history.buffer, history.begun, history.size),
        )
        history.steps += moves
        if history.steps >= history.due:
            history.settle()
        return costs

    def before_reset(self, chosen: Array, options: dict[str, Any] | None) -> None:
        """Charge each round that a reset cuts short what its hand was still worth."""
        history = self.history
        if chooses_a_start(options):
            history.chosen_until = history.begun + self.num_envs
        if not history.begun:
            return
        tables, is_open = self.find_states(), history.open_rounds != NO_ROUND
        in_play = chosen & (self.reader.states != OVER)
        if not chosen.all():  # to deal every table again favours no hand
            history.unplayed += int((in_play & ~is_open).sum())
        cut = np.flatnonzero(in_play & is_open)
        charges = self.reader.worth(tables, cut)
        if len(self._owed):
            charges, self._owed[chosen] = np.where(np.isnan(self._owed[cut]), charges, self._owed[cut]), np.nan
        history.charge(Charges(history.open_rounds[cut], np.full(len(cut), NO_MOVE), charges))
        history.cut_short += len(cut)
        history.open_rounds[chosen] = NO_ROUND


class EngineWatcher(_BatchWatcher):
    """The watcher of a `CardVectorEnv`, which hands it every step of its engine."""

    def __init__(self, vector: CardVectorEnv, history: History) -> None:
        super().__init__(vector.engine.env, history)
        self.vector, self._game, self._opponents = vector, vector.game, vector.engine.opponents
        self._costs: Array | None = None

    def __enter__(self) -> None:
        if self.vector.game is not self._game or self.vector.engine.opponents is not self._opponents:
            raise RulesChanged
        self.vector.watcher = self

    def __exit__(self, *_: object) -> None:
        self.vector.watcher = None

    @cached_property
    def _by_state_of_p(self) -> Array:
        return np.append(np.flatnonzero(self.prices.solver.model().reachable), OVER)

    def find_states(self) -> Any:
        engine = self.vector.engine
        if isinstance(engine, CardEngine):
            self.reader.find(engine.tables)
            return engine.tables
        assert isinstance(engine, ModelEngine)
        renumber(engine.states, self._by_state_of_p, self.reader.states)
        return None

    def step(self, actions: Array, same_step: bool) -> StepArrays:
        self.prepare(actions)
        stepped = self.vector.engine.step(actions, same_step)
        costs = self.record(actions, rewards=stepped[3], terminated=stepped[4])
        self._costs = costs if self._costs is None else self._costs + costs
        return stepped

    def has_stepped(self, ended: Array) -> Array:
        costs, self._costs = self._costs, None
        return np.zeros(self.num_envs) if costs is None else costs


class WorkersWatcher(_BatchWatcher):
    """The watcher of environments in other processes, as in `AsyncVectorEnv` and `SubprocVecEnv`.

    It asks them for their cards before each step. It cannot see what their wrappers do to an action, so it takes only
    wrappers that are known to pass each one on.
    """

    def __init__(self, vector: Any, user_env: UserEnv, history: History) -> None:
        super().__init__(user_env.bare, history)
        self.vector, self._is_ours = vector, user_env.unwrapped is user_env.bare
        if not user_env.passes_actions_on:
            raise InputError(
                f"the moves are made in other processes, where {names_of(user_env.wrappers)} may change them or cut "
                f"them short: {_WATCH_EACH}, or use a vector that stays in this process"
            )
        _check_alike([active_wrappers_in(text) for text in self._call("__str__")], "wrappers")
        for name in ("game", "opponents") if self._is_ours else ("natural", "sab"):
            _check_alike(vector.get_attr(name), "rules or opponents")
        self._tables = self.prices.game.tables(self.num_envs)
        self._resets_at_once = not isinstance(vector, VectorEnv) or vector.metadata["autoreset_mode"] is _SAME_STEP
        self._is_over = np.zeros(self.num_envs, bool)

    def _call(self, method: str) -> Sequence[Any]:
        call = self.vector.call if isinstance(self.vector, VectorEnv) else self.vector.env_method  # type: ignore[attr-defined]
        return list(call(method))

    def find_states(self) -> Any:
        if self._is_ours:
            self._tables.view(np.uint8)[:] = np.frombuffer(b"".join(self._call("table_bytes")), np.uint8)
            self.reader.find(self._tables)
            return self._tables
        for place, observation in enumerate(self._call("_get_obs")):
            is_new = self.history.open_rounds[place] == NO_ROUND
            state = OVER if self._is_over[place] else self.reader.state_in_gymnasium(observation, is_new)
            self.reader.states[place] = state
        return None

    def will_reset(self, chosen: Array, options: dict[str, Any] | None) -> None:
        self.before_reset(chosen, options if self._is_ours else None)
        self._is_over[chosen] = False

    def will_step(self, actions: Any) -> None:
        self._actions = np.array(actions, np.int64).reshape(self.num_envs)
        self.prepare(self._actions)
        # A wrapper may change the rewards. If this step ends a round, a playout of it gives the game's own.
        self._if_it_ends, which = np.zeros(self.num_envs), np.flatnonzero(~np.isnan(self._owed))
        if len(which):
            self._if_it_ends[which] = self.reader.returns(self._tables, which, self._actions[which])

    def has_stepped(self, ended: Array) -> Array:
        ended = np.array(ended, bool)
        self._is_over = ended & (not self._resets_at_once)
        self._actions[self.reader.states == OVER] = 0  # a step that only resets takes any number
        return self.record(self._actions, self._if_it_ends * ended, ended)


def _check_alike(values: Sequence[Any], what: str) -> None:
    if not all(np.array_equal(value, values[0]) for value in values):
        raise InputError(f"the sub-environments of this vector have different {what}: {_WATCH_EACH}")


def watcher_of(user_env: UserEnv, history: History) -> VectorWatcher:
    """Return the watcher for a vector environment, Gymnasium's or SB3's."""
    vector = next(layer for layer in user_env.layers if not inner_attribute(layer))
    if isinstance(compiled := vars(vector).get("vector", vector), CardVectorEnv):
        return EngineWatcher(compiled, history)
    if "envs" not in vars(vector):
        return WorkersWatcher(vector, user_env, history)
    games = [make_env(env) for env in vector.envs]
    for name in ("game", "opponents"):
        _check_alike([getattr(game, name) for game in games], "rules or opponents")
    return ListWatcher(vector.envs, history)

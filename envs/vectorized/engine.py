"""The engines behind the vector environments: thousands of tables, stepped in one compiled loop.

An engine knows nothing of Gymnasium's autoreset modes, infos or time limits, which are in `vector.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ..common.card_env import CardEnv, action_number, illegal_move

StepArrays = tuple[Array, Array, Array, Array, Array, Array]
"""Observations, final observations, final masks, rewards, terminations, and which actions were illegal."""
_COMPILED_IN = ("game", "rules", "opponents", "tables", "play", "np_random", "render_mode", "reveal", "legacy_info")
_RENAMED = {"count": "num_envs", "_twins": "_sub_envs"}
"""The attributes that have other names in the pickles of release 1.1.0."""


class Engine(ABC):
    """`count` tables of the game that `env` plays."""

    def __init__(self, env: CardEnv, num_envs: int) -> None:
        self.env, self.game, self.num_envs = env, env.game, num_envs
        self.opponents = env.opponents
        self.masks = np.zeros((num_envs, len(self.game.actions)), np.int8)
        """The legal actions at each table. Every step writes over it."""
        self.started = False
        self.seeds = np.zeros(num_envs, np.int64)
        self._strict = np.ones(num_envs, bool) if env.illegal == "raise" else None
        self._shape = (num_envs, len(self.game.fields))
        self._sub_envs: dict[int, Any] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({_RENAMED.get(name, name): value for name, value in state.items()})

    @abstractmethod
    def seed(self, chosen: Array, seeds: Array) -> None: ...

    @abstractmethod
    def begin(self, chosen: Array, options: Mapping[str, Any] | None = None) -> Array:
        """Start an episode at each of the chosen tables, and return the observations of them all."""

    @abstractmethod
    def step(self, actions: Array, same_step: bool) -> StepArrays:
        """A table that is `done` deals again and ignores its action. With `same_step`, it deals as it ends.

        The final observations and masks are those that such a table ended on, and mean nothing otherwise.
        """

    @property
    @abstractmethod
    def done(self) -> Array:
        """Which tables' episodes are over."""

    @abstractmethod
    def end_episodes(self, chosen: Array) -> None:
        """End the episodes at the chosen tables."""

    @property
    @abstractmethod
    def settled(self) -> Array:
        """At which tables the last step ended a round, unless they have been dealt a new episode since."""

    @abstractmethod
    def check_has_cards(self, for_what: str) -> None:
        """Raise `InputError`, naming the feature `for_what`, unless this engine deals cards."""

    @abstractmethod
    def reveal(self, index: int) -> dict[str, Any]:
        """The hands and the outcome at a table that has just settled."""

    @abstractmethod
    def sub_env(self, index: int) -> gym.Env[Any, Any]:
        """One table as a single environment. What is done to that is done to the table."""

    def _check_legal(self, actions: Array, strict: Array) -> None:
        legal = self.masks[np.arange(self.num_envs), actions % self.masks.shape[1]]
        illegal = (legal == 0) & strict & ~self.done
        if illegal.any():
            index = illegal.argmax()
            raise illegal_move(self.game, action_number(self.game, actions[index]), self.masks[index])

    def _check_in_action_space(self, actions: Array) -> None:
        for action in actions.tolist():
            action_number(self.game, action)

    def set_attr(self, name: str, values: Mapping[int, Any]) -> None:
        """Set an attribute at some tables. One that the compiled loop reads takes effect or is refused."""
        if name in _COMPILED_IN:
            raise InputError(f"{name} cannot be set on compiled sub-environments: give it to make_vec or reset")
        if name in self.game.option_names() and hasattr(self.env, name):
            self._change_rule(name, list(values.values()))
            return
        for index, value in values.items():
            setattr(self.sub_env(index), name, value)
        if name == "illegal":
            self._strict = np.array([self._sub_envs.get(i, self.env).illegal == "raise" for i in range(self.num_envs)])

    def _change_rule(self, name: str, values: Sequence[Any]) -> None:
        if len(values) != self.num_envs or any(value != values[0] for value in values):
            raise InputError(f"compiled sub-environments share their rules, so {name} must be set alike in them all")
        setattr(self.env, name, values[0])
        self.game = self.env.game
        for env in self._sub_envs.values():
            setattr(env, name, values[0])

    def close(self) -> None:
        self.env.close()

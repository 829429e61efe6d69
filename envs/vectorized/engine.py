"""The base class of the engines, which step all of a vector environment's sub-environments in one compiled loop.

An engine knows nothing of Gymnasium's autoreset modes, infos or time limits, which are in `vector_env.py`.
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
    """The state of `num_envs` sub-environments of the game that `env` plays, and the means to step them.

    An argument named `chosen` has a bool for each sub-environment.
    """

    def __init__(self, env: CardEnv, num_envs: int) -> None:
        self.env, self.game, self.num_envs = env, env.game, num_envs
        self.opponents = env.opponents
        self.masks = np.zeros((num_envs, len(self.game.actions)), np.int8)
        """The action mask of each sub-environment. Every step overwrites it."""
        self.started = False
        self.seeds = np.zeros(num_envs, np.int64)
        self._strict = np.ones(num_envs, bool) if env.illegal == "raise" else None
        """Which sub-environments raise on an illegal action, or None to skip the check."""
        self._shape = (num_envs, len(self.game.fields))
        self._sub_envs: dict[int, Any] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({_RENAMED.get(name, name): value for name, value in state.items()})

    @abstractmethod
    def seed(self, chosen: Array, seeds: Array) -> None:
        """Seed sub-environment `i` with `seeds[i]`, wherever the bool `chosen[i]` is true."""

    @abstractmethod
    def begin(self, chosen: Array, options: Mapping[str, Any] | None = None) -> Array:
        """Start an episode wherever the bool `chosen[i]` is true, and return all the sub-environments' observations."""

    @abstractmethod
    def step(self, actions: Array, same_step: bool) -> StepArrays:
        """Step every sub-environment. One whose episode is over is reset instead, and ignores its action.

        With `same_step`, a sub-environment is reset in the step that ends its episode. The final observations and
        masks are those from before such a reset, and mean nothing otherwise.
        """

    @property
    @abstractmethod
    def done(self) -> Array:
        """Which sub-environments' episodes are over."""

    @abstractmethod
    def end_episodes(self, chosen: Array) -> None:
        """Mark sub-environment `i` as done wherever the bool `chosen[i]` is true, so that the next step resets it."""

    @property
    @abstractmethod
    def settled(self) -> Array:
        """Which sub-environments ended a round in the last step, and have not been reset since."""

    @abstractmethod
    def sub_env(self, index: int) -> gym.Env[Any, Any]:
        """Return a sub-environment as a single environment, which shares its state with the engine."""

    def check(self, actions: Array) -> None:
        """Raise the error that `step` would for these actions, if any, and change nothing."""
        if actions.min() < 0 or actions.max() >= self.masks.shape[1]:
            self._check_in_action_space(actions)
        if self._strict is not None:
            self._check_legal(actions, self._strict)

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
        """Set an attribute on the sub-environments whose indices are the keys of `values`.

        An attribute that the compiled loop reads either takes effect or is refused.
        """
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

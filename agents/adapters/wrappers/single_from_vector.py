"""Putting a single environment under a user's vector wrappers, such as `VecNormalize`, to probe them.

The wrappers expect a batch, so every sub-environment in the batch is a copy of that one environment.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from ....envs.common.card_env import Step


def _first(batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return {key: _first(part) for key, part in batch.items()}
    return tuple(map(_first, batch)) if isinstance(batch, tuple) else batch[0]


class RepeatedEnv:
    """A stand-in for `vector_env`, Gymnasium's or SB3's, in which every sub-environment repeats the single `env`.

    It never reports an episode's end to the wrappers above it, since the caller calls `reset` for each episode.
    """

    def __init__(self, vector_env: Any, env: Any) -> None:
        self._vector_env, self._env = vector_env, env
        self.is_gymnasiums = isinstance(vector_env, VectorEnv)
        self.last_info: dict[str, Any] = {}
        self.has_ended = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._vector_env, name)

    def _copied(self, observation: Any) -> Any:
        space = self._vector_env.single_observation_space if self.is_gymnasiums else self._vector_env.observation_space
        batch: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, [observation] * self.num_envs, batch)

    def reset(self, **arguments: Any) -> Any:
        observation, self.last_info = self._env.reset(**arguments)
        return (self._copied(observation), {}) if self.is_gymnasiums else self._copied(observation)

    def step(self, actions: Any) -> tuple[Any, ...]:
        observation, reward, terminated, truncated, self.last_info = self._env.step(actions[0])
        self.has_ended = terminated or truncated
        rewards, never = np.full(self.num_envs, reward), np.zeros(self.num_envs, bool)
        if self.is_gymnasiums:
            return self._copied(observation), rewards, never, never, {}
        return self._copied(observation), rewards, never, [dict(self.last_info) for _ in never]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, ...]:
        return self.step(self._actions)


class FirstSubEnv:
    """The first sub-environment of the vector wrapper `outer`, which wraps `repeated`, as a single environment."""

    def __init__(self, outer: Any, repeated: RepeatedEnv) -> None:
        self.outer, self.repeated = outer, repeated

    def reset(self) -> tuple[Any, dict[str, Any]]:
        batch = self.outer.reset()
        return _first(batch[0] if self.repeated.is_gymnasiums else batch), self.repeated.last_info

    def step(self, action: Any) -> Step:
        batch, rewards, *ends, _ = self.outer.step(np.array([action] * self.repeated.num_envs))
        has_ended = self.repeated.has_ended or any(end[0] for end in ends)
        return _first(batch), float(rewards[0]), has_ended, False, self.repeated.last_info

"""A vector environment's sub-environments one at a time, in wrappers whose state the vector environment keeps."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import RenderCollection, TimeLimit

from ...core.compiled import Array


class SubEnvs(Sequence[gym.Env[Any, Any]]):
    """A lazy version of `SyncVectorEnv.envs`, which makes only the sub-environments that are asked for."""

    def __init__(self, sub_env: Callable[[int], gym.Env[Any, Any]], num_envs: int) -> None:
        self._sub_env, self._indices = sub_env, range(num_envs)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._sub_env(one) for one in self._indices[index]]
        return self._sub_env(self._indices[index])


class SubEnvTimeLimit(TimeLimit):
    """A `TimeLimit` that keeps its step count in the vector environment's `elapsed[index]`."""

    def __init__(self, env: gym.Env[Any, Any], max_episode_steps: int, elapsed: Array, index: int) -> None:
        self._elapsed, self._index = elapsed, index
        super().__init__(env, max_episode_steps)

    @property  # type: ignore[override]
    def _elapsed_steps(self) -> int:
        return int(self._elapsed[self._index])

    @_elapsed_steps.setter
    def _elapsed_steps(self, steps: int | None) -> None:
        if steps is not None:  # as it is in TimeLimit's __init__
            self._elapsed[self._index] = steps


class SubEnvRenderCollection(RenderCollection):
    """A `RenderCollection` that keeps its frames in the vector environment's `frames[index]`."""

    def __init__(self, env: gym.Env[Any, Any], frames: list[list[Any]], index: int) -> None:
        self._frames, self._index, so_far = frames, index, frames[index]
        super().__init__(env)
        self.frame_list = so_far

    @property
    def frame_list(self) -> list[Any]:
        return self._frames[self._index]

    @frame_list.setter
    def frame_list(self, frames: list[Any]) -> None:
        self._frames[self._index] = frames

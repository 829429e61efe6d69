"""`RecordRegret` for a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper

from ...agents.adapters.wrappers.stack import UserEnv
from ...core.compiled import Array
from .record_regret import RecordRegret
from .vector import watcher_of


class VecRecordRegret(RecordRegret, VecEnvWrapper):
    """`RecordRegret` for a `VecEnv`. Each sub-environment's info has its step's cost."""

    def _watch(self, env: Any, user_env: UserEnv) -> None:
        VecEnvWrapper.__init__(self, env)
        self._watcher = watcher_of(user_env, self._history)

    def reset(self) -> Any:
        options = next(filter(None, self.unwrapped._options), None)
        self._watcher.will_reset(np.ones(self.num_envs, bool), options)
        with self._watcher:
            return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        self._watcher.will_step(actions)
        with self._watcher:
            self.venv.step_async(actions)

    def step_wait(self) -> Any:
        with self._watcher:
            observations, rewards, dones, infos = self.venv.step_wait()
        for info, cost in zip(infos, self._watcher.has_stepped(dones).tolist(), strict=True):
            info["regret"] = cost
        return observations, rewards, dones, infos

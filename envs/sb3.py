"""The compiled tables as a Stable-Baselines3 `VecEnv`, since SB3 does not take Gymnasium's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode

from ..core.compiled import Array
from ..core.errors import InputError, MissingExtra, require
from .making import EnvLike, make_env
from .single import OBSERVATION, observation_space
from .vector import CardVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    try:
        VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv
    except MissingExtra:  # the class is still there for `help(twentyone)`, and says what is missing when it is used
        VecEnv = object


class CardVecEnv(VecEnv):
    """`num_envs` tables of an environment, given as an id with its options or as an instance.

    Observations are always MultiDiscrete, for the classic id too. With `end_each_round`, a shoe or a
    match reports `done` after every round while its cards or tally carry on, so that a learner
    credits each reward to that round alone. Rewards are multiplied by `reward_scale`: DQN's Huber loss
    learns the mean only while errors stay under 1.
    """

    def __init__(
        self,
        env: EnvLike,
        num_envs: int = 1,
        end_each_round: bool = False,
        reward_scale: float = 1.0,
        **options: Any,
    ) -> None:
        require("stable_baselines3", "sb3")
        single = make_env(env, **options)
        if not single.is_compiled:
            raise InputError("opponents that read the tally are not compiled: use SB3's DummyVecEnv")
        self.vector = CardVectorEnv(single, num_envs, AutoresetMode.SAME_STEP)
        self.end_each_round, self.reward_scale = end_each_round, reward_scale
        self._actions = np.zeros(num_envs, np.int64)
        super().__init__(num_envs, observation_space(single.game), single.action_space)

    def reset(self) -> Array:
        observations, _ = self.vector.reset(seed=self._seeds)
        for index, options in enumerate(self._options):
            if options:
                chosen = {**options, "reset_mask": np.arange(self.num_envs) == index}
                observations, _ = self.vector.reset(seed=self._seeds, options=chosen)
        self._reset_seeds()
        self._reset_options()
        return (
            np.stack(observations, axis=1, dtype=OBSERVATION)
            if isinstance(observations, tuple)
            else np.asarray(observations)
        )

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, final, rewards, dones, illegal = self.vector.advance(self._actions)
        if self.end_each_round:
            final = np.where(dones[:, None], final, observations)
            dones = dones | self.vector.tables["settled"]
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index, last in zip(np.flatnonzero(dones).tolist(), final[dones], strict=True):
            infos[index]["terminal_observation"] = last
        for index in np.flatnonzero(illegal).tolist():
            infos[index]["illegal_action"] = True
        return observations, (self.reward_scale * rewards).astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self.vector.action_masks()

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        if method_name == "render":
            frames = self.vector.render()
            return [frames and frames[index] for index in self._get_indices(indices)]
        raise AttributeError(f"compiled tables offer action_masks and render, not {method_name}")

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.vector.single, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if indices is not None:
            raise InputError("compiled tables share their attributes, so set_attr takes no indices")
        setattr(self.vector.single, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return list(self.vector.render())

    def close(self) -> None:
        self.vector.close()

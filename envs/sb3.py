"""The vector environment as a Stable-Baselines3 `VecEnv`, since SB3 does not take Gymnasium's."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TimeLimit

from ..core.compiled import Array
from ..core.errors import InputError, MissingExtra, require
from ..games.options import Rules, merge_rules
from .common.card_env import observation_space
from .common.factory import EnvLike, make_env
from .common.infos import blank_info
from .common.legacy_info import wrap_sb3
from .common.unwrapping import layers_of
from .vectorized.sub_envs import SubEnvs
from .vectorized.vector_env import CardVectorEnv, parse_render_mode, sub_env_seeds

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    try:
        VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv
    except MissingExtra:  # the class is still there for `help(twentyone)`, and says what is missing when it is used
        VecEnv = object


class CardVecEnv(VecEnv):
    """A Stable-Baselines3 `VecEnv` that steps all its sub-environments in one compiled loop.

    Use it in place of `DummyVecEnv`. Observations are always `MultiDiscrete`, for the classic game too, and
    MaskablePPO finds its masks.

    Parameters
    ----------
    env
        An id, a game's name or an environment. Of an environment's wrappers, only a time limit is kept.
    num_envs
        The number of sub-environments.
    end_each_round
        Whether a shoe or a match reports `done` after every round, while its cards or tally carry on. A learner then
        credits each reward to its own round alone.
    reward_scale
        A factor on every reward. DQN's Huber loss learns the mean return only while errors stay under 1.
    rules
        The game's options by name, such as `{"decks": 6}`. Only with an id or a name.
    max_episode_steps
        The time limit, or -1 for none. By default it is that of `env`, if `env` has one.
    disable_env_checker
        Has no effect. It is accepted because `gymnasium.make` takes it.
    reveal
        Whether each `info` has the hands and the outcome, at a cost in speed.
    independent_seeds
        Whether different seeds deal unrelated cards. By default, seed `s` gives sub-environment `i` the seed `s + i`,
        so neighbouring seeds share nearly all their cards.
    legacy_info
        Whether `info` has only the keys that report an event, as in release 1.0.0. That is quicker.
    engine
        `"cards"` deals cards. `"model"` samples the transition model `P`, which is faster where there is one.
    **options
        The game's options as keywords, and the single environment's `render_mode` and `illegal`.

    Examples
    --------
    >>> import numpy as np
    >>> envs = twentyone.CardVecEnv("classic", num_envs=4, rules={"sab": False})
    >>> envs.reset().shape
    (4, 3)
    >>> observations, rewards, dones, infos = envs.step(np.zeros(4, int))  # stick
    >>> dones.tolist()
    [True, True, True, True]
    """

    def __init__(
        self,
        env: EnvLike,
        num_envs: int = 1,
        end_each_round: bool = False,
        reward_scale: float = 1.0,
        *,
        rules: Rules = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        reveal: bool = False,
        independent_seeds: bool = False,
        legacy_info: bool = False,
        engine: str = "cards",
        **options: Any,
    ) -> None:
        require("stable_baselines3", "sb3")
        options, keeps_frames = merge_rules(rules, options), False
        if "render_mode" in options:
            options["render_mode"], keeps_frames = parse_render_mode(options["render_mode"])
        single = make_env(env, **options)
        if not single.is_compiled and engine == "cards":
            raise InputError("opponents that read the tally are not compiled: use SB3's DummyVecEnv")
        self.legacy_info = legacy_info or single.legacy_info
        self.vector = CardVectorEnv(
            single,
            num_envs,
            AutoresetMode.SAME_STEP,
            reveal,
            max_episode_steps=_time_limit_of(env) if max_episode_steps is None else max_episode_steps,
            keeps_frames=keeps_frames,
            independent_seeds=independent_seeds,
            engine=engine,
        )
        """The `CardVectorEnv` underneath, in same-step autoreset mode."""
        self.end_each_round, self.reward_scale = end_each_round, reward_scale
        self._actions = np.zeros(num_envs, np.int64)
        self._blank_info = blank_info(single.game) if reveal else {}
        super().__init__(num_envs, observation_space(single.game), single.action_space)
        self.metadata = self.vector.single.metadata
        if self.legacy_info:
            wrap_sb3(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.legacy_info:
            wrap_sb3(self)

    @property
    def envs(self) -> SubEnvs:
        """The sub-environments, each as a Gymnasium environment that shares its state with this one."""
        return self.vector.envs

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seeds that the next `reset` uses, and return them."""
        super().seed(seed)
        if self.vector.independent_seeds and seed is not None:
            self._seeds = sub_env_seeds(int(seed), self.num_envs, independent=True).tolist()
        return self._seeds

    def reset(self) -> Array:
        """Reset every sub-environment, with any seeds and options that were set, and return the observations."""
        at_random = np.array([not options for options in self._options])
        self.vector.seed_sub_envs(self._seeds, np.ones(self.num_envs, bool))
        for options, indices in groupby(range(self.num_envs), self._options.__getitem__):
            if options:
                self.vector.begin(np.isin(np.arange(self.num_envs), list(indices)), options)
        observations = self.vector.begin(at_random)
        self._record_reset_infos(np.ones(self.num_envs, bool))
        self._reset_seeds()
        self._reset_options()
        return observations

    def _record_reset_infos(self, chosen: Array) -> None:
        for index, mask in zip(np.flatnonzero(chosen).tolist(), self.vector.engine.masks[chosen], strict=True):
            self.reset_infos[index] = {"action_mask": mask, "illegal_action": False, **self._blank_info}

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        (observations, final, final_masks, rewards, terminated, illegal), truncated = self.vector.advance(self._actions)
        dones = terminated | truncated
        infos = self._base_infos(final_masks, dones, illegal)
        self._record_reset_infos(dones)
        if self.end_each_round:
            final = np.where(dones[:, None], final, observations)
            terminated = terminated | self.vector.engine.settled
            dones = dones | terminated
        for index in np.flatnonzero(truncated & ~terminated).tolist():
            infos[index]["TimeLimit.truncated"] = True
        for index, last in zip(np.flatnonzero(dones).tolist(), final[dones], strict=True):
            infos[index]["terminal_observation"] = last
        for index, shown in self.vector.revealed.items():
            infos[index] |= shown
        return observations, (self.reward_scale * rewards).astype(np.float32), dones, infos

    def _base_infos(self, final_masks: Array, dones: Array, illegal: Array) -> list[dict[str, Any]]:
        """Return each sub-environment's `info`, before the keys for the end of a round or an episode are filled in."""
        masks = np.where(dones[:, None], final_masks, self.vector.engine.masks)
        return [
            {"action_mask": mask, "illegal_action": was_illegal, "TimeLimit.truncated": False, **self._blank_info}
            for mask, was_illegal in zip(masks, illegal.tolist(), strict=True)
        ]

    def action_masks(self) -> Array:
        """Return which actions are legal now, as a row of bools for each sub-environment."""
        return self.vector.action_masks()

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        if method_name == "action_masks":  # MaskablePPO asks at every step
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        if method_name == "render" and self.render_mode == "human":  # one window
            return list(self.vector.render()[: len(list(self._get_indices(indices)))])
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "render_mode":  # SB3 asks at the start, which is no reason to make a million environments
            return [self.vector.render_mode for _ in self._get_indices(indices)]
        return [self.envs[index].get_wrapper_attr(attr_name) for index in self._get_indices(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or all(env.has_wrapper_attr(attr_name) for env in self.envs)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        every_index = range(self.num_envs)
        self.vector.engine.set_attr(attr_name, {every_index[index]: value for index in self._get_indices(indices)})

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        is_wrapped = any(isinstance(layer, wrapper_class) for layer in layers_of(self.vector.single)[:-1])
        return [is_wrapped for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2)
            return [None] * self.num_envs
        return list(self.vector.render())

    def close(self) -> None:
        self.vector.close()


def _time_limit_of(env: EnvLike) -> int | None:
    """Return the shortest `TimeLimit` around an environment, or None if there is none."""
    layers = [] if isinstance(env, str) else layers_of(env)
    return min((layer._max_episode_steps for layer in layers if isinstance(layer, TimeLimit)), default=None)

"""`legacy_info=True`: the `info` format of release 1.0.0, as a wrapper outside the environments' step loops.

In that format the hands and the outcome are plain lists, and their keys are absent until a round ends.

The option is an argument of the constructors, so the result must still be an instance of the environment's class,
which a `gymnasium.Wrapper` is not. Each `wrap_` function therefore wraps methods of the instance, in place. The
wrappers refer to that instance, so a copy must be wrapped again. Wrapping twice does no harm.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Tuple
from gymnasium.vector import AutoresetMode

from ...core.compiled import Array
from .infos import blank_info


def wrap_single(env: Any) -> None:
    """Make a `CardEnv` leave the hands and the outcome out of `info`, except on a step that ends a round."""
    round_keys = frozenset(blank_info(env.game))
    env.reset, env.step = partial(_reset_single, env, round_keys), partial(_step_single, env, round_keys)
    env.revealer = env.game.revealer  # the game's own gives plain lists


def _without(info: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in info.items() if key not in keys}


def _reset_single(env: Any, round_keys: frozenset[str], /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
    observation, info = type(env).reset(env, *arguments, **keywords)
    return observation, _without(info, round_keys | {"illegal_action"})


def _step_single(env: Any, round_keys: frozenset[str], /, action: Any) -> tuple[Any, ...]:
    *results, info = type(env).step(env, action)
    if not env.tables["settled"][0]:
        info = {"action_mask": info["action_mask"]} | _without(info, round_keys)  # the mask came first in 1.0.0
    return *results, info


def wrap_vector(envs: Any) -> None:
    """Make a `CardVectorEnv` give the infos of release 1.0.0.

    `action_mask` and `illegal_action` always cover every sub-environment. In same-step mode, `final_obs` and
    `final_info` are there on every step, and `final_obs` is a plain array with zeros where an episode goes on.
    """
    envs.reset, envs.step = partial(_reset_vector, envs), partial(_step_vector, envs)


def _for_every_env(key: str, values: Array) -> dict[str, Any]:
    return {key: values, f"_{key}": np.ones(len(values), bool)}


def _reset_vector(envs: Any, /, **keywords: Any) -> tuple[Any, ...]:
    observations, _ = type(envs).reset(envs, **keywords)
    return observations, _for_every_env("action_mask", envs.engine.masks.copy())


def _step_vector(envs: Any, /, actions: Any) -> tuple[Any, ...]:
    observations, rewards, terminated, truncated, info = type(envs).step(envs, actions)
    same_step, ended = envs.autoreset_mode is AutoresetMode.SAME_STEP, terminated | truncated
    illegal = info["illegal_action"]
    if "final_info" in info:
        illegal = illegal | info["final_info"]["illegal_action"]
    legacy = _for_every_env("action_mask", info["action_mask"]) | _for_every_env("illegal_action", illegal)
    if same_step:
        legacy |= {"final_obs": _final_obs(envs, info), "_final_obs": ended.copy(), "_final_info": ended.copy()}
        legacy["final_info"] = {"illegal_action": illegal.copy(), "_illegal_action": ended.copy()}
    for index, revealed in envs.revealed.items():
        envs._add_info(legacy["final_info"] if same_step and ended[index] else legacy, revealed, index)
    return observations, rewards, terminated, truncated, legacy


def _final_obs(envs: Any, info: dict[str, Any]) -> Array:
    if "final_obs" in info:
        rows = np.asarray(info["final_obs"])
    else:
        rows = np.zeros((envs.num_envs, len(envs.game.fields)), np.int32)
    if isinstance(envs.single_observation_space, Tuple):
        return np.fromiter(map(tuple, rows.tolist()), object, envs.num_envs)
    return rows


def wrap_sb3(envs: Any) -> None:
    """Make a `CardVecEnv` leave `reset_infos` empty, and keep only the keys of `infos` that report an event.

    The full infos are never built. Building them is most of the cost of a step, which `train` saves in this way.
    """
    envs._base_infos, envs._record_reset_infos = _sparse_infos, _skip_reset_infos


def _sparse_infos(final_masks: Array, dones: Array, illegal: Array) -> list[dict[str, Any]]:
    return [{"illegal_action": True} if was_illegal else {} for was_illegal in illegal.tolist()]


def _skip_reset_infos(chosen: Array) -> None:
    pass

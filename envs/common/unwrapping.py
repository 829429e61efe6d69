"""Finding the environment inside wrappers and vector environments, Gymnasium's or Stable-Baselines3's."""

import pickle
import re
from typing import Any

import gymnasium as gym
from gymnasium.vector import AsyncVectorEnv, VectorWrapper

from ...core.errors import InputError

PASSIVE_WRAPPERS = (
    *("Autoreset", "DataCollector", "DictInfoToList", "HumanRendering", "Monitor", "OrderEnforcing"),
    *("PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection"),
    *("VecCheckNan", "VecMonitor", "VecVideoRecorder"),
    *("MoveTap", "SingleRecordRegret", "VecRecordRegret", "VectorRecordRegret"),
)
"""The class names of the known wrappers that change nothing that an agent sees or does."""


def inner_attribute(layer: Any) -> str | None:
    """Return the name of the attribute that holds a wrapper's inner environment, or None if `layer` is no wrapper."""
    if isinstance(layer, gym.Wrapper | VectorWrapper):
        return "env"
    return "venv" if "venv" in getattr(layer, "__dict__", ()) else None


def layers_of(env: Any) -> list[Any]:
    """Return `env` and every environment inside it, outermost first. A vector leads on to one sub-environment."""
    layers = [env]
    while (inner := _inside(layers[-1])) is not None:
        layers.append(inner)
    return layers


def _inside(layer: Any) -> Any:
    if link := inner_attribute(layer):
        return getattr(layer, link)
    if isinstance(layer, AsyncVectorEnv):
        return layer.env_fns[0]()
    attributes = getattr(layer, "__dict__", {})
    if "remotes" in attributes:
        return _from_a_worker(layer)
    if "envs" in attributes:
        return layer.envs[0]
    if "vector" in attributes:  # our CardVecEnv
        return layer.vector.single
    return attributes.get("single")  # our CardVectorEnv


def active_wrappers_in(description: str) -> list[str]:
    """Return the class names in an environment's `str`, its own last, without the wrappers that change nothing."""
    names = re.findall(r"<(\w+)", description)
    return [name for name in names if name not in (*PASSIVE_WRAPPERS, "ActionMasker", "twentyone", "Blackjack")]


def _from_a_worker(envs: Any) -> Any:
    """Return a copy of a SubprocVecEnv's first sub-environment.

    Wrappers may not pickle, so they are recognised by their names in the environment's `str`.
    """
    if envs.closed:
        raise InputError("the SubprocVecEnv is closed: give an environment that is open")
    wrappers = active_wrappers_in(envs.env_method("__str__", indices=0)[0])
    if wrappers[:-1] not in ([], ["FlattenObservation"]):
        raise InputError(f"{wrappers[0]} runs in another process: give the same environment in a DummyVecEnv")
    if envs.has_attr("pickled"):
        env = pickle.loads(envs.env_method("pickled", indices=0)[0])
    else:
        env = envs.get_attr("unwrapped", indices=0)[0]
    return gym.wrappers.FlattenObservation(env) if wrappers[:-1] else env

"""Transitions as a Minari data set."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from ...agents.named_policies import is_built_in
from ...core.compiled import Array
from ...core.errors import InputError, require
from ...envs.common.card_env import CardEnv
from ...games.catalogue import GAMES


def _spec_of(env: CardEnv) -> EnvSpec | None:
    """Return a spec that makes the same environment again, or None if a player at its table is not built in."""
    names = [name for names in env.other_players.values() for name in np.atleast_1d(names).tolist()]
    if not all(map(is_built_in, names)):
        return None
    return replace(gym.spec(GAMES[env.game.name].env_id), kwargs=env.game.options() | env.other_players)


def to_minari(dataset_id: str, env: CardEnv, arrays: Mapping[str, Array], metadata: Mapping[str, Any]) -> Any:
    """Create a local Minari data set from the arrays of an `Experience`.

    Minari keeps an observation and an info for the reset and for each step. A reset's probability is 1.
    """
    if not re.fullmatch(r".+-v\d+", dataset_id):
        raise InputError(f"a Minari id ends with a version, so write {dataset_id!r} as '{dataset_id}-v0'")
    minari = require("minari", "minari")
    buffer_type = require("minari.data_collector", "minari").EpisodeBuffer
    as_tuples = isinstance(env.observation_space, gym.spaces.Tuple)
    buffers = []
    for first, last in pairwise([0, *(np.flatnonzero(arrays["terminated"]) + 1).tolist()]):
        own = {name: array[first:last] for name, array in arrays.items()}
        observations = np.vstack([own["observations"][0], own["next_observations"]])
        infos = {
            "action_mask": np.vstack([own["masks"][0], own["next_masks"]]).astype(np.int8),
            "probability": np.append(1.0, own["probabilities"]),
        }
        buffers.append(
            buffer_type(
                observations=tuple(observations.T.astype(np.int64)) if as_tuples else observations,
                actions=own["actions"],
                rewards=own["rewards"],
                terminations=own["terminated"],
                truncations=np.zeros(last - first, bool),
                infos=infos,
            )
        )
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    about = {"description": f"{env.game.name} ({env.describe_rules()})", **metadata}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is (set to )?None")  # of each piece of metadata that is left out
            return minari.create_dataset_from_buffers(dataset_id, buffers, _spec_of(env), **spaces, **about)
    except ValueError as error:
        raise InputError(f"Minari cannot make {dataset_id!r}: {error}") from error

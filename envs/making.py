"""From an id, a game's name or an instance to one of our environments."""

from typing import Any, TypeAlias

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from ..core.errors import InputError, suggestion
from ..games.catalogue import GAMES
from .single import CardEnv
from .unwrapping import layers_of

EnvLike: TypeAlias = Any
"""An id such as `twentyone/Blackjack-v0`, a name such as `blackjack`, or an environment."""
PEER_ID = "Blackjack-v1"


def make_env(env: EnvLike, **options: Any) -> CardEnv:
    """The bare environment. `Blackjack-v1`, as an id or an instance, stands for the classic game."""
    if isinstance(env, str):
        ids = {name: game.env_id for name, game in GAMES.items()} | {PEER_ID: GAMES["classic"].env_id}
        if env not in ids and env not in ids.values():
            raise InputError(f"unknown game {env!r}: {suggestion(env, GAMES)}")
        env = load_env_creator(str(gym.spec(ids.get(env, env)).entry_point))(**options)
    elif options:
        raise InputError(f"{', '.join(options)} cannot be set on an environment that is already made")
    env = layers_of(env)[-1]
    if isinstance(env, CardEnv):
        return env
    if getattr(getattr(env, "spec", None), "id", None) == PEER_ID:
        return make_env("classic", natural=env.natural, sab=env.sab)
    raise InputError(f"expected a twentyone environment or its id, not {env!r}")

"""From an id, a game's name or an instance to one of our environments."""

from typing import Any, Protocol, TypeAlias

import gymnasium as gym

from ...core.errors import InputError, suggestion
from ...games.catalogue import GAMES, Listing, load
from ...games.options import Rules, merge_rules
from .card_env import CardEnv
from .unwrapping import layers_of


class AnyVectorEnv(Protocol):
    """A vector environment, Gymnasium's or Stable-Baselines3's."""

    @property
    def num_envs(self) -> int: ...


EnvLike: TypeAlias = str | gym.Env[Any, Any] | AnyVectorEnv
"""An id such as `twentyone/Blackjack-v0`, a name such as `blackjack`, or an environment."""
GYMNASIUM_ID = "Blackjack-v1"


def make_env(env: EnvLike, /, rules: Rules = None, **options: Any) -> CardEnv:
    """The bare environment. `Blackjack-v1`, as an id or an instance, stands for the classic game."""
    options = merge_rules(rules, options)
    if isinstance(env, str):
        made: CardEnv = load(listing_of(env).env)(**options)
        return made
    if options:
        raise InputError(f"{', '.join(options)} cannot be set on an environment that is already made")
    centre = layers_of(env)[-1]
    if isinstance(centre, CardEnv):
        return centre
    if getattr(getattr(centre, "spec", None), "id", None) == GYMNASIUM_ID:
        return make_env(GYMNASIUM_ID, natural=centre.natural, sab=centre.sab)
    raise InputError(f"expected a twentyone environment or its id, not {centre!r}")


def listing_of(name: str) -> Listing:
    listings = GAMES | {listing.env_id: listing for listing in GAMES.values()} | {GYMNASIUM_ID: GAMES["classic"]}
    if name not in listings:
        raise InputError(f"unknown game {name!r}: {suggestion(name, GAMES)}")
    return listings[name]

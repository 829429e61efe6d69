"""Making a `CardEnv` from an id or a game's name, or finding the one inside an instance."""

from typing import Any, Protocol, TypeAlias

import gymnasium as gym

from ...core.errors import InputError, suggestion
from ...games.catalogue import GAMES, Listing, load
from ...games.options import Rules, merge_rules
from .card_env import CardEnv
from .every_seat import every_seat_in
from .unwrapping import layers_of


class AnyVectorEnv(Protocol):
    """A vector environment, Gymnasium's or Stable-Baselines3's."""

    @property
    def num_envs(self) -> int: ...


EnvLike: TypeAlias = str | gym.Env[Any, Any] | AnyVectorEnv
"""An id such as `twentyone/Blackjack-v0`, a name such as `blackjack`, or an environment."""
GYMNASIUM_ID = "Blackjack-v1"


def make_env(env: EnvLike, /, rules: Rules = None, **options: Any) -> CardEnv:
    """Return the unwrapped `CardEnv` for an id, a game's name or an instance.

    `Blackjack-v1`, as an id or an instance, gives the classic game. An instance takes no `rules` or `options`.
    """
    options = merge_rules(rules, options)
    if isinstance(env, str):
        made: CardEnv = load(listing_of(env).env)(**options)
        return made
    if options:
        raise InputError(f"{', '.join(options)} cannot be set on an environment that is already made")
    innermost = layers_of(env)[-1]
    if isinstance(innermost, CardEnv):
        return innermost
    if getattr(getattr(innermost, "spec", None), "id", None) == GYMNASIUM_ID:
        return make_env(GYMNASIUM_ID, natural=innermost.natural, sab=innermost.sab)
    if table := every_seat_in(innermost):
        raise InputError(
            "the caller plays every seat of this environment, which only evaluate takes: for one seat against fixed "
            f'opponents, give "{table.game.name}" and its rules'
        )
    raise InputError(f"expected a twentyone environment or its id, not {innermost!r}")


def listing_of(name: str) -> Listing:
    """Return the catalogue's entry for a game's name or an environment id."""
    listings = GAMES | {listing.env_id: listing for listing in GAMES.values()} | {GYMNASIUM_ID: GAMES["classic"]}
    if name not in listings:
        raise InputError(f"unknown game {name!r}: {suggestion(name, GAMES)}")
    return listings[name]

"""A game's simple ways to play, as policies."""

from functools import partial

from ..fields import FIRST_FIELDS
from ..game import Game
from .policy import Policy
from .reading import Reading

BUILT_IN = Reading("a built-in policy")


def baseline(name: str, game: Game) -> Policy:
    """One of `game.baselines`."""
    choose = game.baselines[name]
    policy = Policy(game, lambda seen: choose(seen, game.masks(seen)), name, set(game.fields) - set(FIRST_FIELDS))
    policy.reading, policy.remake = BUILT_IN, partial(baseline, name)
    return policy

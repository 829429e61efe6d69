"""A game's built-in baselines and rules of thumb, as `Policy` objects."""

from functools import partial

import numpy as np

from ..baselines import any_legal_move
from ..fields import FIRST_FIELDS
from ..game import Game
from ..moves import DEALER_STANDS
from .policy import Policy
from .reading import Reading

BUILT_IN = Reading("a built-in policy")


def baseline(name: str, game: Game) -> Policy:
    """Return the entry `name` of `game.baselines` as a policy."""
    choose = game.baselines[name]
    policy = Policy(game, lambda seen: choose(seen, game.masks(seen)), name, set(game.fields) - set(FIRST_FIELDS))
    policy.reading, policy.remake = BUILT_IN, partial(baseline, name)
    if choose is any_legal_move:
        policy.logits = lambda seen: np.zeros((len(seen), len(game.actions)))
    policy.is_documented = name in ("dealer", f"stick-{DEALER_STANDS}")
    if policy.is_documented:
        policy.reading = BUILT_IN.adding(f"it is the documented rule, which takes a card below {DEALER_STANDS}")
    return policy


def rule_of_thumb(name: str, game: Game) -> Policy:
    """Return the entry `name` of `game.rules_of_thumb` as a policy."""
    choose, unread = game.rules_of_thumb[name], set(game.fields) - set(game.round.fields)
    policy = Policy(game, lambda seen: choose(game.columns(seen)), name, unread)
    policy.reading, policy.remake = BUILT_IN, partial(rule_of_thumb, name)
    return policy

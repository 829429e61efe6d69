"""Joining a policy that bets with a policy that plays the hands."""

import numpy as np

from ...core.compiled import Array
from ..protocols import Betting
from .policy import Policy


def with_bets(bets: Policy, play: Policy, name: str) -> Policy:
    """Return a policy that follows `bets` at the betting steps, and `play` at all other steps."""
    game = play.game.with_option("bets_only", False)
    assert isinstance(game, Betting)

    def function(observations: Array) -> Array:
        betting = game.columns(observations)[game.betting_field] > 0
        probabilities = np.empty((len(observations), len(game.actions)))
        for rows, policy in ((betting, bets), (~betting, play)):
            if rows.any():
                probabilities[rows] = policy(observations[rows])
        return probabilities

    return Policy(game, function, name, play.ignores & (bets.ignores | {"bet"} | game.ledger_fields))

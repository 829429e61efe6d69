"""The solver of the classic game, which is Sutton and Barto's Example 5.1 and Gymnasium's `Blackjack-v1`."""

import numpy as np

from ...games.cards import LIMIT
from ...games.classic import Classic
from ...games.moves import HIT, STAND
from ..hands import CARD_VALUES
from ..model import DRAW, Model, Outcomes
from ..model_solver import ModelSolver
from .dealer import ENDS, NATURAL, by_upcard, infinite_deck_ends, payoffs
from .model import IS_NATURAL, every_deal, with_card


class ClassicSolver(ModelSolver):
    game: Classic

    def dealer_ends(self) -> dict[str, dict[str, float]]:
        return by_upcard(infinite_deck_ends(hit_soft_17=False).sum(axis=1))

    def build_model(self) -> Model:
        """Return the MDP: the listed states, and then a natural against each upcard, which looks like a soft 21."""
        game, states, outcomes = self.game, self.game.all_states(), Outcomes()
        naturals = game.rows(total=LIMIT, dealer_upcard=CARD_VALUES, usable_ace=1)
        observations = np.concatenate([states.observations, naturals]).astype(np.int64)
        total, upcard, soft = (column[:, None] for column in observations.T)
        state = np.arange(len(observations))[:, None]
        natural = state >= len(states)

        won = payoffs(total[:, 0])
        won[:, NATURAL] = won[:, ENDS.index("21")]  # here the dealer's natural is just a 21
        if game.sab:
            won = np.where(natural, 1.0 * ~IS_NATURAL, won)
        elif game.natural:
            won = np.where(natural & (won > 0), 1.5, won)
        outcomes.end(state, STAND, infinite_deck_ends(False).sum(axis=1)[upcard[:, 0] - 1], won, 0, natural)

        drawn = with_card(total, soft, CARD_VALUES)
        bust = drawn["total"] > LIMIT
        outcomes.go(state, HIT, DRAW * ~bust, states.numbers(game.rows(**drawn, dealer_upcard=upcard)))
        outcomes.end(state, HIT, DRAW * bust, -1.0, 1)

        seen, _, chance = every_deal(DRAW)
        as_a_natural = len(states) + seen["dealer_upcard"] - 1
        first = np.where(seen["total"] == LIMIT, as_a_natural, states.numbers(game.rows(**seen)))
        return Model(observations, game.masks(observations), np.bincount(first, chance, len(state)), outcomes)

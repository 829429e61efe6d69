"""Card-counting policies for the shoe: Hi-Lo, and a player who solves the cards that remain."""

from functools import lru_cache
from typing import cast

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...games.blackjack.shoe_episode import MAX_COUNT
from ...games.blackjack.shoe_game import BlackjackShoe
from ...games.cards import TEN
from ...games.moves import INSURE, STAND
from ...games.policies.policy import Policy
from ...games.policies.transfer import adapt
from ..hands import CARD_VALUES, all_hands
from .composition import UpcardValues, composition_value

INSURE_FROM = 3


def hi_lo(game: BlackjackShoe, chart: Policy) -> Policy:
    """Return the Hi-Lo policy: play `chart`, insure from a true count of +3, and go up a bet for each count above 0."""
    if "true_count" not in game.fields:
        raise InputError('hi-lo reads the true count: use observe="hi-lo" or "composition"')

    def function(observations: Array) -> Array:
        seen = game.columns(observations)
        count = seen["true_count"] - MAX_COUNT
        moves = np.where(seen["insurance_offered"], INSURE * (count >= INSURE_FROM), chart(observations).argmax(axis=1))
        return np.where(seen["betting"], game.bet_actions[np.clip(count, 0, len(game.bets) - 1)], moves)

    policy = Policy(game, function, "hi-lo", chart.ignores - {"true_count"})
    policy.remake = lambda other: hi_lo(cast(BlackjackShoe, other), adapt(chart, other))
    return policy


def perfect(game: BlackjackShoe) -> Policy:
    """Return the policy that solves the unseen cards at every decision, and bets the most when they favour the player.

    Split hands are valued under the composition-dependent strategy CDZ-, and bets take no account of risk.
    """
    if game.observe != "composition":
        raise InputError('perfect solves the unseen cards: use observe="composition"')
    rules, hands = game.each_round, all_hands()

    def dealt_from(unseen: Array) -> Array:
        """Return the unseen cards, with a fresh shoe added if the round may run out of them and force a reshuffle."""
        assert rules.counts is not None
        return unseen if rules.lasts_a_round(unseen) else unseen + rules.counts

    @lru_cache(maxsize=1 << 16)
    def decide(observation: tuple[int, ...]) -> int:
        seen, unseen = game.decode(observation), np.array(observation[-TEN:])
        if seen["betting"]:
            return int(game.bet_actions[-1 if composition_value(rules, dealt_from(unseen)) > 0 else 0])
        if seen["insurance_offered"]:
            return INSURE if 3 * unseen[-1] > unseen.sum() else STAND
        # The unseen cards are known, so any hand of the same total will do, if its cards are put back.
        alike = (hands.total == seen["total"]) & (hands.soft == seen["usable_ace"])
        alike &= (hands.cards == 2) == seen["two_cards"]
        hand = hands.pair_of[seen["pair"] - 1, seen["pair"] - 1] if seen["pair"] else alike.argmax()
        before = dealt_from(unseen) + hands.counts[hand] + (seen["dealer_upcard"] == CARD_VALUES)
        values = UpcardValues(rules, seen["dealer_upcard"], before).move_values(int(hand))
        legal = game.masks(np.array(observation))
        return max((move for move in values if legal[move]), key=values.__getitem__)

    policy = Policy(game, lambda batch: [decide(tuple(row)) for row in batch.tolist()], "perfect", game.ledger_fields)
    policy.is_slow = True
    policy.remake = lambda other: perfect(cast(BlackjackShoe, other))
    return policy

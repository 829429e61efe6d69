"""The MDP of Blackjack with at most two hands, on the infinite deck."""

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.game import Blackjack
from ...games.blackjack.observations import FINISHED_BUST, FINISHED_LOW
from ...games.card_weights import chances_of
from ...games.cards import ACE, LIMIT, TEN
from ...games.moves import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from ..hands import CARD_VALUES
from ..model import Model, Outcomes
from .dealer import ENDS, NATURAL, infinite_deck_ends, payoffs

Seen = dict[str, Array]
"""A batch of observations, as one array for each field."""
IS_NATURAL = np.arange(len(ENDS)) == NATURAL
_STATES_AT_ONCE = 20_000
"""The most states to expand in one batch. Only rules with partial wagers have more."""
_TINY = 1e-300
"""A divisor to use in place of a probability of 0, for states that never occur."""


def with_card(total: Array | int, soft: Array | bool, card: Array | int) -> Seen:
    """Return the `total` and `usable_ace` fields of a hand after `card` is added to it."""
    hard = np.asarray(total - 10 * soft + card)
    usable = ((np.asarray(soft) > 0) | (card == ACE)) & (hard + 10 <= LIMIT)
    return {"total": hard + 10 * usable, "usable_ace": usable.astype(int)}


def every_deal(draw: Array) -> tuple[Seen, Array, Array]:
    """Return every deal of two cards and an upcard, given each card value's probability in `draw`.

    The results are the observation's fields, the card value of a pair (0 for no pair), and the deal's probability.
    """
    first, second, upcard = (cards.ravel() for cards in np.meshgrid(CARD_VALUES, CARD_VALUES, CARD_VALUES))
    hand = with_card(first + 10 * (first == ACE), first == ACE, second)
    chance = draw[first - 1] * draw[second - 1] * draw[upcard - 1]
    return {**hand, "dealer_upcard": upcard}, first * (first == second), chance


def _where(seen: Seen, rows: Array) -> Seen:
    return {name: column[rows] for name, column in seen.items()}


def _result(total: Array) -> Array:
    """Return the code by which an observation shows a finished split hand with this total."""
    return np.where(total > LIMIT, FINISHED_BUST, FINISHED_LOW + np.maximum(total - 16, 0))


class ModelBuilder:
    """The builder of Blackjack's explicit MDP.

    Most methods take `seen`, a batch of positions part-way through a step: the observation's fields, with the `state`
    in which the step began and the probability (`chance`) of getting here from that state.
    """

    def __init__(self, game: Blackjack) -> None:
        self.game, self.states = game, game.all_states()
        self.outcomes = Outcomes(merges=len(self.states) > _STATES_AT_ONCE)
        self.chances = chances_of(game.card_weights)
        by_card = infinite_deck_ends(game.hit_soft_17, game.card_weights)
        # By upcard, whether the second card is a ten, and end.
        self.ends = np.stack([by_card[:, :-1].sum(axis=1), by_card[:, -1]], axis=1)
        self.natural = self.ends * IS_NATURAL
        self.peeked = self.natural.sum(axis=(1, 2)) * game.peek
        self.ends_in_play = (self.ends - self.natural * game.peek) / np.maximum(1 - self.peeked, _TINY)[:, None, None]

    def model(self) -> Model:
        observations = self.states.observations.astype(np.int64)
        masks = self.game.masks(observations)
        everywhere = self.game.columns(observations) | {"state": np.arange(len(masks)), "chance": np.ones(len(masks))}
        for action, (move, share) in enumerate(self.game.meanings):
            legal = np.flatnonzero(masks[:, action])
            for first in range(0, len(legal), _STATES_AT_ONCE):
                seen = _where(everywhere, legal[first : first + _STATES_AT_ONCE])
                offered, forced = seen["insurance_offered"] > 0, seen["forced"] > 0
                self.answer_offer(_where(seen, offered), action, (move == INSURE) * share)
                self.without_a_decision(_where(seen, forced), action, given_that_it_is_over=True)
                self.play(_where(seen, ~offered & ~forced), action, move, share)
        return Model(observations, masks, self.start(), self.outcomes)

    def number(self, seen: Seen) -> Array:
        """Return the state number of each observation in `seen`, a batch given as an array for each field."""
        return self.states.numbers(self.game.rows(**{name: seen[name] for name in self.game.fields if name in seen}))

    def start(self) -> Array:
        """Return the initial state distribution."""
        seen, pair, chance = every_deal(self.chances)
        offered = np.array([self.game.insures(upcard) for upcard in seen["dealer_upcard"]])
        seen |= {"two_cards": np.array(1), "pair": pair * (self.game.max_hands > 1), "insurance_offered": offered}
        over = np.where(seen["total"] == LIMIT, 1, self.peeked[seen["dealer_upcard"] - 1]) * ~offered
        start = np.zeros(len(self.states))
        for forced, share in enumerate((1 - over, over)):
            states = self.number(seen | {"forced": np.array(forced)})
            np.add.at(start, states[share > 0], (chance * share)[share > 0])
        return start

    def pay(self, seen: Seen, action: int, ends: Array, won: Array, bust: Array | bool = False) -> None:
        """Add transitions that end the round, with the probabilities `ends` of the dealer's results.

        The reward is `won`, by row of `seen` and dealer result, plus what any insurance wins or loses.
        """
        insurance = seen["insured"][:, None, None] / (2 * self.game.wager_steps) * np.array([[-1], [2]])
        natural = (seen["total"] == LIMIT) & (seen["two_cards"] > seen["was_split"])
        flags = (np.asarray(flag).reshape(-1, 1, 1) for flag in (bust, natural))
        chance = seen["chance"][:, None, None] * ends
        self.outcomes.end(seen["state"][:, None, None], action, chance, won[:, None] + insurance, *flags)

    def without_a_decision(self, seen: Seen, action: int, given_that_it_is_over: bool) -> None:
        """Add the endings of the rounds in which the player has a natural, or the dealer peeks and finds one."""
        upcard, natural = seen["dealer_upcard"] - 1, seen["total"] == LIMIT
        ends = np.where(natural[:, None, None], self.ends[upcard], self.natural[upcard] * self.game.peek)
        if given_that_it_is_over:
            ends = ends / np.maximum(ends.sum(axis=(1, 2), keepdims=True), _TINY)
        self.pay(seen, action, ends, np.where(natural[:, None], self.game.natural_pays * ~IS_NATURAL, -1.0))

    def answer_offer(self, seen: Seen, action: int, share: float) -> None:
        """Add the transitions of answering the insurance offer with `share` of the full bet."""
        no = np.zeros_like(seen["state"])
        seen = seen | {"insured": no + round(share * self.game.wager_steps), "insurance_offered": no}
        self.without_a_decision(seen, action, given_that_it_is_over=False)
        seen["chance"] = 1 - self.peeked[seen["dealer_upcard"] - 1]
        self.go(_where(seen, seen["total"] < LIMIT), action)

    def go(self, seen: Seen, action: int) -> None:
        """Add non-terminal transitions by `action` to the MDP, one for each row of the batch `seen`.

        A row has the state that the step began in, the next observation, and the transition's probability.
        """
        self.outcomes.go(seen["state"], action, seen["chance"], self.number(seen))

    def draw(self, seen: Seen) -> Seen:
        """Expand each hand in the batch `seen` into ten, one for each next card's value, and update its `chance`."""
        card = np.tile(CARD_VALUES, len(seen["state"]))
        seen = {name: np.repeat(column, TEN) for name, column in seen.items()}
        seen |= with_card(seen["total"], seen["usable_ace"], card)
        return seen | {"chance": seen["chance"] * self.chances[card - 1], "two_cards": 0 * card, "pair": 0 * card}

    def start_split_hand(self, seen: Seen, card: Array) -> Seen:
        seen = self.draw(seen | {"total": card + 10 * (card == ACE), "usable_ace": card == ACE})
        return seen | dict.fromkeys(("two_cards", "was_split"), np.ones_like(seen["state"]))

    def play(self, seen: Seen, action: int, move: int, share: float) -> None:
        if move == STAND:
            self.finish_hand(seen, action, 0.0)
        elif move == DOUBLE:
            self.finish_hand(self.draw(seen), action, share)
        elif move == SURRENDER:
            ends = self.ends_in_play[seen["dealer_upcard"] - 1]
            self.pay(seen, action, ends, np.full((len(ends), len(ENDS)), -0.5))
        elif move == HIT:
            seen = self.draw(seen)
            self.go(_where(seen, seen["total"] <= LIMIT), action)
            self.finish_hand(_where(seen, seen["total"] > LIMIT), action, 0.0)
        elif move == SPLIT:
            seen = self.start_split_hand(seen | {"waiting_card": seen["pair"]}, seen["pair"])
            is_over = self.gets_one_card(seen["waiting_card"])
            self.go(_where(seen, ~is_over), action)
            self.finish_hand(_where(seen, is_over), action, 0.0)

    def gets_one_card(self, split_card: Array) -> Array:
        return np.asarray((split_card == ACE) & (not self.game.hit_split_aces))

    def finish_hand(self, seen: Seen, action: int, doubled: float) -> None:
        """End the current hand, with `doubled` added to its stake: start a waiting split hand, or end the round."""
        last = _where(seen, seen["waiting_card"] == 0)
        self.settle(last, action, doubled)
        first = _where(seen, seen["waiting_card"] > 0)
        no = np.zeros_like(first["state"])
        ledger = {"finished_1": _result(first["total"]), "doubled_1": no + round(doubled * self.game.wager_steps)}
        second = self.start_split_hand(first | ledger | {"waiting_card": no}, first["waiting_card"])
        is_over = np.repeat(self.gets_one_card(first["waiting_card"]), TEN)
        self.go(_where(second, ~is_over), action)
        self.settle(_where(second, is_over), action, 0.0)

    def settle(self, seen: Seen, action: int, doubled: float) -> None:
        """Add the endings in which the dealer plays, and the current hand and any finished split hand are paid."""
        other = seen["finished_1"]
        other_stake = (other > 0) * (1 + seen["doubled_1"] / self.game.wager_steps)
        other_total = np.where(other == FINISHED_BUST, LIMIT + 1, other - FINISHED_LOW + 16)
        won = (1 + doubled) * payoffs(seen["total"]) + other_stake[:, None] * payoffs(other_total)
        bust = (seen["total"] > LIMIT) | (other == FINISHED_BUST)
        self.pay(seen, action, self.ends_in_play[seen["dealer_upcard"] - 1], won, bust)

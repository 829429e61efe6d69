"""The MDP of Blackjack on the infinite deck: with the ledger and at most two hands, or without it and any number."""

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.game import Blackjack
from ...games.blackjack.observations import FINISHED_BUST, FINISHED_LOW
from ...games.card_weights import chances_of
from ...games.cards import ACE, LIMIT, TEN
from ...games.moves import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from ..hands import CARD_VALUES
from ..model import Model, Outcomes
from ..objective import distinct
from .dealer import ENDS, NATURAL, infinite_deck_ends, payoffs

Seen = dict[str, Array]
"""A batch of observations, as one array for each field."""
IS_NATURAL = np.arange(len(ENDS)) == NATURAL
_INSURANCE_PAYS = np.array([-0.5, 1.0])
"""What full insurance wins if the dealer's second card is not a ten, and if it is."""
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


def _repeated(seen: Seen, times: int) -> Seen:
    return {name: np.repeat(column, times) for name, column in seen.items()}


def _paid(seen: Seen, chances: Array, amounts: Array) -> Seen:
    """Return the positions that follow `seen` when a bet is paid: `amounts` with `chances`, both by row and result.

    Positions from one state that have then been paid the same, and are alike in `bust`, are merged.
    """
    seen = _repeated(seen, chances.shape[1])
    seen |= {"paid": seen["paid"] + amounts.ravel(), "chance": seen["chance"] * chances.ravel()}
    amounts, amount = distinct(seen["paid"])
    keys = (seen["state"] * len(amounts) + amount) * 2 + seen["bust"]
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return _where(seen, firsts) | {"chance": np.bincount(which, seen["chance"], len(firsts))}


def _result(total: Array) -> Array:
    """Return the code by which an observation shows a finished split hand with this total."""
    return np.where(total > LIMIT, FINISHED_BUST, FINISHED_LOW + np.maximum(total - 16, 0))


class ModelBuilder:
    """The builder of Blackjack's explicit MDP.

    Most methods take `seen`, a batch of positions part-way through a step: the observation's fields, with the `state`
    in which the step began and the probability (`chance`) of getting here from that state. Without the ledger, `paid`
    is what the step has paid so far, and `bust` is whether that included a bust hand.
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
        everywhere = self.positions(observations)
        for action, (move, share) in enumerate(self.game.meanings):
            legal = np.flatnonzero(masks[:, action])
            for first in range(0, len(legal), _STATES_AT_ONCE):
                seen = _where(everywhere, legal[first : first + _STATES_AT_ONCE])
                offered, forced = seen["insurance_offered"] > 0, seen["forced"] > 0
                self.answer_offer(_where(seen, offered), action, (move == INSURE) * share)
                self.without_a_decision(_where(seen, forced), action, given_that_it_is_over=True)
                self.play(_where(seen, ~offered & ~forced), action, move, share)
        return Model(observations, masks, self.start(), self.outcomes)

    def positions(self, observations: Array) -> Seen:
        """Return the position in each state before any move, with the fields that only other rules show filled in."""
        seen, no = self.game.columns(observations), np.zeros(len(observations), np.int64)
        seen = dict.fromkeys(("insured", "finished_1", "doubled_1", "splits_left"), no) | seen
        seen.setdefault("hands_waiting", np.minimum(seen["waiting_card"], 1))
        seen["splits_left"] = np.where(seen["was_split"], seen["splits_left"], self.game.max_hands - 1)
        return seen | {"state": np.arange(len(no)), "chance": no + 1.0, "paid": no + 0.0, "bust": no > 0}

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

        The reward is `won`, by row of `seen` and dealer result, plus any insurance's winnings and what is `paid`.
        """
        insurance = seen["insured"][:, None, None] / self.game.wager_steps * _INSURANCE_PAYS[:, None]
        natural = (seen["total"] == LIMIT) & (seen["two_cards"] > seen["was_split"])
        flags = (np.asarray(flag).reshape(-1, 1, 1) for flag in (bust | seen["bust"], natural))
        chance = seen["chance"][:, None, None] * ends
        rewards = (won + seen["paid"][:, None])[:, None] + insurance
        self.outcomes.end(seen["state"][:, None, None], action, chance, rewards, *flags)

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
        seen = seen | {"insurance_offered": no}
        if self.game.ledger:
            seen["insured"] = no + round(share * self.game.wager_steps)
        else:
            is_a_ten = self.ends[seen["dealer_upcard"] - 1].sum(axis=2)
            seen = _paid(seen, is_a_ten, no[:, None] + share * _INSURANCE_PAYS)
        self.without_a_decision(seen, action, given_that_it_is_over=False)
        seen["chance"] = seen["chance"] * (1 - self.peeked[seen["dealer_upcard"] - 1])
        self.go(_where(seen, seen["total"] < LIMIT), action)

    def go(self, seen: Seen, action: int) -> None:
        """Add non-terminal transitions by `action` to the MDP, one for each row of the batch `seen`.

        A row has the state that the step began in, the next observation, and the transition's probability.
        """
        next_states = self.number(seen | {"splits_left": seen["splits_left"] * seen["was_split"]})
        self.outcomes.go(seen["state"], action, seen["chance"], next_states, seen["paid"], seen["bust"])

    def draw(self, seen: Seen) -> Seen:
        """Expand each hand in the batch `seen` into ten, one for each next card's value, and update its `chance`."""
        card = np.tile(CARD_VALUES, len(seen["state"]))
        seen = _repeated(seen, TEN)
        seen |= with_card(seen["total"], seen["usable_ace"], card)
        return seen | {"chance": seen["chance"] * self.chances[card - 1], "two_cards": 0 * card, "pair": 0 * card}

    def start_split_hand(self, seen: Seen, action: int) -> None:
        """Deal the next waiting hand its second card, and add the transitions to its first decision or past it."""
        card, still_waiting = seen["waiting_card"], seen["hands_waiting"] - 1
        queue = {"hands_waiting": still_waiting, "waiting_card": card * (still_waiting > 0)}
        seen = self.draw(seen | queue | {"total": card + 10 * (card == ACE), "usable_ace": card == ACE})
        is_pair, card = (card[:, None] == CARD_VALUES).ravel(), np.repeat(card, TEN)
        may_split = is_pair & (seen["splits_left"] > 0) & ((card != ACE) | self.game.resplit_aces)
        seen |= {"pair": card * may_split} | dict.fromkeys(("two_cards", "was_split"), np.ones_like(card))
        is_over = (card == ACE) & (not self.game.hit_split_aces) & ~may_split
        self.go(_where(seen, ~is_over), action)
        if is_over.any():
            self.finish_hand(_where(seen, is_over), action, 0.0)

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
            queue = {"waiting_card": seen["pair"], "hands_waiting": seen["hands_waiting"] + 2}
            self.start_split_hand(seen | queue | {"splits_left": seen["splits_left"] - 1}, action)

    def finish_hand(self, seen: Seen, action: int, doubled: float) -> None:
        """End the current hand, with `doubled` added to its stake: start a waiting split hand, or end the round."""
        self.settle(_where(seen, seen["waiting_card"] == 0), action, doubled)
        seen = _where(seen, seen["waiting_card"] > 0)
        if self.game.ledger:
            stake = np.full(len(seen["state"]), round(doubled * self.game.wager_steps))
            seen |= {"finished_1": _result(seen["total"]), "doubled_1": stake}
        else:
            ends = self.ends_in_play[seen["dealer_upcard"] - 1].sum(axis=1)
            seen["bust"] = seen["bust"] | (seen["total"] > LIMIT)
            seen = _paid(seen, ends, (1 + doubled) * payoffs(seen["total"]))
        self.start_split_hand(seen, action)

    def settle(self, seen: Seen, action: int, doubled: float) -> None:
        """Add the endings in which the dealer plays, and the current hand and any finished split hand are paid."""
        other = seen["finished_1"]
        other_stake = (other > 0) * (1 + seen["doubled_1"] / self.game.wager_steps)
        other_total = np.where(other == FINISHED_BUST, LIMIT + 1, other - FINISHED_LOW + 16)
        won = (1 + doubled) * payoffs(seen["total"]) + other_stake[:, None] * payoffs(other_total)
        bust = (seen["total"] > LIMIT) | (other == FINISHED_BUST)
        self.pay(seen, action, self.ends_in_play[seen["dealer_upcard"] - 1], won, bust)

"""Exact Blackjack values against one upcard, on any shoe, for each hand's exact cards.

With a peek, every value here counts only the rounds in which the dealer has no natural: it is the conditional value
times the probability of no natural. Such values add up with no conditioning along the way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.compiled import Array, compiled
from ...games.blackjack.game import Blackjack
from ...games.blackjack.options import DOUBLED_TOTALS
from ...games.card_weights import proportions_of
from ...games.cards import ACE, LIMIT, TEN
from ...games.moves import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from ..hands import NO_HAND, all_hands
from .dealer import NATURAL, payoffs, shoe_ends
from .splits import AT_LIMIT, DECLINED, RESPLIT, UNMATCHED, coefficients, hand_graph

NUM_MOVES = INSURE
"""The number of moves in the arrays of action values and probabilities: stand, hit, double, split and surrender."""


@compiled
def _back_up(after: Array, removal: Array, draw: Array, in_play: Array, plan: Array, q: Array) -> Array:
    """Fill in `q` for hitting and doubling by backward induction from standing, and return each hand's value.

    `plan` has each hand's move probabilities. Any hand beyond its last row hits or stands, whichever is better.
    """
    values = np.zeros(len(q))
    for hand in range(len(q) - 1, -1, -1):
        hit = double = -in_play[hand]  # as if every card were a bust; the loop adds back what is not
        for card in range(TEN):
            larger = after[hand, card]
            if larger == NO_HAND:
                break
            hit += draw[removal[hand], card] * (values[larger] + in_play[larger])
            double += draw[removal[hand], card] * (q[larger, STAND] + in_play[larger])
        q[hand, HIT], q[hand, DOUBLE] = hit, 2 * double
        if hand >= len(plan):
            values[hand] = max(hit, q[hand, STAND])
        else:
            for move in range(NUM_MOVES):
                values[hand] += plan[hand, move] * q[hand, move]
    return values


@compiled
def _spread(after: Array, removal: Array, draw: Array, plan: Array, reach: Array) -> None:
    """Propagate `reach`, each hand's probability, in place to the larger hands that hitting under `plan` leads to."""
    for hand in range(len(reach)):
        hits = reach[hand] * plan[hand, HIT]
        if hits != 0:
            for card in range(TEN):
                if after[hand, card] != NO_HAND:
                    reach[after[hand, card]] += hits * draw[removal[hand], card]


@dataclass(frozen=True)
class Plan:
    """A policy over exact hands: how each set of cards is played, unsplit or split, in the order of a `HandGraph`."""

    weights: Array
    """Each move's probability by hand, given that a split hand is not split again.

    A double for less than the full amount has its probability scaled by its share of a full double's stake.
    """
    resplit: Array
    """By the pair's card, the probability of splitting again when that is allowed."""


class UpcardValues:
    """The values of all the player's hands when the dealer shows `upcard`, dealt from `counts` or the game's shoe."""

    def __init__(self, game: Blackjack, upcard: int, counts: Array | None = None) -> None:
        counts = game.counts if counts is None else counts
        self.game, self.upcard, self.graph = game, upcard, hand_graph(game)
        self.depletes = counts is not None
        counts = proportions_of(game.card_weights) if counts is None else counts
        self.chance = float(counts[upcard - 1] / counts.sum())
        """The probability that the dealer shows this upcard."""
        self.shoe = np.maximum(counts - self.depletes * (np.arange(TEN) == upcard - 1), 0)

        removals = self.graph.removals if self.depletes else np.zeros((1, TEN), np.int64)
        self.removal = self.graph.removal * self.depletes
        unseen = np.maximum(self.shoe - removals, 0)
        self.draw = unseen / np.maximum(unseen.sum(axis=1, keepdims=True), 1)
        ends = shoe_ends(upcard, game.hit_soft_17, unseen, self.depletes)
        self.dealer_natural = ends[self.removal, NATURAL]
        self.in_play = 1 - game.peek * self.dealer_natural
        """By hand, the probability that the round goes on after any peek by the dealer."""
        hands = all_hands()
        above_16 = np.maximum(hands.total - 16, 0)[self.graph.hand]
        standing = (ends @ payoffs(np.arange(16, LIMIT + 1)).T)[self.removal, above_16]
        self._q = np.zeros((len(standing), NUM_MOVES))
        self._q[:, STAND] = standing + game.peek * self.dealer_natural
        self._q[:, SURRENDER] = -0.5 * self.in_play

        second = np.maximum(self.shoe - self.depletes * np.eye(TEN), 0) / (self.shoe.sum() - self.depletes)
        self.opening = np.flatnonzero(hands.cards == 2)
        self.dealt = np.bincount(hands.pair_of.ravel(), (self.shoe[:, None] / self.shoe.sum() * second).ravel())
        """The probability of each two-card hand. The two-card hands come first among all the hands."""
        self.natural = hands.pair_of[ACE - 1, TEN - 1]
        self.pairs = hands.pair_of.diagonal()
        self.insurance = 0.5 * (3 * self.draw[self.removal[self.opening], TEN - 1] - 1)
        """The expected value of the full insurance bet on each two-card hand."""

    @cached_property
    def _second_cards(self) -> Array:
        """By pair, `k` and value: the probability of drawing `k` more of the pair's card, and then that value."""
        powers = np.arange(self.graph.roots.shape[1])
        gone = self.depletes * (2 + powers)[None, :, None] * np.eye(TEN)[:, None, :]
        unseen = np.maximum(self.shoe - gone, 0)
        draw = unseen / np.maximum(unseen.sum(axis=2, keepdims=True), 1)
        matches = draw[np.arange(TEN), :, np.arange(TEN)]
        so_far = np.cumprod(np.column_stack([np.ones(TEN), matches[:, :-1]]), axis=1)
        return np.asarray(so_far[:, :, None] * draw)

    def entries(self, resplit: Array) -> Array:
        """Return the weights that make a split's value a weighted sum of single split hands' values.

        The array is indexed by the pair's card, the number of further such cards removed, and the hand's second card.
        `resplit` is the probability of splitting again, by pair.
        """
        entries = np.zeros(self.graph.roots.shape)
        if self.game.max_hands == 1:
            return entries
        for index in range(TEN):
            splits_once = index + 1 == ACE and not self.game.resplit_aces
            counts = coefficients(2 if splits_once else self.game.max_hands, float(resplit[index]))
            powers = counts.shape[1]
            second = self._second_cards[index, :powers]
            entries[index, :powers, :TEN] = (counts[UNMATCHED] + counts[AT_LIMIT])[:, None] * second
            entries[index, :powers, index] = counts[AT_LIMIT] * second[:, index]
            entries[index, :powers, TEN] = counts[DECLINED] * second[:, index]
        return entries

    def chances_to_resplit(self, index: int, resplit: float) -> float:
        """Return the expected number of opportunities to split again, after splitting a pair of value `index + 1`."""
        matching = self._second_cards[index, :, index] * self.in_play[self.graph.roots[index, :, TEN]]
        return float(coefficients(self.game.max_hands, resplit)[RESPLIT] @ matching)

    def split_values(self, values: Array, resplit: Array) -> Array:
        """Return the value of splitting each pair, from the hands' `values` and each pair's `resplit` probability."""
        return np.asarray((self.entries(resplit) * values[self.graph.roots]).sum(axis=(1, 2)))

    def follow(self, plan: Plan) -> tuple[Array, Array]:
        """Evaluate the policy `plan`, and return the action values by hand and move, and each hand's value."""
        q = self._q.copy()
        values = _back_up(self.graph.after, self.removal, self.draw, self.in_play, plan.weights, q)
        q[self.pairs, SPLIT] = self.split_values(values, plan.resplit)
        values[self.pairs] += plan.weights[self.pairs, SPLIT] * q[self.pairs, SPLIT]
        return q, values

    def reach(self, plan: Plan, start: Array) -> Array:
        """Return the probability that the policy `plan` reaches each hand, from the two-card hands' in `start`.

        A split hand has several entries, one for each number of the pair's cards that other hands took from the shoe.
        Only the sum of those entries is a probability.
        """
        reach = np.zeros(len(self.removal))
        reach[self.opening] = start
        reach[self.natural] = 0
        splitting = reach[self.pairs] * plan.weights[self.pairs, SPLIT]
        reach[self.graph.roots] = splitting[:, None, None] * self.entries(plan.resplit)
        _spread(self.graph.after, self.removal, self.draw, plan.weights, reach)
        return reach

    def opening_values(self, values: Array) -> Array:
        """Return a whole round's value on each two-card hand, counting naturals on both sides but not insurance."""
        whole = values[self.opening] - self.game.peek * self.dealer_natural[self.opening]
        whole[self.natural] = self.game.natural_pays * (1 - self.dealer_natural[self.natural])
        return np.asarray(whole)

    @cached_property
    def legal(self) -> Array:
        """A mask of the legal moves, by hand and move. Splitting again is left out."""
        hands, graph = all_hands(), self.graph
        two_cards, unsplit = hands.cards[graph.hand] == 2, graph.split_card == 0
        legal = np.ones((len(unsplit), NUM_MOVES), bool)
        legal[:, HIT] = (graph.split_card != ACE) | self.game.hit_split_aces
        doubles = np.isin(hands.total, DOUBLED_TOTALS[self.game.double_on])[graph.hand]
        legal[:, DOUBLE] = two_cards & doubles & legal[:, HIT] & (unsplit | self.game.double_after_split)
        legal[:, SPLIT] = graph.may_split & unsplit
        legal[:, SURRENDER] = two_cards & unsplit & self.game.surrenders(self.upcard)
        return legal

    @cached_property
    def by_cards(self) -> tuple[Plan, Array, Array]:
        """The composition-dependent strategy known as CDZ-, as its moves, its action values and its hand values.

        CDZ- is the best play for the exact cards held, found without regard to splits, and used on split hands too. It
        splits again whenever it may.
        """
        unsplit = len(all_hands().total)
        q = self._q[:unsplit].copy()
        _back_up(self.graph.after, self.removal, self.draw, self.in_play, np.zeros((0, NUM_MOVES)), q)
        q[:, SPLIT] = -np.inf
        plan = Plan(np.eye(NUM_MOVES)[np.where(self.legal, q[self.graph.hand], -np.inf).argmax(axis=1)], np.ones(TEN))
        q, values = self.follow(plan)
        splits = self.pairs[self.legal[self.pairs, SPLIT] & (q[self.pairs, SPLIT] > values[self.pairs])]
        plan.weights[splits], values[splits] = np.eye(NUM_MOVES)[SPLIT], q[splits, SPLIT]
        return plan, q, values

    def composition_value(self) -> float:
        """Return a round's value against this upcard under composition-dependent play, insuring wherever that pays."""
        insurance = np.maximum(self.insurance, 0) * self.game.insures(self.upcard)
        return float(self.dealt @ (self.opening_values(self.by_cards[2]) + insurance))

    def move_values(self, hand: int, must_resplit: bool = False) -> dict[int, float]:
        """Return each legal move's value on the unsplit hand of index `hand`, given no dealer natural after any peek.

        Later play is by exact cards. A split takes the better of always and never resplitting, unless `must_resplit`.
        """
        _, q, values = self.by_cards
        row = q[hand].copy()
        if self.legal[hand, SPLIT] and not must_resplit:
            once = self.split_values(values, np.zeros(TEN))[list(self.pairs).index(hand)]
            row[SPLIT] = max(row[SPLIT], once)
        scale = max(float(self.in_play[hand]), np.finfo(float).tiny)
        return {int(move): float(row[move]) / scale for move in np.flatnonzero(self.legal[hand])}

    def dealer_ends(self) -> Array:
        """Return the probability of each of the dealer's results in `ENDS`, with only the upcard out of the shoe."""
        return np.asarray(shoe_ends(self.upcard, self.game.hit_soft_17, self.shoe[None], self.depletes)[0])


def composition_value(game: Blackjack, counts: Array | None = None) -> float:
    """Return a round's value when moves are chosen for the exact cards held (the strategy known as CDZ-).

    The cards come from the game's shoe, or from a shoe with these `counts` of each value.
    """
    upcards = (UpcardValues(game, upcard, counts) for upcard in range(ACE, TEN + 1))
    return sum(against.chance * against.composition_value() for against in upcards)

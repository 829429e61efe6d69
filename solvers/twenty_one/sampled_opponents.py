"""Estimating the sum over the opponents' hands by importance sampling, when they are too many to enumerate.

The opponents are dealt from the infinite deck, and each deal is weighted by how much likelier it is from a pack. The
same deals, unweighted, estimate the infinite deck's answer, which is known. That is the control variate: all that is
left to chance is the small difference between the two decks.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, Record, blank, compiled, inlined
from ...core.streams import STREAM, below, seed_one, uniform
from ...games.cards import ACE, PACK, TEN, VALUES
from ...games.twenty_one.rules import MAX_PLAYERS, OUT, TRICK, extend
from ..hands import NO_HAND, keys_of
from ..model import DRAW
from .finite_deck import chance_in_order
from .opponents import ANY_CARDS, BUST, OpponentHands, add_opponent_hands, hand_levels, prize_matrix
from .showdown import Showdown
from .turn import turn_of

ORIGINAL, COPY = range(2)
_SO_FAR = np.dtype([("history", "i8"), ("best", "i8"), ("holders", "i8"), ("removed", "i8", TEN)])
"""A deal in progress: earlier seats' visible results, their best strength, how many hold it, and all their cards."""


class _Play(NamedTuple):
    """The look-up arrays with which compiled code plays the opponents. A hand is an index for its exact cards."""

    dealt: Array
    """The hand that two card values make, or NO_HAND for a natural."""
    after: Array
    """By hand and card value, the hand after that card is drawn, or NO_HAND for a bust."""
    cards: Array
    kind: Array
    level: Array
    twists: Array
    """The probability of twisting, by upcard, earlier seats' results (see `extend`) and observable hand."""


@cache
def _hand_arrays() -> tuple[Array, ...]:
    turn, one_card = turn_of(from_pack=True), keys_of(np.eye(TEN, dtype=np.int64))
    keys = keys_of(turn.counts)
    number = dict(zip(keys.tolist(), range(len(keys)), strict=True))
    dealt, after = (
        np.array([[number.get(key, NO_HAND) for key in row] for row in (held[:, None] + one_card).tolist()])
        for held in (one_card, keys)
    )
    return dealt, after, turn.cards, turn.kind, hand_levels()


@inlined
def _draw(stream: Record, so_far: Record) -> int:
    value = int(VALUES[below(stream, PACK)]) - ACE
    so_far.removed[value] += 1
    return value


@inlined
def _take_turn(play: _Play, stream: Record, so_far: Record, upcard: int, hand: int) -> None:
    """Play one opponent's turn from `hand`, and record the result in `so_far`."""
    while hand != NO_HAND and play.cards[hand] < TRICK:
        if uniform(stream) >= play.twists[upcard, so_far.history, play.kind[hand]]:
            break
        hand = play.after[hand, _draw(stream, so_far)]
    level = BUST if hand == NO_HAND else play.level[hand]
    so_far.history = extend(so_far.history, OUT if hand == NO_HAND else play.cards[hand])
    if level > so_far.best:
        so_far.best, so_far.holders = level, 0
    if level == so_far.best:
        so_far.holders += 1


@compiled
def _deal_opponents(
    play: _Play, players: int, seat: int, samples: int, streams: Array, found: Array, labels: Array
) -> int:
    """Sample `samples` deals of the opponents' play, and return how many rows of `found` and `labels` are filled.

    A row of `found` has the opponents' cards and best hand. The same row of `labels` has the upcard, the earlier seats'
    results and the seat's own number of cards. The later seats' play depends on that number, so they play once for each
    possibility, from the same random numbers.
    """
    stream, hands, rows, dealer = streams[ORIGINAL], np.zeros(players, np.int64), 0, players - 1
    so_far = found[-1]
    for _ in range(samples):
        so_far.history = so_far.best = so_far.holders = 0
        so_far.removed[:] = 0
        first = has_natural = 0
        for other in range(players):
            first = _draw(stream, so_far)
            if other == seat:
                so_far.removed[first] -= 1  # it is used only as the upcard, when the seat deals
            else:
                hands[other] = play.dealt[first, _draw(stream, so_far)]
                has_natural |= hands[other] == NO_HAND
        if has_natural:
            continue
        upcard = first if len(play.twists) > 1 else 0
        for other in range(seat):
            _take_turn(play, stream, so_far, upcard, hands[other])
        streams[COPY].state = stream.state
        for shows in range(ANY_CARDS, ANY_CARDS + 1) if seat == dealer else range(2, TRICK + 1):
            found[rows], stream.state = so_far, streams[COPY].state
            labels[rows, 0], labels[rows, 1], labels[rows, 2] = upcard, so_far.history, shows
            found[rows].history = extend(so_far.history, shows)
            for other in range(seat + 1, players):
                _take_turn(play, stream, found[rows], upcard, hands[other])
            rows += 1
    return rows


def _sample_opponents(
    showdown: Showdown, seat: int, twists: Sequence[Array], samples: int, seed: np.uint64
) -> OpponentHands:
    """Deal the opponents' hands `samples` times from the infinite deck. `twists` are the seats' chances of hitting."""
    streams, found, labels = blank(STREAM, 2), blank(_SO_FAR, 4 * samples + 1), np.zeros((4 * samples, 3), np.int64)
    seed_one(streams[ORIGINAL], seed)
    play = _Play(*_hand_arrays(), np.concatenate(twists, axis=1))  # type: ignore[call-arg]
    rows = _deal_opponents(play, showdown.game.players, seat, samples, streams, found, labels)
    found, (upcard, history, shows) = found[:rows], labels[:rows].T.copy()
    weight = np.full(rows, 1 / samples)
    if seat == showdown.dealer and showdown.game.dealer_upcard:  # its own hands carry the chance of the upcard
        weight /= DRAW[upcard]
    situation = upcard * TRICK**seat + history - sum(TRICK**earlier for earlier in range(seat))
    removed, result = np.ascontiguousarray(found["removed"]), found["best"] * MAX_PLAYERS + found["holders"]
    return OpponentHands(removed, weight, situation, shows, result, prize_matrix(showdown.prizes))


def _on_the_infinite_deck(opponents: OpponentHands, situations: int) -> Array:
    """Return the control variate's estimate: what a sample of opponents' hands gives on the infinite deck.

    The result has each hand's counterfactual value and reach probability, given that the seat is dealt that hand.
    """
    from scipy.sparse import csr_matrix  # slow to import

    places = opponents.situation * (TRICK + 1) + opponents.shows, opponents.result
    by_result = csr_matrix((opponents.weight, places), (situations * (TRICK + 1), len(opponents.worth)))
    by_level = (by_result @ opponents.worth).reshape(situations, TRICK + 1, -1)
    by_level += by_level[:, ANY_CARDS, None]
    cards = turn_of(from_pack=True).cards
    return np.stack([by_level[:, cards, hand_levels()], by_level[:, cards, -1]])


def own_chances() -> Array:
    """Return the probability that a fresh pack deals each hand in one given order."""
    return chance_in_order(turn_of(from_pack=True).counts)


def difference_of_decks(showdown: Showdown, seat: int, twists: Sequence[Array], samples: int, seed: np.uint64) -> Array:
    """Estimate, without bias, how a seat's counterfactual values change when opponents are dealt from the pack.

    The change is measured from opponents who are dealt from the infinite deck. The result is indexed by STICKING (value
    of sticking) or OPPONENT_REACH (reach probability), upcard, history and hand.
    """
    opponents = _sample_opponents(showdown, seat, twists, samples, seed)
    sums = np.ascontiguousarray(-own_chances() * _on_the_infinite_deck(opponents, len(showdown.upcards) * TRICK**seat))
    add_opponent_hands(opponents._replace(weight=opponents.weight / np.exp(opponents.removed @ np.log(DRAW))), sums)
    return sums.reshape(2, len(showdown.upcards), -1, sums.shape[-1])

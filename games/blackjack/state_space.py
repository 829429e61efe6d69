"""Listing Blackjack's states: every observation at which a player may have to act."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from math import comb

import numpy as np

from ...core.compiled import Array
from ..cards import ACE, LIMIT, TEN, hand_of, has_usable_ace, total
from ..states import product
from .observations import FINISHED_BUST, RESULTS
from .options import BlackjackOptions

CARDS = range(ACE, TEN + 1)


def _two_card_hands(game: BlackjackOptions, firsts: Sequence[int], splitting: Collection[int], **fields: int) -> Array:
    """Return the two-card hands whose first value is in `firsts`. Pairs of the values in `splitting` may split."""
    hands = [(hand_of([a - 1, b - 1]), a if a == b and a in splitting else 0) for a in firsts for b in CARDS]
    totals, soft, pairs = np.unique([(total(h), has_usable_ace(h), pair) for h, pair in hands], axis=0).T
    return game.rows(total=totals, usable_ace=soft, pair=pairs, two_cards=1, **fields)


def _longer_hands(game: BlackjackOptions, first: int, **fields: int) -> Array:
    """Return the hands of three or more cards whose first card is worth `first` or more."""
    # The lowest hard total takes two 2s, unless an Ace in their place could only count 1.
    hard = np.arange(min(max(first, 2) + 4, max(first + 2, 12)), LIMIT + 1)
    soft = np.arange(first + 12, LIMIT + 1)
    return np.concatenate([game.rows(total=hard, **fields), game.rows(total=soft, usable_ace=1, **fields)])


def _split_hands(game: BlackjackOptions, firsts: Sequence[int], may_split: bool) -> Array:
    """Return the observations of every playable split hand whose first card has a value in `firsts`."""
    played = [card for card in firsts if card != ACE or game.hit_split_aces]
    splitting = [card for card in firsts if may_split and (card != ACE or game.resplit_aces)]
    hands = [np.zeros((0, len(game.fields)), np.int16)]
    if played:
        hands += [_two_card_hands(game, played, splitting, was_split=1), _longer_hands(game, played[0], was_split=1)]
    if ACE in splitting and ACE not in played:
        hands.append(game.rows(total=[12], usable_ace=1, two_cards=1, pair=ACE, was_split=1))
    return np.concatenate(hands)


def _finished(game: BlackjackOptions, count: int) -> Array:
    """Return an observation for each combination of `count` finished split hands' results and stakes, all else 0."""
    if not count:
        return game.rows(total=[0])
    stakes = range(game.wager_steps + 1 if game.double_after_split else 1)
    kinds = itertools.product(range(FINISHED_BUST, RESULTS), stakes)
    sets = np.array(list(itertools.combinations_with_replacement(kinds, count)))
    columns = {f"finished_{i + 1}": sets[:, i, 0] for i in range(count)}
    return game.rows(**columns, **{f"doubled_{i + 1}": sets[:, i, 1] for i in range(count)})


def _after_splits(game: BlackjackOptions) -> Iterator[Array]:
    """Yield batches of the observations after a split: each hand in play, with any finished and waiting hands."""
    for hands in range(2, game.max_hands + 1):
        may_split = hands < game.max_hands
        yield product(_finished(game, hands - 1), _split_hands(game, CARDS, may_split))
        for waiting, card in itertools.product(range(1, hands), CARDS):
            queue = {"hands_waiting": waiting} if game.max_hands > 2 else {}
            own = _split_hands(game, [card], may_split)
            yield product(_finished(game, hands - 1 - waiting), game.rows(waiting_card=[card], **queue), own)


def _with_hands_to_come(game: BlackjackOptions) -> Iterator[Array]:
    """Yield batches of the observations after a split with `ledger=False`: each hand in play, with those to come."""
    for hands in range(2, game.max_hands + 1):
        left = game.max_hands - hands
        for waiting in range(hands):
            queue = {"hands_waiting": waiting, "splits_left": left} if game.max_hands > 2 else {}
            for card in CARDS if waiting else [0]:
                own = _split_hands(game, [card] if waiting else CARDS, left > 0)
                yield own + game.rows(waiting_card=card, **queue)


def rough_size(game: BlackjackOptions) -> int:
    """Estimate the number of observations, counting insurance stakes and other split hands, without listing them."""
    kinds = (RESULTS - 1) * (game.wager_steps + 1)
    ledgers = comb(kinds + game.max_hands - 2, game.max_hands - 1) * max(game.max_hands - 1, 1)
    return 50 * ledgers * sum(1 + game.wager_steps * game.insures(upcard) for upcard in CARDS)


def observations(game: BlackjackOptions, with_other_stakes: bool) -> Array:
    """Return every observation at which the player acts.

    Unless `with_other_stakes` is true, the fields for insurance and for other split hands are left at 0.
    """
    dealt = _two_card_hands(game, CARDS, CARDS if game.max_hands > 1 else ())
    natural = game.columns(dealt)["total"] == LIMIT
    in_play = [dealt[~natural], _longer_hands(game, ACE)]
    if with_other_stakes and game.ledger:
        in_play += _after_splits(game)
    elif game.max_hands > 1:
        alone = [_split_hands(game, CARDS, may_split) for may_split in {False, game.max_hands > 2}]
        hands = list(_with_hands_to_come(game)) if with_other_stakes else alone
        in_play.append(np.unique(np.concatenate(hands), axis=0))
    parts = []
    for upcard in CARDS:
        shows_insurance = with_other_stakes and game.ledger and game.insures(upcard)
        insured = {"insured": np.arange(game.wager_steps + 1)} if shows_insurance else {}
        parts.append(product(game.rows(dealer_upcard=[upcard], **insured), np.concatenate(in_play)))
        if game.insures(upcard):
            parts.append(dealt + game.rows(dealer_upcard=upcard, insurance_offered=1))
        else:
            ended = dealt if game.peek and upcard in (ACE, TEN) else dealt[natural]
            parts.append(ended + game.rows(dealer_upcard=upcard, forced=1))
    return np.concatenate(parts)

"""Each move's value and probability of winning, for one hand at one seat of Twenty-One."""

from dataclasses import replace

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, for_the_caller
from ...core.intervals import margin_of
from ...games.cards import ACE, PACK_COUNTS, TEN, VALUES, hand_of, has_usable_ace, is_two_card_21, total, value_name
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import OUT, TRICK
from ..hands import value_counts
from ..protocols import HandValues, Shows
from .best_response import seat_against
from .sampled_seat import SampledSeat

_FEWEST_SAMPLES = 200


def read_shows(shows: Shows) -> list[int]:
    """Parse what the earlier seats show, such as `"bust,3"` or `["bust", 3]`, into the observation's codes."""
    words = shows.replace(",", " ").split() if isinstance(shows, str) else shows
    meanings = {"bust": OUT, "out": OUT, "trick": TRICK} | {str(cards): cards for cards in range(2, TRICK + 1)}
    for word in words:
        if str(word).lower() not in meanings:
            raise InputError(f"an earlier seat shows bust, or its number of cards from 2 to {TRICK}, not {word!r}")
    return [meanings[str(word).lower()] for word in words]


def _seat_of(game: TwentyOne, seat: int | None, shows: list[int]) -> int:
    """Return the player's seat, from `seat`, the rules or the length of `shows`, and check that those agree."""
    if None not in (seat, game.seat) and seat != game.seat:
        raise InputError(f"the seat is given twice, as {seat} and as {game.seat}")
    seat = next(one for one in (seat, game.seat, len(shows)) if one is not None)
    if seat >= game.players:
        raise InputError(
            f"with players={game.players} the seats are 0 to {game.players - 1}, so there is no seat {seat}"
        )
    if len(shows) != seat:
        example = for_the_caller("shows=[2, 'bust']", "--shows 2,bust")
        raise InputError(
            f"seats are numbered from 0, so {seat} played before seat {seat}, and shows has {len(shows)}: "
            f"give each one's number of cards, or bust, as in {example}"
        )
    return seat


def _check_cards(game: TwentyOne, hand: list[int], upcard: int, deals: bool) -> None:
    if len(hand) >= TRICK or is_two_card_21(hand_of(hand)):
        raise InputError("there is nothing to decide on a natural or on five cards")
    if bool(upcard) != game.dealer_upcard:
        raise InputError("give the dealer's card as the upcard if dealer_upcard=True, and only then")
    if deals and upcard and VALUES[hand[0]] != upcard:
        raise InputError("the dealer's upcard is the first card of the dealer's own hand")
    seen = np.bincount([*VALUES[hand], *([] if deals else [upcard])], minlength=TEN + 1)[ACE:]
    if game.decks is not None and (seen > PACK_COUNTS).any():
        raise InputError(f"a pack has only four {value_name(int((seen > PACK_COUNTS).argmax()) + 1)}s")


def advise(
    game: TwentyOne, opponents: Array, hand: list[int], upcard: int, seat: int | None, shown: Shows
) -> HandValues:
    """Return each move's value and probability of winning on `hand`, a list of ranks. `upcard` is a value or 0."""
    shows = read_shows(shown)
    seat = _seat_of(game, seat, shows)
    deals = seat == game.players - 1
    if deals and game.dealer_upcard and not upcard:
        upcard = int(VALUES[hand[0]])
    _check_cards(game, hand, upcard, deals)
    if deals and set(shows) == {OUT}:
        return HandValues({"stick": 1.0}, {"stick": 1.0})  # the dealer has won, and takes no card
    held, counts, game = hand_of(hand), value_counts(hand), replace(game, seat=seat)
    public = {"seat": seat, "dealer_upcard": upcard} | {f"seat_{other}_shows": one for other, one in enumerate(shows)}
    observation = game.rows(total=total(held), usable_ace=has_usable_ace(held), cards=len(hand), **public)
    found = wins = _values(game, opponents, observation, counts)
    if game.reward != "tally":
        wins = _values(replace(game, reward="tally"), opponents, observation, counts)
    return replace(found, chances=wins.values)


def _values(game: TwentyOne, opponents: Array, observation: Array, counts: Array) -> HandValues:
    """Return each move's value on one hand, falling back on the infinite deck where a sample would be too small."""
    seat = seat_against(game, game.seats[0], opponents)
    upcard, history, _ = seat.place_of(observation, counts)
    if isinstance(seat, SampledSeat) and seat.expected_samples(seat.samples)[upcard, history] < _FEWEST_SAMPLES:
        note = "this is too rare to estimate from a pack, so the figures are those of the infinite deck"
        return replace(_values(replace(game, decks=None), opponents, observation, counts), fallback_note=note)
    values = seat.move_values(observation, counts)
    if not values:
        raise InputError("these opponents never show that, so nothing is known of their hands: try opponents=random")
    found = HandValues(dict(zip(game.actions, values, strict=True)))
    if not isinstance(seat, SampledSeat):
        return found
    by_batch = np.array([batch.move_values(observation, counts) or values for batch in seat.batches()])
    margins = dict(zip(game.actions, margin_of(by_batch).tolist(), strict=True))
    return replace(found, rounds=seat.samples, margins=margins)

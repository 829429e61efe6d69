"""The distribution of a round's set of winners. A match needs this, since it matters which opponent gains.

A set of winners is a bit mask, with bit `k` for the player `k` places to the seat's left. Bit 0 is the seat's own.
"""

from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.rules import OUT, TRICK
from .infinite_deck import InfiniteDeck
from .seat import FactoredSeat

OWN = 1


@dataclass(frozen=True)
class Winners:
    """The probability of each set of a round's winners, in a form that is quick to evaluate for any policy of one seat.

    It starts from `if_bust`, the probabilities if the seat always goes bust. Each hand then adds its
    `gain_by_sticking`, times the seat's own share of the probability of sticking on it, which `Showdown.stops` gives.
    """

    seat: FactoredSeat
    if_bust: Array
    """The baseline probability of each set of winners: that under a policy which always goes bust."""
    gain_by_sticking: Array
    """How much sticking on a hand adds to each probability in `if_bust`, by set, upcard, history and hand."""

    def chances(self, twist: Array) -> Array:
        """Return the probability of each set of winners, when the seat twists with the probabilities `twist`."""
        stops = self.seat.showdown.stops(self.seat.seat, twist)
        return np.asarray(self.if_bust + np.tensordot(self.gain_by_sticking, stops, 3))


def winners_of(seat: FactoredSeat) -> Winners:
    if isinstance(seat.showdown, InfiniteDeck):
        return _on_the_infinite_deck(seat, seat.showdown)
    return _of_two(seat)


def _of_two(seat: FactoredSeat) -> Winners:
    """Return the `Winners` of a two-player round, in which the opponent wins alone whenever the seat does not win."""
    alone, shared = (seat.sticking_for(prizes) for prizes in np.eye(2))
    natural_alone, natural_shared = seat.showdown.naturals(seat.seat).sum(axis=0)
    if_bust = np.array([0, natural_alone, 1 - natural_alone - natural_shared, natural_shared])
    return Winners(seat, if_bust, np.stack([0 * alone, alone, -alone - shared, shared]))


def _by_level(seat: FactoredSeat, showdown: InfiniteDeck) -> Array:
    """Return the probability that a given set of opponents tie at a given hand strength, and the rest are weaker.

    The axes are the upcard, the earlier seats' results, the seat's own visible result (bust, or cards held), the
    strength, and the set of opponents as a bit mask.
    """
    players, levels = showdown.game.players, len(seat.turn.levels[0])
    alone = np.eye(2)[0]
    chance = np.zeros((len(showdown.upcards), 1, levels, 2**players))
    chance[..., 0] = 1
    for other in range(players):
        if other == seat.seat:
            chance = np.repeat(chance, TRICK, axis=1)
            continue
        stops = showdown.stops(other, seat.twists[other])
        below, at_most = (showdown.summary(other, stops, prizes)[..., None] for prizes in (alone, np.ones(2)))
        with_other = np.roll(chance, 1 << ((other - seat.seat) % players), axis=-1)
        chance = chance[:, :, None] * below + with_other[:, :, None] * (at_most - below)
        chance = chance.sum(axis=2) if other == showdown.dealer else chance.reshape(len(chance), -1, *chance.shape[-2:])
    return np.asarray(chance.reshape(len(chance), TRICK**seat.seat, TRICK, -1, levels, 2**players).sum(axis=3))


def _by_naturals(seat: FactoredSeat, showdown: InfiniteDeck) -> Array:
    """Return the probability that each set of players wins by being dealt naturals."""
    chance = np.ones((len(showdown.upcards), 1))
    for places in range(showdown.game.players):
        without, with_one = showdown.natural_chances((seat.seat + places) % showdown.game.players).T[..., None]
        chance = np.hstack([chance * without, chance * with_one])
    return np.append(0, chance.sum(axis=0)[1:])


def _on_the_infinite_deck(seat: FactoredSeat, showdown: InfiniteDeck) -> Winners:
    by_level, turn = _by_level(seat, showdown), seat.turn
    with_the_seat = np.roll(by_level, OWN, axis=-1)
    by_level[..., 0] = 0  # no opponent holds the level, so none wins at it
    at_or_above = by_level[..., ::-1, :].cumsum(axis=-2)[..., ::-1, :]
    sticking = (with_the_seat + at_or_above - by_level)[:, :, turn.cards - OUT, turn.levels[1]]
    bust = at_or_above[:, :, 0, 0]
    if_bust = _by_naturals(seat, showdown) + np.einsum("u,uhs->s", showdown.dealt(seat.seat).sum(axis=(1, 2)), bust)
    return Winners(seat, if_bust, np.ascontiguousarray(np.moveaxis(sticking - bust[:, :, None], -1, 0)))

"""Twenty-One from one seat against fixed opponents: any policy's value, and the best response."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...games.moves import DEALER_STANDS
from ...games.twenty_one.episode import opponent_row
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import TRICK
from ..analysis import Analysis, Decisions, Exploitability
from .showdown import Showdown, showdown_of
from .turn import Turn

_NOISE = 1e-11
"""A gain smaller than this part of a hand's own worth is a tie."""


def documented_twist(turn: Turn) -> Array:
    """The move where nothing favours either, as in a situation that never comes up."""
    return np.asarray(turn.kinds[: turn.choices, 2] < DEALER_STANDS, float)


def _best_by_kind(turn: Turn, dealt: Array, sticking: Array) -> Array:
    """The best move for each kind in one situation, when a kind's hands must all be played alike.

    This is branch and bound. A player who may tell the hands of each open kind apart does at least as
    well, and where that player's hands disagree, both moves are tried for the whole kind.
    """
    best_value, best = -np.inf, np.empty(0)
    open_ones = [np.full(turn.choices, np.nan)]
    tie = _NOISE * np.abs(sticking).max()
    while open_ones:
        fixed = open_ones.pop()
        twist = turn.by_hand(fixed)
        values, gains = turn.back_up(sticking, twist)
        bound = float(dealt @ values)
        if bound <= best_value + tie:
            continue
        reach = turn.reach(dealt, np.where(np.isnan(twist), gains > 0, twist))[turn.deciding]
        wish_to_twist, wish_to_stick = (turn.by_kind(reach * np.maximum(sign * gains, 0)) for sign in (1, -1))
        discord = np.minimum(wish_to_twist, wish_to_stick) * np.isnan(fixed)
        if discord.max() > tie:
            kind = discord.argmax()
            likely = float(wish_to_twist[kind] > wish_to_stick[kind])
            open_ones += [np.where(np.arange(len(fixed)) == kind, move, fixed) for move in (1 - likely, likely)]
        else:
            wish = np.where(turn.by_kind(reach) > 0, wish_to_twist - wish_to_stick, turn.by_kind(gains))
            best_value, best = bound, np.where(np.isnan(fixed), _decide(turn, wish, tie), fixed)
    return best


def _decide(turn: Turn, gains: Array, tie: Array | float) -> Array:
    return np.where(np.abs(gains) <= tie, documented_twist(turn), gains > 0)


class Seat:
    """One seat, with the others playing `twists`. The seat's own entry there is not read."""

    def __init__(self, showdown: Showdown, seat: int, twists: Sequence[Array]) -> None:
        self.showdown, self.seat, self.twists, self.turn = showdown, seat, twists, showdown.turn
        self._stops = [showdown.stops(other, twist) for other, twist in enumerate(twists)]
        self.sticking = self.sticking_for(showdown.prizes)
        self.fixed = showdown.losing + float((showdown.naturals(seat) @ showdown.prizes).sum())
        """The part of the value that no decision affects."""

    def sticking_for(self, prizes: Array) -> Array:
        effects = [
            np.empty(0) if other == self.seat else self.showdown.effect(other, stops, prizes)
            for other, stops in enumerate(self._stops)
        ]
        return self.showdown.sticking(self.seat, effects, prizes)

    def _value(self, by_hand: Array) -> float:
        return self.fixed + float((self.showdown.dealt(self.seat) * self.turn.back_up(self.sticking, by_hand)[0]).sum())

    def value(self, twist: Array) -> float:
        return self._value(self.turn.by_hand(twist))

    @property
    def _free(self) -> Array:
        return self.showdown.allowed(self.seat, np.full(self.showdown.situations[self.seat].shape, np.nan))

    def value_knowing_cards(self) -> float:
        """The value of the best response that sees its own very cards, and not just their total."""
        return self._value(self.turn.by_hand(self._free))

    @cached_property
    def best(self) -> Array:
        """The best response that sees only the observation."""
        twist, dealt = self._free, self.showdown.dealt(self.seat)
        if self.showdown.game.decks is None:
            tie = _NOISE * np.abs(self.sticking).max(axis=-1, keepdims=True)
            twist = _decide(self.turn, self.turn.back_up(self.sticking, twist)[1], tie)
        else:
            for upcard, history in np.argwhere(np.isnan(twist[..., 0])):
                twist[upcard, history] = _best_by_kind(self.turn, dealt[upcard, 0], self.sticking[upcard, history])
        return self.showdown.allowed(self.seat, twist)

    @cached_property
    def presence(self) -> Array:
        return self.showdown.presence(self.seat, self.twists)

    def move_values(self, observation: Array, counts: Array) -> list[float]:
        """What sticking and twisting are worth on one hand, or nothing if the opponents never let it come up."""
        upcard, history, kind = np.argwhere((self.showdown.observations(self.seat) == observation).all(axis=-1))[0]
        alike = (self.turn.kind == kind) & ((self.turn.counts == counts).all(axis=1) | ~self.turn.counts.any())
        place = upcard, history, alike.argmax()
        if self.presence[place] <= 0:
            return []
        gain = self.turn.back_up(self.sticking, self.turn.by_hand(self._free))[1][place]
        worth = np.array([self.sticking[place], self.sticking[place] + gain])
        return list(map(float, worth / self.presence[place] + self.showdown.losing))

    def decisions(self, twist: Array, others_twist: Array) -> Decisions:
        turn, showdown = self.turn, self.showdown
        reach, other = showdown.reach(self.seat, twist)[..., turn.deciding], turn.by_hand(others_twist)
        frequency = reach * self.presence[..., turn.deciding]
        met = showdown.allowed(self.seat, frequency > 0)
        gains = (reach * turn.back_up(self.sticking, other)[1])[met]
        upcard, history, hand = np.nonzero(met)
        played, other = turn.by_hand(twist)[met], other[met]
        return Decisions(
            showdown.observations(self.seat)[upcard, history, turn.kind[hand]],
            turn.counts[hand].astype(np.int8),
            frequency[met],
            np.column_stack([1 - played, played]),
            np.column_stack([1 - other, other]),
            np.column_stack([gains * other, -gains * (1 - other)]),
        )

    def rates(self, twist: Array) -> dict[str, float]:
        """The chance of each way that the round can end, and the mean square of the reward."""
        showdown = self.showdown
        stops, naturals = showdown.stops(self.seat, twist), showdown.naturals(self.seat).sum(axis=0)

        def expect(prizes: Array) -> float:
            return float((stops * self.sticking_for(prizes)).sum() + naturals @ prizes)

        alone = np.eye(len(naturals))[0]
        win, push = expect(alone), expect(1 - alone)
        finals = stops * self.presence
        return {
            "win": win,
            "push": push,
            "loss": 1 - win - push,
            "bust": max(float((showdown.dealt(self.seat) * self.presence).sum() - finals.sum()), 0.0),
            "natural": float(naturals.sum()),
            "trick": float(finals[..., self.turn.cards == TRICK].sum()),
            "square": showdown.losing**2 + expect((showdown.prizes + showdown.losing) ** 2 - showdown.losing**2),
        }


def seat_against(game: TwentyOne, seat: int, opponents: Array) -> Seat:
    """`opponents` is a table for all, for each seat or for each other seat, as an environment holds them."""
    showdown = showdown_of(game.any_seat)
    rows = [opponent_row(len(opponents), game.players, seat, other) * (other != seat) for other in range(game.players)]
    return Seat(showdown, seat, [showdown.twist(other, opponents[row]) for other, row in enumerate(rows)])


def as_table(showdown: Showdown, twists: Sequence[Array]) -> Array:
    """A twist for each seat, in the form of an opponent's table."""
    table = np.zeros(showdown.game.situation_count)
    for situations, twist in zip(showdown.situations, twists, strict=True):
        table[situations] = twist
    return table


def best_response(game: TwentyOne, opponents: Array) -> Array:
    """The best response from every seat, as one table."""
    return as_table(
        showdown_of(game.any_seat), [seat_against(game, seat, opponents).best for seat in range(game.players)]
    )


def twenty_one_analysis(game: TwentyOne, opponents: Array, table: Array, against: Array | None = None) -> Analysis:
    """The analysis of a policy, averaged over the seats that it may be given."""
    share, value, optimum, parts = 1 / len(game.seats), 0.0, 0.0, []
    rates: dict[str, float] = {}
    for index in game.seats:
        seat = seat_against(game, index, opponents)
        twist = seat.showdown.twist(index, table)
        other = seat.best if against is None else seat.showdown.twist(index, against)
        value, optimum = value + share * seat.value(twist), optimum + share * seat.value(other)
        parts.append(seat.decisions(twist, other).scaled(share))
        rates = {name: rates.get(name, 0.0) + share * rate for name, rate in seat.rates(twist).items()}
    square = rates.pop("square")
    return Analysis(value, optimum, Decisions.joined(parts), rates, max(square - value**2, 0) ** 0.5)


def exploitability(game: TwentyOne, table: Array) -> Exploitability:
    seats = [seat_against(game, seat, table[None]) for seat in range(game.players)]
    values = [seat.value(seat.twists[seat.seat]) for seat in seats]
    return Exploitability(
        values,
        [max(seat.value(seat.best) - value, 0.0) for seat, value in zip(seats, values, strict=True)],
        [max(seat.value_knowing_cards() - value, 0.0) for seat, value in zip(seats, values, strict=True)],
    )
